"""The list of an agent's versions, with a column for each benchmark and one for live traffic."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from agents.live import tallies
from agents.models import Agent, Judge, Version
from benchmarks.cases.models import Benchmark
from benchmarks.evaluator.models import Evaluation
from benchmarks.reports import scoreboard
from harness.sorting import asked_for, sort_list
from harness.stats.intervals import Interval
from harness.web import page_of

PAGE = 25


@dataclass
class Cell:
    benchmark: Benchmark
    evaluation: Evaluation | None
    # Why it is not quite like the newest in its column, if it is not.
    note: str = ""

    @property
    def percent(self) -> float | None:
        return self.evaluation.percent if self.evaluation and self.evaluation.is_reliable else None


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
    if asked_for(request)[0]:
        rows = _rows(list(versions), benchmarks, judge)
        page = page_of(request, sort_list(request, rows, _columns(benchmarks)), PAGE)
        rows = list(page)
    else:
        page = page_of(request, versions, PAGE)
        rows = _rows(list(page), benchmarks, judge)
    context = {
        "agent": agent,
        "page": page,
        "rows": rows,
        "benchmarks": benchmarks,
        "has_live": judge is not None,
        "numbers": list(agent.numbered.values_list("number", flat=True)),
        "decisions": agent.decisions.select_related("version").defer("version__files", "version__blobs")[:10],
    }
    return render(request, "versions/index.html", context)


def _columns(benchmarks: list[Benchmark]) -> dict[str, Callable[[Row], Any]]:
    def percent_at(position: int) -> Callable[[Row], float | None]:
        return lambda row: row.cells[position].percent

    scores = {f"on-{benchmark.name}": percent_at(position) for position, benchmark in enumerate(benchmarks)}
    return scores | {
        "version": lambda row: row.version.number,
        "live": lambda row: row.live and row.live.mean,
    }


def _rows(versions: list[Version], benchmarks: list[Benchmark], judge: Judge | None) -> list[Row]:
    scores = scoreboard.latest_of_each(versions)
    live = tallies.totals(judge, [version.number or 0 for version in versions])
    rows = [Row(version) for version in versions]
    for benchmark in benchmarks:
        newest = scoreboard.evaluations(benchmark).filter(series__imposes_model=False, version__isnull=False)
        reference = newest.order_by("-series__revision", "-finished_at").first()
        for row in rows:
            evaluation = scores[row.version.pk].get(benchmark.pk)
            row.cells.append(Cell(benchmark, evaluation, _note(row.version, evaluation, reference)))
    for row in rows:
        if row.version.number in live:
            row.live = live[row.version.number][tallies.COMPOSITE].interval(0, 10)
    return rows


def _note(version: Version, evaluation: Evaluation | None, reference: Evaluation | None) -> str:
    if evaluation is None or reference is None:
        return ""
    notes = []
    if evaluation.version_id != version.pk:
        notes.append(f"same files as {evaluation.label}")
    if evaluation.series != reference.series:
        notes.append(f"earlier {evaluation.series.what_differs_from(reference.series) or 'cases'}")
    return ", ".join(notes)
