"""Threads that use the database for code on the event loop, which may not."""

import asyncio
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from django.db import InterfaceError, InternalError, OperationalError, close_old_connections, connection

# The database is locked, full or down. The fault is not in what was asked of it.
OUTAGE = (OperationalError, InterfaceError)
READ_ONLY = "25006"

T = TypeVar("T")


class Pool:
    def __init__(self, threads: int, name: str) -> None:
        self.executor = ThreadPoolExecutor(threads, name)
        # When each unfinished piece of work was handed in, the oldest first.
        self.unfinished: dict[object, float] = {}

    async def run(self, function: Callable[[], T]) -> T:
        """Cancelling this withdraws the work only if it has not begun."""
        ticket = object()
        self.unfinished[ticket] = time.monotonic()
        try:
            return await asyncio.get_running_loop().run_in_executor(self.executor, _connected, function)
        finally:
            del self.unfinished[ticket]

    async def run_within(self, seconds: float, function: Callable[[], T]) -> T:
        try:
            async with asyncio.timeout(seconds):
                return await self.run(function)
        except TimeoutError:
            raise OperationalError("It did not answer in time") from None

    def longest_wait(self) -> float:
        for handed_in_at in self.unfinished.values():
            return time.monotonic() - handed_in_at
        return 0


def _connected(function: Callable[[], T]) -> T:
    # As Django does before each request, so that a connection that broke is opened again.
    close_old_connections()
    with read_only_as_outage():
        return function()


@contextmanager
def read_only_as_outage() -> Iterator[None]:
    """PostgreSQL is read-only for a time in a failover, and at some hosts when its disk is full."""
    try:
        yield
    except InternalError as error:
        if getattr(error.__cause__, "sqlstate", "") != READ_ONLY:
            raise
        # The next connection may reach a server that takes writes.
        connection.close()
        raise OperationalError(str(error)) from None
