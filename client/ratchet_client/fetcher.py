"""Ask for prompts in threads, so that a caller can stop waiting whatever the network does."""

from __future__ import annotations

import time
from collections import deque
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial
from urllib.parse import quote, urlencode

from ratchet_client.cache import Cache
from ratchet_client.prompt import is_served_prompt
from ratchet_client.transport import Response, Transport
from ratchet_client.workers import Task, Workers

MOST_THREADS = 16
# While the server is down, one call in each interval asks, and waits only briefly for the answer.
PROBE_INTERVAL = 1
BRIEF_WAIT = 0.2
LONGEST_RETRY_AFTER = 5
# Once it is encoded. With the longest key, the request still fits the 8 kB line that nginx allows.
LONGEST_MESSAGE = 5000
TOO_SLOW = Response(0, "Ratchet did not answer in time.")


@dataclass(eq=False)
class Fetch:
    agent: str
    conversation: str
    message: str
    # How long the caller should wait. The request may go on for longer, and still refresh the cache.
    wait: float
    started_at: float = field(default_factory=time.monotonic)
    response: Future[Response] = field(default_factory=Future)

    def seconds_left(self) -> float:
        return max(0, self.started_at + self.wait - time.monotonic())


class Fetcher:
    """A circuit breaker, which only slow failures open: skipping a request takes a conversation out of its trial."""

    def __init__(self, transport: Transport, cache: Cache, timeout: float) -> None:
        self.transport = transport
        self.cache = cache
        self.timeout = timeout
        self.workers = Workers("ratchet-prompts", MOST_THREADS, self._next_task)
        self.waiting: deque[Fetch] = deque()
        # The failure that opened the circuit.
        self.outage: Response | None = None
        self.next_probe_at = 0.0

    def start(self, agent: str, conversation: str, message: str) -> Fetch:
        fetch = Fetch(agent, conversation, message, self.timeout)
        # From here on it cannot be cancelled, so a caller that leaves does not stop a probe.
        fetch.response.set_running_or_notify_cancel()
        with self.workers.lock:
            if self.outage and fetch.started_at < self.next_probe_at:
                fetch.response.set_result(self.outage)
                return fetch
            if self.outage:
                self.next_probe_at = fetch.started_at + PROBE_INTERVAL
                fetch.wait = min(BRIEF_WAIT, self.timeout)
            self._forget_expired()
            self.waiting.append(fetch)
            self.workers.wake()
        return fetch

    def finish(self, fetch: Fetch) -> Response:
        """Call it after waiting."""
        with self.workers.lock:
            if fetch.response.done():
                return fetch.response.result()
            return self.outage or self._open_circuit(TOO_SLOW)

    def _open_circuit(self, failure: Response) -> Response:
        if failure.retry_after:
            self.next_probe_at = time.monotonic() + min(failure.retry_after, LONGEST_RETRY_AFTER)
        elif not self.outage:
            self.next_probe_at = time.monotonic() + PROBE_INTERVAL
        self.outage = failure
        return failure

    def _forget_expired(self) -> None:
        while self.waiting and self.waiting[0].started_at + self.timeout < time.monotonic():
            self.waiting.popleft()

    def _next_task(self) -> Task | None:
        self._forget_expired()
        if not self.waiting:
            return None
        fetch = self.waiting.popleft()
        if self.waiting:
            self.workers.wake()
        return partial(self._run, fetch)

    def _run(self, fetch: Fetch) -> None:
        response = self._ask(fetch, fetch.message, fetch.started_at + self.timeout)
        was_slow = time.monotonic() - fetch.started_at > min(BRIEF_WAIT, self.timeout)
        with self.workers.lock:
            if has_prompt(response) or response.is_refusal or not (was_slow or response.retry_after):
                self.outage = None
            else:
                self._open_circuit(response)
            fetch.response.set_result(response)
        if has_prompt(response) and self.cache.lacks_examples(fetch.agent, response.body["version"]):
            # Without a message, the answer has the version's fixed examples, which suit an outage.
            self._ask(fetch, "", time.monotonic() + self.timeout)

    def _ask(self, fetch: Fetch, message: str, deadline: float) -> Response:
        query = {"conversation": fetch.conversation}
        if message:
            query["message"] = _shortened(message)
        path = f"/api/agents/{quote(fetch.agent, safe='')}/prompt?{urlencode(query, errors='replace')}"
        response = self.transport.request("GET", path, None, deadline)
        if has_prompt(response):
            self.cache.remember(fetch.agent, fetch.conversation, response.body)
        return response


def has_prompt(response: Response) -> bool:
    return response.status == 200 and is_served_prompt(response.body)


def _shortened(message: str) -> str:
    message = message[:LONGEST_MESSAGE]
    while len(quote(message, safe=" ", errors="replace")) > LONGEST_MESSAGE:
        message = message[: len(message) * 9 // 10]
    return message
