"""Audit an agent's judge."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict

from django.db import transaction

from agents import dimensions
from agents.audit import figures, probes
from agents.caps import Caps
from agents.live import judging
from agents.models import Agent, Audit, Judge, Probe, Reply, Trace
from harness.errors import RatchetError
from harness.jobs.estimates import Estimate
from harness.jobs.models import Job
from harness.jobs.work import Output, Work
from harness.llm.calls import ModelError
from harness.skills.models import skill_text

AT_ONCE = 8
LIVE_SCORES_READ = 500


def estimate(agent: Agent, calls: int = len(probes.build([], []))) -> Estimate:
    return Estimate.of_call(agent.model_for("judge"), len(skill_text("live-judge")) + 1000, 80) * calls


@transaction.atomic
def start(agent: Agent, pairs: list[probes.Pair]) -> Job:
    if (judge := Judge.configured(agent)) is None:
        raise RatchetError(
            f"{agent.name} has no judge model. Set one in its settings, or set RATCHET_JUDGE_MODEL."
        )
    audit = agent.audits.create(judge=judge)
    made = probes.build([scale.name for scale in judge.scales], pairs)
    Probe.objects.bulk_create([Probe(audit=audit, **fields) for fields in made], batch_size=500)
    return Job.start(
        "audit",
        f"Audit {judge.model}",
        agent.name,
        {"audit": audit.pk, "estimate": str(estimate(agent, len(made)))},
    )


def run(work: Work) -> Output:
    audit = Audit.objects.get(pk=work.params["audit"])
    work.step("Score the probes", lambda: _score(work, audit))
    return work.atomic_step("Work out the figures", lambda: _conclude(audit))


def _score(work: Work, audit: Audit) -> Output:
    judge, total = audit.judge, audit.probes.count()
    endpoint, waiting = work.endpoint(judge.model), audit.probes.filter(composite=None, error="")
    with ThreadPoolExecutor(AT_ONCE) as pool:
        while batch := list(waiting[: 1 if endpoint.is_local else AT_ONCE]):
            work.checkpoint()
            Caps(audit.agent, work.job).check(len(batch))
            work.report(f"Scoring probes: {(done := total - waiting.count())} of {total}", done, total)
            asked = [
                pool.submit(judging.ask, endpoint, judge, Reply(message=p.message, text=p.reply))
                for p in batch
            ]
            outage = None
            for probe, future in zip(batch, asked, strict=True):
                try:
                    judgement, calls = future.result()
                    probe.composite = dimensions.composite(judgement["dimensions"], judge.scales)
                except ModelError as error:
                    calls = error.calls
                    probe.error, outage = (str(error), outage) if error.fault == "request" else ("", error)
                with transaction.atomic():
                    probe.trace = Trace.record(calls, Trace.Role.JUDGE, audit.agent, work.job)[-1]
                    probe.save()
            if outage:
                raise outage
    return {"probes": total}


def _conclude(audit: Audit) -> Output:
    live = audit.judge.scores.order_by("-pk").values_list("composite", flat=True)[:LIVE_SCORES_READ]
    found = figures.figures(audit.probes.values_list("kind", "item", "composite"), list(live))
    failed = [figure.title for figure in found if figure.passed is False]
    audit.figures, audit.passed = [asdict(figure) for figure in found], not failed
    audit.save()
    summary = (
        f"The judge failed {len(failed)} of {len(found)} checks." if failed else "The judge passed its audit."
    )
    return {
        "passed": audit.passed,
        "figures": audit.figures,
        "summary": summary,
        "link": audit.get_absolute_url(),
    }
