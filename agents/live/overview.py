"""What the API says of an agent's live traffic, and the warnings that the live page shares with it."""

from collections import Counter
from datetime import date, timedelta
from typing import Any, TypedDict

from django.db.models import Sum
from django.utils.timezone import now

from agents import variables
from agents.live import feedback_metrics, figures, scoring
from agents.live.date_range import DateRange
from agents.live.tallies import NO_VERSION, MeanUsage
from agents.models import Agent, Judge, Reply, Usage
from agents.models.conversation import FALLBACK
from agents.runtime.nearest import FELL_BACK
from agents.runtime.prompt import needed_variables
from harness.stats.intervals import Interval
from harness.text import count

DAYS_CHARTED = 60
RETIRED_SHOWN = figures.RETIRED_SHOWN
REPLIES_CHECKED = 200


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
    """The days up to the newest that has a figure."""
    every = figures.Figures(agent, judge).chart()
    if every is None:
        return None
    since = date.fromisoformat(every["labels"][-1]) - timedelta(days=DAYS_CHARTED - 1)
    return figures.Figures(agent, judge, DateRange(since)).chart()


def why_idle(agent: Agent) -> list[str]:
    return why_unscored(agent) + why_cycle_idles(agent)


def why_unscored(agent: Agent) -> list[str]:
    if not agent.model_for("judge"):
        return [f"Replies are not scored. {scoring.NO_JUDGE}"]
    if not agent.settings.sampled_share:
        return ["Replies are not scored, because the sampled share is 0."]
    newest = agent.replies.exclude(state=Reply.State.SKIPPED).order_by("pk").last()
    if newest and newest.note and not newest.note.startswith(FALLBACK):
        return [f"The newest reply has no score. {newest.note}"]
    return []


def why_cycle_idles(agent: Agent) -> list[str]:
    reasons = []
    if not agent.settings.cron:
        reasons.append("The live cycle has no schedule, so it runs only when someone starts it.")
    if not agent.model_for("optimizer"):
        reasons.append("The live cycle writes no rewrites, because the agent has no optimizer model.")
    return reasons


def unfilled_variables(agent: Agent) -> list[str]:
    """A warning for each variable that recent calls gave no value."""
    newest = agent.replies.order_by("-pk").values_list("source", "version", "vars")[:REPLIES_CHECKED]
    recent = [
        (version, values) for source, version, values in newest if version and source == Reply.Source.LIVE
    ]
    versions = agent.versions.filter(pk__in={version for version, _ in recent}).only("files")
    needed = {version.pk: needed_variables(version.files) for version in versions}
    lacking = Counter(
        name for version, values in recent for name in variables.missing(needed.get(version, []), values)
    )
    return [
        f"{variables.braced(name)} had no value in {times:,} of the last {count(len(recent), 'reply', 'replies')}, "
        "so it stayed unfilled. Send it in “metadata” with a completion, or in “vars” with a report."
        for name, times in lacking.most_common(10)
    ]


def missing_embedder(agent: Agent) -> list[str]:
    """A warning if recent replies got the fixed examples in place of the nearest."""
    recent = list(agent.replies.order_by("-pk").values_list("trace__error", flat=True)[:REPLIES_CHECKED])
    errors = [error for error in recent if error and error.startswith(FELL_BACK)]
    if not errors:
        return []
    return [
        f"{len(errors):,} of the last {count(len(recent), 'reply', 'replies')} got the fixed examples in place of "
        f"the nearest, so their scores may be lower.{errors[0].removeprefix(FELL_BACK)}"
    ]


def outages(agent: Agent) -> list[str]:
    """Warnings about replies that the fallback model gave, and about records that the database did not take."""
    warnings = []
    notes = list(agent.replies.order_by("-pk").values_list("note", flat=True)[:REPLIES_CHECKED])
    causes = [note.removeprefix(FALLBACK) for note in notes if note.startswith(FALLBACK)]
    if causes:
        warnings.append(
            f"The fallback model gave {len(causes):,} of the last {count(len(notes), 'reply', 'replies')}. "
            f"Those count as failures, and are not scored.{causes[0]}"
        )
    this_week = Usage.objects.filter(version__agent=agent, day__gt=now().date() - timedelta(days=7))
    lost = this_week.aggregate(lost=Sum("lost"))["lost"]
    if lost:
        warnings.append(
            f"In the last seven days the database could not store {count(lost, 'reply', 'replies')}. "
            "Users got every one, but no figure here includes them."
        )
    return warnings
