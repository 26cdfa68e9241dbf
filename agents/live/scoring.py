"""Score waiting replies, on the live queue. Judging and saving are two steps, each stored before the next."""

import logging
import random
import secrets
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Any

from django.db import DatabaseError, OperationalError, transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils.timezone import now
from django_q.conf import Conf
from django_q.models import OrmQ
from django_q.tasks import async_task

from agents import dimensions
from agents.caps import Caps
from agents.live import feedback_metrics, judging, tallies, trials
from agents.models import Agent, Judge, Reply, Score, Trace
from harness.errors import RatchetError, database_failed, hit_a_bug, logged_alone
from harness.jobs.models import LEASE, LIVE_QUEUE
from harness.llm import event_loop
from harness.llm.calls import Call, ModelError
from harness.llm.endpoints import resolve
from harness.secrets import scrub_error

# Split evenly among the agents that have work, so that a hung judge or a backlog takes no other agent's places.
AT_ONCE = 128
AT_ONCE_PER_AGENT = 8  # Unless its settings say otherwise.
# Seconds before a reply is tried again. After the last it stays unscored until a person asks.
DELAYS = (5, 20, 60, 300, 1800, 3600)
# django-q2 ends a task after an hour. Calls that outlast the turn and its grace are made again in the next.
TURN_SECONDS = 3000
GRACE_SECONDS = 10
TRIAL_CHECK_SECONDS = 5
NO_JUDGE = "The agent has no judge model. Set one in its settings."

logger = logging.getLogger(__name__)
rng = random.Random()


def due() -> QuerySet[Reply]:
    return Reply.objects.filter(state=Reply.State.WAITING, due_at__lte=now(), agent__deleted_at=None)


def _due_of(agent: int | OuterRef) -> QuerySet[Reply]:
    return Reply.objects.filter(agent=agent, state=Reply.State.WAITING, due_at__lte=now())


