"""What an app calls."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Iterator, Mapping, Sequence
from concurrent import futures
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal
from urllib.parse import quote
from uuid import uuid4

from ratchet_client import bodies
from ratchet_client.cache import Cache
from ratchet_client.fetcher import Fetch, Fetcher
from ratchet_client.json_values import as_key, encode, snapshot
from ratchet_client.logs import ThrottledLog
from ratchet_client.outbox import Outbox, Stats
from ratchet_client.prompt import Prompt
from ratchet_client.prompt_source import FilePath, PromptSource
from ratchet_client.send_queue import Item
from ratchet_client.transport import Server, Transport

# The rest of `timeout` is left for waking up on a busy machine, and for reading the fallback.
SHARE_FOR_WAITING = 0.85


@dataclass(frozen=True)
class _ProcessState:
    """The connections, threads, locks and queue, none of which a forked child may use."""

    transport: Transport
    fetcher: Fetcher
    outbox: Outbox


class Client:
    """Make one for each agent's key and keep it. Threads, tasks and forked children may share it."""

    def __init__(
        self,
        url: str,
        key: str,
        *,
        timeout: float = 2,
        max_queued: int = 10_000,
        max_queued_bytes: int = 32 * 2**20,
    ) -> None:
        if not 0 < timeout <= 3600:
            raise ValueError("Give `timeout` in seconds, above 0 and up to 3600.")
        self._server = Server(url, key)
        self._timeout = timeout
        self._max_queued = max_queued
        self._max_queued_bytes = max_queued_bytes
        self._log = ThrottledLog()
        self._cache = Cache()
        self._source = PromptSource(self._cache, self._log)
        self._states = {os.getpid(): self._new_state()}

    def prompt(
        self, agent: str, conversation: object, *, fallback: FilePath | None = None, message: str = ""
    ) -> Prompt:
        """The conversation's version, or else the last one seen, or else the fallback file, within `timeout`.

        Raises PromptUnavailable if there is none of the three. `message` chooses examples from a version's bank.
        """
        fetch = self._start_fetch(agent, conversation, message)
        futures.wait([fetch.response], fetch.seconds_left())
        return self._source.choose(fetch, self._state.fetcher.finish(fetch), fallback)

    async def prompt_async(
        self, agent: str, conversation: object, *, fallback: FilePath | None = None, message: str = ""
    ) -> Prompt:
        """The same as `prompt`, but the event loop goes on while it waits."""
        fetch = self._start_fetch(agent, conversation, message)
        answered = asyncio.wrap_future(fetch.response)
        try:
            await asyncio.wait([answered], timeout=fetch.seconds_left())
        finally:
            # Or a late answer would be handed to a loop that may have closed.
            answered.cancel()
        return self._source.choose(fetch, self._state.fetcher.finish(fetch), fallback)

    def report(
        self,
        prompt: Prompt,
        message: str,
        reply: str | None,
        *,
        vars: Mapping[str, Any] | None = None,
        tool_calls: Sequence[Any] | None = None,
        tokens: float | None = None,
        duration_ms: float | None = None,
        cost: float | None = None,
        id: object = None,
        user: object = None,
    ) -> str:
        """Queue a reply that was made from `prompt`, and return its id. It never blocks or raises."""
        reply_id = as_key(id) or uuid4().hex
        with self._never_raising():
            measures = {"tokens": tokens, "duration_ms": duration_ms, "cost": cost}
            body = bodies.optional_fields({"vars": vars, "tool_calls": tool_calls, **measures}, self._log)
            body["vars"] = self._vars_of(prompt, body.get("vars"))
            body |= {"id": reply_id, "message": bodies.text(message), "reply": bodies.text(reply)}
            body |= {"conversation": prompt.conversation, "version": prompt.version}
            if as_key(user):
                body["user"] = as_key(user)
            state = self._state
            # Later replies say so too, in case the one that was made in the outage never arrives.
            was_unassigned = state.fetcher.cache.is_unassigned(prompt.agent, prompt.conversation)
            if prompt.source != "server" or was_unassigned:
                body["cached"] = prompt.version is not None
            path = f"/api/agents/{quote(prompt.agent, safe='')}/replies"
            state.outbox.add(Item(reply_id, path, encode(body), prompt.conversation))
        return reply_id

    def feedback(
        self,
        reply_id: object,
        rating: Literal["up", "down"] | float | None = None,
        *,
        outcome: str | float | None = None,
        value: float | None = None,
        user: object = None,
    ) -> None:
        """Queue a rating of a reply, or an outcome such as "resolved". It never blocks or raises."""
        with self._never_raising():
            given = {"rating": rating, "outcome": outcome, "value": value, "user": as_key(user) or None}
            body = {name: snapshot(field) for name, field in given.items() if field is not None}
            key = as_key(reply_id)
            self._state.outbox.add(Item(key, f"/api/replies/{quote(key, safe='')}/feedback", encode(body)))

    @property
    def stats(self) -> Stats:
        return self._state.outbox.stats()

    def flush(self, timeout: float | None = 5) -> bool:
        """Wait until all that is queued now has been sent or dropped. Return False if time ran out first."""
        return self._state.outbox.flush(timeout)

    def close(self, timeout: float = 2) -> None:
        """Flush, drop what is left, and end the threads and connections. A later call starts them again."""
        state = self._state
        state.outbox.close(timeout)
        state.fetcher.workers.retire()
        state.transport.close_idle()

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    @property
    def _state(self) -> _ProcessState:
        """Found by process id, since servers that fork in C, such as uWSGI, may run none of Python's fork hooks."""
        pid = os.getpid()
        states = self._states
        if pid not in states:
            self._cache.after_fork()
            # Of threads that get here together, all use the state of the first.
            self._states = {pid: states.setdefault(pid, self._new_state())}
        return states[pid]

    def _new_state(self) -> _ProcessState:
        transport = Transport(self._server)
        fetcher = Fetcher(transport, self._cache, SHARE_FOR_WAITING * self._timeout)
        outbox = Outbox(transport, self._log, self._max_queued, self._max_queued_bytes)
        return _ProcessState(transport, fetcher, outbox)

    def _start_fetch(self, agent: str, conversation: object, message: str) -> Fetch:
        key = as_key(conversation)
        if not key:
            self._log.warn("`conversation` is empty, so each such call counts as a new conversation.")
            key = uuid4().hex
        return self._state.fetcher.start(as_key(agent), key, bodies.text(message))

    def _vars_of(self, prompt: Prompt, given: dict[str, Any] | None) -> dict[str, Any]:
        rendered = prompt._rendered.for_report()
        if rendered is None and given is None:
            self._log.warn(
                "A report has no variables: others rendered its prompt in several ways. Pass `vars`."
            )
        return (rendered or {}) | (given or {})

    @contextmanager
    def _never_raising(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._state.outbox.count_drop(f"Check its arguments: {error!r}", "arguments")
