"""Run one case once, because a person asked to see the reply.

It makes no Evaluation and no Run: the marks stay in the job's step. Scores, verdicts, the optimizer and reuse read only
runs, so nobody can run a case until it passes and have that count.
"""

import math
from dataclasses import dataclass, field, replace

from django.db import transaction
from django.db.models import QuerySet

from agents.caps import Caps
from agents.models import Agent, Spending, Trace, Version
from agents.runtime.targets import Target, target_for
from benchmarks.cases.models import Case
from benchmarks.evaluator import case_variables
from benchmarks.evaluator.attempt import Attempt, attempt_async
from benchmarks.evaluator.job import SeriesParams
from benchmarks.evaluator.models import UNANSWERED, Run, Series
from benchmarks.evaluator.scorers import Mark, scorers_for
from harness.jobs.models import Job, Step
from harness.jobs.records import JobResult
from harness.jobs.work import Interrupted, Work
from harness.llm import event_loop
from harness.llm.calls import Call
from harness.records import Record
from harness.text import trim

KIND = "run_case"


@dataclass(frozen=True, kw_only=True)
class SingleRunParams(SeriesParams):
    case: int
    version: int


@dataclass(frozen=True, kw_only=True)
class Marked(Record):
    """It has no score if it ended in an error."""

    score: float | None = None
    marks: list[Mark] = field(default_factory=list)
    error: str = ""
    trace: int | None = None
    judge_trace: int | None = None


def jobs_of(agent: Agent, case_ids: list[int]) -> QuerySet[Job]:
    return agent.jobs().filter(kind=KIND, params__case__in=case_ids)


def finished(jobs: QuerySet[Job]) -> list[tuple[SingleRunParams, Run]]:
    """What came of each, as a run that is never saved."""
    steps = Step.objects.filter(job__in=jobs.filter(kind=KIND)).exclude(finished_at=None)
    found = []
    for stored, output in steps.values_list("job__params", "output"):
        params = SingleRunParams.read(stored)
        marked = Marked.read(output)
        unsaved = Run(
            case_id=params.case,
            state=Run.State.FAILED if marked.score is None else Run.State.SCORED,
            score=marked.score,
            marks=marked.marks,
            error=marked.error,
            trace_id=marked.trace,
            judge_trace_id=marked.judge_trace,
        )
        found.append((params, unsaved))
    return found


@transaction.atomic
def start(case: Case, version: Version) -> Job:
    """The job that is running this version on the case already, or else a new one."""
    benchmark = case.benchmark
    agent = benchmark.agent
    agent.lock()
    begun = jobs_of(agent, [case.pk]).filter(params__version=version.pk, state__in=Job.ACTIVE).first()
    if begun:
        return begun
    case_variables.refuse_if_missing(version, Case.objects.filter(pk=case.pk))
    series = Series.current(benchmark)
    params = SingleRunParams(
        benchmark=benchmark.pk,
        series=series.pk,
        judge_skill=series.judge_skill if case.judged else "",
        case=case.pk,
        version=version.pk,
    )
    return agent.start_job(KIND, f"Run {version} on {trim(case.key, 80)} of {benchmark.name}", params)


def run(work: Work) -> JobResult:
    params = SingleRunParams.read(work.params)
    case = Case.objects.get(pk=params.case)
    version = Version.objects.get(pk=params.version)
    series = Series.objects.get(pk=params.series)
    output = work.step("Get a reply and score it", lambda: _attempt(work, series, version, case), key="run")
    marked = Marked.read(output)
    if marked.score is None:
        summary = f"The run of {version} on {case.key} ended in an error, and was not scored."
    else:
        summary = (
            f"{version} got {marked.score:g} of {case.points:g} on {case.key}. This counts towards no score."
        )
    return JobResult(summary=summary, link=case.get_absolute_url())


def _attempt(work: Work, series: Series, version: Version, case: Case) -> Marked:
    agent = version.agent
    earlier = _unmarked_reply(work.job)
    Caps(agent, work.job).check(int(earlier is None) + int(case.judged))
    target = _target(work, series, version)
    scorers = scorers_for(series, work.endpoint)
    result = event_loop.run(attempt_async(target, scorers, case, earlier, lambda: work.should_stop))
    _record(work.job, version, result)
    if result.outage:
        raise result.outage
    if result.is_withdrawn:
        raise Interrupted
    reply = _last_trace(work.job, Trace.Role.AGENT)
    judgement = _last_trace(work.job, Trace.Role.JUDGE)
    traces = Marked(trace=reply.pk if reply else None, judge_trace=judgement.pk if judgement else None)
    if result.error:
        return replace(traces, error=agent.hide(result.error))
    score = math.fsum(mark["points"] for mark in result.marks)
    return replace(traces, score=score, marks=agent.hide(result.marks), error=reply.error if reply else "")


def _target(work: Work, series: Series, version: Version) -> Target:
    """The reply is compared with no other, so any revision of the user's code may give it."""
    config = series.target
    if config.target:
        config = replace(config, target=config.target | {"revision": ""})
    return target_for(version, config, work.endpoint)


def _unmarked_reply(job: Job) -> Call | None:
    """The reply that this job got before its judge went down, which need not be paid for again."""
    trace = _last_trace(job, Trace.Role.AGENT)
    if trace and trace.finish_reason not in UNANSWERED and not trace.has_hidden_parts:
        return trace.as_call()
    return None


def _last_trace(job: Job, role: str) -> Trace | None:
    return job.traces.filter(role=role).order_by("pk").last()


@transaction.atomic
def _record(job: Job, version: Version, result: Attempt) -> None:
    for role, calls in ((Trace.Role.AGENT, result.agent_calls), (Trace.Role.JUDGE, result.judge_calls)):
        for call in calls:
            Trace.of(call, role, agent=version.agent, version=version, job=job).save()
        job.count_calls(calls)
        Spending.add(version.agent, calls)
