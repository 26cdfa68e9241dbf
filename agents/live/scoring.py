"""Score waiting replies, on the live queue. Judging and saving are two steps, each stored before the next."""

import logging
import random
import secrets
import time
from collections import Counter
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.db import DatabaseError, transaction
from django.db.models import F, Q, QuerySet
from django.utils.timezone import now
from django_q.conf import Conf
from django_q.models import OrmQ
from django_q.tasks import async_task

from agents import dimensions
from agents.caps import Caps
from agents.live import feedback_metrics, judging, tallies, trials
from agents.models import Agent, Judge, Reply, Score, Trace
from harness.errors import RatchetError
from harness.jobs.models import LEASE, LIVE_QUEUE
from harness.llm.calls import ModelError
from harness.llm.endpoints import resolve
from harness.secrets import scrub, scrub_all

AT_ONCE = 16
# One agent's slow judge must leave room for the others'.
AT_ONCE_PER_AGENT = 8
# Seconds before a reply is tried again. After the last it stays unscored until a person asks.
DELAYS = (5, 20, 60, 300, 1800, 3600)
TURN_SECONDS = 600
TRIAL_CHECK_SECONDS = 5
NO_JUDGE = "The agent has no judge model. Set one in its settings."

logger = logging.getLogger(__name__)


def due() -> QuerySet[Reply]:
    return Reply.objects.filter(state=Reply.State.WAITING, due_at__lte=now())


def wake() -> None:
    """Queue a scoring task if there is work, and none has been queued or started in the last moments."""
    # django-q2 stamps a task that it has handed out with the end of its own long lease.
    fresh = now() + timedelta(seconds=Conf.RETRY) - LEASE
    tasks = OrmQ.objects.filter(Q(lock__lte=now()) | Q(lock__gt=fresh), key=LIVE_QUEUE)
    if due().exists() and not tasks.exists():
        async_task("agents.live.scoring.score_waiting", cluster=LIVE_QUEUE)


def score_again(agent: Agent) -> int:
    unscored = agent.replies.filter(state=Reply.State.UNSCORED)
    return unscored.update(state=Reply.State.WAITING, tries=0, due_at=now(), note="")


def score_waiting() -> None:
    Scorer().run()


