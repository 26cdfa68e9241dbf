"""Start jobs, and follow, cancel and retry them."""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import Any, Literal

from django.db import transaction
from django.http import HttpRequest
from ninja import Query
from pydantic import Field

from agents.live import schedule
from agents.models import Agent
from benchmarks import start
from benchmarks.api import find
from benchmarks.api.routing import Routes
from benchmarks.api.schemas import AgentName, Body, JobState, Limits, Out, Page, Paging
from benchmarks.evaluator.models import Series
from benchmarks.optimizer.plans import Plan, model_list
from benchmarks.optimizer.strategies import NAMES
from benchmarks.replay import start as replays
from harness.jobs.models import Job, Worker
from harness.secrets import scrub_all
from harness.text import digest
from harness.web import actor

router = Routes(tags=["jobs"])


class JobSummary(Out):
    id: int
    kind: str
    title: str
    agent: str
    state: JobState
    active: bool
    """True until it is done, has failed or is cancelled."""
    summary: str
    """What came of it, once it is done."""
    error: str
    calls: int
    tokens: int
    cost: float | None
    """In dollars. Null if it is unknown."""
    created_at: datetime
    finished_at: datetime | None


class JobDetail(JobSummary):
    activity: str
    """What it is doing, or what it waits for."""
    done: int
    """Like the next two, it is of the step that is running."""
    total: int
    seconds_left: float | None
    estimate: str | None
    budget: dict[str, int | float | None]
    evaluation: int | None
    """The one that an `evaluate` job makes."""
    proposal: int | None
    """The one that it measures or has made."""
    result: dict[str, Any]
    """Empty until it is done. Its keys depend on the kind of job."""


class JobQuery(Paging):
    agent: AgentName | None = None
    state: JobState | None = None


class StartJob(Body):
    budget: Limits = Limits()


class StartEvaluation(StartJob):
    version: int | None = None
    """By default, the current one."""
    model: str = ""
    """Run it on this model, in place of its own."""
    fresh: bool = False
    """Reuse no reply, even if only the marking changed."""
    concurrency: int | None = None


class StartReplay(StartJob):
    sample: int = replays.USUAL_SAMPLE
    """How many conversations."""


class StartOptimization(StartJob):
    """The fields are the flags of `ratchet optimize`."""

    rounds: int = Plan.rounds
    strategy: str = Field(default="", examples=list(NAMES))
    target: float = Plan.target
    embedder: str = ""
    share_feedback: bool = False
    goal: Literal["score", "cost"] = "score"
    margin: float | None = None
    models: list[str] = []
    concurrency: int | None = None

    def as_plan(self) -> Plan:
        as_sent = self.model_dump(exclude={"budget", "models"})
        return Plan(**as_sent, budget=self.budget.as_budget(), models=model_list(" ".join(self.models)))


@router.post("/agents/{slug:agent}/benchmarks/{slug:benchmark}/evaluate", response=JobDetail)
def evaluate(
    request: HttpRequest, agent: str, benchmark: str, body: StartEvaluation = StartEvaluation()
) -> JobDetail:
    """Score a version."""
    found = find.benchmark(agent, benchmark)
    version = found.agent.current
    if body.version is not None:
        version = found.agent.version(body.version)
    budget = body.budget.as_budget()
    begin = partial(
        start.evaluate, found, version, body.concurrency, budget, fresh=body.fresh, model=body.model
    )
    return start_once(found.agent, begin, body, version.pk, Series.current(found).pk)


@router.post("/agents/{slug:agent}/benchmarks/{slug:benchmark}/optimize", response=JobDetail)
def optimize(
    request: HttpRequest, agent: str, benchmark: str, body: StartOptimization = StartOptimization()
) -> JobDetail:
    """Search for a better version, and test the best on the holdout."""
    found = find.benchmark(agent, benchmark)
    begin = partial(start.optimize, found, body.as_plan(), actor(request))
    return start_once(found.agent, begin, body, found.agent.current.pk, Series.current(found).pk)


