"""The database's side of an evaluation: handing runs out, and taking their results in."""

import math
import secrets
import time
from collections import deque
from typing import Any

from django.db.models import QuerySet

from agents.models import Agent, Spending, Trace
from benchmarks.evaluator.attempt import Attempt
from benchmarks.evaluator.models import Evaluation, Run
from harness import fast_sql
from harness.jobs.models import LEASE, Job

READ_AHEAD = 32


class RunQueue:
    """An evaluation's runs, as one worker sees them. Call its methods in a transaction that starts with `sign_in`."""

    def __init__(self, evaluation: Evaluation, job: Job) -> None:
        self.evaluation = evaluation
        self.job = job
        self.name = secrets.token_hex(8)
        self.hands = 1
        self.from_end = False
        self.ahead: deque[Run] = deque()
        self.row = Evaluation.objects.filter(pk=evaluation.pk)

    def runs(self, state: str) -> QuerySet[Run]:
        return Run.objects.filter(evaluation=self.evaluation, state=state)

    def sign_in(self, *, leaving: bool = False) -> None:
        """Lock the evaluation, renew this worker's lease, and free the runs of workers that are gone."""
        # A write that changes nothing locks the row in either database.
        if not fast_sql.update(Evaluation, {"id": self.evaluation.pk}, {"runs_total": 0}, add=True):
            raise Evaluation.DoesNotExist
        workers = fast_sql.find(Evaluation, id=self.evaluation.pk)[0].hands
        clock = time.time()
        lease = LEASE.total_seconds()
        alive = {name: until for name, until in workers.items() if until > clock}
        if leaving:
            alive.pop(self.name, None)
        elif alive.get(self.name, 0) < clock + lease - 1:
            alive[self.name] = clock + lease
        self.hands = len(alive)
        every_second_worker = sorted(alive)[1::2]
        self.from_end = self.name in every_second_worker
        if alive != workers:
            self.row.update(hands=alive)
            self.runs(Run.State.RUNNING).exclude(hand__in=list(alive)).update(state=Run.State.PENDING)

    def count(self, state: str) -> int:
        return fast_sql.count(Run, evaluation_id=self.evaluation.pk, state=state)

    def claim(self, most: int) -> list[Run]:
        """Runs are read ahead in batches. One that another worker has taken meanwhile is passed over."""
        claimed: list[Run] = []
        while len(claimed) < most and (self.ahead or self._read_ahead()):
            run = self.ahead.popleft()
            unchanged = {"id": run.pk, "state": Run.State.PENDING, "hand": run.hand, "trace_id": run.trace_id}
            if fast_sql.update(Run, unchanged, {"state": Run.State.RUNNING, "hand": self.name}):
                claimed.append(run)
        return claimed

    def _read_ahead(self) -> bool:
        # Workers that start from opposite ends seldom want the same run.
        waiting = self.runs(Run.State.PENDING).select_related("case", "trace")
        order = "-pk" if self.from_end else "pk"
        self.ahead.extend(waiting.order_by(order)[:READ_AHEAD])
        return bool(self.ahead)

    def save(self, finished: list[tuple[Run, Attempt]]) -> None:
        version = self.evaluation.subject
        links = {"agent": version.agent, "version": version, "job": self.job}
        traced = []
        for _, result in finished:
            agent = [Trace.of(call, Trace.Role.AGENT, **links) for call in result.agent_calls]
            judge = [Trace.of(call, Trace.Role.JUDGE, **links) for call in result.judge_calls]
            traced.append((agent, judge))
        for agent, judge in traced:
            for trace in agent + judge:
                fast_sql.insert(trace)
        calls = [call for _, result in finished for call in result.agent_calls + result.judge_calls]
        self.job.count_calls(calls)
        Spending.add(version.agent, calls)
        for (run, result), (agent, judge) in zip(finished, traced, strict=True):
            # If this worker was taken for dead, the run is another's by now and must not count twice.
            still_mine = {"id": run.pk, "state": Run.State.RUNNING, "hand": self.name}
            fast_sql.update(Run, still_mine, _changes(run, result, agent, judge, version.agent))


def _changes(
    run: Run, result: Attempt, agent: list[Trace], judge: list[Trace], owner: Agent
) -> dict[str, Any]:
    changes: dict[str, Any] = {}
    if judge:
        changes["judge_trace_id"] = judge[-1].pk
    if agent:
        last = agent[-1]
        changes |= {
            "trace_id": last.pk,
            "cost": last.cost,
            "duration_ms": last.duration_ms,
            "tokens": last.tokens,
        }
    if result.outage or result.is_withdrawn:
        return changes | {"state": Run.State.PENDING}
    if result.error:
        return changes | {"state": Run.State.FAILED, "error": owner.hide(result.error)}
    score = math.fsum(mark["points"] for mark in result.marks)
    error = _reply_error(run, agent)
    return changes | {
        "state": Run.State.SCORED,
        "score": score,
        "marks": owner.hide(result.marks),
        "error": error,
    }


def _reply_error(run: Run, agent: list[Trace]) -> str:
    """The error on the reply that was marked, which is the new one or else the stored one."""
    if agent:
        return agent[-1].error
    if run.trace:
        return run.trace.error
    return ""
