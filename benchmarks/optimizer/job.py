"""The improvement job: rounds on the validation cases, then one meeting on the holdout."""

from django.utils.module_loading import import_string

from agents.models import Version
from benchmarks.evaluator.job import baseline
from benchmarks.evaluator.models import Series
from benchmarks.optimizer.models import Round
from benchmarks.optimizer.rounds import RoundLoop
from benchmarks.verdicts import holdout
from harness.jobs.budget import OverBudget
from harness.jobs.work import Output, Work


def run(work: Work) -> Output:
    series = Series.objects.get(pk=work.params["series"])
    parent = Version.objects.get(pk=work.params["version"])
    nothing = {"proposal": None, "verdict": None, "before": None, "after": None}
    try:
        first = baseline(work, series, parent)
    except OverBudget as stop:
        reason = f"{stop} The baseline is not complete, and the next job will go on from here."
        return nothing | {"stop_reason": reason, "summary": reason}
    # The gepa library is an extra, so it is imported only on need.
    loop = (
        import_string("benchmarks.optimizer.evolution.Evolution")
        if work.params["strategy"] == "gepa"
        else RoundLoop
    )(work, first)
    reason = loop.play_rounds()
    if loop.best == first:
        blocked = work.job.rounds.filter(outcome=Round.Outcome.BLOCKED).count()
        reason = f"{reason} No candidate scored higher than {parent}."
        reason += f" The guards blocked {blocked}." if blocked else ""
        return nothing | {"stop_reason": reason, "summary": reason}
    kept = work.job.rounds.filter(outcome=Round.Outcome.KEPT).values_list("hypothesis", flat=True)
    return holdout.challenge(work, first, loop.best.subject, hypothesis="\n".join(kept)) | {
        "stop_reason": reason
    }
