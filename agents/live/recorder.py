"""All that the API writes about live traffic goes through one writer, in batches."""

import asyncio
import logging
import re
import time
from collections import Counter, defaultdict, deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TypeVar

from django.db import IntegrityError, OperationalError, transaction

from agents.live import counters
from agents.live.batches import Batch
from agents.live.records import ConversationRef, Record
from agents.models import Reply, Usage, Version
from harness import fast_sql
from harness.db_threads.writes import GATHERING, Writer

# Seconds from a reply to its record.
USUAL_LAG = 0.5
LONGEST_LAG = 2
OUR_ID = re.compile("(chatcmpl-|resp_)[0-9a-f]{24}")

T = TypeVar("T")
logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Draw:
    """A conversation has drawn a version, which it takes if it has none yet, or if its own was retired.

    That is stored ahead of the reply, since a trial takes conversations in the order in which they began.
    """

    conversation: ConversationRef


@dataclass(frozen=True)
class Saved:
    reply: Reply
    # False if a reply with that id was there already, which is then the one given here.
    is_new: bool


Item = Draw | Record


def save_together(items: list[Item], lost: Counter[int] | None = None) -> list[Saved | None]:
    """In one transaction. `lost` counts, by version id, records that an earlier one could not take."""
    try:
        return _save(items, lost or Counter())
    except IntegrityError:
        # Another process has just committed the same id, which is found this time.
        return _save(items, lost or Counter())


@transaction.atomic
def _save(items: list[Item], lost: Counter[int]) -> list[Saved | None]:
    known = _stored_already([item for item in items if isinstance(item, Record)])
    batch = Batch(
        [item.conversation for item in items if isinstance(item, Draw) or _id_of(item) not in known]
    )
    results: list[Saved | None] = []
    for item in items:
        if isinstance(item, Draw):
            batch.reassign(item.conversation)
            results.append(None)
        elif _id_of(item) in known:
            results.append(Saved(known[_id_of(item)], is_new=False))
        else:
            known[_id_of(item)] = batch.add(item)
            results.append(Saved(known[_id_of(item)], is_new=True))
    if lost:
        for version_id in Version.objects.filter(pk__in=lost).values_list("pk", flat=True):
            batch.usage.count_lost(version_id, lost[version_id])
    batch.save()
    return results


def _id_of(record: Record) -> tuple[int, str]:
    return record.conversation.agent.pk, record.public_id


def _stored_already(records: list[Record]) -> dict[tuple[int, str], Reply]:
    ids: dict[int, set[str]] = defaultdict(set)
    for agent_id, public_id in map(_id_of, records):
        ids[agent_id].add(public_id)
    found = [reply for pk in ids for reply in fast_sql.find(Reply, None, agent_id=pk, public_id=ids[pk])]
    return {(reply.agent_id, reply.public_id): reply for reply in found}


# The version id of each lost record that the database has not been told of yet.
_losses: deque[int] = deque(maxlen=1_000_000)


def _save_batch(items: list[Item]) -> list[Saved | None]:
    lost = Counter(_losses.copy())
    results = save_together(items, lost)
    for _ in range(lost.total()):
        _losses.popleft()
    return results


def _count_loss(item: Item) -> None:
    if isinstance(item, Record):
        _losses.append(item.version_id or item.conversation.version_id)
        counters.count_lost(item)
        logger.error("The record of reply %s is lost, since the database did not take it.", item.public_id)


writer = Writer(_save_batch, _count_loss, counters.note_waiting_writes)


async def settle() -> None:
    """Wait for the records of replies that were just given, here or in another web process."""
    await asyncio.gather(writer.flush(LONGEST_LAG), asyncio.sleep(USUAL_LAG))
    await _check_not_behind()


async def once_stored(public_id: str, look: Callable[[], Awaitable[T | None]]) -> T | None:
    """Look for something of a reply, whose record may still be on its way if Ratchet gave it."""
    give_up = time.monotonic() + LONGEST_LAG
    while (found := await look()) is None and OUR_ID.fullmatch(public_id):
        if time.monotonic() > give_up:
            await _check_not_behind()
            break
        await asyncio.sleep(GATHERING)
    return found


async def _check_not_behind() -> None:
    """Another process may be holding records too, if the database takes no writes."""
    if writer.is_behind(LONGEST_LAG):
        raise OperationalError("It has not taken the newest replies yet")
    await writer.pool.run_within(LONGEST_LAG, lambda: Usage.objects.filter(pk=0).update(lost=0))
