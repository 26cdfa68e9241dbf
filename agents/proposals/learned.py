"""The live conversations that a rewriter has read about. None of them may count towards a proof."""

from collections.abc import Iterable
from typing import Any

from django.db.models import QuerySet

from agents.example_bank import likeness
from agents.models import Agent, Reply, Version
from agents.models.conversation import LOGGED
from harness.prepared import prepared
from harness.text import digest

# Of one conversation, for when they become cases. A replay leaves the whole conversation out regardless.
MOST_MESSAGES = 200


def key_of(message: str) -> str:
    """By this, a case that is later made of the message is known to have been seen."""
    return digest(likeness(message))


def key_of_conversation(key: str) -> str:
    """The same whether the conversation came live, or in a log or a trace."""
    return digest(["conversation", key.removeprefix(LOGGED)])


def keys_of(replies: Iterable[Reply]) -> tuple[str, ...]:
    """For `Version.learned_from`: these replies' conversations, and every message in them."""
    keys = []
    for reply in replies:
        conversation = reply.conversation
        newest = conversation.replies.order_by("-pk").values_list("message", flat=True)[:MOST_MESSAGES]
        earlier = [turn["content"] for turn in reply.context if turn["role"] == "user"]
        keys.append(key_of_conversation(conversation.key))
        keys += map(key_of, [reply.message, *earlier, *newest])
    return tuple(dict.fromkeys(keys))


def by_any_rewriter(agent: Agent) -> set[str]:
    """A rewrite's text can come back in a person's file, so what any rewriter read is left out for every candidate."""
    keys: set[str] = set()
    for learned_from, shared_exchanges in _learned(agent.pk):
        keys.update(learned_from, shared_exchanges)
    return keys


@prepared
def _learned(agent_id: int) -> QuerySet[Any, Any]:
    learners = Version.objects.filter(agent=agent_id).exclude(learned_from=[], shared_exchanges=[])
    return learners.values_list("learned_from", "shared_exchanges")
