"""Write many small things in few transactions, and hold on to those that the database cannot take yet."""

import asyncio
import fcntl
import logging
import os
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Generic, TypeVar

from django.conf import settings
from django.db import OperationalError, connection

from harness.db_threads.pool import OUTAGE, Pool, read_only_as_outage

LARGEST_BATCH = 200
# Seconds for which writes that nobody waits for are gathered.
GATHERING = 0.05
RETRY_SECONDS = 0.5
# How long a caller waits for its commit.
LONGEST_WAIT = 30
# The limits on what is held for a database that is away. What is past them is lost.
MOST_HELD = 20_000
MOST_CHARACTERS_HELD = 100_000_000
LONGEST_HELD_SECONDS = 600

T = TypeVar("T")
logger = logging.getLogger(__name__)
_writers: list["Writer[Any]"] = []


@dataclass
class Receipt:
    is_saved: bool = False


@dataclass(eq=False)
class _Entry(Generic[T]):
    item: T
    characters: int = 0
    # For a caller who waits.
    outcome: asyncio.Future[Any] | None = None
    added_at: float = field(default_factory=time.monotonic)
    receipt: Receipt = field(default_factory=Receipt)


class Writer(Generic[T]):
    """Use it on the event loop. `save` commits a batch and returns each item's result, which may be an exception.

    An item must be harmless to save twice: a connection can break after its commit.
    """

    def __init__(
        self,
        save: Callable[[list[T]], list[Any]],
        on_loss: Callable[[T], None],
        on_count: Callable[[int], None],
    ) -> None:
        self.on_count = on_count
        self.save = save
        self.on_loss = on_loss
        self.pool = Pool(1, "writes")
        # The batch that is being saved stays at the front until it is.
        self.entries: deque[_Entry[T]] = deque()
        self.characters = 0
        self.is_failing = False
        self.is_wanted_now = asyncio.Event()
        self.progress = asyncio.Event()
        self.removed = 0
        self.task: asyncio.Task[None] | None = None
        _writers.append(self)

    def leave(self, item: T, characters: int = 0) -> Receipt:
        """Have it saved soon, and do not wait."""
        entry = _Entry(item, characters)
        if self._has_room(characters):
            self._add(entry)
        else:
            self.on_loss(item)
        return entry.receipt

    async def commit(self, item: T, characters: int = 0) -> Any:
        """Return its result once it is committed. After an OperationalError it may or may not be."""
        if not self._has_room(characters):
            raise OperationalError("Too many writes are waiting for it")
        outcome = asyncio.get_running_loop().create_future()
        self._add(_Entry(item, characters, outcome))
        self.is_wanted_now.set()
        try:
            async with asyncio.timeout(LONGEST_WAIT):
                return await outcome
        except TimeoutError:
            raise OperationalError("It did not answer in time") from None

    async def flush(self, seconds: float) -> None:
        """Wait, for at most this long, until all that was handed in so far is saved."""
        goal = self.removed + len(self.entries)
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while self.removed < goal:
                    self.is_wanted_now.set()
                    self.progress.clear()
                    await self.progress.wait()

    def is_behind(self, seconds: float) -> bool:
        return bool(self.entries) and time.monotonic() - self.entries[0].added_at >= seconds

    def give_up(self) -> None:
        if self.task:
            self.task.cancel()
        self.task = None
        self._settle([OperationalError("Ratchet is stopping")] * len(self.entries))

    def _has_room(self, characters: int) -> bool:
        return len(self.entries) < MOST_HELD and self.characters + characters <= MOST_CHARACTERS_HELD

    def _add(self, entry: _Entry[T]) -> None:
        self.entries.append(entry)
        self.characters += entry.characters
        self.on_count(len(self.entries))
        if self.task is None or self.task.done():
            self.task = asyncio.create_task(self._work())

    async def _work(self) -> None:
        while self.entries:
            if len(self.entries) < LARGEST_BATCH and not self.is_wanted_now.is_set():
                with suppress(TimeoutError):
                    await asyncio.wait_for(self.is_wanted_now.wait(), GATHERING)
            self.is_wanted_now.clear()
            batch = [self.entries[n].item for n in range(min(len(self.entries), LARGEST_BATCH))]
            try:
                results = await self.pool.run(partial(self._save_together_or_alone, batch))
            except OUTAGE as error:
                self._wait_out(error)
                await asyncio.sleep(RETRY_SECONDS)
            else:
                self.is_failing = False
                self._settle(results)

    def _save_together_or_alone(self, batch: list[T]) -> list[Any]:
        """One bad item costs no other its place."""
        try:
            with _in_turn(), read_only_as_outage():
                return self.save(batch)
        except OUTAGE:
            raise
        except Exception as error:
            if len(batch) == 1:
                return [error]
        return [self._save_together_or_alone([item])[0] for item in batch]

    def _settle(self, results: list[Any]) -> None:
        for result in results:
            entry = self.entries.popleft()
            self.characters -= entry.characters
            self.removed += 1
            self._tell(entry, result)
        self.on_count(len(self.entries))
        self.progress.set()

    def _tell(self, entry: _Entry[T], result: Any) -> None:
        entry.receipt.is_saved = not isinstance(result, Exception)
        if entry.outcome is None:
            if isinstance(result, Exception):
                self.on_loss(entry.item)
                if not isinstance(result, OUTAGE):
                    logger.error("A write failed", exc_info=result)
        elif not entry.outcome.done():
            if isinstance(result, Exception):
                entry.outcome.set_exception(result)
            else:
                entry.outcome.set_result(result)

    def _wait_out(self, error: Exception) -> None:
        """Callers who wait are told at once. The rest is held for the next try."""
        if not self.is_failing:
            logger.error("The database takes no writes, so they are held in memory: %s", error)
        self.is_failing = True
        cutoff = time.monotonic() - LONGEST_HELD_SECONDS
        dropped = []
        held = []
        for entry in self.entries:
            if entry.outcome or entry.added_at < cutoff:
                dropped.append(entry)
            else:
                held.append(entry)
        self.entries = deque(dropped + held)
        self._settle([error] * len(dropped))


@contextmanager
def _in_turn() -> Iterator[None]:
    """SQLite has one writer, and those that it turns away sleep. Processes that queue here lose no time."""
    if connection.vendor != "sqlite":
        yield
        return
    # Any file that they all see will do, but not the database's: closing that would drop SQLite's own locks.
    folder = os.open(settings.HOME, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        yield
    finally:
        os.close(folder)


async def flush_all(seconds: float) -> None:
    await asyncio.gather(*(writer.flush(seconds) for writer in _writers))


def give_up_all() -> None:
    for writer in _writers:
        writer.give_up()
