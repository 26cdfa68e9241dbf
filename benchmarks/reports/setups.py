"""A benchmark's evaluations in groups that can be compared, and the chart with a line for each."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from django.db.models import QuerySet

from agents.files import MODEL
from benchmarks.cases.history import History
from benchmarks.cases.models import Benchmark
from benchmarks.evaluator.models import Evaluation, Series
from benchmarks.reports.scoreboard import evaluations, listed
from harness.prepared import prepared

METRICS = ("percent", "cost", "duration_ms")


@dataclass
class Setup:
    """Evaluations with one model, judge and tools, each of which has at least half of the newest one's cases."""

    # The one on the newest cases.
    series: Series
    name: str = ""
    # The newest first.
    evaluations: list[Evaluation] = field(default_factory=list)


def of(benchmark: Benchmark) -> list[Setup]:
    """The one that was measured last comes first."""
    newest_first = listed(evaluations(benchmark))
    setup_of = _group(benchmark, {evaluation.series for evaluation in newest_first})
    found: dict[int, Setup] = {}
    for evaluation in newest_first:
        setup = setup_of[evaluation.series_id]
        setup.evaluations.append(evaluation)
        found.setdefault(setup.series.pk, setup)
    _name(benchmark, list(found.values()))
    return list(found.values())


def _group(benchmark: Benchmark, measured: set[Series]) -> dict[int, Setup]:
    """By series id."""
    history = History(benchmark)
    found: list[Setup] = []
    setup_of = {}
    for series in sorted(measured, key=lambda series: (-series.revision, -series.pk)):
        series.benchmark = benchmark
        setup = next((setup for setup in found if fits(series, setup.series, history)), None)
        if setup is None:
            setup = Setup(series)
            found.append(setup)
        setup_of[series.pk] = setup
    return setup_of


def fits(series: Series, newest: Series, history: History) -> bool:
    """Whether its scores may stand on one line with those of the newest."""
    if series == newest:
        return True
    if not series.is_alike_but_for_the_cases(newest):
        return False
    return 2 * history.shared(series.revision, newest.revision) >= history.shared(newest.revision)


def _name(benchmark: Benchmark, found: list[Setup]) -> None:
    """One whose versions name their models is not called after the agent's."""
    mixed = {pk for (pk,) in _series_with_named_models(benchmark.pk)}
    newest_first = sorted(found, key=lambda setup: -setup.series.pk)
    named = []
    for setup in newest_first:
        is_mixed = any(evaluation.series_id in mixed for evaluation in setup.evaluations)
        model = "each version's model" if is_mixed else setup.series.model
        named.append((setup.series, setup.series.described_with(model)))
    for setup, name in zip(newest_first, told_apart(named), strict=True):
        setup.name = name


@prepared
def _series_with_named_models(benchmark_id: int) -> QuerySet[Any, Any]:
    full = Evaluation.objects.filter(
        series__benchmark=benchmark_id, is_full=True, version__number__isnull=False
    )
    return full.filter(series__imposes_model=False, version__files__has_key=MODEL).values_list("series")


def told_apart(named: list[tuple[Series, str]]) -> list[str]:
    """For series in order from the newest. A name that has been used says what was different."""
    first_use: dict[str, Series] = {}
    uses: Counter[str] = Counter()
    names = []
    for series, name in named:
        newest = first_use.setdefault(name, series)
        if newest is not series:
            name += f", earlier {series.what_differs_from(newest) or 'cases'}"
        uses[name] += 1
        names.append(f"{name} ({uses[name]})" if uses[name] > 1 else name)
    return names


def chart(benchmark: Benchmark, found: list[Setup] | None = None) -> dict[str, Any] | None:
    """Each version's newest result in each setup, of those that decide anything."""
    if found is None:
        found = of(benchmark)
    lines = []
    labels: dict[int, str] = {}
    for setup in sorted(found, key=lambda setup: -setup.series.pk):
        reliable = [evaluation for evaluation in setup.evaluations if evaluation.is_reliable]
        newest = newest_of_each(reliable)
        labels |= {number: evaluation.label for number, evaluation in newest.items()}
        points = [_point(evaluation, setup.series) for evaluation in newest.values()]
        if points:
            lines.append({"label": setup.name, "points": points})
    if not lines:
        return None
    return {"labels": [labels[number] for number in sorted(labels)], "lines": lines}


def newest_of_each(newest_first: list[Evaluation]) -> dict[int, Evaluation]:
    """By version number, in order. One on later cases counts as the newer."""
    newest: dict[int, Evaluation] = {}
    for evaluation in sorted(newest_first, key=lambda evaluation: -evaluation.series.revision):
        newest.setdefault(evaluation.version_number or 0, evaluation)
    return dict(sorted(newest.items()))


def _point(evaluation: Evaluation, newest: Series) -> dict[str, Any]:
    """Each metric is its value, and then the ends of its range if it has one."""
    point: dict[str, Any] = {"x": evaluation.label, "url": evaluation.get_absolute_url()}
    if evaluation.series_id != newest.pk:
        point["earlier"] = True
    for name in METRICS:
        ends = evaluation.ranges.get(name) or []
        point[name] = [getattr(evaluation, name), *ends]
    return point
