"""What `previous_response_id` stands for: a conversation's messages up to and including that reply."""

import asyncio
import json
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from cachetools import TTLCache
from django.db import OperationalError

from agents.live import recorder
from agents.models import Conversation, Reply, StoredResponse
from harness import fast_sql
from harness.db_threads import reads
from harness.db_threads.writes import Receipt
from harness.errors import RatchetError
from harness.llm.calls import Message
from harness.secrets import decrypt_bytes
from harness.text import characters_in

MOST_CHARACTERS = 16_000_000
# An agent's id and a response's.
Name = tuple[int, str]


@dataclass(frozen=True)
class Chain:
    conversation_key: str
    messages: list[Message]
    receipt: Receipt = field(default_factory=Receipt)


# So that a conversation goes on while the database is away.
_recent: TTLCache[Name, Chain] = TTLCache(
    4 * MOST_CHARACTERS, 1800, getsizeof=lambda chain: _size(chain.messages)
)


def _size(messages: list[Message]) -> int:
    return 1000 + characters_in(messages)


def check_length(messages: list[Message]) -> None:
    if characters_in(messages) > MOST_CHARACTERS:
        raise RatchetError(
            f"The conversation is longer than the limit of {MOST_CHARACTERS:,} characters. Start another."
        )


def remember(name: Name, chain: Chain) -> None:
    with suppress(ValueError):  # It is too large.
        _recent[name] = chain


async def find(name: Name) -> Chain | None:
    recent = _recent.get(name)
    if recent:
        is_erased = recent.receipt.is_saved and await _is_stored.get(name) is False
        return None if is_erased else recent
    try:
        async with asyncio.timeout(reads.LONGEST_WAIT):
            return await recorder.once_stored(name[1], lambda: reads.slow.run(partial(_read, *name)))
    except TimeoutError:
        raise OperationalError("It did not answer in time") from None


def _which_are_stored(names: set[Name]) -> dict[Name, bool]:
    return {name: fast_sql.count(Reply, agent_id=name[0], public_id=name[1]) > 0 for name in names}


_is_stored = reads.Lookups(_which_are_stored)


def _read(agent_id: int, public_id: str) -> Chain | None:
    """None if any reply of the chain is missing, since going on without it would change what was said."""
    turns = []
    conversation_id = None
    while public_id:
        replies = fast_sql.values(
            Reply, ("id", "conversation_id"), {"agent_id": agent_id, "public_id": public_id}
        )
        stored = fast_sql.first(StoredResponse, reply_id=replies[0][0]) if replies else None
        if stored is None:
            return None
        conversation_id = conversation_id or replies[0][1]
        turns.append(json.loads(decrypt_bytes(bytes(stored.sealed))))
        public_id = stored.previous_id
    conversation = fast_sql.first(Conversation, id=conversation_id)
    if conversation is None:
        return None
    return Chain(conversation.key, [message for turn in reversed(turns) for message in turn])
