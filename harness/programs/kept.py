"""Keep a program's processes or connections between calls, and close them once they have been idle."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from harness.llm import event_loop
from harness.programs.program import Runnable
from harness.text import digest

IDLE_SECONDS = 300


class Closable(Protocol):
    async def close(self) -> None: ...


@dataclass
class Entry:
    resource: Any
    users: int = 0
    closing: asyncio.Task[None] | None = None


T = TypeVar("T", bound=Closable)
# By the process too, since a forked worker inherits these and can use none of them.
_entries: dict[tuple[int, str], Entry] = {}


@asynccontextmanager
async def using(runnable: Runnable, make: Callable[[Runnable], T]) -> AsyncIterator[T]:
    """Other code or other secrets get a resource of their own."""
    key = (os.getpid(), digest([vars(runnable), make.__name__]))
    if key not in _entries:
        _entries[key] = Entry(make(runnable))
    entry = _entries[key]
    entry.users += 1
    if entry.closing:
        entry.closing.cancel()
    try:
        yield entry.resource
    finally:
        entry.users -= 1
        if not entry.users:
            entry.closing = asyncio.create_task(_close_later(key))


async def _close_later(key: tuple[int, str]) -> None:
    await asyncio.sleep(IDLE_SECONDS)
    await _entries.pop(key).resource.close()


def release() -> None:
    """Close all that is idle, so that the next job loads the user's code as it is then."""
    if _entries:
        event_loop.run(_close_idle())


async def _close_idle() -> None:
    await asyncio.sleep(0.01)  # For calls that have just been cancelled.
    idle = [key for key, entry in _entries.items() if key[0] == os.getpid() and not entry.users]
    entries = [_entries.pop(key) for key in idle]
    for entry in entries:
        if entry.closing:
            entry.closing.cancel()
    await asyncio.gather(*(entry.resource.close() for entry in entries))
