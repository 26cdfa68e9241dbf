"""Runs in which the user's own code crashed. They score 0, so an outage of its own must not pass for a weak version."""

from dataclasses import dataclass

from django.db.models import QuerySet

from benchmarks.evaluator.models import Evaluation, Run
from harness.llm.calls import CRASH
from harness.records import Record


@dataclass(frozen=True, kw_only=True)
class Reopened(Record):
    runs: int


def of(evaluation: Evaluation) -> QuerySet[Run]:
    if "target" not in evaluation.series.programs:
        return Run.objects.none()
    return evaluation.runs.filter(state=Run.State.SCORED, trace__finish_reason=CRASH)


def unconfirmed(evaluation: Evaluation) -> QuerySet[Run]:
    return of(evaluation).filter(was_rerun=False)


def reopen(runs: QuerySet[Run]) -> Reopened:
    """Have the next `measure` make them afresh."""
    Evaluation.objects.filter(pk__in=runs.values("evaluation")).update(is_full=False)
    return Reopened(
        runs=runs.update(state=Run.State.PENDING, trace=None, score=None, marks=[], was_rerun=True)
    )
