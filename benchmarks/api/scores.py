"""Benchmarks, and the scores on their scoreboards."""

from datetime import datetime
from functools import cache
from typing import Self

from django.http import HttpRequest
from ninja import Query
from pydantic import Field

from benchmarks.api import find
from benchmarks.api.routing import Routes
from benchmarks.api.schemas import Out, Page, Paging
from benchmarks.cases.models import Benchmark
from benchmarks.evaluator.models import Evaluation, Series
from benchmarks.reports import scoreboard, warnings

router = Routes(tags=["scores"])


class Percent(Out):
    """With the ends of its 90% interval, which an imported score may lack."""

    mean: float
    low: float | None
    high: float | None

    @classmethod
    def of(cls, mean: float, ends: list[float] | None) -> Self:
        low, high = ends or (None, None)
        return cls(mean=mean, low=low, high=high)


class Score(Out):
    evaluation: int
    version: int | None
    """Null for a candidate, and for a score that was imported from another tool."""
    series: int
    """Only scores of one series may be compared."""
    setup: str
    model: str
    percent: Percent | None
    """Null unless it is reliable."""
    by_split: dict[str, Percent]
    """Empty unless it is reliable."""
    reliable: bool
    why_unreliable: str
    outdated: bool
    why_outdated: str
    cases_total: int
    cases_scored: int
    cases_quoted: int
    """If the version quotes any, its holdout score is the fairer guide."""
    cost: float | None
    """In dollars. Null if it is unknown."""
    duration_ms: float | None
    finished_at: datetime | None


class ScoreDetail(Score):
    agent: str
    benchmark: str
    warnings: list[str]


class ScoreQuery(Paging):
    version: int | None = Field(default=None, ge=1)


class BenchmarkSummary(Out):
    name: str
    description: str
    revision: int
    """It goes up with each change to the cases."""
    runs_per_case: int
    created_at: datetime


class BenchmarkDetail(BenchmarkSummary):
    splits: dict[str, int]
    """How many cases each has."""
    score: Score | None
    """The current version's newest."""


@router.get("/agents/{slug:agent}/benchmarks", response=Page[BenchmarkSummary])
def list_benchmarks(request: HttpRequest, agent: str, query: Query[Paging]) -> Page[BenchmarkSummary]:
    return Page[BenchmarkSummary].of(find.agent(agent).benchmarks.defer("files"), query, _summary)


@router.get("/agents/{slug:agent}/benchmarks/{slug:benchmark}", response=BenchmarkDetail)
def show_benchmark(request: HttpRequest, agent: str, benchmark: str) -> BenchmarkDetail:
    found = find.benchmark(agent, benchmark)
    latest = scoreboard.latest(found)
    score = _score(latest, latest.series.why_outdated()) if latest else None
    return BenchmarkDetail(**dict(_summary(found)), splits=found.split_sizes(), score=score)


@router.get("/agents/{slug:agent}/benchmarks/{slug:benchmark}/scores", response=Page[Score])
def list_scores(request: HttpRequest, agent: str, benchmark: str, query: Query[ScoreQuery]) -> Page[Score]:
    """The evaluations that ran every case, the newest first."""
    found = find.benchmark(agent, benchmark)
    evaluations = scoreboard.evaluations(found)
    if query.version:
        evaluations = evaluations.filter(version__number=query.version)

    @cache
    def why_outdated(series: Series) -> str:
        series.benchmark = found
        return series.why_outdated()

    def describe(evaluation: Evaluation) -> Score:
        return _score(evaluation, why_outdated(evaluation.series))

    # A version's model is among its files.
    return Page[Score].of(evaluations.defer(None).defer("version__blobs"), query, describe)


@router.get("/evaluations/{int:id}", response=ScoreDetail)
def show_score(request: HttpRequest, id: int) -> ScoreDetail:
    """An evaluation has a score once it has run every case."""
    evaluation = find.full_evaluation(id)
    benchmark = evaluation.series.benchmark
    return ScoreDetail(
        **dict(_score(evaluation, evaluation.series.why_outdated())),
        agent=benchmark.agent.name,
        benchmark=benchmark.name,
        warnings=benchmark.agent.hide(warnings.about(evaluation)),
    )


def _summary(benchmark: Benchmark) -> BenchmarkSummary:
    return BenchmarkSummary(
        name=benchmark.name,
        description=benchmark.description,
        revision=benchmark.revision,
        runs_per_case=benchmark.runs,
        created_at=benchmark.created_at,
    )


def _score(evaluation: Evaluation, why_outdated: str) -> Score:
    percent = None
    by_split = {}
    if evaluation.is_reliable and evaluation.percent is not None:
        percent = Percent.of(evaluation.percent, evaluation.ranges.get("percent"))
        for split, part in evaluation.by_split.items():
            by_split[split] = Percent.of(part["percent"], part["range"])
    return Score(
        evaluation=evaluation.pk,
        version=evaluation.version.number if evaluation.version else None,
        series=evaluation.series_id,
        setup=evaluation.setup,
        model=evaluation.model,
        percent=percent,
        by_split=by_split,
        reliable=evaluation.is_reliable,
        why_unreliable=evaluation.why_unreliable,
        outdated=bool(why_outdated),
        why_outdated=why_outdated,
        cases_total=evaluation.cases_total,
        cases_scored=evaluation.cases_scored,
        cases_quoted=evaluation.cases_quoted,
        cost=evaluation.cost,
        duration_ms=evaluation.duration_ms,
        finished_at=evaluation.finished_at,
    )
