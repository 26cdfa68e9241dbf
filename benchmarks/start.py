"""Start jobs. Each pins its series, models and skills, so later edits do not change it midway."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from agents import files as version_files
from agents.files import Files
from agents.merging import Settlement
from agents.models import Agent, Proposal, Version, lineage
from agents.proposals import screening
from benchmarks.cases.models import Benchmark
from benchmarks.evaluator import case_variables, reuse
from benchmarks.evaluator.job import EvaluateParams, SeriesParams
from benchmarks.evaluator.models import Evaluation, Series
from benchmarks.optimizer.plans import Plan as Plan
from benchmarks.optimizer.records import OptimizeParams
from benchmarks.replay import start as replays
from benchmarks.reports import estimates
from benchmarks.verdicts import attempts
from benchmarks.verdicts.records import ChallengeParams
from harness.errors import RatchetError
from harness.jobs.budget import Budget
from harness.jobs.models import Job
from harness.llm.gateway import MOST_AT_ONCE
from harness.stats import margins
from harness.text import trim


def default_strategy(agent: Agent) -> str:
    """For released callers, which want the name of a single one. A plan that names none races them all."""
    if agent.model_for("optimizer"):
        return "rewrite"
    return "examples"


def _series_for(benchmark: Benchmark, *versions: Version) -> Series:
    """Raise RatchetError, before any call is made, if one of the versions cannot be measured."""
    series = Series.current(benchmark)
    for version in versions:
        case_variables.refuse_if_missing(version, series.cases())
    return series


def _pinned(series: Series) -> dict[str, Any]:
    return {"benchmark": series.benchmark_id, "series": series.pk, "judge_skill": series.judge_skill}


def _start(kind: str, title: str, series: Series, params: SeriesParams) -> Job:
    if params.concurrency is not None and not 1 <= params.concurrency <= MOST_AT_ONCE:
        raise RatchetError(f"Concurrency must be from 1 to {MOST_AT_ONCE}.")
    benchmark = series.benchmark
    return benchmark.agent.start_job(kind, f"{title} on {benchmark.name}", params)


@transaction.atomic
def evaluate(
    benchmark: Benchmark,
    version: Version,
    concurrency: int | None = None,
    budget: Budget | None = None,
    *,
    fresh: bool = False,
    model: str = "",
) -> Job:
    """A new evaluation. The first after a change of the cases or their marking reuses stored replies, as a twin's does.

    Any other makes every run afresh, as `fresh` makes that one do. With `model`, the version runs on that one.
    """
    budget = budget or Budget()
    budget.validate()
    series = _series_for(benchmark, version).running(version, model)
    reuses = not fresh and reuse.has_results_elsewhere(version, series)
    evaluation = series.evaluations.create(version=version, runs_per_case=benchmark.runs, reuses=reuses)
    estimate = str(estimates.evaluation(benchmark, model or version.model))
    if reuses:
        estimate = f"up to {estimate if model else estimates.missing(benchmark, [version])}"
    return complete(evaluation, concurrency=concurrency, budget=budget, estimate=estimate)


def complete(evaluation: Evaluation, **params: Any) -> Job:
    """Make whichever runs of an evaluation have no score yet."""
    title = f"Evaluate {evaluation.subject.agent.name} {evaluation.version}"
    if evaluation.series.imposes_model:
        title += f" with {trim(evaluation.model, 80)}"
    known = EvaluateParams.read(params | _pinned(evaluation.series) | {"evaluation": evaluation.pk})
    known.update(params | known)  # A caller's own keys are stored too.
    return _start("evaluate", title, evaluation.series, known)


@transaction.atomic
def complete_once(evaluation: Evaluation, **params: Any) -> Job:
    """The job that is completing it already, or else a new one."""
    agent = evaluation.subject.agent
    agent.lock()
    begun = agent.jobs().filter(params__evaluation=evaluation.pk, state__in=Job.ACTIVE).first()
    return begun or complete(evaluation, **params)


@transaction.atomic
def measure_missing(benchmark: Benchmark, versions: list[Version], models: Sequence[str] = ()) -> list[Job]:
    """Each version on each of the models, or on its own."""
    benchmark.agent.lock()
    series = _series_for(benchmark, *versions)
    evaluations = [
        series.running(version, model).evaluation_of(version, benchmark.runs)
        for version in versions
        for model in models or [""]
    ]
    unfinished = [found for found in dict.fromkeys(evaluations) if not (found.is_full and found.is_reliable)]
    return [complete_once(evaluation) for evaluation in unfinished]


@transaction.atomic
def optimize(benchmark: Benchmark, plan: Plan, actor: str | None = None) -> Job:
    plan.validate()
    agent = benchmark.agent
    agent.lock()
    _refuse_if_improving(benchmark)
    series = _series_for(benchmark, agent.current)
    if not series.cases().filter(split="train").exists():
        raise RatchetError(f"{benchmark.name} has no train cases to learn from. Move some there first.")
    params = OptimizeParams(
        version=agent.current.pk,
        started_by=actor,
        rounds=plan.rounds,
        strategy=plan.strategy_name,
        target=plan.target,
        budget=plan.budget,
        concurrency=plan.concurrency,
        embedder=plan.embedder_for(agent),
        share_feedback=plan.share_feedback or None,
        margin=plan.accepted_loss,
        models=list(plan.models) or None,
        estimate=f"up to {estimates.of_plan(benchmark, plan)}",
        **_pinned(series),
        **plan.rewriter_for(agent),
    )
    verb = "Cut the cost of" if plan.goal == "cost" else "Improve"
    return _start("optimize", f"{verb} {agent.name} {agent.current}", series, params)


def _refuse_if_improving(benchmark: Benchmark) -> None:
    running = benchmark.jobs().filter(kind="optimize", state__in=Job.ACTIVE).first()
    if running:
        raise RatchetError(
            f"Job {running.pk} is already improving {benchmark.agent.name} on {benchmark.name}. Wait for it, "
            f"or cancel it on its page or with `ratchet job {running.pk} --cancel`."
        )


@transaction.atomic
def challenge(proposal: Proposal, benchmark: Benchmark, budget: Budget | None = None) -> Job:
    """Measure a proposal against its parent on the holdout."""
    proposal.agent.lock()
    running = proposal.agent.jobs().filter(params__proposal=proposal.pk, state__in=Job.ACTIVE).first()
    if running:
        return running
    proposal.refuse_if_blocked()
    if not proposal.is_pending:
        raise RatchetError(f"Proposal {proposal.pk} was already {proposal.state}.")
    series = _series_for(benchmark, proposal.parent, proposal.candidate)
    earlier = proposal.challenges.last()
    resumed = None
    if earlier and earlier.is_unfinished and earlier.after in series.evaluations.all():
        resumed = earlier.pk
    estimate = str(
        estimates.proposal(benchmark, proposal.candidate.model, attempts.takes_all_cases(proposal))
    )
    params = ChallengeParams(
        proposal=proposal.pk,
        challenge=resumed,
        estimate=estimate,
        budget=budget or Budget(),
        **_pinned(series),
    )
    return _start("challenge", f"Measure proposal {proposal.pk}", series, params)


def challenge_once(proposal: Proposal, benchmark: Benchmark, budget: Budget | None = None) -> Job:
    replays.refuse_if_measured(proposal)
    return challenge(proposal, benchmark, budget)


def benchmark_of(proposal: Proposal) -> Benchmark | None:
    """The benchmark that a proposal was last measured on, or was about to be."""
    record = proposal.challenges.exclude(before=None).last()
    if record:
        assert record.before
        return Benchmark.objects.filter(pk=record.before.series.benchmark_id).first()
    job = proposal.agent.jobs().filter(params__proposal=proposal.pk).exclude(kind="replay").first()
    if job is None:
        return None
    return Benchmark.objects.filter(pk=SeriesParams.read(job.params).benchmark).first()


def try_again(
    proposal: Proposal,
    actor: str,
    files: Files | None = None,
    note: str = "",
    settlement: Settlement | None = None,
) -> Proposal:
    """Replace a proposal by an edit of it, or by itself, merged with the current version and measured anew."""
    if files is None:
        proposal.refuse_if_blocked()
        origin = proposal.candidate.origin
    else:
        origin = Version.Origin.EDITED
    if files == proposal.candidate.files:
        raise RatchetError("Nothing was changed. Edit something first.")
    current = proposal.agent.current
    base = lineage.base_of(proposal.candidate)
    rebased = lineage.merged(base, files or proposal.candidate.files, current, settlement)
    shared = screening.Shared.with_writer_of(proposal.candidate)
    found = screening.screen(current, rebased, origin, margin=proposal.margin, shared=shared)
    with transaction.atomic():
        author = actor if files else ""
        successor = proposal.replace(rebased, origin, note or proposal.hypothesis, actor, current, author)
        screening.attach(successor, found)
        if successor.is_pending:
            benchmark = benchmark_of(proposal)
            replayed = proposal.replays.last()
            if benchmark:
                challenge(successor, benchmark)
            elif replayed:
                replays.replay(successor, len(replayed.fingerprints))
    return successor


def propose(
    agent: Agent,
    files: Files,
    hypothesis: str,
    benchmark: str | None,
    *,
    margin: float | None = None,
    all_cases: bool = False,
    budget: Budget | None = None,
    once: bool = False,
    author: str = "",
) -> tuple[Proposal, Job | None]:
    """A person's own change, measured on the benchmark of this name unless the guards block it.

    With `once`, the same proposal is returned if it is still open, so that a repeat is no second look at the holdout.
    """
    margins.validate(margin)
    if all_cases:
        attempts.refuse_if_written_from_cases(agent, files)
    chosen = None
    if benchmark:
        chosen = Benchmark.named(agent, benchmark)
        _series_for(chosen, agent.current)  # So that a benchmark that cannot run leaves no proposal behind.
    model = version_files.model(files)
    if not hypothesis and model != agent.current.own_model:
        hypothesis = f"Run it on {model or agent.agent_model}."
    origin = Version.Origin.PROPOSED
    parent = agent.current
    alike = agent.proposals.filter(parent=parent, hypothesis=hypothesis, margin=margin, all_cases=all_cases)
    if once and (earlier := _still_open(alike, files, chosen)):
        return earlier
    idea = screening.Idea(hypothesis, files, screening.screen(parent, files, origin, margin=margin))
    with transaction.atomic():
        agent.lock()
        # A repeat may have got here while the guards were at work.
        if once and (earlier := _still_open(alike, files, chosen)):
            return earlier
        proposal = screening.submit(parent, idea, origin, margin=margin, all_cases=all_cases, author=author)
        if chosen and proposal.is_pending:
            return proposal, challenge(proposal, chosen, budget)
    return proposal, None


def _still_open(
    proposals: QuerySet[Proposal], files: Files, benchmark: Benchmark | None
) -> tuple[Proposal, Job | None] | None:
    """The one that has these files and was sent to this benchmark, with its job."""
    for proposal in proposals.filter(candidate__digest=Version.digest_of(files)):
        is_same = proposal.is_open and proposal.candidate.files == files
        if is_same and (benchmark is None or proposal.is_blocked or benchmark_of(proposal) == benchmark):
            return proposal, proposal.agent.jobs().filter(params__proposal=proposal.pk).first()
    return None
