"""Reads that do not keep a caller waiting for a database that is slow or down."""

import asyncio
import math
import time
from collections.abc import Callable
from functools import partial
from typing import Generic, TypeVar

from django.db import OperationalError

from harness.db_threads.pool import OUTAGE, Pool

# Seconds to wait for the database when there is something to fall back on, and when there is not.
PATIENCE = 0.5
LONGEST_WAIT = 30
MOST_KEYS = 500

K = TypeVar("K")
T = TypeVar("T")
quick = Pool(4, "quick reads")
# For reads of many rows, or with work on them, which must not make the database seem slow.
slow = Pool(4, "slow reads")


def is_database_slow() -> bool:
    return quick.longest_wait() > PATIENCE


class Lookups(Generic[K, T]):
    """Look rows up by key. Keys that are asked for at the same moment share one query."""

    def __init__(self, read: Callable[[set[K]], dict[K, T]]) -> None:
        self.read = read
        self.keys: set[K] = set()
        self.next_read: asyncio.Task[dict[K, T]] | None = None

    async def get(self, key: K) -> T | None:
        """None if there is no such row, and also if the database cannot say soon."""
        if is_database_slow():
            return None
        if self.next_read is None or len(self.keys) >= MOST_KEYS:
            self.keys = set()
            self.next_read = asyncio.create_task(self._read(self.keys))
        self.keys.add(key)
        return (await asyncio.shield(self.next_read)).get(key)

    async def _read(self, keys: set[K]) -> dict[K, T]:
        if keys is self.keys:
            self.next_read = None
        try:
            return await quick.run_within(PATIENCE, partial(self.read, keys))
        except OUTAGE:
            return {}


class Remembered(Generic[T]):
    """A value from the database. Callers who ask at the same moment share one read."""

    def __init__(self, pool: Pool, longest_wait: float | None = LONGEST_WAIT) -> None:
        self.pool = pool
        self.longest_wait = longest_wait
        self.last: T | None = None
        self.read_at = -math.inf
        self.newest_read: asyncio.Task[T | Exception] | None = None
        self.has_begun = True

    async def get(self, read: Callable[[], T], max_age: float = 0) -> T:
        """The value as it was at most `max_age` seconds ago, or the last one known if the database cannot say soon."""
        if self.last is not None and time.monotonic() - self.read_at < max_age:
            return self.last
        reading = self.refresh(read)
        if self.last is not None and (is_database_slow() or self.pool.longest_wait() > PATIENCE):
            return self.last
        await asyncio.wait([reading], timeout=self.longest_wait if self.last is None else PATIENCE)
        found = reading.result() if reading.done() else OperationalError("It did not answer in time")
        if isinstance(found, OUTAGE) and self.last is not None:
            return self.last
        if isinstance(found, Exception):
            raise found.with_traceback(None)
        return found

    def refresh(self, read: Callable[[], T]) -> "asyncio.Task[T | Exception]":
        """A read that has begun may have missed a change that this caller knows of, so it is never joined."""
        if self.newest_read is None or self.has_begun:
            self.has_begun = False
            self.newest_read = asyncio.create_task(self._read_after(self.newest_read, read))
        return self.newest_read

    async def _read_after(
        self, earlier: asyncio.Task[T | Exception] | None, read: Callable[[], T]
    ) -> T | Exception:
        if earlier:
            await earlier
        # An error holds this frame, so each would hold all those before it.
        del earlier
        self.has_begun = True
        started = time.monotonic()
        try:
            found = await self.pool.run(read)
        except OUTAGE as error:
            return error
        except Exception as error:
            self.last = None
            return error
        self.last = found
        self.read_at = started
        return found
