"""An API call's turn, on the event loop. Its record is left to the writer, so the reply never waits for it."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Iterator
from contextlib import aclosing, contextmanager
from typing import Any

from agents.live import recorder
from agents.live.answering import Answerer, Targets
from agents.live.callers import Caller
from agents.live.conversations import Exchange
from agents.live.records import Record
from agents.models.conversation import ABANDONED
from harness.llm.calls import Call, Delta
from harness.text import characters_in
from harness.thin_path import CLIENT_LEFT

STOPPED = "Ratchet was stopped before the reply was complete."
CRASHED = "Ratchet hit a bug. The server's log has the details."


class Turn:
    def __init__(self, exchange: Exchange, answerer: Answerer) -> None:
        self.exchange = exchange
        self.answerer = answerer
        # Hears of the record of a reply that was given whole, and may add to it.
        self.on_reply: Callable[[Record], None] = lambda record: None

    @classmethod
    async def of(cls, caller: Caller, exchange: Exchange, options: dict[str, Any]) -> "Turn":
        targets = await caller.prepared(exchange.version, Targets.of)
        return cls(exchange, exchange.answerer(targets, options))

    @property
    def headers(self) -> dict[str, str]:
        """Ask once the reply has begun."""
        headers = {"X-Ratchet-Version": str(self.exchange.version.number)}
        if self.answerer.first_failure:
            headers["X-Ratchet-Fallback"] = "true"
        return headers

    async def answer(self) -> Call:
        with self._recorded():
            return await self.answerer.answer()

    async def stream(self) -> AsyncGenerator[Delta | Call, None]:
        """Yield the deltas, and last the whole Call."""
        with self._recorded():
            async with aclosing(self.answerer.stream()) as items:
                while not isinstance(item := await anext(items), Call):
                    yield item
        yield item

    @contextmanager
    def _recorded(self) -> Iterator[None]:
        reason = ABANDONED
        try:
            yield
        except asyncio.CancelledError as cancelled:
            if CLIENT_LEFT not in cancelled.args:
                reason = STOPPED
            raise
        except Exception:
            reason = CRASHED
            raise
        finally:
            self._leave_record(reason)

    def _leave_record(self, reason: str) -> None:
        ending = self.answerer.ending(reason)
        record = self.exchange.ended(ending)
        if ending.was_given:
            self.on_reply(record)
        recorder.writer.leave(record, characters_in([record.call.messages, record.call.reply, record.vars]))
