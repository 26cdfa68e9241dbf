"""The improvement job: rounds on the validation cases, then one meeting on the holdout."""

from django.utils.module_loading import import_string

from agents.models import Version
from benchmarks.evaluator import target_revisions
from benchmarks.evaluator.job import baseline
from benchmarks.evaluator.models import Series
from benchmarks.optimizer.models import Round
from benchmarks.optimizer.records import NothingProposed, OptimizeParams, Proposed
from benchmarks.optimizer.rounds import RoundLoop
from benchmarks.optimizer.strategies import STRATEGIES
from benchmarks.verdicts import holdout
from harness.jobs.budget import OverBudget
from harness.jobs.work import Work


def run(work: Work) -> Proposed | NothingProposed:
    params = OptimizeParams.read(work.params)
    series = target_revisions.settle(work, Series.objects.get(pk=params.series))
    parent = Version.objects.get(pk=params.version)
    try:
        first = baseline(work, series, parent)
    except OverBudget as stop:
        return NothingProposed.because(
            f"{stop} The baseline is not complete, and the next job will go on from here."
        )
    loop: RoundLoop = import_string(STRATEGIES[params.strategy].loop)(work, first)
    reason = loop.play_rounds()
    if loop.best == first:
        reason += f" No candidate scored higher than {parent}."
        blocked = work.job.rounds.filter(outcome=Round.Outcome.BLOCKED).count()
        if blocked:
            reason += f" The guards blocked {blocked}."
        last = work.job.rounds.last()
        if last and not work.job.rounds.exclude(outcome=Round.Outcome.NO_CANDIDATE).exists():
            reason += f" No round made one: {last.detail}"
        return NothingProposed.because(reason)
    kept = work.job.rounds.filter(outcome=Round.Outcome.KEPT).values_list("hypothesis", flat=True)
    result = holdout.challenge(work, first, loop.best.subject, hypothesis="\n".join(kept))
    return Proposed(stop_reason=reason, **vars(result))
