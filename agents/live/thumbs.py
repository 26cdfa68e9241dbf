"""How many replies users rated up and down."""

from collections import Counter
from dataclasses import dataclass
from datetime import UTC, date, datetime, time

from django.db.models import Count

from agents.live import feedback_metrics
from agents.live.tallies import NO_VERSION
from agents.models import Agent


@dataclass(frozen=True)
class Thumbs:
    """Counts of replies. One that two people rated differently is in both."""

    up: int = 0
    down: int = 0

    def __add__(self, other: "Thumbs") -> "Thumbs":
        return Thumbs(self.up + other.up, self.down + other.down)

    def __bool__(self) -> bool:
        return bool(self.up or self.down)


def by_version(agent: Agent, since: date | None = None, until: date | None = None) -> dict[int, Thumbs]:
    """By version number. The dates are the reply's, in UTC, and both are included."""
    up = _counts(agent, since, until, is_up=True)
    down = _counts(agent, since, until, is_up=False)
    return {number: Thumbs(up[number], down[number]) for number in up | down}


def _counts(agent: Agent, since: date | None, until: date | None, *, is_up: bool) -> Counter[int]:
    ratings = feedback_metrics.rated(agent, is_up=is_up)
    if since:
        ratings = ratings.filter(reply__created_at__gte=datetime.combine(since, time.min, UTC))
    if until:
        ratings = ratings.filter(reply__created_at__lte=datetime.combine(until, time.max, UTC))
    rows = ratings.values_list("reply__version__number").annotate(Count("reply", distinct=True))
    return Counter({number or NO_VERSION: replies for number, replies in rows})
