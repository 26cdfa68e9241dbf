"""How the current version did on each case of a benchmark."""

from dataclasses import dataclass
from typing import Any

from django.db import models
from django.db.models import F, OuterRef, QuerySet, Subquery, Value, When
from django.db.models.functions import Coalesce
from django.urls import reverse

from benchmarks.cases.models import Benchmark, Case
from benchmarks.evaluator import twins
from benchmarks.evaluator.models import Evaluation, Run

# Worst first. A case that was run several times has the result of its worst run.
RESULTS = {
    "wrong": "Wrong or partly wrong",
    "errors": "Errors, not scored",
    "not-run": "Not run",
    "right": "Right",
}
RANKS = {name: rank for rank, name in enumerate(RESULTS)}


def with_results(benchmark: Benchmark, cases: QuerySet[Case]) -> QuerySet[Case]:
    """With `result`, a rank, to filter or sort by."""
    worst = _newest_runs(benchmark).filter(case=OuterRef("pk")).values("rank")[:1]
    return cases.alias(result=Coalesce(Subquery(worst), RANKS["not-run"]))


def _newest_runs(benchmark: Benchmark) -> QuerySet[Any]:
    """The current version's on its own model: the newest evaluation first, and in it the worst run."""
    current = benchmark.agent.current
    here = Evaluation.objects.filter(series__benchmark=benchmark, series__imposes_model=False)
    evaluations = here.filter(version=current)
    if not evaluations.exists():
        evaluations = here.filter(version__in=twins.of(current))
    rank = models.Case(
        When(state=Run.State.FAILED, then=Value(RANKS["errors"])),
        When(score__lt=F("case__points"), then=Value(RANKS["wrong"])),
        default=Value(RANKS["right"]),
    )
    runs = Run.objects.filter(evaluation__in=list(evaluations.values_list("pk", flat=True)))
    finished = runs.exclude(state__in=[*Run.OPEN, Run.State.SKIPPED])
    return finished.annotate(rank=rank).order_by("-evaluation", "rank", "score")


@dataclass(frozen=True)
class Result:
    label: str
    tone: str
    link: str


def results_of(benchmark: Benchmark, cases: list[Case]) -> dict[int, Result]:
    """By case id, for those that have been run."""
    newest: dict[int, list[Any]] = {}
    runs = _newest_runs(benchmark).filter(case__in=cases)
    for run in runs.values_list("case", "evaluation", "trace", "score", "rank", named=True):
        own = newest.setdefault(run.case, [])
        if not own or own[0].evaluation == run.evaluation:
            own.append(run)
    return {pk: _result(own) for pk, own in newest.items()}


def _result(runs: list[Any]) -> Result:
    worst = runs[0]
    if worst.trace:
        link = reverse("trace", args=[worst.trace])
    else:
        link = f"{reverse('evaluation', args=[worst.evaluation])}?case={worst.case}"
    if worst.rank == RANKS["right"]:
        return Result("right", "good", link)
    if worst.rank == RANKS["errors"]:
        return Result("error", "warn", link)
    if any(run.score for run in runs):
        return Result("partly wrong", "bad", link)
    return Result("wrong", "bad", link)
