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
    return weights.draw(period.shares, dice("version", period.pk, key))


def is_sampled(agent: Agent, key: str) -> bool:
    """All of a conversation's replies are scored, or none. It owes nothing to the conversation's version."""
    share = agent.settings.sampled_share
    return share >= 1 or dice("sample", agent.pk, key).random() < share


def conversation_for(agent: Agent, key: str, reported: Version | None = None) -> Conversation:
    """A conversation draws a version by weight, and keeps it unless that version is retired."""
    period = traffic.period_of(agent)
    first_version = reported or agent.version(draw(period, key))
    conversation = stored(Conversation(agent=agent, key=key, version=first_version, period=period))
    if conversation.version_id == first_version.pk:
        conversation.version = first_version
    if conversation.version.number not in period.shares and not reported:
        _reassign(conversation, first_version)
    conversation.version.agent = agent
    return conversation


def stored(drawn: Conversation) -> Conversation:
    """The row that has its key. If there is none, one is made like it."""
    found = fast_sql.first(Conversation, agent_id=drawn.agent_id, key=drawn.key)
    if found:
        return found
    row = row_like(drawn)
    if fast_sql.insert_if_new(row):
        return row
    return Conversation.objects.get(agent=drawn.agent_id, key=drawn.key)


def row_like(drawn: Conversation) -> Conversation:
    """A copy, since the transaction that saves it may be undone. An agent's very first call has no period yet."""
    return Conversation(
        agent_id=drawn.agent_id,
        key=drawn.key,
        version_id=drawn.version_id,
        period_id=drawn.period_id or traffic.period_of(drawn.agent).pk,
        created_at=drawn.created_at,
    )


def _reassign(conversation: Conversation, version: Version) -> None:
    unchanged = Conversation.objects.filter(pk=conversation.pk, version=conversation.version)
    unchanged.update(version=version, counting=False)
    conversation.refresh_from_db()
