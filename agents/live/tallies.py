"""Running totals of scores and replies."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date
from typing import Any

from django.db.models import Count, Q, QuerySet, Sum
from django.utils.timezone import now

from agents.live.date_range import ALL_TIME, DateRange
from agents.models import Agent, Conversation, Judge, Reply, Score, Tally, Trace, Usage
from harness import fast_sql
from harness.records import Record
from harness.stats.clusters import Sums

COMPOSITE = "composite"
# In place of a version's number, for replies that are credited to none.
NO_VERSION = 0
MEASURES = ("tokens", "cost", "duration_ms")


@dataclass(frozen=True, kw_only=True)
class Averages(Record):
    """One version's scores from one judge."""

    count: int
    composite: float
    dimensions: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class MeanUsage(Record):
    """One version's replies, with the means of those that were measured."""

    replies: int
    tokens: float | None
    cost: float | None
    duration_ms: float | None


def _values(dimensions: dict[str, float], composite: float) -> dict[str, float]:
    return dimensions | {COMPOSITE: composite}


def save_scores(judge: Judge, scores: Sequence[Score]) -> None:
    """Call in a transaction. Save new scores of one judge, and add them to its tallies."""
    Judge.objects.select_for_update().get(pk=judge.pk)
    added = _added_sums(judge, scores)
    Score.objects.bulk_create(scores, batch_size=500)
    for (version_id, day), sums in added.items():
        _add_to_tally(judge, version_id, day, sums)


def remove_score(score: Score) -> None:
    """Call in a transaction, for a reply that is to be scored again. Its tally is as if it had never had this one."""
    judge = Judge.objects.select_for_update().get(pk=score.judge_id)
    score.delete()
    for (version_id, day), sums in _added_sums(judge, [score]).items():
        _add_to_tally(judge, version_id, day, {name: -added for name, added in sums.items()})


def _added_sums(judge: Judge, scores: Sequence[Score]) -> dict[tuple[int | None, date], dict[str, Sums]]:
    """What scores that are not yet saved add to the tallies: by version id and day, then by dimension."""
    groups = _earlier(judge, {score.conversation_key for score in scores})
    added: dict[tuple[int | None, date], dict[str, Sums]] = defaultdict(lambda: defaultdict(Sums))
    for score in scores:
        day = score.created_at.astimezone(UTC).date()
        for name, value in _values(score.dimensions, score.composite).items():
            key = (score.version_id, score.conversation_key, name)
            n, total = groups[key]
            added[score.version_id, day][name] += Sums.of_one_more(value, n, total)
            groups[key] = (n + 1, total + value)
    return added


def _add_to_tally(judge: Judge, version_id: int | None, day: date, added: dict[str, Sums]) -> None:
    tally, _ = Tally.objects.get_or_create(judge=judge, version_id=version_id, day=day)  # type: ignore[misc]
    for name, more in added.items():
        before = Sums(*tally.sums.get(name, ()))
        tally.sums[name] = (before + more).to_json()
    tally.count = round(Sums(*tally.sums[COMPOSITE]).n)
    if added[COMPOSITE].n > 0:
        tally.updated_at = now()  # The newest score's judge is the one that decides.
    if tally.count:
        tally.save()
    else:
        tally.delete()


def _earlier(judge: Judge, keys: set[str]) -> dict[tuple[int | None, str, str], tuple[int, float]]:
    """The count and total so far of each conversation. A very long one counts by its newest scores."""
    groups: dict[tuple[int | None, str, str], tuple[int, float]] = defaultdict(lambda: (0, 0.0))
    ordered = sorted(keys)
    for start in range(0, len(ordered), 500):
        found = Score.objects.filter(conversation_key__in=ordered[start : start + 500]).order_by("-pk")
        rows = found.values_list("judge", "version", "conversation_key", "dimensions", "composite")
        for judge_id, version_id, key, dimensions, composite in rows[: 1000 * min(500, len(ordered))]:
            if judge_id != judge.pk:
                continue
            for name, value in _values(dimensions, composite).items():
                n, total = groups[version_id, key, name]
                groups[version_id, key, name] = (n + 1, total + value)
    return groups


def of_judge(judge: Judge | None) -> QuerySet[Tally]:
    return Tally.objects.filter(judge=judge.pk if judge else 0)


def totals(
    judge: Judge | None, numbers: Iterable[int] | None = None, days: DateRange = ALL_TIME
) -> dict[int, dict[str, Sums]]:
    """By version number, then by dimension."""
    found: dict[int, dict[str, Sums]] = defaultdict(lambda: defaultdict(Sums))
    tallies = _of_versions(judge, numbers).filter(days.of_days("day"))
    for number, sums in tallies.values_list("version__number", "sums"):
        for name, values in sums.items():
            found[number or NO_VERSION][name] += Sums(*values)
    return dict(found)


