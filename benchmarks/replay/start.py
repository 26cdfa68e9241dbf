"""Start a replay, and say what one would take."""

from typing import Any

from django.db import transaction

from agents.files import Files
from agents.live import marking
from agents.models import Agent, Proposal
from agents.runtime import template
from benchmarks.replay import stand_ins
from benchmarks.replay.models import Replay
from benchmarks.replay.records import ReplayParams, setup_of
from benchmarks.verdicts.models import Challenge
from harness.errors import RatchetError
from harness.jobs.budget import Budget
from harness.jobs.estimates import Estimate
from harness.jobs.models import Job
from harness.text import characters_in

USUAL_SAMPLE = 200
LARGEST_SAMPLE = 5000
MEASURED_FOR_ESTIMATE = 100


def refuse_without_consent(agent: Agent) -> None:
    if not agent.may_be_replayed:
        raise RatchetError(
            f"A replay would run {agent.name}'s own code on logged requests, and Ratchet cannot know what that does. "
            "If it has no effects, the owner can allow replays on the target's page, or with "
            "`ratchet replay --allow-target`."
        )


def refuse_if_impossible(agent: Agent, sample: int, budget: Budget) -> None:
    if not 1 <= sample <= LARGEST_SAMPLE:
        raise RatchetError(f"A replay takes 1 to {LARGEST_SAMPLE:,} conversations.")
    budget.validate()
    marking.judge_of(agent)
    if not agent.replies.exists():
        raise RatchetError(
            f"{agent.name} has no requests to replay. Bring some in with `ratchet import_logs`."
        )


def is_measured(proposal: Proposal) -> bool:
    """Whether it has a verdict, from a benchmark or from a replay."""
    results = (Challenge.last_with_a_result(proposal), Replay.last_with_a_result(proposal))
    return any(last and not last.result.get("unfinished") for last in results)


def refuse_if_measured(proposal: Proposal) -> None:
    """A second try at a verdict would let a person keep the luckier one."""
    if is_measured(proposal):
        raise RatchetError(
            f"Proposal {proposal.pk} has its verdict already, and measuring it elsewhere does not replace that."
        )


def estimate(agent: Agent, files: Files, model: str, sample: int) -> Estimate:
    """At most, for a candidate with these files on this model. A call of a tool adds one more."""
    rows = agent.replies.order_by("-pk").values_list("context", "message", "vars", "text")
    lengths = [characters_in(list(row)) for row in rows[:MEASURED_FOR_ESTIMATE]]
    exchange = sum(lengths) / max(1, len(lengths))
    each = marking.estimate(agent, exchange) * 2
    for side, runs_on in ((agent.current.files, agent.current.model), (files, model)):
        each += Estimate.of_call(runs_on, exchange + len(template.system_prompt(side, {})))
    return each * agent.conversations.all()[:sample].count()


@transaction.atomic
def replay(
    proposal: Proposal,
    sample: int = USUAL_SAMPLE,
    budget: Budget | None = None,
    *,
    for_pipeline: bool = False,
) -> Job:
    """Or return the job that is measuring it already."""
    agent = proposal.agent
    agent.lock()
    running = agent.jobs().filter(params__proposal=proposal.pk, state__in=Job.ACTIVE).first()
    if running:
        return running
    proposal.refresh_from_db(fields=["state"])
    proposal.refuse_if_blocked()
    if not proposal.is_pending:
        raise RatchetError(f"Proposal {proposal.pk} was already {proposal.state}.")
    refuse_if_measured(proposal)
    budget = budget or Budget()
    refuse_if_impossible(agent, sample, budget)
    refuse_without_consent(agent)
    judge = marking.judge_of(agent)
    config = stand_ins.config_of(agent)
    unfinished = proposal.replays.filter(judge=judge, setup=setup_of(config)).last()
    if unfinished and not unfinished.can_be_finished:
        unfinished = None
    if unfinished:
        _reopen(unfinished)
    candidate = proposal.candidate
    params = ReplayParams(
        proposal=proposal.pk,
        judge=judge.pk,
        sample=sample,
        config=config,
        replay=unfinished.pk if unfinished else None,
        for_pipeline=for_pipeline,
        budget=budget,
        estimate=f"up to {estimate(agent, candidate.files, candidate.model, sample)}",
    )
    return agent.start_job("replay", f"Replay proposal {proposal.pk}", params)


def _reopen(unfinished: Replay) -> None:
    unscored = list(unfinished.runs.filter(score=None).values_list("reply", flat=True))
    unfinished.runs.filter(reply__in=unscored).update(is_done=False)


def for_the_pipeline(proposal: Proposal, **signal: Any) -> None:
    replay(proposal, for_pipeline=True)
