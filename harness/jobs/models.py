import os
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from django.db import IntegrityError, models, transaction
from django.db.models import Exists, OuterRef, Q
from django.dispatch import Signal
from django.urls import reverse
from django.utils.timezone import now
from django_q.tasks import async_task

from harness import fast_sql
from harness.errors import RatchetError
from harness.jobs.budget import Budget, Spend
from harness.jobs.records import JobParams
from harness.llm.calls import Call
from harness.names import called

# A job whose worker has not been heard from for this long goes to another.
LEASE = timedelta(seconds=int(os.environ.get("RATCHET_LEASE_SECONDS", 15)))
LIVE_QUEUE = "live"
# Sent with `job`, inside the transaction that queues it again. A receiver raises RatchetError to refuse.
retrying = Signal()


class JobManager(models.Manager["Job"]):
    def get_queryset(self) -> "models.QuerySet[Job]":
        """Those of a deleted agent are kept, unseen, until it is restored or erased."""
        agents: Any = self.model._meta.get_field("agent").related_model
        # Not a join, with which PostgreSQL would not check the conditions of an update again.
        return super().get_queryset().exclude(agent__in=agents._base_manager.exclude(deleted_at=None))

    def needing_attention(self) -> "models.QuerySet[Job]":
        """Jobs at work, and failed ones that no later job of their agent has followed."""
        later = self.filter(pk__gt=OuterRef("pk"))
        followed = Q(Exists(later.filter(agent=OuterRef("agent"))))
        # A draft that failed has only the name that its agent was to have.
        followed |= Q(Exists(later.filter(agent_name=OuterRef("agent_name"))), agent=None)
        return self.filter(Q(state__in=Job.ACTIVE) | Q(~followed, state=Job.State.FAILED))


