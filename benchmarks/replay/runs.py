"""Have both versions answer each request of a replay, and the live judge mark each answer on its own."""

import asyncio
from collections.abc import Coroutine
from dataclasses import dataclass, field
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from agents import in_flight
from agents.live import marking, records
from agents.live.marking import Marked
from agents.models import Reply, Trace
from agents.runtime import tools
from agents.runtime.targets import Target, target_for
from agents.runtime.tasks import TargetConfig, Task
from agents.runtime.tool_sources import NO_RESULT
from benchmarks.replay import stand_ins
from benchmarks.replay.models import Replay, ReplayRun
from harness.errors import RatchetError
from harness.jobs.work import Work
from harness.llm.calls import CRASH, Call, ModelError
from harness.llm.outages import Outage, persist
from harness.secrets import scrub_error
from harness.text import trim

REQUESTS_AT_ONCE = 8


@dataclass
class Answer:
    """It has a score, or a note on why it has none, or an outage."""

    calls: list[Call] = field(default_factory=list)
    judge_calls: list[Call] = field(default_factory=list)
    # What the judge is to see, if there is anything to judge.
    shown: Reply | None = None
    score: float | None = None
    note: str = ""
    was_hindered: bool = False
    outage: ModelError | None = None

    def take(self, marked: Marked) -> None:
        self.score = marked.composite
        self.note = marked.error or marked.judgement.get("rationale", "")
        self.outage = marked.outage

    def is_same_as(self, other: "Answer") -> bool:
        if not (self.shown and other.shown):
            return False
        return (self.shown.text, self.shown.tool_calls) == (other.shown.text, other.shown.tool_calls)


def make_missing(work: Work, replay: Replay, config: TargetConfig) -> None:
    waiting = replay.runs.filter(is_done=False, is_candidate=True).values_list("reply", flat=True)
    in_flight.run_all(
        work, replay.agent, _Requests(work, replay, config), list(waiting), len(replay.fingerprints)
    )


class _Requests:
    activity = "Replaying"
    calls_each = 4

    def __init__(self, work: Work, replay: Replay, config: TargetConfig) -> None:
        self.job = work.job
        self.replay = replay
        self.agent = replay.agent
        self.judge = replay.judge
        self.endpoint = work.endpoint(self.judge.model)
        self.has_target = bool(config.target)
        versions = (replay.proposal.parent, replay.proposal.candidate)
        self.targets = [target_for(version, config, work.endpoint) for version in versions]
        is_local = any(target.is_local for target in self.targets)
        self.at_once = 1 if is_local or self.endpoint.is_local else REQUESTS_AT_ONCE
        self.tools = []
        if not (
            is_local or self.has_target
        ):  # The embedded engine cannot call tools, and a target has its own.
            with_tools = Reply.objects.filter(pk__in=replay.runs.values("reply")).exclude(tool_calls=[])
            self.tools = stand_ins.definitions(self.agent, with_tools.select_related("trace").order_by("pk"))

    def begin(self, pk: int) -> Coroutine[Any, Any, list[Answer]] | None:
        logged = Reply.objects.filter(pk=pk).first()
        if logged is None:
            return None
        return self._both(logged, stand_ins.task_of(logged, self.tools, has_target=self.has_target))

    async def _both(self, logged: Reply, task: Task) -> list[Answer]:
        answers = await asyncio.gather(*(_answer(target, task, logged) for target in self.targets))
        before, after = answers
        if before.outage or after.outage:
            return answers
        # Marking one answer twice would add only the judge's noise.
        if before.is_same_as(after):
            after.take(await self._mark(before))
        else:
            await asyncio.gather(*(self._mark(answer) for answer in answers if answer.shown))
        return answers

    async def _mark(self, answer: Answer) -> Marked:
        assert answer.shown
        marked = await marking.mark(self.endpoint, self.judge, answer.shown)
        answer.judge_calls = marked.calls
        answer.take(marked)
        return marked

    @transaction.atomic
    def save(self, pk: int, answers: list[Answer]) -> ModelError | None:
        """After an outage neither side is kept, so that the two are always made together."""
        outage = answers[0].outage or answers[1].outage
        logged = Reply.objects.select_for_update().filter(pk=pk).first()
        if logged is None:
            return outage  # It has been erased meanwhile.
        before, after = answers
        traces = [self._record(answer.calls, Trace.Role.AGENT, logged) for answer in answers]
        judge_traces = [self._record(answer.judge_calls, Trace.Role.JUDGE, logged) for answer in answers]
        if outage:
            return outage
        if before.is_same_as(after):
            judge_traces[1] = judge_traces[0]
        waiting = self.replay.runs.filter(reply=pk, is_done=False)
        self._finish(waiting.filter(is_candidate=False), before, traces[0], judge_traces[0])
        self._finish(waiting.filter(is_candidate=True), after, traces[1], judge_traces[1])
        return None

    def _record(self, calls: list[Call], role: str, logged: Reply) -> Trace | None:
        """Return the last call's trace."""
        traces = Trace.record(calls, role, self.agent, self.job, logged.conversation.key)
        return traces[-1] if traces else None

    def _finish(
        self, run: QuerySet[ReplayRun], answer: Answer, trace: Trace | None, judge_trace: Trace | None
    ) -> None:
        run.update(
            is_done=True,
            trace=trace,
            judge_trace=judge_trace,
            score=answer.score,
            note=self.agent.hide(scrub_error(answer.note)),
            was_hindered=answer.was_hindered,
        )


async def _answer(target: Target, task: Task, logged: Reply) -> Answer:
    answer = Answer()
    try:
        call = await persist(lambda: target.answer(task), target.ping, answer.calls)
    except Outage as outage:
        answer.outage = outage.cause
        return answer
    except RatchetError as error:
        answer.note = str(error)
        return answer
    answer.calls.append(call)
    steps = tools.steps(call.messages, call, records.LONGEST_TURN)[-50:]
    has_crashed = call.finish_reason == CRASH
    answer.was_hindered = has_crashed or any(step["result"].endswith(NO_RESULT) for step in steps)
    if has_crashed or not (call.reply.strip() or call.tool_calls):
        answer.score = 0
        answer.note = "The target crashed." if has_crashed else "The reply is empty."
    else:
        text = trim(call.reply, records.LONGEST_TEXT)
        asked = {"context": logged.context, "message": logged.message, "vars": logged.vars}
        answer.shown = Reply(text=text, tool_calls=steps, **asked)
    return answer
