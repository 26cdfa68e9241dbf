"""One worker's share of an evaluation: keep calls in flight until no run is left."""

import math
import time
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, replace

from django.db import transaction

from agents.caps import Caps
from agents.runtime.targets import OwnLoop, target_for
from benchmarks.evaluator import target_revisions
from benchmarks.evaluator.attempt import Attempt, Setup, attempt_async
from benchmarks.evaluator.models import OTHER_REVISION, UNANSWERED, Evaluation, Run
from benchmarks.evaluator.run_queue import RunQueue
from benchmarks.evaluator.scorers import ModelJudge, scorers_for
from benchmarks.evaluator.width import FIRST, MOST, Width
from harness.errors import RatchetError
from harness.jobs.records import JobParams
from harness.jobs.work import Interrupted, Work
from harness.llm import event_loop, pacing
from harness.llm.calls import Call
from harness.stats.intervals import TINY

DEFAULT_CONCURRENCY = FIRST


@dataclass
class LossBudget:
    """The points that the version to beat lost on these cases. A candidate that loses as many cannot win."""

    cases: set[int]
    points: float
    runs_per_case: int

    def charge(self, case_id: int, lost: float) -> None:
        if case_id in self.cases:
            self.points -= lost / self.runs_per_case

    @property
    def is_spent(self) -> bool:
        return self.points <= TINY


