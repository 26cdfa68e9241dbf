"""Limits on a whole call. An HTTP client's own timeout limits only silence."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, TypeVar

from harness.llm.calls import ModelError
from harness.llm.endpoints import Endpoint

T = TypeVar("T")


@asynccontextmanager
async def deadline(endpoint: Endpoint, seconds: float, spent: float = 0) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(seconds - spent):
            yield
    except TimeoutError:
        raise _too_late(endpoint, seconds) from None


class StreamDeadline:
    """One timer for all of a stream's pieces, since one for each costs as much as reading the piece.

    `deadline` cannot span them: it would cancel the reader wherever that is between two pieces.
    """

    def __init__(self, endpoint: Endpoint, seconds: float) -> None:
        self.endpoint = endpoint
        self.seconds = seconds
        self.timer = asyncio.get_running_loop().call_later(seconds, self._expire)
        self.is_over = False
        self.waiting: asyncio.Task[Any] | None = None

    def close(self) -> None:
        self.timer.cancel()

    def _expire(self) -> None:
        self.is_over = True
        if self.waiting:
            self.waiting.cancel()

    async def following(self, items: AsyncIterator[T]) -> T:
        if self.is_over:
            raise _too_late(self.endpoint, self.seconds)
        self.waiting = asyncio.current_task()
        try:
            return await anext(items)
        except asyncio.CancelledError:
            if self.is_over and self.waiting and self.waiting.uncancel() == 0:
                raise _too_late(self.endpoint, self.seconds) from None
            raise
        finally:
            self.waiting = None


def _too_late(endpoint: Endpoint, seconds: float) -> ModelError:
    message = f"{endpoint.name} did not answer within {max(seconds, 0):.3g} seconds. Retry later."
    return ModelError(message, "passing", status=408)
