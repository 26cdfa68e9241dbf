"""Hold a job's calls to their model's pace, and share that pace with the jobs of other processes."""

import asyncio
import os
import secrets
import time
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from functools import cache

from django.db import transaction

from harness import fast_sql
from harness.llm import habits, rate_limits
from harness.llm.calls import LONGEST_WAIT, Call, ModelError
from harness.llm.endpoints import Endpoint
from harness.llm.models import Habits
from harness.llm.pace import Pace

# A process counts as a caller for this many seconds after it last wanted to call.
CALLER_SECONDS = 2
# A rate that has not been used for this long is forgotten, since limits change.
RATE_SECONDS = 600
SLOWEST = 1 / LONGEST_WAIT


class Withdrawn(Exception):
    """A call left the line without being sent."""


def _never() -> bool:
    return False


# A task may set this, to have its next call give up waiting. Once one has been paid for, those after it wait.
withdraw_if: ContextVar[Callable[[], bool]] = ContextVar("withdraw_if", default=_never)


class Gate:
    """One process's calls to one model."""

    def __init__(self, key: str) -> None:
        self.key = key
        self.pace = Pace()
        self.line = asyncio.Lock()
        self.wanted_at = time.time()
        # This process's part of the common rate when it last shared. What it has gained or lost since is its own.
        self.part = 0.0

    async def passing(self, send: Callable[[], Awaitable[Call]]) -> Call:
        pace = self.pace
        async with self.line:
            self.wanted_at = time.time()
            while (wait := pace.wait(self.wanted_at)) > 0:
                if withdraw_if.get()():
                    raise Withdrawn
                await asyncio.sleep(min(wait, 0.5))
                self.wanted_at = time.time()
            start = pace.start(self.wanted_at)
        try:
            call = await send()
        except ModelError as error:
            # A longer wait pauses the job.
            if error.status in (402, 429) and error.fault == "passing" and error.wait <= LONGEST_WAIT:
                pace.refused(start, time.time(), error.wait)
            raise
        withdraw_if.set(_never)
        if call.limits:
            now = time.time()
            calls_since = pace.started - start.number
            pace.hold(now, rate_limits.wait_for_quota(call.limits, calls_since, call.tokens, now - start.at))
        return call

    def share(self) -> None:
        now = time.time()
        row = fast_sql.first(Habits, key=self.key)
        is_limited = row and (_common_rate(row, now) or row.held_until > now)
        if not (is_limited or self.pace.rate or self.pace.held_until > now):
            return
        with transaction.atomic():
            row = habits.locked(self.key)
            self._merge(row, now)
            row.save()

    def _merge(self, row: Habits, now: float) -> None:
        pace = self.pace
        row.held_until = pace.held_until = max(row.held_until, pace.held_until)
        row.callers = {name: until for name, until in row.callers.items() if until > now}
        row.callers[_name(os.getpid())] = now + CALLER_SECONDS
        total = _common_rate(row, now)
        if pace.rate:
            total = total + pace.rate - self.part if total else pace.rate
        if total:
            row.rate = max(total, SLOWEST)
            row.rate_seen_at = now
            pace.rate = self.part = row.rate / len(row.callers)


_gates: dict[str, Gate] = {}


def gate(endpoint: Endpoint) -> Gate:
    key = endpoint.habits_key
    found = _gates.get(key)
    if found is None or time.time() - found.wanted_at > RATE_SECONDS:
        found = _gates[key] = Gate(key)
    return found


def join(endpoint: Endpoint) -> None:
    """Learn what other jobs have found, before the first call."""
    gate(endpoint).share()


def share() -> None:
    """Call this every second or less, from a thread that may use the database."""
    habits.save()
    for found in _in_use():
        found.share()


def seconds_held() -> float:
    """How long this process has yet to wait for a provider."""
    now = time.time()
    return max([0, *(found.pace.held_until - now for found in _in_use())])


def _in_use() -> list[Gate]:
    return [found for found in list(_gates.values()) if time.time() - found.wanted_at < CALLER_SECONDS]


def _common_rate(row: Habits, now: float) -> float:
    if row.rate and now - row.rate_seen_at < RATE_SECONDS:
        return row.rate
    return 0


@cache
def _name(process: int) -> str:
    return secrets.token_hex(8)
