"""Remember the adaptations that each model needs.

They are learned on the event loop, which cannot use the database, and saved by the next thread that can.
"""

from collections import deque
from contextlib import suppress

from django.db import transaction

from harness import fast_sql
from harness.llm.models import Habits

# Each is a model's key, the names to add and the names to drop.
_unsaved: deque[tuple[str, set[str], set[str]]] = deque()


def learn(key: str, names: set[str]) -> None:
    _unsaved.append((key, names, set()))


def forget(key: str, names: set[str]) -> None:
    _unsaved.append((key, set(), names))


def adaptations(key: str) -> set[str]:
    save()
    row = fast_sql.first(Habits, key=key)
    return set(row.adaptations) if row else set()


def save() -> None:
    with suppress(IndexError):
        while True:
            key, added, dropped = _unsaved.popleft()
            with transaction.atomic():
                row = locked(key)
                row.adaptations = sorted(added.union(row.adaptations) - dropped)
                row.save()


def locked(key: str) -> Habits:
    return Habits.objects.select_for_update().get_or_create(key=key)[0]
