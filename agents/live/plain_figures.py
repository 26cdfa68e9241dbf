"""An agent's live figures as plain rows, for the API and for scripts."""

from datetime import date, timedelta
from typing import Any, TypedDict

from agents.live import feedback_metrics, figures
from agents.live.date_range import DateRange
from agents.live.tallies import NO_VERSION, MeanUsage
from agents.models import Agent, Judge
from harness.stats.intervals import Interval

DAYS_CHARTED = 60


class Row(TypedDict):
    """One version, over all time."""

    number: int
    # In percent. None if it is retired.
    weight: float | None
    usage: MeanUsage | dict[str, float]
    # By name: the mean, and the count of conversations.
    signals: dict[str, tuple[Interval, int] | None]
    count: int
    # How many of its replies failed, were abandoned or have no score.
    shortfalls: dict[str, int]
    # Each dimension's, and last the composite's.
    means: list[Interval | None]


def rows(agent: Agent, judge: Judge | None) -> list[Row]:
    found = []
    for row in figures.Figures(agent, judge).rows(feedback_metrics.by_version(agent)):
        usage = row.usage
        if row.number == NO_VERSION:
            usage = MeanUsage(replies=row.main.replies, tokens=None, cost=None, duration_ms=None)
        plain = Row(
            number=row.number,
            weight=row.weight,
            usage=usage or {},
            signals=row.signals,
            count=row.main.scores,
            shortfalls=row.main.shortfalls,
            means=[*row.dimensions.values(), row.main.score] if judge else [],
        )
        found.append(plain)
    return found


def chart(agent: Agent, judge: Judge | None) -> dict[str, Any] | None:
    """The days up to the newest that has a figure. A score has no interval here."""
    every = figures.Figures(agent, judge).chart()
    if every is None:
        return None
    since = date.fromisoformat(every["labels"][-1]) - timedelta(days=DAYS_CHARTED - 1)
    shown = figures.Figures(agent, judge, DateRange(since)).chart()
    assert shown
    for line in shown["lines"]:
        for point in line["points"]:
            point["composite"] = point["composite"][:1]
    return shown
