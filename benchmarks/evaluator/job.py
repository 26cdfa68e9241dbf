"""Measure a version, as a step of any job or as a job of its own."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from django.db.models import F
from django.urls import reverse

from agents.models import Version
from agents.runtime import bank_index
from benchmarks.cases.splits import SPLITS
from benchmarks.evaluator import case_variables, crashes, helpers, reuse, target_revisions, totals
from benchmarks.evaluator.dispatcher import Dispatcher, LossBudget
from benchmarks.evaluator.models import Evaluation, Run, Series
from harness.errors import RatchetError
from harness.jobs.records import JobParams, JobResult
from harness.jobs.work import Work
from harness.llm.endpoints import resolve
from harness.records import Record
from harness.stats import coverage, intervals
from harness.text import count


@dataclass(frozen=True, kw_only=True)
class SeriesParams(JobParams):
    """The parameters of a job that runs cases."""

    benchmark: int
    series: int
    # Only to be shown. The series holds the one that is used.
    judge_skill: str = ""


@dataclass(frozen=True, kw_only=True)
class EvaluateParams(SeriesParams):
    evaluation: int
    # The proposal whose approval started it.
    proposal: int | None = None
    reruns_crashes: bool | None = None


@dataclass(frozen=True, kw_only=True)
class Measured(Record):
    evaluation: int
    runs: int
    runs_scored: int


def run(work: Work) -> JobResult:
    params = EvaluateParams.read(work.params)
    evaluation = Evaluation.objects.get(pk=params.evaluation)
    _move(evaluation, target_revisions.settle(work, evaluation.series))
    if params.reruns_crashes:
        work.atomic_step("Find the crashes", lambda: _reopen_crashes(evaluation), key="find-crashes")
    name = f"Evaluate {evaluation.version}"
    work.step(name, lambda: measure(work, evaluation, SPLITS, name), key="evaluate")
    evaluation.refresh_from_db()
    low, high = evaluation.ranges["percent"]
    summary = (
        f"{evaluation.version} scores {evaluation.percent:.1f}% on {evaluation.series.benchmark.name} "
        f"(plausibly {low:.0f} to {high:.0f}), with {evaluation.runs_scored:,} of {evaluation.runs_total:,} runs scored."
    )
    reused = evaluation.runs.exclude(trace=None).filter(trace__created_at__lt=evaluation.created_at).count()
    if reused:
        summary += f" {count(reused, 'stored reply was', 'stored replies were')} reused."
    if evaluation.why_unreliable:
        summary = f"{evaluation.version} has no result on {evaluation.series.benchmark.name}: {evaluation.why_unreliable}."
    return JobResult(summary=summary, link=evaluation.get_absolute_url())


def _reopen_crashes(evaluation: Evaluation) -> crashes.Reopened:
    """Only if they can be made again, since their scores are gone from here on."""
    outdated = evaluation.series.why_outdated()
    if outdated:
        raise RatchetError(f"{outdated} Evaluate both versions again.")
    return crashes.reopen(crashes.unconfirmed(evaluation))


def _move(evaluation: Evaluation, series: Series) -> None:
    if series == evaluation.series:
        return
    if evaluation.runs.exists():
        raise RatchetError("Your code has reported a new build since this evaluation began. Start a new one.")
    evaluation.series = series
    evaluation.save(update_fields=["series"])


def measure(
    work: Work,
    evaluation: Evaluation,
    splits: Sequence[str],
    label: str,
    allowance: LossBudget | None = None,
    also: Sequence[int] = (),
) -> Measured:
    """Make the runs of these splits that have no score yet."""
    make_runs(work, evaluation, splits, label, allowance, also)
    failure = evaluation.runs.filter(state=Run.State.FAILED).first()
    if failure and not evaluation.runs_scored and not allowance:
        raise RatchetError(f"No run could be scored. {failure.error}")
    return Measured(evaluation=evaluation.pk, runs=evaluation.runs_total, runs_scored=evaluation.runs_scored)


def make_runs(
    work: Work,
    evaluation: Evaluation,
    splits: Sequence[str],
    label: str,
    allowance: LossBudget | None = None,
    also: Sequence[int] = (),
) -> None:
    case_variables.refuse_if_missing(evaluation.subject, evaluation.series.cases())
    _embed_bank(work, evaluation.subject)
    evaluation.cover(splits, also)
    reuse.fill(evaluation)
    if evaluation.runs.filter(state__in=Run.OPEN).exists():
        if allowance:
            scored = evaluation.runs.filter(state=Run.State.SCORED)
            for case_id, lost in scored.values_list("case_id", F("case__points") - F("score")):
                allowance.charge(case_id, lost)
        _load_what_the_end_needs()
        Dispatcher(work, evaluation, label, allowance).play(helpers.call_for)
    totals.finish(evaluation)


@cache
def _load_what_the_end_needs() -> None:
    """The totals and the result's link take half a second of imports, which can pass while calls are waited for."""

    def load() -> None:
        intervals.load()
        reverse("home")

    timer = threading.Timer(0.5, load)
    timer.daemon = True
    timer.start()


def _embed_bank(work: Work, version: Version) -> None:
    """A target would do this itself, but with no progress to show and no way to cancel."""
    if version.nearest:
        bank_index.of(version.agent, version.files, resolve(version.nearest.embedder), work)


def baseline(work: Work, series: Series, version: Version) -> Evaluation:
    """A complete evaluation of the version in this series, measuring whatever is missing."""
    name = f"Measure {version}"

    def complete() -> Measured:
        evaluation = series.evaluation_of(version, series.benchmark.runs)
        output = measure(work, evaluation, SPLITS, name)
        if not evaluation.is_reliable:
            failure = evaluation.runs.filter(state=Run.State.FAILED).earliest("pk")
            raise RatchetError(
                f"{_unscored(evaluation)} could not be scored, "
                f"so there is no baseline to compare with. Retry when this is fixed: {failure.error}"
            )
        return output

    output = work.step(name, complete, {"series": str(series)}, key=f"baseline-{version.number}")
    return Evaluation.objects.get(pk=Measured.read(output).evaluation)


def _unscored(evaluation: Evaluation) -> str:
    if coverage.is_enough(evaluation.cases_unscored, evaluation.cases_total):
        runs = evaluation.runs_total - evaluation.runs_scored
        return f"{runs:,} of {evaluation.version}'s {evaluation.runs_total:,} runs"
    return f"{evaluation.cases_unscored:,} of {evaluation.version}'s {evaluation.cases_total:,} cases"
