"""What `previous_response_id` stands for: a conversation's messages up to and including that reply."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from cachetools import TTLCache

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
MOST_RESPONSES = 10_000
# An agent's id and a response's.
Name = tuple[int, str]
Names = tuple[int, frozenset[str]]


@dataclass(frozen=True)
class Chain:
    conversation_key: str
    messages: list[Message]
    # By the id of each of its responses.
    receipts: dict[str, Receipt] = field(default_factory=dict)


# So that a conversation goes on while the database is away.
_recent: TTLCache[Name, Chain] = TTLCache(4 * MOST_CHARACTERS, 1800, getsizeof=lambda chain: _size(chain))


def _size(chain: Chain) -> int:
    return 1000 + 100 * len(chain.receipts) + characters_in(chain.messages)


def check_length(chain: Chain) -> None:
    if len(chain.receipts) >= MOST_RESPONSES or characters_in(chain.messages) > MOST_CHARACTERS:
        limit = f"{MOST_RESPONSES:,} responses or {MOST_CHARACTERS:,} characters"
        raise RatchetError(f"The conversation has reached the limit of {limit}. Start another.")


def remember(name: Name, chain: Chain) -> None:
    with suppress(ValueError):  # It is too large.
        _recent[name] = chain


async def find(name: Name) -> Chain | None:
    recent = _recent.get(name)
    if recent:
        saved = frozenset(public_id for public_id, receipt in recent.receipts.items() if receipt.is_saved)
        is_erased = saved and await _are_stored.get((name[0], saved)) is False
        return None if is_erased else recent
    read = partial(_read, *name)
    return await recorder.once_stored(name[1], lambda: reads.slow.run_within(reads.LONGEST_WAIT, read))


def _which_are_stored(asked: set[Names]) -> dict[Names, bool]:
    return {
        (pk, ids): fast_sql.count(Reply, agent_id=pk, public_id=set(ids)) == len(ids) for pk, ids in asked
    }


_are_stored = reads.Lookups(_which_are_stored)


def _read(agent_id: int, public_id: str) -> Chain | None:
    """None if any reply of the chain is missing, since going on without it would change what was said."""
    turns = []
    receipts = {}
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
        receipts[public_id] = Receipt(is_saved=True)
        public_id = stored.previous_id
    conversation = fast_sql.first(Conversation, id=conversation_id)
    if conversation is None:
        return None
    return Chain(conversation.key, [message for turn in reversed(turns) for message in turn], receipts)
