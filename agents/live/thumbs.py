"""How many replies users rated up and down."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from typing import Any

from django.db.models import Count, Q, QuerySet

from agents.live.date_range import DateRange
from agents.live.tallies import NO_VERSION
from agents.models import Agent, Feedback
from agents.models.feedback import THUMB_UP_FROM
from harness.prepared import prepared
from harness.text import count


@dataclass(frozen=True)
class Thumbs:
    """Counts of replies. One that two people rated differently is in both."""

    up: int = 0
    down: int = 0

    def __add__(self, other: "Thumbs") -> "Thumbs":
        return Thumbs(self.up + other.up, self.down + other.down)

    def __bool__(self) -> bool:
        return bool(self.up or self.down)

    @property
    def clause(self) -> str:
        """Completes “Replies scored 7.1 so far...”."""
        if not self:
            return ""
        return f", with {count(self.up, 'thumb')} up and {self.down:,} down"


def by_version(agent: Agent, since: date | None = None, until: date | None = None) -> dict[int, Thumbs]:
    """By version number. The dates are the reply's, in UTC, and both are included."""
    found: dict[int, Thumbs] = defaultdict(Thumbs)
    for _, number, up, down in _counts(agent.pk, DateRange(since, until)):
        found[number or NO_VERSION] += Thumbs(up, down)
    return dict(found)


@prepared
def _counts(agent_id: int, days: DateRange) -> QuerySet[Any, Any]:
    ratings = Feedback.objects.filter(days.of_days("reply_day"), agent=agent_id, name="rating")
    # Grouped by day too, since that is the order of the index.
    return ratings.values_list("reply_day", "version_number").annotate(
        up=Count("reply", distinct=True, filter=Q(value__gte=THUMB_UP_FROM)),
        down=Count("reply", distinct=True, filter=Q(value__lt=THUMB_UP_FROM)),
    )
