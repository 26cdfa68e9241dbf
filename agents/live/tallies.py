"""Running totals of scores and replies."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date
from typing import Any

from django.db.models import Sum
from django.utils.timezone import now

from agents.models import Agent, Judge, Score, Tally, Usage
from harness import fast_sql
from harness.records import Record
from harness.stats.clusters import Sums

COMPOSITE = "composite"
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
    groups = _earlier(judge, {score.conversation_key for score in scores})
    added: dict[tuple[int, date], dict[str, Sums]] = defaultdict(lambda: defaultdict(Sums))
    for score in scores:
        for name, value in _values(score.dimensions, score.composite).items():
            n, total = groups[key := (score.version_id, score.conversation_key, name)]
            added[score.version_id, score.created_at.astimezone(UTC).date()][name] += Sums.of_one_more(
                value, n, total
            )
            groups[key] = (n + 1, total + value)
    Score.objects.bulk_create(scores, batch_size=500)
    for (version_id, day), sums in added.items():
        tally, _ = Tally.objects.get_or_create(judge=judge, version_id=version_id, day=day)
        tally.sums |= {
            name: (Sums(*tally.sums.get(name, ())) + more).to_json() for name, more in sums.items()
        }
        tally.count, tally.updated_at = round(tally.sums[COMPOSITE][1]), now()
        tally.save()


def _earlier(judge: Judge, keys: set[str]) -> dict[tuple[int, str, str], tuple[int, float]]:
    """The count and total so far of each conversation. A very long one counts by its newest scores."""
    groups: dict[tuple[int, str, str], tuple[int, float]] = defaultdict(lambda: (0, 0.0))
    ordered = sorted(keys)
    for start in range(0, len(ordered), 500):
        found = Score.objects.filter(conversation_key__in=ordered[start : start + 500]).order_by("-pk")
        rows = found.values_list("judge", "version", "conversation_key", "dimensions", "composite")
        for judge_id, version_id, key, dimensions, composite in rows[: 1000 * min(500, len(ordered))]:
            for name, value in _values(dimensions, composite).items() if judge_id == judge.pk else ():
                n, total = groups[version_id, key, name]
                groups[version_id, key, name] = (n + 1, total + value)
    return groups


def totals(judge: Judge | None, numbers: Iterable[int] | None = None) -> dict[int, dict[str, Sums]]:
    """By version number, then by dimension."""
    found: dict[int, dict[str, Sums]] = defaultdict(lambda: defaultdict(Sums))
    tallies = Tally.objects.filter(judge=judge.pk if judge else 0)
    tallies = tallies if numbers is None else tallies.filter(version__number__in=list(numbers))
    for number, sums in tallies.values_list("version__number", "sums"):
        for name, values in sums.items():
            found[number or 0][name] += Sums(*values)
    return dict(found)


def composites(judge: Judge | None, fewest: int) -> dict[int, float]:
    whole = {number: sums[COMPOSITE] for number, sums in totals(judge).items()}
    return {number: sums.s / sums.n for number, sums in whole.items() if sums.n >= fewest}


def score_counts(agent: Agent) -> dict[int, int]:
    """By version id, over every judge."""
    return dict(Tally.objects.filter(judge__agent=agent).values_list("version").annotate(Sum("count")))


def count_reply(version_id: int, **measured: float | None) -> None:
    more: dict[str, float] = {"replies": 1}
    for name, value in measured.items():
        if value is not None:
            more |= {name: value, f"{name}_known": 1}
    fast_sql.add_up(Usage, {"version_id": version_id, "day": now().date()}, more)


def usage(agent: Agent) -> dict[int, MeanUsage]:
    """By version number."""
    counters = ["replies", *MEASURES, *(f"{name}_known" for name in MEASURES)]
    rows: Any = Usage.objects.filter(version__agent=agent).values("version__number")
    found = {}
    for row in rows.annotate(**{f"all_{name}": Sum(name) for name in counters}):
        means = {name: _mean(row[f"all_{name}"], row[f"all_{name}_known"]) for name in MEASURES}
        found[row["version__number"]] = MeanUsage(replies=row["all_replies"], **means)
    return found


def _mean(total: float, count: int) -> float | None:
    return total / count if count else None
