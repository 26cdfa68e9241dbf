"""Threads that use the database for code on the event loop, which may not."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from django.db import InterfaceError, OperationalError, close_old_connections

# The database is locked, full or down. The fault is not in what was asked of it.
OUTAGE = (OperationalError, InterfaceError)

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

    def longest_wait(self) -> float:
        for handed_in_at in self.unfinished.values():
            return time.monotonic() - handed_in_at
        return 0


def _connected(function: Callable[[], T]) -> T:
    # As Django does before each request, so that a connection that broke is opened again.
    close_old_connections()
    return function()