class Dispatcher:
    def __init__(self, work: Work, evaluation: Evaluation, label: str, allowance: LossBudget | None) -> None:
        self.work = work
        self.evaluation = evaluation
        self.label = label
        self.allowance = allowance
        series = evaluation.series
        self.scorers = scorers_for(series, work.endpoint)
        self.target = target_for(evaluation.subject, series.target, work.endpoint)
        self.is_judged = bool(series.judge_model)
        asked = JobParams.read(work.params).concurrency
        self.limit = asked or DEFAULT_CONCURRENCY
        self.width: Width | None = None
        # The user's own programs and the shell run on this machine, and an early stop wastes what is in flight.
        if not (asked or allowance or self.target.is_local or series.programs or "shell" in series.tools):
            self.width = Width(time.monotonic())
        if self.target.is_local:
            # It answers one call at a time. More would only delay a cancel or an early stop.
            useful = 2 if self.is_judged else 1
            self.limit = min(self.limit, useful)
        self.run_queue = RunQueue(evaluation, work.job)
        self.flying: dict[Future[Attempt], Run] = {}
        self.started_at: dict[int, float] = {}
        self.reason_to_stop: Exception | None = None
        self.reported_at = 0.0
        # The most calls that one run has taken.
        self.turns = 1

    @property
    def setup(self) -> Setup:
        """For released callers, which know only Ratchet's own loop."""
        assert isinstance(self.target, OwnLoop)
        judge = ModelJudge.of(self.evaluation.series, self.work.endpoint)
        return Setup(self.target.opening, self.target.endpoint, judge.endpoint, judge.skill, self.target.kit)

    def play(self, call_for_help: Callable[["Dispatcher"], None] = lambda dispatcher: None) -> None:
        next_call = 0.0
        try:
            while self._turn():
                if time.monotonic() > next_call:
                    call_for_help(self)
                    next_call = time.monotonic() + 1
                if self.flying:
                    wait(self.flying, timeout=0.5, return_when=FIRST_COMPLETED)
                else:
                    time.sleep(0.03)
        finally:
            for future in self.flying:
                future.cancel()
            with transaction.atomic():
                self.run_queue.sign_in(leaving=True)
        if self.reason_to_stop:
            target_revisions.note_change(self.evaluation.series, self.reason_to_stop)
            raise self.reason_to_stop

    def _turn(self) -> bool:
        """Save what has finished and start what there is room for. Return whether there is more to do."""
        done = [future for future in self.flying if future.done()]
        finished = [(self.flying.pop(future), future.result()) for future in done]
        self._take_note(finished)
        revision = self.target.revision
        with transaction.atomic():
            self.run_queue.sign_in()
            if not target_revisions.adopt(self.evaluation.series, revision):
                self.reason_to_stop = RatchetError(
                    f"Your code now reports build “{revision}”. Start a new job."
                )
                finished = [(run, _set_aside(result)) for run, result in finished]
            self.run_queue.save(finished)
            if self.allowance and self.allowance.is_spent:
                self.run_queue.runs(Run.State.PENDING).update(state=Run.State.SKIPPED)
            claimed = []
            if not self.reason_to_stop:
                claimed = self.run_queue.claim(self._room())
        for run in claimed:
            attempt = attempt_async(
                self.target, self.scorers, run.case, _earlier_reply(run), self._is_stopping
            )
            self.flying[event_loop.submit(attempt)] = run
            self.started_at[run.pk] = time.monotonic()
        self._report()
        if self.flying:
            return True
        return not self.reason_to_stop and self._open_runs() > 0

    def _take_note(self, finished: list[tuple[Run, Attempt]]) -> None:
        for run, result in finished:
            self._adjust_limit(run, result)
            self.reason_to_stop = self.reason_to_stop or result.outage
            for call in result.agent_calls:
                self.turns = max(self.turns, call.turns)
            if self.allowance and result.marks:
                earned = sum(mark["points"] for mark in result.marks)
                self.allowance.charge(run.case_id, run.case.points - earned)
        if self.work.should_stop:
            self.reason_to_stop = self.reason_to_stop or Interrupted()

    def _adjust_limit(self, run: Run, result: Attempt) -> None:
        now = time.monotonic()
        seconds = now - self.started_at.pop(run.pk, now)
        # A run that made no call says nothing about the model.
        if self.width and result.marks and (result.agent_calls or result.judge_calls):
            self.width.finished(seconds, now)
            self.limit = min(MOST, self.width.runs * self.run_queue.hands)

    def _is_stopping(self) -> bool:
        return bool(self.reason_to_stop or (self.allowance and self.allowance.is_spent))

    def caps(self) -> Caps:
        return Caps(self.evaluation.subject.agent, self.work.job)

    def _room(self) -> int:
        workers = self.run_queue.hands
        share = math.ceil(self.limit / workers)
        most = self.limit
        if self.width:
            # Each worker finds its own.
            share = min(self.width.runs, math.ceil(MOST / workers))
            most = MOST
        room = min(share - len(self.flying), most - self.run_queue.count(Run.State.RUNNING))
        if room <= 0:
            return room
        caps = self.caps()
        if not caps:
            return room
        return self._room_within(caps, room)

    def _room_within(self, caps: Caps, room: int) -> int:
        """As much of the room as the caps allow. If they allow no run at all, that is a reason to stop."""
        if not caps.by_job.calls:
            room = min(room, 1 - len(self.flying))  # Learn what a call costs before making many.
        calls_per_run = self.turns
        if self.is_judged:
            calls_per_run += 1
        while room > 0:
            refusal = caps.refusal((len(self.flying) + room) * calls_per_run)
            if not refusal:
                break
            room -= 1
            if not room and not self.flying and self.run_queue.runs(Run.State.PENDING).exists():
                self.reason_to_stop = refusal
        return room

    def _open_runs(self) -> int:
        return self.evaluation.runs.filter(state__in=Run.OPEN).count()

    def _report(self) -> None:
        if time.monotonic() - self.reported_at > 0.5:
            self.reported_at = time.monotonic()
            total = self.evaluation.runs_total
            done = max(0, total - self._open_runs())
            activity = f"{self.label}: {done:,} of {total:,} runs"
            if pacing.seconds_held() > 1:
                activity += ", waiting for the provider's rate limit"
            self.work.report(activity, done, total)


def _earlier_reply(run: Run) -> Call | None:
    if run.trace and run.trace.finish_reason not in UNANSWERED and not run.trace.has_hidden_parts:
        return run.trace.as_call()
    return None


def _set_aside(result: Attempt) -> Attempt:
    """Its calls are traced and paid for, but its reply is neither scored nor reused."""
    calls = [replace(call, finish_reason=OTHER_REVISION) for call in result.agent_calls]
    return Attempt(calls, result.judge_calls, error="The reply came from another build of your code.")
