"""Remember the variables that a prompt was rendered with, for its report."""

from __future__ import annotations

import asyncio
import threading
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary


@dataclass
class _Rendering:
    values: dict[str, Any]
    is_reported: bool = False


class RenderedVars:
    """Each thread and task has its own. There is no lock, which a fork could leave held."""

    def __init__(self, shared: dict[str, Any] | None = None, is_ambiguous: bool = False) -> None:
        self.by_owner: WeakKeyDictionary[object, _Rendering] = WeakKeyDictionary()
        # For a report from a thread or task that rendered nothing itself.
        self.shared = shared or {}
        self.is_ambiguous = is_ambiguous

    def add(self, values: dict[str, Any]) -> None:
        earlier = self.by_owner.get(_owner())
        kept = earlier.values if earlier and not earlier.is_reported else {}
        self.by_owner[_owner()] = _Rendering(kept | values)
        for name, value in values.items():
            if self.shared.setdefault(name, value) != value:
                self.is_ambiguous = True

    def for_report(self) -> dict[str, Any] | None:
        """None if only others rendered the prompt, and with different values."""
        own = self.by_owner.get(_owner())
        if own:
            own.is_reported = True
            return own.values
        return None if self.is_ambiguous else dict(self.shared)

    def __reduce__(self) -> tuple[Any, ...]:
        own = self.by_owner.get(_owner())
        if own:
            return RenderedVars, (dict(own.values),)
        return RenderedVars, (dict(self.shared), self.is_ambiguous)


def _owner() -> object:
    try:
        task = asyncio.current_task()
    except RuntimeError:
        task = None
    return task or threading.current_thread()
