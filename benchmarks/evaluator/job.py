"""Measure a version, as a step of any job or as a job of its own."""

from collections.abc import Sequence

from django.db.models import F

from agents.models import Version
from benchmarks.cases.splits import SPLITS
from benchmarks.evaluator import helpers, totals
from benchmarks.evaluator.dispatcher import Dispatcher, LossBudget
from benchmarks.evaluator.models import Evaluation, Run, Series
from harness.errors import RatchetError
from harness.jobs.work import Output, Work


def run(work: Work) -> Output:
    evaluation = Evaluation.objects.get(pk=work.params["evaluation"])
    name = f"Evaluate {evaluation.version}"
    work.step(name, lambda: measure(work, evaluation, SPLITS, name))
    evaluation.refresh_from_db()
    low, high = evaluation.ranges["percent"]
    summary = (
        f"{evaluation.version} scores {evaluation.percent:.1f}% on {evaluation.series.benchmark.name} "
        f"(plausibly {low:.0f} to {high:.0f}), with {evaluation.runs_scored:,} of {evaluation.runs_total:,} runs scored."
    )
    return {"summary": summary, "link": evaluation.get_absolute_url()}


def measure(
    work: Work,
    evaluation: Evaluation,
    splits: Sequence[str],
    label: str,
    allowance: LossBudget | None = None,
    also: Sequence[int] = (),
) -> Output:
    """Make the runs of these splits that have no score yet."""
    evaluation.cover(splits, also)
    if evaluation.runs.filter(state__in=Run.OPEN).exists():
        if allowance:
            scored = evaluation.runs.filter(state=Run.State.SCORED)
            for case_id, lost in scored.values_list("case_id", F("case__points") - F("score")):
                allowance.charge(case_id, lost)
        Dispatcher(work, evaluation, label, allowance).play(helpers.call_for)
    totals.finish(evaluation)
    failure = evaluation.runs.filter(state=Run.State.FAILED).first()
    if failure and not evaluation.runs_scored and not allowance:
        raise RatchetError(f"No run could be scored. {failure.error}")
    return {"evaluation": evaluation.pk, "runs": evaluation.runs_total, "runs_scored": evaluation.runs_scored}


def baseline(work: Work, series: Series, version: Version) -> Evaluation:
    """A complete evaluation of the version in this series, measuring whatever is missing."""
    name = f"Measure {version}"

    def complete() -> Output:
        evaluation = series.evaluation_of(version, series.benchmark.runs)
        output = measure(work, evaluation, SPLITS, name)
        if not evaluation.is_reliable:
            failure = evaluation.runs.filter(state=Run.State.FAILED).earliest("pk")
            raise RatchetError(
                f"{evaluation.cases_unscored:,} of {version}'s {evaluation.cases_total:,} cases could not be scored, "
                f"so there is no baseline to compare with. Retry when this is fixed: {failure.error}"
            )
        return output

    return Evaluation.objects.get(pk=work.step(name, complete, {"series": str(series)})["evaluation"])
