"""An API call's turn, on the event loop. Its record is left to the writer, so the reply never waits for it."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing, contextmanager
from dataclasses import replace
from typing import Any

from agents.live import recorder
from agents.live.answering import Answerer
from agents.live.callers import Caller
from agents.live.conversations import Exchange
from agents.live.records import Continuation
from agents.models.conversation import ABANDONED
from harness.db_threads.writes import Receipt
from harness.errors import RatchetError, hit_a_bug
from harness.llm.calls import Call, Delta
from harness.llm.chat_format import as_message
from harness.text import characters_in
from harness.thin_path import CLIENT_LEFT

STOPPED = "Ratchet was stopped before the reply was complete."


logger = logging.getLogger(__name__)


class Stopping(RatchetError):
    """The grace period is over. The client can still be told so."""


class Turn:
    def __init__(self, exchange: Exchange, answerer: Answerer) -> None:
        self.exchange = exchange
        self.answerer = answerer
        # Set this if a later call may go on from the reply, which is then added to it.
        self.continuation: Continuation | None = None
        self.receipt = Receipt()

    @classmethod
    async def of(cls, caller: Caller, exchange: Exchange, options: dict[str, Any]) -> "Turn":
        targets = await caller.targets(exchange.version)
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
            if CLIENT_LEFT in cancelled.args:
                raise
            reason = STOPPED
            raise Stopping(STOPPED) from None
        except Exception:
            reason = hit_a_bug()
            raise
        finally:
            self._leave_record(reason)

    def _leave_record(self, reason: str) -> None:
        ending = self.answerer.ending(reason)
        record = self.exchange.ended(ending)
        if ending.failed and ending.call.error != ABANDONED:
            cause = ending.call.error.partition("\n")[0]
            logger.warning("%s %s: %s", record.conversation.agent.name, record.version, cause)
        if ending.was_given and self.continuation:
            messages = [*self.continuation.messages, as_message(ending.call)]
            record.continuation = replace(self.continuation, messages=messages)
        characters = characters_in([record.call.messages, record.call.reply, record.vars])
        self.receipt = recorder.writer.leave(record, characters)
