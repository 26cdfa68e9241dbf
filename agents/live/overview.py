"""What the live page shows."""

from collections import Counter
from datetime import date, timedelta
from typing import Any, TypedDict

from django.db.models import Max, QuerySet, Sum
from django.urls import reverse
from django.utils.timezone import now

from agents import variables
from agents.live import feedback_metrics, scoring, shortfalls, tallies, traffic
from agents.live.tallies import COMPOSITE, NO_VERSION, MeanUsage
from agents.models import Agent, Judge, Reply, Tally, Usage
from agents.models.conversation import FALLBACK
from agents.runtime.nearest import FELL_BACK
from agents.runtime.prompt import needed_variables
from harness.stats.clusters import Sums
from harness.stats.intervals import Interval
from harness.text import count

DAYS_CHARTED = 60
RETIRED_SHOWN = 10
REPLIES_CHECKED = 200


class Row(TypedDict):
    """One version in the table."""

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
    """Active versions, then the retired ones that served last, then the replies that name none."""
    shares = traffic.weights_of(agent)
    usage = tallies.usage(agent)
    scored = tallies.of_judge(judge).values_list("version__number", flat=True).distinct()
    missing = shortfalls.by_version(agent)
    served = {*usage, *missing, *filter(None, scored)} - {NO_VERSION}
    retired = sorted(served - shares.keys(), reverse=True)[:RETIRED_SHOWN]
    numbers = [*sorted(shares, reverse=True), *retired]
    unversioned = agent.replies.filter(version=None).count()
    if unversioned:
        numbers.append(NO_VERSION)
        usage[NO_VERSION] = MeanUsage(replies=unversioned, tokens=None, cost=None, duration_ms=None)
    measured = feedback_metrics.by_version(agent)
    totals = tallies.totals(judge, numbers)
    names = _score_names(judge)
    found = []
    for number in numbers:
        sums = totals.get(number, {})
        row = Row(
            number=number,
            weight=100 * shares[number] if number in shares else None,
            usage=usage.get(number, {}),
            signals={name: versions.get(number) for name, versions in measured.items()},
            count=round(sums.get(COMPOSITE, Sums()).n),
            shortfalls={kind: missing.get(number, Counter())[kind] for kind in shortfalls.KINDS},
            means=[_interval(sums.get(name)) for name in names],
        )
        found.append(row)
    return found


def _score_names(judge: Judge | None) -> list[str]:
    if judge is None:
        return []
    return [scale.name for scale in judge.scales] + [COMPOSITE]


def _interval(sums: Sums | None) -> Interval | None:
    if sums is None:
        return None
    return sums.interval(0, 10)


def chart(agent: Agent, judge: Judge | None) -> dict[str, Any] | None:
    scores = tallies.of_judge(judge)
    replies = Usage.objects.filter(version__agent=agent)
    last_days = [days.aggregate(last=Max("day"))["last"] for days in (scores, replies)]
    ends = [day for day in last_days if day]
    if not ends:
        return None
    since = max(ends) - timedelta(days=DAYS_CHARTED)
    points = _points(agent, scores.filter(day__gt=since), replies.filter(day__gt=since))
    labels = sorted({day for days in points.values() for day in days})
    lines = [
        {"label": f"v{number}" if number else "No version", "points": [days[day] for day in sorted(days)]}
        for number, days in sorted(points.items())
    ]
    return {"labels": labels, "lines": lines[-8:]}


def _points(agent: Agent, scores: QuerySet[Tally], replies: QuerySet[Usage]) -> dict[int, dict[str, Any]]:
    """By version number, then by day."""
    points: dict[int, dict[str, dict[str, Any]]] = {}

    def point(number: int | None, day: date) -> dict[str, Any]:
        url = (
            f"{reverse('replies', args=[agent.name])}?version={number or NO_VERSION}&since={day}&until={day}"
        )
        blank = {"x": str(day), "url": url, "composite": [None], "replies": [0]}
        days = points.setdefault(number or NO_VERSION, {})
        return days.setdefault(str(day), blank)

    for number, day, sums in scores.values_list("version__number", "day", "sums"):
        composite = Sums(*sums[COMPOSITE])
        point(number, day)["composite"] = [composite.s / composite.n]
    for number, day, total in replies.values_list("version__number", "day", "replies"):
        point(number, day)["replies"] = [total]
    return points


def why_idle(agent: Agent) -> list[str]:
    settings = agent.settings
    reasons = []
    if not agent.model_for("judge"):
        reasons.append(f"Replies are not scored. {scoring.NO_JUDGE}")
    elif not settings.sampled_share:
        reasons.append("Replies are not scored, because the sampled share is 0.")
    else:
        newest = agent.replies.exclude(state=Reply.State.SKIPPED).order_by("pk").last()
        if newest and newest.note and not newest.note.startswith(FALLBACK):
            reasons.append(f"The newest reply has no score. {newest.note}")
    if not settings.cron:
        reasons.append("The pipeline has no schedule, so it runs only when you start it.")
    if not agent.model_for("optimizer"):
        reasons.append("The pipeline writes no rewrites, because the agent has no optimizer model.")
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