def _of_versions(judge: Judge | None, numbers: Iterable[int] | None) -> QuerySet[Tally]:
    if numbers is None:
        return of_judge(judge)
    wanted = list(numbers)
    which = Q(version__number__in=wanted)
    if NO_VERSION in wanted:
        which |= Q(version=None)
    return of_judge(judge).filter(which)


def composite_totals(judge: Judge | None, numbers: Iterable[int]) -> dict[int, Sums]:
    """By version number, for those that have a score."""
    found: dict[int, Sums] = defaultdict(Sums)
    for number, sums in _of_versions(judge, numbers).values_list("version__number", "sums"):
        found[number or NO_VERSION] += Sums(*sums[COMPOSITE])
    return {number: sums for number, sums in found.items() if sums.n}


def unassigned(judge: Judge | None) -> dict[int, tuple[int, float]]:
    """By version number: the count and total of the scores whose prompt chance did not choose. They move no traffic."""
    if judge is None:
        return {}
    outside = Conversation.objects.filter(agent=judge.agent_id, period=None)
    scores = Score.objects.filter(reply__conversation__in=outside).order_by()
    # Judges are told apart below, which keeps the database on the index of periods.
    rows = scores.values_list("judge", "version__number").annotate(Count("pk"), Sum("composite"))
    return {number: (n, total) for judge_id, number, n, total in rows if number and judge_id == judge.pk}


def mean_without(count: float, total: float, left_out: tuple[int, float] | None, fewest: int) -> float | None:
    """None if fewer than `fewest` scores are left."""
    n, part = left_out or (0, 0)
    if count - n < fewest:
        return None
    return (total - part) / (count - n)


def composites(judge: Judge | None, fewest: int) -> dict[int, float]:
    """Those that traffic may go by."""
    left_out = unassigned(judge)
    means = {
        number: mean_without(sums[COMPOSITE].n, sums[COMPOSITE].s, left_out.get(number), fewest)
        for number, sums in totals(judge).items()
    }
    return {number: mean for number, mean in means.items() if mean is not None}


def score_counts(agent: Agent) -> dict[int | None, int]:
    """By version id, over every judge."""
    return dict(Tally.objects.filter(judge__agent=agent).values_list("version").annotate(Sum("count")))


class UsageSums:
    """What some replies add to their versions' usage, so that each row is written once for them all."""

    def __init__(self) -> None:
        self.by_version_and_day: dict[tuple[int, date], dict[str, float]] = defaultdict(
            lambda: defaultdict(int)
        )

    def count_reply(self, version_id: int, day: date, **measured: float | None) -> None:
        sums = self.by_version_and_day[version_id, day]
        sums["replies"] += 1
        for name, value in measured.items():
            if value is not None:
                sums[name] += value
                sums[f"{name}_known"] += 1

    def count_lost(self, version_id: int, replies: int) -> None:
        self.by_version_and_day[version_id, now().date()]["lost"] += replies

    def save(self) -> None:
        # In one order, so that two transactions never wait for each other.
        for (version_id, day), sums in sorted(self.by_version_and_day.items()):
            fast_sql.add_up(Usage, {"version_id": version_id, "day": day}, sums)


def count_reply(version_id: int, **measured: float | None) -> None:
    sums = UsageSums()
    sums.count_reply(version_id, now().date(), **measured)
    sums.save()


def remove_usage(replies: QuerySet[Reply]) -> None:
    """One whose trace has been pruned leaves its tokens and cost behind."""
    sums = UsageSums()
    for reply in replies.exclude(state=Reply.State.FAILED).select_related("trace"):
        trace = reply.trace or Trace()
        measured = {
            "tokens": trace.tokens or None,
            "duration_ms": trace.duration_ms or None,
            "cost": trace.cost,
        }
        if reply.version_id:
            sums.count_reply(reply.version_id, reply.created_at.date(), **measured)
    for added in sums.by_version_and_day.values():
        added.update({name: -value for name, value in added.items()})
    sums.save()


def usage(
    agent: Agent, days: DateRange = ALL_TIME, numbers: Iterable[int] | None = None
) -> dict[int, MeanUsage]:
    """By version number."""
    counters = ["replies", *MEASURES, *(f"{name}_known" for name in MEASURES)]
    rows: Any = Usage.objects.filter(days.of_days("day"), version__agent=agent).values("version__number")
    if numbers is not None:
        rows = rows.filter(version__number__in=numbers)
    found = {}
    for row in rows.annotate(**{f"all_{name}": Sum(name) for name in counters}):
        means = {name: _mean(row[f"all_{name}"], row[f"all_{name}_known"]) for name in MEASURES}
        found[row["version__number"]] = MeanUsage(replies=row["all_replies"], **means)
    return found


def _mean(total: float, count: int) -> float | None:
    if not count:
        return None
    return total / count
