"""What an API call needs from the database. While that is slow or down, the last that was read is used."""

import threading
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from cachetools import LRUCache, cached

from agents.live import assignment, recorder, traffic
from agents.models import Agent, ApiKey, Conversation, Period, Version
from harness import fast_sql
from harness.db_threads import reads
from harness.db_threads.reads import Remembered

# Seconds for which a web process may miss a change to a provider, a price or a vault.
PREPARED_SECONDS = 1

T = TypeVar("T")
_callers: LRUCache[str, Remembered["Caller | None"]] = LRUCache(10_000)
_prepared: LRUCache[tuple[Any, ...], Remembered[Any]] = LRUCache(1000)


@dataclass(frozen=True)
class Caller:
    """A key, with its agent's traffic as it was when the call came."""

    key: ApiKey
    agent: Agent
    # It is not saved if the agent has had no traffic yet.
    period: Period
    # The active ones, by number.
    versions: dict[int, Version]

    async def conversation(self, key: str) -> Conversation:
        """With the version that it keeps or draws. It is not a saved row, and is stored in the background."""
        read = partial(fast_sql.first, Conversation, agent_id=self.agent.pk, key=key)
        known = await reads.or_else(read, None)
        conversation = Conversation(agent=self.agent, key=key, period=self.period)
        for version in self.versions.values():
            if known and known.version_id == version.pk:
                conversation.version = version
                return conversation
        conversation.version = self.versions[assignment.draw(self.period, key)]
        recorder.writer.leave(recorder.Draw(conversation, is_first=known is None))
        return conversation

    async def prepared(self, version: Version, make: Callable[[Version], T]) -> T:
        """What `make` makes of a version. The other active ones are made too, to be at hand in an outage."""
        for other in self.versions.values():
            remembered = self._remembered(other, make)
            if other is not version and remembered.newest_read is None:
                remembered.refresh(partial(make, other))
        # The user's own code may be edited at any moment.
        max_age = 0 if self.agent.target or self.agent.mcp else PREPARED_SECONDS
        found: T = await self._remembered(version, make).get(partial(make, version), max_age)
        return found

    def _remembered(self, version: Version, make: Callable[[Version], Any]) -> Remembered[Any]:
        agent = self.agent
        setup = [agent.name, agent.agent_model, agent.tools, agent.shell_secrets, agent.target, agent.mcp]
        key = (make, version.pk, version.created_at, repr(setup), agent.settings.fallback_model)
        if key not in _prepared:
            _prepared[key] = Remembered(reads.slow)
        return _prepared[key]


async def caller_with(secret: str) -> Caller | None:
    remembered = _callers.get(secret) or Remembered(reads.quick)
    caller = await remembered.get(partial(_read_caller, secret))
    if caller:
        _callers[secret] = remembered
    else:
        _callers.pop(secret, None)
    return caller


def _read_caller(secret: str) -> Caller | None:
    key = ApiKey.find(secret)
    if key is None:
        return None
    agent = key.agent
    agent.stored_settings = agent.settings
    period = fast_sql.first(Period, agent_id=agent.pk) or Period(weights=traffic.weights_of(agent))
    return Caller(key, agent, period, {number: version_of(agent, number) for number in period.shares})


def version_of(agent: Agent, number: int) -> Version:
    version = copy(_stored_version(agent, number))
    version.agent = agent
    return version


@cached(LRUCache(256), key=lambda agent, number: (agent.pk, agent.created_at, number), lock=threading.Lock())
def _stored_version(agent: Agent, number: int) -> Version:
    """A version never changes, and its files can be large."""
    return agent.version(number)
