"""What live calls add to /metrics as they happen. None of it needs the database."""

import threading
from functools import cache
from typing import Any

from agents.live.records import Record
from agents.models.conversation import ABANDONED, FALLBACK

SECONDS = (0.05, 0.1, 0.25, 0.5, 1, 2, 4, 8, 15, 30, 60, 120, 300)
VERSION = ["agent", "version"]


class Counters:
    def __init__(self) -> None:
        from prometheus_client import Counter, Gauge, Histogram

        self.waiting = Gauge("ratchet_waiting_writes", "Writes held in memory.", multiprocess_mode="livesum")
        self.requests = Counter(
            "ratchet_requests", "API requests, by their status.", ["agent", "route", "status"]
        )
        self.calls = Counter("ratchet_calls", "Live replies, by how they ended.", [*VERSION, "outcome"])
        self.seconds = Histogram(
            "ratchet_call_seconds", "How long answered calls took.", VERSION, buckets=SECONDS
        )
        self.tokens = Counter("ratchet_call_tokens", "Tokens of live replies.", VERSION)
        self.dollars = Counter(
            "ratchet_call_dollars", "Cost of the live replies whose cost is known.", VERSION
        )
        self.unpriced = Counter("ratchet_unpriced_calls", "Answered calls whose cost is unknown.", VERSION)
        self.lost = Counter(
            "ratchet_lost_records", "Replies that were given and could not be stored.", VERSION
        )


_lock = threading.Lock()
_make_once = cache(Counters)


def _counters() -> Counters:
    with _lock:
        return _make_once()


@cache
def _series(name: str, *labels: object) -> Any:
    """prometheus_client takes longer to find a series than to add to it."""
    return getattr(_counters(), name).labels(*labels)


def count_request(agent: str, route: str, status: int) -> None:
    _series("requests", agent, route, status).inc()


def _labels(record: Record) -> tuple[str, object]:
    return record.conversation.agent.name, record.version.number if record.version else "none"


def count_call(record: Record) -> None:
    labels = _labels(record)
    call = record.call
    _series("calls", *labels, _outcome(record)).inc()
    if call.tokens:
        _series("tokens", *labels).inc(call.tokens)
    if call.cost is not None:
        _series("dollars", *labels).inc(call.cost)
    elif call.finish_reason:
        _series("unpriced", *labels).inc()
    if call.duration_ms and not record.failed:
        _series("seconds", *labels).observe(call.duration_ms / 1000)
    # So that it is there to alert on before the first loss.
    _series("lost", *labels)


def note_waiting_writes(writes: int) -> None:
    _counters().waiting.set(writes)


def count_lost(record: Record) -> None:
    _series("lost", *_labels(record)).inc()


def _outcome(record: Record) -> str:
    if not record.failed:
        return "answered"
    if record.call.error == ABANDONED:
        return "abandoned"
    if record.call.error.startswith(FALLBACK):
        return "fallback"
    return "failed"
