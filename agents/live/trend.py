"""An agent's live traffic and score in recent days, over all of its versions."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import UTC, date, timedelta
from typing import Any

from django.db.models import Count, QuerySet, Sum
from django.db.models.functions import TruncDate
from django.urls import reverse
from django.utils.timezone import now

from agents.live.date_range import DateRange
from agents.live.tallies import COMPOSITE
from agents.models import Agent, Reply, Tally, Usage
from harness.plots import Column, Plot
from harness.prepared import prepared
from harness.stats.clusters import Sums
from harness.stats.intervals import Interval
from harness.text import count

WEEK = 7
DAYS = 28


def days_ago(days: int) -> date:
    return now().date() - timedelta(days=days)


@dataclass
class Trend:
    """By day. The scores are one judge's, since those of two are never pooled."""

    replies: Counter[date] = field(default_factory=Counter)
    scores: dict[date, Sums] = field(default_factory=lambda: defaultdict(Sums))

    @property
    def week_start(self) -> date:
        return days_ago(WEEK - 1)

    @property
    def replies_this_week(self) -> int:
        return sum(replies for day, replies in self.replies.items() if day >= self.week_start)

    @property
    def this_week(self) -> Interval | None:
        return self._score(range(WEEK))

    @property
    def last_week(self) -> Interval | None:
        return self._score(range(WEEK, 2 * WEEK))

    @property
    def direction(self) -> str:
        """Either "up" or "down" if this week's interval is clear of last week's, and otherwise blank."""
        before = self.last_week
        after = self.this_week
        if before and after and after.high < before.low:
            return "down"
        if before and after and after.low > before.high:
            return "up"
        return ""

    def _score(self, ages: Collection[int]) -> Interval | None:
        sums = sum((self.scores.get(days_ago(age), Sums()) for age in ages), Sums())
        return sums.interval(0, 10) if sums.n >= 1 else None

    def plot(self, agent: Agent) -> Plot | None:
        if not (self.replies or self.scores):
            return None
        first = min(*self.replies, *self.scores, self.week_start)
        url = reverse("replies", args=[agent.name])
        columns = [self._column(age, url) for age in range((days_ago(0) - first).days, -1, -1)]
        return Plot("The live score and the number of replies, by day", columns, 10)

    def _column(self, age: int, url: str) -> Column:
        day = days_ago(age)
        label = f"{day:%b} {day.day}"
        score = self._score([age])
        if not (score or self.replies[day]):
            return Column(label)
        title = f"{label}: {count(self.replies[day], 'reply', 'replies')}"
        if score:
            title += f", scoring {score.mean:.1f} ({score.low:.1f} to {score.high:.1f})"
        return Column(label, title, f"{url}?since={day}&until={day}", score, self.replies[day])


def of_each(agent_ids: Collection[int], days: int = DAYS) -> dict[int, Trend]:
    trends: dict[int, Trend] = {pk: Trend() for pk in agent_ids}
    start = days_ago(days - 1)
    ids = tuple(agent_ids)
    # Those that name no version are in no running total.
    for agent_id, day, replies in [*_served(ids, start), *_unversioned(ids, start)]:
        trends[agent_id].replies[day] += replies
    judges: dict[int, int] = {}
    for agent_id, judge_id, day, sums in _scored(ids, start):
        if judges.setdefault(agent_id, judge_id) == judge_id:
            trends[agent_id].scores[day] += Sums(*sums[COMPOSITE])
    return trends


@prepared
def _served(agent_ids: tuple[int, ...], start: date) -> QuerySet[Any, Any]:
    usage = Usage.objects.filter(version__agent__in=agent_ids, day__gte=start, replies__gt=0)
    return usage.values_list("version__agent", "day").annotate(Sum("replies"))


@prepared
def _unversioned(agent_ids: tuple[int, ...], start: date) -> QuerySet[Any, Any]:
    replies = Reply.objects.filter(
        DateRange(start).of_moments("created_at"), agent__in=agent_ids, version=None
    )
    return replies.values_list("agent", TruncDate("created_at", tzinfo=UTC)).annotate(Count("pk"))


@prepared
def _scored(agent_ids: tuple[int, ...], start: date) -> QuerySet[Any, Any]:
    """In the order of `Judge.deciding`, so that an agent's first row names its judge."""
    tallies = Tally.objects.filter(judge__agent__in=agent_ids, day__gte=start)
    in_order = tallies.order_by("judge__is_imported", "-updated_at")
    return in_order.values_list("judge__agent", "judge", "day", "sums")
