"""What benchmarks do when a proposal is checked or approved, or a job is retried. `apps.py` connects them."""

from contextlib import suppress
from typing import Any

from django.db.models import Prefetch

from agents.models import Proposal, Version
from benchmarks.cases.models import Benchmark
from benchmarks.evaluator.models import Evaluation, Series
from benchmarks.evaluator.series import BENCHMARK_DELETED
from benchmarks.start import benchmark_of, complete, complete_once
from benchmarks.verdicts.models import Challenge
from harness.errors import RatchetError
from harness.jobs.models import Job


def challenges_in_lists() -> "Prefetch[Any]":
    """What `why_outdated` reads."""
    challenges = Challenge.objects.select_related("before__series__benchmark__agent")
    return Prefetch("challenges", challenges.defer("holdout", "seen", "before__series__benchmark__files"))


def why_outdated(proposal: Proposal, **signal: Any) -> str:
    record = Challenge.last_with_a_result(proposal)
    if record is None:
        return ""
    if record.before is None:
        return BENCHMARK_DELETED
    return record.before.series.why_outdated(counting_checks=False)


def refuse_retry(job: Job, **signal: Any) -> None:
    """A job must not go on without its benchmark, or beside a newer one that does the same work."""
    if job.agent is None or "benchmark" not in job.params:
        return
    benchmark = job.agent.benchmarks.filter(pk=job.params["benchmark"]).first()
    if benchmark is None:
        raise RatchetError("Its benchmark has been deleted. Restore that on the Activity page first.")
    others = benchmark.jobs().filter(kind=job.kind, state__in=Job.ACTIVE).exclude(pk=job.pk)
    if job.kind != "optimize":
        others = others.filter(title=job.title)
    other = others.first()
    if other:
        raise RatchetError(
            f"Job {other.pk} is already doing that on {benchmark.name}. Wait for it, or cancel it."
        )


def evaluate_approved(proposal: Proposal, **signal: Any) -> None:
    """Put a newly approved version on the scoreboard, reusing the runs that it has."""
    version = proposal.version
    for benchmark in _benchmarks_to_chart(proposal):
        begun = _newest_up_to_date(version, benchmark)
        # A benchmark that cannot run just now, say for want of a judge, must not undo the approval.
        with suppress(RatchetError):
            evaluation = begun or Series.current(benchmark).evaluation_of(version, benchmark.runs)
            complete(evaluation, proposal=proposal.pk)
            _complete_baseline(proposal, evaluation.series)


def _complete_baseline(proposal: Proposal, series: Series) -> None:
    """A search ran the parent only on the cases that it needed, and the scoreboard should show both versions."""
    record = proposal.challenges.filter(before__series=series).last()
    is_charted = series.evaluations.filter(version=proposal.parent, is_full=True).exists()
    if record and record.before and not is_charted:
        complete_once(record.before)


def _benchmarks_to_chart(proposal: Proposal) -> list[Benchmark]:
    """The proposal's own benchmark, or else all that its parent was measured on."""
    own = benchmark_of(proposal)
    if own:
        return [own]
    return list(proposal.agent.benchmarks.filter(series__evaluations__version=proposal.parent).distinct())


def _newest_up_to_date(version: Version, benchmark: Benchmark) -> Evaluation | None:
    own = version.evaluations.filter(series__benchmark=benchmark, series__imposes_model=False)
    for evaluation in own.order_by("-pk"):
        if not evaluation.series.why_outdated():
            return evaluation
    return None