def _agents_with_work() -> list[tuple[int, int]]:
    """Each one's id, and how many calls its judge may have in flight."""
    agents = Agent.objects.filter(Exists(_due_of(OuterRef("pk")))).order_by()
    return [
        (pk, share or AT_ONCE_PER_AGENT)
        for pk, share in agents.values_list("pk", "stored_settings__judge_calls")
    ]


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
        # By agent. One with no judge has its new replies set aside now and then, and not as each comes.
        self.resting_until: dict[int, float] = {}

    def run(self) -> None:
        try:
            self._take_turn()
        finally:
            for future in self.flying:
                future.cancel()
        for reply, _ in self.flying.values():
            self._put_off(reply, "The judge had not answered when the worker's turn ended.", again=True)
        self._check_trials()

    def _take_turn(self) -> None:
        """Claim replies until none is due or the turn is over, and finish those that were begun."""
        started = checked = time.monotonic()
        while time.monotonic() - started < TURN_SECONDS + GRACE_SECONDS:
            claimed = []
            if time.monotonic() - started < TURN_SECONDS:
                claimed = self._claim()
            if not claimed and not self.flying:
                return
            for reply in claimed:
                with self._alone(reply):
                    self._begin(reply)
            self._collect(patience=0 if claimed else 0.5)
            self._renew_leases()
            if time.monotonic() - checked > TRIAL_CHECK_SECONDS:
                self._check_trials()
                checked = time.monotonic()

    @contextmanager
    def _alone(self, reply: Reply) -> Iterator[None]:
        """Whatever goes wrong with one reply costs no other its score."""
        try:
            yield
        except RatchetError as error:
            self._put_off(reply, str(error), again=False)
        except OperationalError as error:
            self._put_off(reply, database_failed(error), again=True)
        except Exception:
            logger.exception("Scoring reply %s failed", reply.pk)
            self._put_off(reply, hit_a_bug(), again=False)

    def _collect(self, patience: float) -> None:
        done, _ = wait(self.flying, timeout=patience, return_when=FIRST_COMPLETED)
        for future in done:
            reply, judge = self.flying.pop(future)
            with self._alone(reply):
                if judge.pk is None:
                    _save_second_opinion(future, reply, judge)
                else:
                    self._finish(future, reply, judge)
                    self._ask_second(reply, judge)

    def _renew_leases(self) -> None:
        ids = [reply.pk for reply, _ in self.flying.values()]
        self._mine().filter(pk__in=ids).update(due_at=now() + LEASE)

    def _mine(self) -> QuerySet[Reply]:
        return Reply.objects.filter(hand=self.name, state=Reply.State.WAITING)

    def _claim(self) -> list[Reply]:
        """Each agent has a queue of its own, so that no backlog stands in front of another agent's replies."""
        calls = self._calls_by_agent()
        ids: list[int] = []
        shares = dict(_agents_with_work())
        # A late span may have rewritten one of these. Claiming it again would let the old text's judgement in.
        flying = [reply.pk for reply, _ in self.flying.values()]
        for agent_id, share in shares.items():
            fair_share = max(1, AT_ONCE // len(shares.keys() | calls.keys()))
            room = min(share, fair_share) - calls[agent_id]
            if room > 0 and time.monotonic() > self.resting_until.get(agent_id, 0):
                waiting = _due_of(agent_id).exclude(pk__in=flying)
                ids += waiting.order_by("due_at").values_list("pk", flat=True)[:room]
        if not ids:
            return []
        # With no join, so that PostgreSQL checks these conditions again if another worker comes first.
        unclaimed = Reply.objects.filter(pk__in=ids, state=Reply.State.WAITING, due_at__lte=now())
        unclaimed.update(hand=self.name, due_at=now() + LEASE, tries=F("tries") + 1)
        return list(self._mine().filter(pk__in=ids).select_related("agent", "conversation"))

    def _calls_by_agent(self) -> Counter[int]:
        return Counter(reply.agent_id for reply, _ in self.flying.values())

    def _begin(self, reply: Reply) -> None:
        if reply.judgement:
            self._save(reply)
        elif reply.tries > len(DELAYS) + 1:
            self._put_off(reply, "The worker died each time that it tried this reply.", again=False)
        else:
            self._ask_first(reply)

    def _ask_first(self, reply: Reply) -> None:
        judge = Judge.configured(reply.agent)
        if judge is None:
            self._put_off(reply, NO_JUDGE, again=False)
            _due_of(reply.agent_id).filter(judgement={}).update(state=Reply.State.UNSCORED, note=NO_JUDGE)
            self.resting_until[reply.agent_id] = time.monotonic() + 1
            return
        in_flight = self._calls_by_agent()[reply.agent_id]
        Caps(reply.agent).check(1 + in_flight)
        self._submit(reply, judge)

    def _submit(self, reply: Reply, judge: Judge) -> None:
        future = event_loop.submit(judging.ask_async(resolve(judge.model), judge, reply.unsealed()))
        self.flying[future] = (reply, judge)

    def _finish(self, future: Future[Any], reply: Reply, judge: Judge) -> None:
        failure = future.exception()
        if isinstance(failure, ModelError):
            self._save_failure(reply, failure)
        else:
            self._save_judgement(future, reply, judge)

    def _save_judgement(self, future: Future[Any], reply: Reply, judge: Judge) -> None:
        judgement, calls = future.result()
        with transaction.atomic():
            if not self._renew_lease(reply):
                return
            traces = _trace(calls, reply)
            reply.judgement = reply.agent.hide(judgement) | {"judge": judge.key}
            reply.judge_trace = traces[-1]
            reply.save(update_fields=["judgement", "judge_trace"])
        self._save(reply)

    @transaction.atomic
    def _save_failure(self, reply: Reply, failure: ModelError) -> None:
        if not self._renew_lease(reply):
            return
        traces = _trace(failure.calls, reply)
        last_trace = traces[-1] if traces else None
        Reply.objects.filter(pk=reply.pk).update(judge_trace=last_trace)
        self._put_off(reply, str(failure), again=failure.fault != "request", wait=failure.wait)

    def _renew_lease(self, reply: Reply) -> bool:
        """Return False if the reply is no longer this worker's."""
        return self._mine().filter(pk=reply.pk).update(due_at=now() + LEASE) > 0

    def _ask_second(self, reply: Reply, first: Judge) -> None:
        """It scores only a sample, so a second opinion that fails is not asked for again."""
        settings = reply.agent.settings
        if reply.judgement and settings.second_judge_model and rng.random() < settings.second_judge_share:
            second = Judge(model=settings.second_judge_model, skill=first.skill, dimensions=first.dimensions)
            with suppress(RatchetError):
                Caps(reply.agent).check()
                self._submit(reply, second)

    def _save(self, reply: Reply) -> None:
        try:
            save_score(reply)
            self.scored_agents.add(reply.agent_id)
        except DatabaseError as error:
            self._put_off(reply, f"The score could not be saved: {error}", again=True)

    def _put_off(self, reply: Reply, note: str, *, again: bool, wait: float = 0) -> None:
        changes: dict[str, Any] = {"state": Reply.State.UNSCORED}
        if again and reply.tries <= len(DELAYS):
            asked_for = min(wait, DELAYS[-1])
            delay = max(DELAYS[reply.tries - 1], asked_for)
            changes = {"due_at": now() + timedelta(seconds=delay)}
        self._mine().filter(pk=reply.pk).update(note=scrub_error(note), hand="", **changes)

    def _check_trials(self) -> None:
        for agent in Agent.objects.filter(pk__in=self.scored_agents):
            with logged_alone(f"Checking the trials of {agent.name}"):
                trials.retire_worse(agent)
        self.scored_agents.clear()


def _trace(calls: list[Call], reply: Reply) -> list[Trace]:
    return Trace.record(calls, Trace.Role.JUDGE, reply.agent, None, reply.conversation.key)


@transaction.atomic
def _save_second_opinion(future: Future[Any], reply: Reply, judge: Judge) -> None:
    if not Reply.objects.filter(pk=reply.pk, judge_trace=reply.judge_trace_id).select_for_update().exists():
        return  # It has been erased or rewritten meanwhile.
    failure = future.exception()
    if failure:
        _trace(getattr(failure, "calls", []), reply)
        return
    judgement, calls = future.result()
    traces = _trace(calls, reply)
    if judgement:
        composite = dimensions.composite(judgement["dimensions"], judge.scales)
        reply.give_feedback(f"{feedback_metrics.SECOND_JUDGE}, {judge.model}", composite, trace=traces[-1])


@transaction.atomic
def save_score(reply: Reply) -> None:
    judge = reply.agent.judges.get(key=reply.judgement["judge"])
    values = reply.judgement["dimensions"]
    composite = dimensions.composite(values, judge.scales)
    waiting = Reply.objects.filter(pk=reply.pk, state=Reply.State.WAITING, hand=reply.hand)
    if waiting.update(
        state=Reply.State.SCORED, composite=composite, judgement={}, sealed=None, note="", hand=""
    ):
        score = Score(
            judge=judge,
            version_id=reply.version_id,
            reply=reply,
            conversation_key=reply.conversation.key,
            dimensions=values,
            composite=composite,
            rationale=reply.judgement["rationale"],
        )
        if reply.source == Reply.Source.LOG:
            score.created_at = reply.created_at  # Charts go by this.
        tallies.save_scores(judge, [score])
