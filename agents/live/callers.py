"""What an API call needs from the database. While that is slow or down, the last that was read is used."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from cachetools import LRUCache

from agents.live import assignment, recorder, traffic
from agents.live.answering import Targets
from agents.live.records import ConversationRef
from agents.live.served_prompts import ServedPrompt
from agents.models import ApiKey, Conversation, Period, Version
from harness import fast_sql
from harness.db_threads import reads
from harness.db_threads.pool import Pool
from harness.db_threads.reads import Lookups, Remembered

# Seconds for which a web process may miss a change to a provider, a price or a vault.
PREPARED_SECONDS = 1

T = TypeVar("T")
_callers: LRUCache[str, Remembered["Caller | None"]] = LRUCache(1000)
# Keys that are being read for the first time. They are apart, so that wrong ones push out no right one.
_unproven: dict[str, Remembered["Caller | None"]] = {}
# Preparing a version with a bank may wait for its embedder, which must cost no other version its turn.
_embedding = Pool(4, "banks")


class Caller:
    """A key, with its agent and that agent's traffic. It is replaced when any of them changes."""

    def __init__(self, key: ApiKey, stamp: object) -> None:
        self.key = key
        self.stamp = stamp
        agent = key.agent
        self.agent = agent
        agent.stored_settings = agent.settings
        # It is not saved if the agent has had no traffic yet.
        self.period = fast_sql.first(Period, agent_id=agent.pk) or Period(weights=traffic.weights_of(agent))
        # The active ones, by number.
        self.versions = {number: agent.version(number) for number in self.period.shares}
        self.version_ids = Lookups(self._version_ids)
        self.made: dict[tuple[object, int], Remembered[Any]] = {}

    async def conversation(self, key: str) -> Conversation:
        """With the version that it keeps or draws. It is not a saved row, and is stored in the background."""
        kept_id = await self.version_ids.get(key) if len(self.versions) > 1 else None
        version = next((version for version in self.versions.values() if version.pk == kept_id), None)
        if version is None:
            version = self.versions[assignment.draw(self.period, key)]
            ref = ConversationRef(self.agent, key, version.pk, self.period.pk)
            recorder.writer.leave(recorder.Draw(ref))
        return Conversation(agent_id=self.agent.pk, key=key, version=version, period_id=self.period.pk)

    def _version_ids(self, keys: set[str]) -> dict[str, int]:
        rows = fast_sql.values(Conversation, ("key", "version_id"), {"agent_id": self.agent.pk, "key": keys})
        return {row[0]: row[1] for row in rows}

    def get_ready(self) -> None:
        """Prepare the active versions, to be at hand in an outage. One with a bank waits for its first call."""
        for version in self.versions.values():
            for make in (Targets.of, ServedPrompt):
                if version.nearest:
                    self.made[make, version.pk] = Remembered(_embedding, longest_wait=None)
                else:
                    self.made[make, version.pk] = Remembered(reads.slow)
                    self.made[make, version.pk].refresh(partial(make, version))

    async def targets(self, version: Version) -> Targets:
        return await self._prepared(version, Targets.of)

    async def served_prompt(self, version: Version) -> ServedPrompt:
        return await self._prepared(version, ServedPrompt)

    async def _prepared(self, version: Version, make: Callable[[Version], T]) -> T:
        # The user's own code may be edited at any moment.
        max_age = 0 if self.agent.target or self.agent.mcp else PREPARED_SECONDS
        found: T = await self.made[make, version.pk].get(partial(make, version), max_age)
        return found


async def caller_with(secret: str) -> Caller | None:
    remembered = _callers.get(secret) or _unproven.setdefault(secret, Remembered(reads.quick))
    try:
        caller = await remembered.get(lambda: _read_caller(secret, remembered.last))
    finally:
        _unproven.pop(secret, None)
    if caller is None:
        _callers.pop(secret, None)
        return None
    _callers[secret] = remembered
    if not caller.made:
        caller.get_ready()
    return caller


def _read_caller(secret: str, last: Caller | None) -> Caller | None:
    stamp = ApiKey.stamp(secret)
    if last and stamp == last.stamp:
        return last
    key = ApiKey.find(secret) if stamp else None
    return Caller(key, stamp) if key else None
