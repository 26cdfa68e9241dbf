"""The versions that were last seen, for when Ratchet cannot be asked."""

from __future__ import annotations

import threading
from collections import OrderedDict
from typing import Any

MOST_CONVERSATIONS = 10_000
MOST_VERSIONS = 50

Served = dict[str, Any]


class Cache:
    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.versions: OrderedDict[tuple[str, int], Served] = OrderedDict()
        # Each conversation's version.
        self.numbers: OrderedDict[tuple[str, str], int] = OrderedDict()
        # By agent, for a conversation that has no version yet.
        self.defaults: dict[str, Served] = {}
        # Conversations that have had a cached or fallback prompt.
        self.unassigned: OrderedDict[tuple[str, str], None] = OrderedDict()

    def after_fork(self) -> None:
        self.lock = threading.RLock()

    def remember(self, agent: str, conversation: str, served: Served) -> None:
        number = served["version"]
        with self.lock:
            if served.get("examples_are") == "nearest":
                # They were chosen for one message, and would mislead the model about any other.
                fixed = self.versions.get((agent, number), {"examples": [], "examples_are": "none"})
                served = served | {"examples": fixed.get("examples", [])}
                served["examples_are"] = fixed.get("examples_are", "fixed")
            _put(self.versions, (agent, number), served, MOST_VERSIONS)
            _put(self.numbers, (agent, conversation), number, MOST_CONVERSATIONS)
            # In an outage nothing could retire a version on trial, so it must not be given everyone.
            if not served.get("on_trial") or self.defaults.get(agent, served).get("on_trial"):
                self.defaults[agent] = served

    def lacks_examples(self, agent: str, number: int) -> bool:
        with self.lock:
            return self.versions.get((agent, number), {}).get("examples_are") == "none"

    def last_seen(self, agent: str, conversation: str) -> Served | None:
        with self.lock:
            number = self.numbers.get((agent, conversation))
            if number is not None and (agent, number) in self.versions:
                return self.versions[agent, number]
            return self.defaults.get(agent)

    def mark_unassigned(self, agent: str, conversation: str) -> None:
        with self.lock:
            _put(self.unassigned, (agent, conversation), None, MOST_CONVERSATIONS)

    def is_unassigned(self, agent: str, conversation: str) -> bool:
        with self.lock:
            return (agent, conversation) in self.unassigned


def _put(entries: OrderedDict[Any, Any], key: Any, value: Any, most: int) -> None:
    entries[key] = value
    entries.move_to_end(key)
    if len(entries) > most:
        entries.popitem(last=False)