class Job(models.Model):
    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        PAUSED = "paused"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    ACTIVE = (State.QUEUED, State.RUNNING, State.PAUSED)

    kind = models.CharField(max_length=40)
    title = models.CharField(max_length=300)
    # None while the agent that it drafts has not been saved.
    agent = models.ForeignKey("agents.Agent", models.CASCADE, null=True, related_name="+")
    # Only a label: the agent's name when the job started, or the name of the agent to be.
    agent_name = models.CharField(max_length=80, db_index=True)
    params = models.JSONField(default=dict)
    state = models.CharField(max_length=12, choices=State, default=State.QUEUED, db_index=True)
    result = models.JSONField(default=dict)
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(default=now)
    finished_at = models.DateTimeField(null=True)

    holder = models.CharField(max_length=80, blank=True)
    # When someone should look again: the end of a lease or a pause, or the time to repeat a lost delivery.
    due_at = models.DateTimeField(default=now)
    deaths = models.PositiveIntegerField(default=0)
    pauses = models.PositiveIntegerField(default=0)

    activity = models.CharField(max_length=300, blank=True)
    done = models.PositiveBigIntegerField(default=0)
    total = models.PositiveBigIntegerField(default=0)
    seconds_left = models.FloatField(null=True)

    calls = models.PositiveBigIntegerField(default=0)
    tokens = models.PositiveBigIntegerField(default=0)
    known_cost = models.FloatField(default=0)
    unpriced_calls = models.PositiveBigIntegerField(default=0)
    models_heard = models.JSONField(default=list)

    objects = JobManager()

    class Meta:
        ordering = ["-pk"]
        constraints = [
            models.UniqueConstraint(
                fields=["agent", "kind"],
                condition=Q(kind="cycle", state__in=["queued", "running", "paused"]),
                name="one_cycle_at_a_time",
            )
        ]

    def save(self, *args: Any, **kwargs: Any) -> None:
        if self._state.adding and self.agent_id is None:
            # Released callers give only the name.
            agents: Any = self._meta.get_field("agent").related_model
            self.agent = called(agents.objects.all(), self.agent_name)
        super().save(*args, **kwargs)

    def get_absolute_url(self) -> str:
        return reverse("job", args=[self.pk])

    @classmethod
    def start(
        cls, kind: str, title: str, agent_name: str, params: dict[str, Any], *, agent_id: int | None = None
    ) -> "Job":
        job = cls.objects.create(
            kind=kind,
            title=title[:300],
            agent_id=agent_id,
            agent_name=agent_name,
            params=params,
            due_at=now() + LEASE,
        )
        job.deliver()
        return job

    def deliver(self) -> None:
        transaction.on_commit(lambda: async_task("harness.jobs.runner.advance", self.pk))

    @property
    def is_active(self) -> bool:
        return self.state in self.ACTIVE

    @property
    def can_retry(self) -> bool:
        return self.state in (self.State.FAILED, self.State.CANCELLED, self.State.PAUSED)

    @property
    def why_queued(self) -> str:
        if self.holder:
            return "Waiting for the calls that were in flight when it was cancelled. Their answers are kept."
        return "Waiting for a free worker."

    @property
    def cost(self) -> float | None:
        if self.unpriced_calls:
            return None
        return self.known_cost

    @property
    def budget(self) -> Budget:
        return JobParams.read(self.params).budget

    def spend(self) -> Spend:
        """What counts against its budget. A retry after the budget ran out may spend as much again."""
        calls, tokens, dollars = self.row().values_list("calls", "tokens", "known_cost").get()
        past_calls, past_tokens, past_dollars = JobParams.read(self.params).spent_before or (0, 0, 0)
        return Spend(calls - past_calls, tokens - past_tokens, dollars - past_dollars)

    def row(self) -> "models.QuerySet[Job]":
        return Job._base_manager.filter(pk=self.pk)

    def count_calls(self, calls: Sequence[Call]) -> None:
        answered = [call for call in calls if call.finish_reason]
        if not answered:
            return
        spend = Spend.of(answered)
        models_now = {call.model for call in answered}
        self.models_heard = sorted(models_now.union(self.models_heard))
        amounts = {
            "calls": spend.calls,
            "tokens": spend.tokens,
            "known_cost": spend.dollars,
            "unpriced_calls": sum(call.cost is None for call in answered),
        }
        fast_sql.update(Job, {"id": self.pk}, amounts, add=True)
        fast_sql.update(Job, {"id": self.pk}, {"models_heard": self.models_heard, "pauses": 0, "deaths": 0})

    def claim(self, holder: str) -> bool:
        """Return True if this worker is the one that gets to run the job."""
        free = self.row().filter(Q(holder="") | Q(due_at__lt=now()), state=self.State.QUEUED)
        return free.update(state=self.State.RUNNING, holder=holder, due_at=now() + LEASE, error="") == 1

    def cancel(self) -> None:
        self.row().filter(state__in=self.ACTIVE).update(state=self.State.CANCELLED, finished_at=now())

    def retry(self) -> None:
        """Go on from the step that did not finish."""
        stopped = self.row().filter(state__in=[self.State.FAILED, self.State.CANCELLED, self.State.PAUSED])
        fresh_start = {"state": self.State.QUEUED, "error": "", "finished_at": None, "deaths": 0, "pauses": 0}
        try:
            with transaction.atomic():
                if stopped.exists():
                    retrying.send(Job, job=self)
                queued = stopped.update(**fresh_start)
        except IntegrityError:
            raise RatchetError("A newer job of this kind is at work, and takes this one's place.") from None
        if queued:
            self.row().filter(holder="").update(due_at=now() + LEASE)
            self.deliver()


class Step(models.Model):
    job = models.ForeignKey(Job, models.CASCADE, related_name="steps")
    # The key tells a job that runs again which steps it has done. The name is only shown.
    key = models.CharField(max_length=120)
    name = models.CharField(max_length=120)
    input = models.JSONField(default=dict)
    output = models.JSONField(default=dict)
    started_at = models.DateTimeField(default=now)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["job", "key"], name="one_step_per_key")]

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.key = self.key or self.name
        super().save(*args, **kwargs)

    @property
    def duration_ms(self) -> float | None:
        if self.finished_at is None:
            return None
        return (self.finished_at - self.started_at).total_seconds() * 1000


class Worker(models.Model):
    """A running django-q2 cluster."""

    name = models.CharField(max_length=40, primary_key=True)
    seen_at = models.DateTimeField(default=now)
    stopping = models.BooleanField(default=False)
    # How many of its workers are worth putting on one job.
    hands = models.PositiveIntegerField(default=1)

    @classmethod
    def alive(cls) -> "models.QuerySet[Worker]":
        return cls.objects.filter(seen_at__gt=now() - timedelta(seconds=5), stopping=False)

    @classmethod
    def any_alive(cls) -> bool:
        return cls.alive().exists()

    @classmethod
    def is_stopping(cls, name: str) -> bool:
        return cls.objects.filter(name=name, stopping=True).exists()
