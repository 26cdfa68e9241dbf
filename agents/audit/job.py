"""Audit an agent's judge."""

from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import asdict, dataclass
from typing import Any

from django.db import transaction

from agents import dimensions
from agents.audit import figures, probes
from agents.audit.figures import Figure
from agents.caps import Caps
from agents.live import judging, marking
from agents.models import Agent, Audit, Probe, Reply, Trace
from harness.jobs.estimates import Estimate
from harness.jobs.models import Job
from harness.jobs.records import JobParams, JobResult
from harness.jobs.work import Work
from harness.llm.calls import ModelError
from harness.records import Record
from harness.skills.models import skill_text

AT_ONCE = 8
LIVE_SCORES_READ = 500


@dataclass(frozen=True, kw_only=True)
class AuditParams(JobParams):
    audit: int


@dataclass(frozen=True, kw_only=True)
class Scored(Record):
    probes: int


@dataclass(frozen=True, kw_only=True)
class AuditResult(JobResult):
    passed: bool
    figures: list[Figure]


def estimate(agent: Agent, calls: int = len(probes.build([], []))) -> Estimate:
    return Estimate.of_call(agent.model_for("judge"), len(skill_text("live-judge")) + 1000, 80) * calls


@transaction.atomic
def start(agent: Agent, pairs: list[probes.Pair]) -> Job:
    judge = marking.judge_of(agent)
    audit = agent.audits.create(judge=judge)
    made = probes.build([scale.name for scale in judge.scales], pairs)
    Probe.objects.bulk_create([Probe(audit=audit, **fields) for fields in made], batch_size=500)
    params = AuditParams(audit=audit.pk, estimate=str(estimate(agent, len(made))))
    return agent.start_job("audit", f"Audit {judge.model}", params)


def run(work: Work) -> AuditResult:
    audit = Audit.objects.get(pk=AuditParams.read(work.params).audit)
    work.step("Score the probes", lambda: _score(work, audit), key="score")
    output = work.atomic_step("Work out the figures", lambda: _conclude(audit), key="conclude")
    return AuditResult.read(output)


def _score(work: Work, audit: Audit) -> Scored:
    total = audit.probes.count()
    endpoint = work.endpoint(audit.judge.model)
    at_once = 1 if endpoint.is_local else AT_ONCE
    waiting = audit.probes.filter(composite=None, error="")
    with ThreadPoolExecutor(at_once) as pool:
        while batch := list(waiting[:at_once]):
            work.checkpoint()
            Caps(audit.agent, work.job).check(len(batch))
            done = total - waiting.count()
            work.report(f"Scoring probes: {done} of {total}", done, total)
            replies = [Reply(message=probe.message, text=probe.reply) for probe in batch]
            asked = [pool.submit(judging.ask, endpoint, audit.judge, reply) for reply in replies]
            _save_answers(work, audit, batch, asked)
    return Scored(probes=total)


def _save_answers(work: Work, audit: Audit, batch: list[Probe], asked: list[Future[Any]]) -> None:
    """An outage is raised only once every answer that did come is saved."""
    outage = None
    for probe, future in zip(batch, asked, strict=True):
        try:
            judgement, calls = future.result()
            probe.composite = dimensions.composite(judgement["dimensions"], audit.judge.scales)
        except ModelError as error:
            calls = error.calls
            if error.fault == "request":
                probe.error = str(error)
            else:
                outage = error
        with transaction.atomic():
            probe.trace = Trace.record(calls, Trace.Role.JUDGE, audit.agent, work.job)[-1]
            probe.save()
    if outage:
        raise outage


def _conclude(audit: Audit) -> AuditResult:
    live = audit.judge.scores.order_by("-pk").values_list("composite", flat=True)[:LIVE_SCORES_READ]
    found = figures.figures(audit.probes.values_list("kind", "item", "composite"), list(live))
    failed = [figure for figure in found if figure.passed is False]
    # A judge must not pass by leaving unanswered the very probes that it would fail.
    unanswered = [figure for figure in found if figure.passed is None]
    passed = not failed and not unanswered
    audit.figures = [asdict(figure) for figure in found]
    audit.passed = passed
    audit.save()
    summary = "The judge passed its audit."
    if failed:
        summary = f"The judge failed {len(failed)} of {len(found)} checks."
    elif unanswered:
        summary = (
            f"The judge did not pass: it gave no usable score for {len(unanswered)} of {len(found)} checks."
        )
    return AuditResult(passed=passed, figures=found, summary=summary, link=audit.get_absolute_url())
