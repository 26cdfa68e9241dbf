"""Panels about benchmarks for pages that belong to the apps below, which cannot import this one."""

from collections.abc import Iterable, Sequence
from typing import Any

from django import template
from django.db.models import Q
from django.template import Context, RequestContext
from django.utils.functional import SimpleLazyObject

from agents.models import Agent, Proposal, Trace, Version
from benchmarks import checklist
from benchmarks.cases.models import Benchmark
from benchmarks.evaluator import twins
from benchmarks.evaluator.models import Evaluation, Run
from benchmarks.reports import estimates, misfits, progress, reach, scoreboard, warnings
from benchmarks.reports.breakdown import Breakdown
from benchmarks.reports.evidence import Evidence
from benchmarks.verdicts import attempts, holdout
from benchmarks.verdicts.models import Challenge
from benchmarks.views.comparisons import case_table
from harness.jobs.models import Job
from harness.text import digest

register = template.Library()
MOST_RUNS_UNASKED = 2000


@register.simple_tag
def benchmark_scores(agent: Agent) -> list[dict[str, Any]]:
    return [
        {
            "benchmark": benchmark,
            "latest": scoreboard.latest(benchmark),
            "cases": benchmark.cases().count(),
            "estimate": estimates.evaluation(benchmark),
        }
        for benchmark in agent.benchmarks.all()
    ]


@register.filter
def with_estimate(benchmark: Benchmark, proposal: Proposal | None = None) -> str:
    if proposal is None:
        return f"{benchmark.name} ({estimates.challenge(benchmark)})"
    estimate = estimates.proposal(benchmark, proposal.candidate.model, attempts.takes_all_cases(proposal))
    return f"{benchmark.name} ({estimate})"


@register.filter
def reach_for(benchmark: Benchmark, proposal: Proposal) -> reach.Reach:
    all_cases = attempts.takes_all_cases(proposal)
    return reach.of(benchmark, all_cases=all_cases, margin=proposal.margin, model=proposal.candidate.model)


@register.inclusion_tag("benchmarks/version_scores.html")
def version_scores(version: Version) -> dict[str, Any]:
    same_files = twins.of(version) if version.number else []
    listed = Evaluation.visible().filter(version__in=[version.pk, *same_files])
    finished = listed.exclude(score=None).select_related("series__benchmark", "version")
    return {"version": version, "evaluations": finished.defer("version__blobs").order_by("-pk")[:20]}


@register.simple_tag(takes_context=True)
def evidence(context: RequestContext, proposal: Proposal) -> dict[str, Any]:
    challenge = Challenge.last_with_a_result(proposal)
    job = proposal.agent.jobs().filter(kind="challenge", params__proposal=proposal.pk).first()
    panel: dict[str, Any] = {"challenge": challenge, "job": None}
    if job and job.state != Job.State.DONE and proposal.is_pending:
        panel["job"] = job
    if challenge and _read_sides(challenge, proposal):
        assert challenge.before and challenge.after
        found = Evidence(challenge.before, challenge.after, holdout.compare(challenge))
        table = case_table(context.request, found)
        panel |= table
        panel["warnings"] = SimpleLazyObject(lambda: [*warnings.notes_of(challenge.job), *table["warnings"]])
    return panel


def _read_sides(challenge: Challenge, proposal: Proposal) -> bool:
    """Give it both of its evaluations from one query. False if their benchmark has been deleted."""
    sides = Evaluation.visible().select_related("series__benchmark", "version")
    found = sides.in_bulk([challenge.before_id, challenge.after_id])
    if challenge.before_id not in found or challenge.after_id not in found:
        return False
    for side in found.values():
        side.series.benchmark.agent = side.subject.agent = proposal.agent
    challenge.before = found[challenge.before_id]
    challenge.after = found[challenge.after_id]
    return True


@register.inclusion_tag("benchmarks/breakdown.html", takes_context=True)
def results_by_part(context: RequestContext, shown: Evaluation | Evidence, split: str = "") -> dict[str, Any]:
    """It reads every run, so for a large evaluation it waits to be asked for."""
    sides: Sequence[Evaluation]
    only = None
    if isinstance(shown, Evidence):
        sides = shown.sides
        why_not = shown.comparison.why_undecided
        only = {pair.case_id for pair in shown.comparison.counted}
    else:
        sides = [shown]
        why_not = shown.why_unreliable
        if split:
            only = set(shown.series.cases().filter(split=split).values_list("pk", flat=True))
    if why_not:
        return {}
    if sum(side.runs_total for side in sides) > MOST_RUNS_UNASKED and "parts" not in context.request.GET:
        return {"is_large": True, "request": context.request}
    return {"breakdown": Breakdown(sides, only, split), "split": split, "is_pair": len(sides) > 1}


@register.inclusion_tag("benchmarks/trace_marks.html")
def trace_marks(trace: Trace) -> dict[str, Any]:
    """A reply that later evaluations reused may have been marked in several ways. Each is shown once."""
    distinct: dict[str, Run] = {}
    marked = Run.objects.filter(Q(trace=trace) | Q(judge_trace=trace))
    marked = marked.filter(case__benchmark__deleted_at=None).select_related("case")
    for run in marked.order_by("pk"):
        distinct.setdefault(digest([run.case.rubric_json, run.marks, run.judge_trace_id]), run)
    runs = list(distinct.values())
    return {"runs": runs, "run": next(iter(runs), None), "trace": trace}


@register.inclusion_tag("jobs/rounds.html")
def rounds(job: Job) -> dict[str, Any]:
    found = warnings.about_job(job) if job.state == Job.State.DONE else []
    rows = job.rounds.select_related("candidate__agent", "candidate__proposal", "evaluation")
    played = list(rows.defer("candidate__files", "candidate__blobs"))
    grid = [(100 - percent, percent) for percent in range(0, 101, 25)]
    return {"rounds": played, "warnings": found, "plot": progress.of(job, played), "grid": grid}


@register.inclusion_tag("benchmarks/misfit.html", takes_context=True)
def misfit(context: Context, shown: Evaluation | Job | None) -> dict[str, Any]:
    """The offer of a check that would fit, for an evaluation or for the job that made one."""
    evaluation = shown
    if isinstance(shown, Job):
        is_done = shown.kind == "evaluate" and shown.state == Job.State.DONE
        evaluation = Evaluation.visible().filter(pk=shown.params["evaluation"]).first() if is_done else None
    if not isinstance(evaluation, Evaluation) or not (found := misfits.of(evaluation)):
        return {}
    if evaluation.series.revision != evaluation.series.benchmark.revision:
        return {}
    return {"evaluation": evaluation, "misfit": found, "request": context["request"]}


@register.simple_tag
def with_scores(versions: Iterable[Version]) -> list[tuple[Version, Evaluation | None]]:
    """Each version with its newest full evaluation."""
    versions = list(versions)
    full = Evaluation.visible().filter(version__in=versions, is_full=True, series__imposes_model=False)
    oldest_first = full.select_related("series__benchmark").defer("series__benchmark__files")
    newest = {found.version_id: found for found in oldest_first.order_by("finished_at")}
    for version in versions:
        if version.pk in newest:
            newest[version.pk].version = version
    return [(version, newest.get(version.pk)) for version in versions]


@register.inclusion_tag("agents/checklist.html", takes_context=True)
def first_steps(context: RequestContext) -> dict[str, Any]:
    steps = checklist.steps()
    recorded = checklist.recorded_example() if steps else None
    return {"steps": steps, "recorded": recorded, "request": context.request}
