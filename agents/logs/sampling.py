"""Score a random sample of an agent's imported replies."""

import random
from collections.abc import Coroutine
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import Avg, QuerySet
from django.urls import reverse

from agents import in_flight
from agents.live import marking, scoring
from agents.live.marking import Marked
from agents.models import Agent, Judge, Reply, Trace
from agents.models.conversation import NOT_CHOSEN
from harness.errors import RatchetError
from harness.jobs.estimates import Estimate
from harness.jobs.models import Job
from harness.jobs.records import JobParams, JobResult
from harness.jobs.work import Work
from harness.llm.calls import ModelError
from harness.records import Record
from harness.secrets import scrub_error
from harness.text import characters_in, count

USUAL_SAMPLE = 200
LARGEST_SAMPLE = 5000
MEASURED_FOR_ESTIMATE = 100


@dataclass(frozen=True, kw_only=True)
class SampleParams(JobParams):
    judge: int
    sample: int


@dataclass(frozen=True, kw_only=True)
class Chosen(Record):
    replies: list[int]


@dataclass(frozen=True, kw_only=True)
class SampleResult(JobResult):
    scored: int
    unscored: int
    # Out of 10.
    composite: float | None


def unsampled(agent: Agent) -> QuerySet[Reply]:
    return agent.replies.filter(state=Reply.State.SKIPPED, note=NOT_CHOSEN)


def check_size(sample: int) -> None:
    if not 1 <= sample <= LARGEST_SAMPLE:
        raise RatchetError(f"A sample has 1 to {LARGEST_SAMPLE:,} replies.")


def estimate(agent: Agent, sample: int) -> Estimate:
    rows = unsampled(agent).values_list("context", "message", "text", "tool_calls", "vars")
    lengths = [characters_in(list(row)) for row in rows[:MEASURED_FOR_ESTIMATE]]
    return marking.estimate(agent, sum(lengths) / max(1, len(lengths))) * unsampled(agent)[:sample].count()


@transaction.atomic
def start(agent: Agent, sample: int) -> Job:
    """Or return the job that is scoring a sample already."""
    check_size(sample)
    agent.lock()
    judge = marking.judge_of(agent)
    running = agent.jobs().filter(kind="score_logs", state__in=Job.ACTIVE).first()
    if running:
        return running
    if not unsampled(agent).exists():
        raise RatchetError(f"{agent.name} has no imported replies that are still to be scored.")
    params = SampleParams(judge=judge.pk, sample=sample, estimate=str(estimate(agent, sample)))
    return agent.start_job("score_logs", f"Score a sample of {agent.name}'s logs", params)


def run(work: Work) -> SampleResult:
    params = SampleParams.read(work.params)
    return score_sample(work, Judge.objects.get(pk=params.judge), params.sample)


def score_sample(work: Work, judge: Judge, sample: int) -> SampleResult:
    """The steps of a job."""
    agent = judge.agent
    chosen = Chosen.read(work.step("Draw the sample", lambda: _draw(agent, sample), key="draw"))
    return SampleResult.read(work.step("Score it", lambda: _score(work, judge, chosen.replies), key="score"))


def _draw(agent: Agent, sample: int) -> Chosen:
    """At random, and not the thumbed-down first, so that their mean speaks for all."""
    ids = list(unsampled(agent).values_list("pk", flat=True))
    return Chosen(replies=sorted(random.sample(ids, min(sample, len(ids)))))


def _score(work: Work, judge: Judge, ids: list[int]) -> SampleResult:
    agent = judge.agent
    left = list(unsampled(agent).filter(pk__in=ids).values_list("pk", flat=True))
    in_flight.run_all(work, agent, _Scoring(work, judge), left, len(ids))
    replies = agent.replies.filter(pk__in=ids)
    scored = replies.filter(state=Reply.State.SCORED).count()
    unscored = replies.filter(state=Reply.State.UNSCORED).count()
    composite = replies.aggregate(mean=Avg("composite"))["mean"]
    summary = f"Scored {count(scored, 'reply', 'replies')}."
    if composite is not None:
        summary += f" They average {composite:.1f} out of 10."
    if unscored:
        summary += f" The judge gave no usable score for {unscored:,} more."
    link = reverse("themes", args=[agent.name])
    return SampleResult(summary=summary, link=link, scored=scored, unscored=unscored, composite=composite)


class _Scoring:
    activity = "Scoring"
    calls_each = 1

    def __init__(self, work: Work, judge: Judge) -> None:
        self.job = work.job
        self.judge = judge
        self.agent = judge.agent
        self.endpoint = work.endpoint(judge.model)
        self.at_once = 1 if self.endpoint.is_local else self.agent.settings.judge_calls

    def begin(self, pk: int) -> Coroutine[Any, Any, Marked] | None:
        reply = unsampled(self.agent).filter(pk=pk).first()
        return marking.mark(self.endpoint, self.judge, reply) if reply else None

    @transaction.atomic
    def save(self, pk: int, marked: Marked) -> ModelError | None:
        reply = unsampled(self.agent).select_for_update().filter(pk=pk).first()
        if reply is None:
            return marked.outage  # It has been erased meanwhile.
        traces = Trace.record(marked.calls, Trace.Role.JUDGE, self.agent, self.job, reply.conversation.key)
        if marked.outage:
            return marked.outage
        reply.judge_trace = traces[-1] if traces else None
        reply.state = Reply.State.WAITING if marked.judgement else Reply.State.UNSCORED
        reply.note = scrub_error(marked.error)
        reply.save(update_fields=["judge_trace", "state", "note"])
        if marked.judgement:
            reply.judgement = self.agent.hide(marked.judgement) | {"judge": self.judge.key}
            scoring.save_score(reply)
        return None