@router.post("/agents/{slug:agent}/cycle", response=JobDetail)
def run_cycle(request: HttpRequest, agent: str, body: StartJob = StartJob()) -> JobDetail:
    """Run one cycle of the live pipeline. If one is at work, that one is returned, with the budget that it has."""
    return job_detail(schedule.start_cycle(find.agent(agent), body.budget.as_budget()))


@router.post("/proposals/{int:id}/replay", response=JobDetail)
def replay(request: HttpRequest, id: int, body: StartReplay = StartReplay()) -> JobDetail:
    """Test a proposal that has no verdict on logged requests. If a job is measuring it, that one is returned."""
    return job_detail(replays.replay(find.proposal(id), body.sample, body.budget.as_budget()))


def start_once(agent: Agent, begin: Callable[[], Job], body: Body, *subject: int) -> JobDetail:
    """The job that the same request started, if that is still active, or else the one that `begin` starts.

    `subject` is the ids of what the job works on, beyond what the body says.
    """
    key = digest([type(body).__name__, body.model_dump(), subject])
    with transaction.atomic():
        agent.lock()
        job = agent.jobs().filter(params__request=key, state__in=Job.ACTIVE).first()
        if job is None:
            job = begin()
            job.row().update(params=job.params | {"request": key})
    return job_detail(job)


@router.get("/jobs", response=Page[JobSummary])
def list_jobs(request: HttpRequest, query: Query[JobQuery]) -> Page[JobSummary]:
    """The newest first."""
    jobs = find.agent(query.agent).jobs() if query.agent else Job.objects.all()
    if query.state:
        jobs = jobs.filter(state=query.state)
    return Page[JobSummary].of(jobs.select_related("agent").defer("params"), query, _summary)


@router.get("/jobs/{int:id}", response=JobDetail)
def show_job(request: HttpRequest, id: int) -> JobDetail:
    """To follow a job, ask every second or so until `active` is false."""
    return job_detail(find.job(id))


@router.post("/jobs/{int:id}/cancel", response=JobDetail)
def cancel_job(request: HttpRequest, id: int, body: Body = Body()) -> JobDetail:
    """A job that has ended stays as it is."""
    find.job(id).cancel()
    return job_detail(find.job(id))


@router.post("/jobs/{int:id}/retry", response=JobDetail)
def retry_job(request: HttpRequest, id: int, body: Body = Body()) -> JobDetail:
    """Go on from the step that did not finish. A job that is running or done stays as it is."""
    find.job(id).retry()
    return job_detail(find.job(id))


def _summary(job: Job) -> JobSummary:
    return JobSummary(
        id=job.pk,
        kind=job.kind,
        title=job.title,
        agent=job.agent.name if job.agent else job.agent_name,
        state=job.state,
        active=job.is_active,
        summary=job.result.get("summary", ""),
        error=job.error,
        calls=job.calls,
        tokens=job.tokens,
        cost=job.cost,
        created_at=job.created_at,
        finished_at=job.finished_at,
    )


def job_detail(job: Job) -> JobDetail:
    return JobDetail(
        **dict(_summary(job)),
        activity=_activity(job),
        done=job.done,
        total=job.total,
        seconds_left=job.seconds_left if job.state == Job.State.RUNNING else None,
        estimate=job.params.get("estimate"),
        budget=vars(job.budget),
        evaluation=job.params.get("evaluation"),
        proposal=job.result.get("proposal") or job.params.get("proposal"),
        result=job.agent.hide(job.result) if job.agent else scrub_all(job.result),
    )


def _activity(job: Job) -> str:
    if job.state == Job.State.RUNNING:
        return job.activity
    if job.state == Job.State.PAUSED:
        return f"It will resume by itself at {job.due_at.isoformat(timespec='seconds')}."
    if job.state != Job.State.QUEUED:
        return ""
    if Worker.any_alive():
        return job.why_queued
    return "No worker is running. Start one with `ratchet worker`."
