"""Give a conversation its version, and say whether it is in the share that is scored."""

import random

from agents.live import traffic, weights
from agents.models import Agent, Conversation, Period, Version
from harness import fast_sql


def dice(*seed: object) -> random.Random:
    """The same for the same seed, so that every process draws alike without asking the database."""
    return random.Random(repr(seed))


def draw(period: Period, key: str) -> int:
    """A version's number, by weight. Each period draws afresh."""
    shares = period.shares
    if len(shares) == 1:
        return min(shares)
    return weights.draw(shares, dice("version", period.pk, key))


def is_sampled(agent: Agent, key: str) -> bool:
    """All of a conversation's replies are scored, or none. It owes nothing to the conversation's version."""
    share = agent.settings.sampled_share
    return share >= 1 or dice("sample", agent.pk, key).random() < share


def conversation_for(agent: Agent, key: str, reported: Version | None = None) -> Conversation:
    """A conversation draws a version by weight, and keeps it unless that version is retired."""
    period = traffic.period_of(agent)
    conversation = fast_sql.first(Conversation, agent_id=agent.pk, key=key)
    if conversation is None:
        version = reported or agent.version(draw(period, key))
        conversation, _ = agent.conversations.get_or_create(
            key=key, defaults={"version": version, "period": period}
        )
    elif not reported and conversation.version.number not in period.shares:
        _reassign(conversation, agent.version(draw(period, key)))
    conversation.version.agent = agent
    return conversation


def _reassign(conversation: Conversation, version: Version) -> None:
    unchanged = Conversation.objects.filter(pk=conversation.pk, version=conversation.version)
    unchanged.update(version=version, counting=False)
    conversation.refresh_from_db()
