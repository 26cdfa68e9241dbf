"""Find the first replies that meet some conditions, in some order, without reading all of a million.

SQLite keeps no statistics here, so it cannot tell a rare condition from a common one. Each is counted up to a limit.
If one is rare, its replies are read and sorted. If none is, the order's index is read until enough have been met.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import BooleanField, Exists, Func, OuterRef, Prefetch, Q, QuerySet

from agents.models import Agent, Reply, Version

RARE_BELOW = 10_000
NEWEST_FIRST = ("-created_at", "-pk")
OLDEST_FIRST = ("created_at", "pk")
LOWEST_FIRST = ("composite", "-pk")
HIGHEST_FIRST = ("-composite", "pk")


@dataclass
class Condition:
    test: Q
    # The ids of all of the agent's replies that pass, perhaps with some others, as one index gives them.
    ids: QuerySet[Any, Any] | None = None
    # The orders in which an index gives the replies that pass, with no sorting.
    orders: tuple[tuple[str, str], ...] = ()
    # Whether testing a reply takes a look in another table.
    is_costly: bool = False

    @classmethod
    def indexed(cls, agent: Agent, test: Q, *orders: tuple[str, str]) -> "Condition":
        return cls(test, agent.replies.filter(test).values("pk"), orders)

    @classmethod
    def named_by(cls, rows: QuerySet[Any]) -> "Condition":
        """`rows` each have a reply, as feedback has."""
        return cls(Q(Exists(rows.filter(reply=OuterRef("pk")))), rows.values("reply"), is_costly=True)

    @classmethod
    def within(cls, ids: QuerySet[Any, Any], test: Q) -> "Condition":
        """A test that no index helps with, of a limited number of replies. No others are read."""
        condition = cls(test, ids)
        condition.size = -1
        return condition

    @cached_property
    def size(self) -> int:
        if self.ids is None:
            return RARE_BELOW
        return self.ids[:RARE_BELOW].count()


class _Unindexed(Func):
    """A test for which SQLite picks no index. PostgreSQL has statistics, and is left to choose."""

    template = "(%(expressions)s)"
    output_field = BooleanField()

    def as_sqlite(self, compiler: Any, connection: Any, **extra_context: Any) -> Any:
        return self.as_sql(compiler, connection, template="+(%(expressions)s)")


def _rarest(conditions: list[Condition]) -> Condition | None:
    """None unless it is rare."""
    rarest = min(conditions, key=lambda condition: condition.size, default=None)
    return rarest if rarest and rarest.size < RARE_BELOW else None


def is_slow(conditions: list[Condition]) -> bool:
    """Whether many replies must be looked up in another table for each that matches."""
    return any(condition.is_costly for condition in conditions) and not _rarest(conditions)


def are_all_found(conditions: list[Condition], found: int) -> bool:
    """True if no more than this many can match."""
    return any(0 <= condition.size <= found < RARE_BELOW for condition in conditions)


def matching(agent: Agent, conditions: list[Condition], order: tuple[str, str]) -> QuerySet[Reply]:
    """Slice what this returns."""
    rarest = _rarest(conditions)
    if rarest and rarest.ids is not None:
        every = Q(*(condition.test for condition in conditions), agent=agent)
        return Reply.objects.filter(_Unindexed(every), pk__in=rarest.ids).order_by(*order)
    leading = [condition.test for condition in conditions if order in condition.orders]
    others = [_Unindexed(condition.test) for condition in conditions if order not in condition.orders]
    return agent.replies.filter(*leading, *others).order_by(*order)


def in_order(ids: Sequence[int]) -> list[Reply]:
    """With what a list shows of each. One that was erased meanwhile is left out."""
    versions = Prefetch("version", Version.objects.only("number"))
    found = (
        Reply.objects.select_related("conversation")
        .prefetch_related(versions, "scores", "feedback")
        .in_bulk(ids)
    )
    return [found[pk] for pk in ids if pk in found]
