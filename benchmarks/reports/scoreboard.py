"""What the scoreboard shows: full evaluations of numbered versions, one line for each series."""

from typing import Any

from django.db.models import Q, QuerySet, Sum

from agents.models import Version
from benchmarks.cases.models import Benchmark
from benchmarks.evaluator.models import Evaluation

METRICS = ("percent", "cost", "duration_ms")


def evaluations(benchmark: Benchmark) -> QuerySet[Evaluation]:
    numbered = Q(version__number__isnull=False) | Q(version=None)
    listed = Evaluation.objects.filter(numbered, series__benchmark=benchmark, is_full=True)
    return (
        listed.select_related("series", "version")
        .defer("version__files", "version__blobs")
        .order_by("-finished_at", "-pk")
    )


def latest(benchmark: Benchmark) -> Evaluation | None:
    """The current version's newest score."""
    return evaluations(benchmark).filter(version=benchmark.agent.current_version_id).first()


def in_common(old: Version, new: Version) -> list[tuple[Evaluation, Evaluation]]:
    """Their newest full evaluations in each series that has both, the newest series first."""
    before, after = (
        {
            found.series_id: found
            for found in version.evaluations.filter(is_full=True)
            .select_related("series__benchmark")
            .order_by("pk")
        }
        for version in (old, new)
    )
    return [(before[pk], after[pk]) for pk in sorted(before.keys() & after.keys(), reverse=True)]


def spend(benchmark: Benchmark) -> dict[str, Any]:
    return benchmark.jobs().aggregate(
        made=Sum("calls"), dollars=Sum("known_cost"), unpriced=Sum("unpriced_calls")
    )


def chart(benchmark: Benchmark) -> dict[str, Any] | None:
    """Each version's newest result in each series."""
    listed = (
        evaluations(benchmark).select_related(None).select_related("version").defer("summary", "by_split")
    )
    newest = {(found.series_id, found.version_number or 0): found for found in listed.reverse()}
    names = {series.pk: str(series) for series in benchmark.series.order_by("-pk")}
    points = sorted(newest.values(), key=lambda evaluation: evaluation.version_number or 0)
    lines: dict[int, list[dict[str, Any]]] = {pk: [] for pk in names}
    for evaluation in points:
        values = {name: [getattr(evaluation, name), *(evaluation.ranges.get(name) or [])] for name in METRICS}
        lines[evaluation.series_id].append(
            {"x": evaluation.label, "url": evaluation.get_absolute_url(), **values}
        )
    labels = list(dict.fromkeys(evaluation.label for evaluation in points))
    return (
        {
            "labels": labels,
            "lines": [{"label": names[pk], "points": line} for pk, line in lines.items() if line],
        }
        if points
        else None
    )
