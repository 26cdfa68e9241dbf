"""The event loop on which a process makes its model calls, and the ways in from ordinary code.

Django refuses queries on it, so whatever runs here is handed all that it needs from the database.
"""

import asyncio
import os
import threading
from collections.abc import AsyncGenerator, Coroutine, Generator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

# For `asyncio.to_thread`. Its usual pool is a few threads, and each run may hold one for a shell command.
MOST_THREADS = 256

T = TypeVar("T")
_lock = threading.Lock()
_loops: dict[int, asyncio.AbstractEventLoop] = {}


def submit(coroutine: Coroutine[Any, Any, T]) -> Future[T]:
    """Start it. Cancelling the future cancels the coroutine."""
    return asyncio.run_coroutine_threadsafe(coroutine, _loop())


def run(coroutine: Coroutine[Any, Any, T]) -> T:
    """Wait for its result. Never call this from the loop itself, which would wait for ever."""
    future = submit(coroutine)
    try:
        return future.result()
    finally:
        future.cancel()


def iterate(items: AsyncGenerator[T, None]) -> Generator[T, None, None]:
    """Yield the items, none of which may be None. Closing this closes them."""

    async def following() -> T | None:
        return await anext(items, None)

    async def close() -> None:
        await items.aclose()

    try:
        while (item := run(following())) is not None:
            yield item
    finally:
        submit(close())


def start(loop: asyncio.AbstractEventLoop) -> None:
    """Make this the process's loop. Without it, the first call starts an ordinary one."""
    loop.set_default_executor(ThreadPoolExecutor(MOST_THREADS))
    threading.Thread(target=loop.run_forever, daemon=True, name="model calls").start()
    _loops[os.getpid()] = loop


def _loop() -> asyncio.AbstractEventLoop:
    """A forked worker inherits the loop but not its thread, so it needs its own."""
    with _lock:
        if os.getpid() not in _loops:
            start(asyncio.new_event_loop())
        return _loops[os.getpid()]