class Scorer:
    def __init__(self) -> None:
        self.name = secrets.token_hex(8)
        self.flying: dict[Future[Any], tuple[Reply, Judge]] = {}
        self.scored_agents: set[int] = set()

    def run(self) -> None:
        started = checked = time.monotonic()
        pool = ThreadPoolExecutor(AT_ONCE)
        try:
            while (
                claimed := self._claim() if time.monotonic() - started < TURN_SECONDS else []
            ) or self.flying:
                for reply in claimed:
                    self._begin(reply, pool)
                for future in wait(self.flying, timeout=0.5, return_when=FIRST_COMPLETED).done:
                    reply, judge = self.flying.pop(future)
                    if judge.pk is None:
                        _save_second_opinion(future, reply, judge)
                    else:
                        self._finish(future, reply, judge)
                        self._ask_second(reply, judge, pool)
                self._mine().filter(pk__in=[reply.pk for reply, _ in self.flying.values()]).update(
                    due_at=now() + LEASE
                )
                if time.monotonic() - checked > TRIAL_CHECK_SECONDS:
                    checked = self._check_trials()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        self._check_trials()

    def _mine(self) -> QuerySet[Reply]:
        return Reply.objects.filter(hand=self.name, state=Reply.State.WAITING)

    def _claim(self) -> list[Reply]:
        busy = Counter(reply.agent_id for reply, _ in self.flying.values())
        waiting = (
            due()
            .exclude(agent__in=[pk for pk, n in busy.items() if n >= AT_ONCE_PER_AGENT])
            .order_by("due_at")
        )
        room = min(AT_ONCE - len(self.flying), AT_ONCE_PER_AGENT // 2)
        ids = list(waiting.values_list("pk", flat=True)[:room]) if room else []
        due().filter(pk__in=ids).update(hand=self.name, due_at=now() + LEASE, tries=F("tries") + 1)
        return list(self._mine().filter(pk__in=ids).select_related("agent", "conversation"))

    def _begin(self, reply: Reply, pool: ThreadPoolExecutor) -> None:
        try:
            if reply.judgement:
                self._save(reply)
            elif reply.tries > len(DELAYS) + 1:
                self._put_off(reply, "The worker died each time that it tried this reply.", again=False)
            elif judge := Judge.configured(reply.agent):
                Caps(reply.agent).check(
                    1 + sum(other.agent_id == reply.agent_id for other, _ in self.flying.values())
                )
                reply.agent.open_vault()
                self.flying[pool.submit(judging.ask, resolve(judge.model), judge, reply)] = (reply, judge)
            else:
                self._put_off(reply, NO_JUDGE, again=False)
                due().filter(agent=reply.agent, judgement={}).update(
                    state=Reply.State.UNSCORED, note=NO_JUDGE
                )
        except RatchetError as error:
            self._put_off(reply, str(error), again=False)

    def _finish(self, future: Future[Any], reply: Reply, judge: Judge) -> None:
        failure: Any = future.exception()
        if failure and not isinstance(failure, ModelError):
            logger.error("Judging reply %s failed", reply.pk, exc_info=failure)
            return self._put_off(reply, "Ratchet hit a bug. The server's log has the details.", again=False)
        judgement, calls = ({}, failure.calls) if failure else future.result()
        with transaction.atomic():
            if not self._mine().filter(pk=reply.pk).update(due_at=now() + LEASE):
                return None
            traces = Trace.record(calls, Trace.Role.JUDGE, reply.agent, None)
            if failure:
                Reply.objects.filter(pk=reply.pk).update(judge_trace=traces[-1] if traces else None)
                return self._put_off(reply, str(failure), again=failure.fault != "request", wait=failure.wait)
            reply.judgement, reply.judge_trace = scrub_all(judgement) | {"judge": judge.key}, traces[-1]
            reply.save(update_fields=["judgement", "judge_trace"])
        return self._save(reply)

    def _ask_second(self, reply: Reply, first: Judge, pool: ThreadPoolExecutor) -> None:
        """It scores only a sample, so a second opinion that fails is not asked for again."""
        settings = reply.agent.settings
        if reply.judgement and settings.second_judge_model and random.random() < settings.second_judge_share:
            second = Judge(model=settings.second_judge_model, skill=first.skill, dimensions=first.dimensions)
            with suppress(RatchetError):
                Caps(reply.agent).check()
                self.flying[pool.submit(judging.ask, resolve(second.model), second, reply)] = (reply, second)

    def _save(self, reply: Reply) -> None:
        try:
            save_score(reply)
            self.scored_agents.add(reply.agent_id)
        except DatabaseError as error:
            self._put_off(reply, f"The score could not be saved: {error}", again=True)

    def _put_off(self, reply: Reply, note: str, *, again: bool, wait: float = 0) -> None:
        changes: dict[str, Any] = {"state": Reply.State.UNSCORED}
        if again and reply.tries <= len(DELAYS):
            changes = {
                "due_at": now() + timedelta(seconds=max(DELAYS[reply.tries - 1], min(wait, DELAYS[-1])))
            }
        self._mine().filter(pk=reply.pk).update(note=scrub(note), hand="", **changes)

    def _check_trials(self) -> float:
        for agent in Agent.objects.filter(pk__in=self.scored_agents):
            trials.retire_worse(agent)
        self.scored_agents.clear()
        return time.monotonic()


@transaction.atomic
def _save_second_opinion(future: Future[Any], reply: Reply, judge: Judge) -> None:
    failure = future.exception()
    judgement, calls = (dict[str, Any](), getattr(failure, "calls", [])) if failure else future.result()
    traces = Trace.record(calls, Trace.Role.JUDGE, reply.agent, None)
    if judgement:
        composite = dimensions.composite(judgement["dimensions"], judge.scales)
        reply.give_feedback(f"{feedback_metrics.SECOND_JUDGE}, {judge.model}", composite, trace=traces[-1])


@transaction.atomic
def save_score(reply: Reply) -> None:
    judge, values = reply.agent.judges.get(key=reply.judgement["judge"]), reply.judgement["dimensions"]
    composite = dimensions.composite(values, judge.scales)
    waiting = Reply.objects.filter(pk=reply.pk, state=Reply.State.WAITING)
    if waiting.update(state=Reply.State.SCORED, composite=composite, judgement={}, note="", hand=""):
        score = Score(
            judge=judge,
            version_id=reply.version_id,
            reply=reply,
            conversation_key=reply.conversation.key,
            dimensions=values,
            composite=composite,
            rationale=reply.judgement["rationale"],
        )
        tallies.save_scores(judge, [score])
