"""The list of an agent's versions, with a column for each benchmark and one for live traffic."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from agents.live import tallies, trials
from agents.models import Agent, Judge, Version
from benchmarks.cases.models import Benchmark
from benchmarks.evaluator.models import Evaluation
from benchmarks.reports import scoreboard
from harness.sorting import asked_for, sort_list, sort_query
from harness.stats.intervals import Interval
from harness.web import page_of

PAGE = 20
# By the id of the version, and then of the benchmark.
Scores = dict[int, dict[int, Evaluation]]


@dataclass
class Cell:
    benchmark: Benchmark
    evaluation: Evaluation | None
    # Why it is not quite like the newest in its column or today's cases, if it is not.
    note: str = ""


@dataclass
class Row:
    version: Version
    cells: list[Cell] = field(default_factory=list)
    live: Interval | None = None


def index(request: HttpRequest, name: str) -> HttpResponse:
    agent = get_object_or_404(Agent, name=name)
    measured = agent.benchmarks.filter(
        series__evaluations__is_full=True, series__evaluations__version__isnull=False
    )
    benchmarks = list(measured.defer("files").distinct())
    shown = ("agent", "number", "label", "origin", "note", "digest", "created_at", "parent__number")
    versions = agent.numbered.select_related("parent").only(*shown)
    judge = Judge.deciding(agent)
    # Only the column that they are sorted by is worked out for them all.
    is_by_score = asked_for(request)[0].startswith("on-")
    scores = scoreboard.latest_of_each(list(versions)) if is_by_score else {}
    page = page_of(request, _in_order(request, versions, benchmarks, scores, judge), PAGE)
    scores = scores or scoreboard.latest_of_each(list(page))
    context = {
        "agent": agent,
        "page": page,
        "rows": _rows(list(page), benchmarks, scores, judge),
        "benchmarks": benchmarks,
        "on_trial": {trial.version_id for trial in trials.running(agent)},
        "has_live": judge is not None,
        "numbers": list(agent.numbered.values_list("number", flat=True)),
        "decisions": agent.decisions.select_related("version").defer("version__files", "version__blobs")[:10],
    }
    return render(request, "versions/index.html", context)


def _in_order(
    request: HttpRequest,
    versions: QuerySet[Version],
    benchmarks: list[Benchmark],
    scores: Scores,
    judge: Judge | None,
) -> Iterable[Version]:
    column = asked_for(request)[0]
    benchmark = next((found for found in benchmarks if column == f"on-{found.name}"), None)
    if benchmark:
        there = {pk: found[benchmark.pk] for pk, found in scores.items() if benchmark.pk in found}
        percents = {pk: evaluation.percent for pk, evaluation in there.items() if evaluation.is_reliable}
        return sort_list(request, versions, {column: lambda version: percents.get(version.pk)})
    if column == "live":
        means = {number: score.mean for number, score in _live_scores(judge, list(versions)).items()}
        return sort_list(request, versions, {column: lambda version: means.get(version.number or 0)})
    return sort_query(request, versions, {"version": "number"})


def _live_scores(judge: Judge | None, versions: list[Version]) -> dict[int, Interval]:
    totals = tallies.composite_totals(judge, [version.number or 0 for version in versions])
    return {number: sums.interval(0, 10) for number, sums in totals.items()}


def _rows(
    versions: list[Version], benchmarks: list[Benchmark], scores: Scores, judge: Judge | None
) -> list[Row]:
    live = _live_scores(judge, versions)
    rows = [Row(version, live=live.get(version.number or 0)) for version in versions]
    for benchmark in benchmarks:
        newest = scoreboard.evaluations(benchmark).filter(series__imposes_model=False, version__isnull=False)
        reference = newest.order_by("-series__revision", "-finished_at").first()
        for row in rows:
            evaluation = scores[row.version.pk].get(benchmark.pk)
            note = _note(row.version, benchmark, evaluation, reference)
            row.cells.append(Cell(benchmark, evaluation, note))
    return rows


def _note(
    version: Version, benchmark: Benchmark, evaluation: Evaluation | None, reference: Evaluation | None
) -> str:
    if evaluation is None or reference is None:
        return ""
    notes = []
    if evaluation.version_id != version.pk:
        notes.append(f"same files as {evaluation.label}")
    if evaluation.series_id != reference.series_id or evaluation.series.revision != benchmark.revision:
        notes.append(f"earlier {evaluation.series.what_differs_from(reference.series) or 'cases'}")
    return ", ".join(notes)
