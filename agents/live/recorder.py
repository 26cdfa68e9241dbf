"""All that the API writes about live traffic goes through one writer, in batches."""

import asyncio
import logging
from collections import Counter, deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from django.db import IntegrityError, OperationalError, transaction

from agents.live import assignment, counters
from agents.live.records import Record
from agents.live.tallies import UsageSums
from agents.models import Conversation, Version
from harness import fast_sql
from harness.db_threads.writes import Writer

# Seconds from a reply to its record.
USUAL_LAG = 0.5
LONGEST_LAG = 5

T = TypeVar("T")
logger = logging.getLogger(__name__)


class Item(Protocol):
    @property
    def place(self) -> tuple[int, str]:
        """Its agent's id and its conversation's key."""

    def save(self, usage: UsageSums) -> Any: ...


@dataclass(frozen=True)
class Draw:
    """A conversation that has drawn a version: its first, or another because its own was retired.

    It is stored before its reply, since a trial takes conversations in the order in which they began.
    """

    conversation: Conversation
    is_first: bool

    @property
    def place(self) -> tuple[int, str]:
        return self.conversation.agent_id, self.conversation.key

    def save(self, usage: UsageSums) -> None:
        if self.is_first:
            fast_sql.insert_if_new(assignment.row_like(self.conversation))
        else:
            assignment.conversation_for(self.conversation.agent, self.conversation.key)


def save_together(items: list[Item], lost: Counter[int] | None = None) -> list[Any]:
    """In one transaction. `lost` counts, by version id, records that an earlier one could not take."""
    try:
        return _save(items, lost or Counter())
    except IntegrityError:
        # Another process has just committed the same id, which is found this time.
        return _save(items, lost or Counter())


@transaction.atomic
def _save(items: list[Item], lost: Counter[int]) -> list[Any]:
    usage = UsageSums()
    results: list[Any] = [None] * len(items)
    # Conversations are locked in one order, so that two transactions never wait for each other.
    for position, item in sorted(enumerate(items), key=lambda numbered: numbered[1].place):
        results[position] = item.save(usage)
    if lost:
        for version_id in Version.objects.filter(pk__in=lost).values_list("pk", flat=True):
            usage.count_lost(version_id, lost[version_id])
    usage.save()
    return results


# The version id of each lost record that the database has not been told of yet.
_losses: deque[int] = deque(maxlen=1_000_000)


def _save_batch(items: list[Item]) -> list[Any]:
    lost = Counter(_losses.copy())
    results = save_together(items, lost)
    for _ in range(lost.total()):
        _losses.popleft()
    return results


def _count_loss(item: Item) -> None:
    if isinstance(item, Record):
        _losses.append(item.version.pk)
        counters.count_lost(item.version)
        logger.error("The record of reply %s is lost, since the database did not take it.", item.public_id)


writer = Writer(_save_batch, _count_loss)


async def settle() -> None:
    """Wait for the records of replies that were just given, here or in another web process."""
    await asyncio.gather(writer.flush(LONGEST_LAG), asyncio.sleep(USUAL_LAG))
    if writer.is_behind(LONGEST_LAG):
        raise OperationalError("It has not taken the newest replies yet")


async def once_stored(look: Callable[[], Awaitable[T | None]]) -> T | None:
    """Look for something of a reply that may have been given only a moment ago."""
    found = await look()
    if found is None:
        await writer.flush(USUAL_LAG)
        found = await look()
    if found is None:
        await settle()
        found = await look()
    return found
