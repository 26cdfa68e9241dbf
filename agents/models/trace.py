import json
import secrets
from dataclasses import fields
from datetime import timedelta
from typing import Any

from django.db import models
from django.urls import reverse
from django.utils.timezone import now

from agents.models.agent import Agent
from agents.models.spending import Spending
from agents.models.version import Version
from harness.jobs.models import Job
from harness.llm.calls import Call, last_user_turn
from harness.secrets import HIDDEN

# The other two matter only until the next call is made.
FROM_CALL = [field.name for field in fields(Call) if field.name not in ("reasoning_state", "limits")]


def new_session_id() -> str:
    return f"session-{now():%Y-%m-%d-%H-%M-%S}-{secrets.token_hex(4)}"


class Trace(models.Model):
    """Everything behind one reply or verdict."""

    class Role(models.TextChoices):
        AGENT = "agent"
        JUDGE = "judge"
        OPTIMIZER = "optimizer"
        REVIEWER = "reviewer"
        DESIGNER = "designer"

    session_id = models.CharField(max_length=200, default=new_session_id)
    # None while the agent that it drafted has not been saved.
    agent = models.ForeignKey(Agent, models.CASCADE, null=True, related_name="traces")
    version = models.ForeignKey(Version, models.CASCADE, null=True, related_name="+")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="traces")
    role = models.CharField(max_length=12, choices=Role)
    model = models.CharField(max_length=300)
    messages = models.JSONField(default=list)
    reply = models.TextField(blank=True)
    tool_calls = models.JSONField(default=list)
    finish_reason = models.CharField(max_length=40, blank=True)
    error = models.TextField(blank=True)
    input_tokens = models.PositiveIntegerField(default=0)
    output_tokens = models.PositiveIntegerField(default=0)
    cost = models.FloatField(null=True)
    duration_ms = models.PositiveIntegerField(default=0)
    turns = models.PositiveIntegerField(default=1)
    files = models.JSONField(default=dict)
    steps = models.JSONField(default=list)
    printed = models.TextField(blank=True, default="")
    reasoning = models.TextField(blank=True, default="")
    cached_tokens = models.PositiveIntegerField(default=0)
    reasoning_tokens = models.PositiveIntegerField(default=0)
    notes = models.TextField(blank=True, default="")
    # Of a live call that no reply may point at, such as a judge's first try. It is erased with the conversation.
    conversation_key = models.CharField(max_length=200, null=True, blank=True)  # noqa: DJ001
    created_at = models.DateTimeField(default=now)

    class Meta:
        indexes = [
            models.Index(
                fields=["conversation_key"],
                condition=models.Q(conversation_key__isnull=False),
                name="traces_of_conversations",
            )
        ]

    def get_absolute_url(self) -> str:
        return reverse("trace", args=[self.pk])

    @classmethod
    def of(cls, call: Call, role: str, **links: Any) -> "Trace":
        """An unsaved trace of a call, with any secret hidden."""
        trace = cls(role=role, **{name: getattr(call, name) for name in FROM_CALL}, **links)
        agent = trace.agent or Agent(pk=0)
        for name in ("messages", "reply", "tool_calls", "error", "printed", "reasoning"):
            setattr(trace, name, agent.hide(getattr(call, name)))
        trace.steps = agent.hide_data(call.steps)
        trace.files = {path: agent.hide(text) for path, text in call.files.items()}
        return trace

    @classmethod
    def record(
        cls,
        calls: list[Call],
        role: str,
        agent: Agent | None,
        job: Job | None,
        conversation_key: str | None = None,
    ) -> list["Trace"]:
        if job:
            job.count_calls(calls)
        if agent:
            Spending.add(agent, calls)
        links = {"agent": agent, "job": job, "conversation_key": conversation_key}
        return Trace.objects.bulk_create([cls.of(call, role, **links) for call in calls])

    @classmethod
    def prune(cls, days: int, agent: Agent | None = None) -> int:
        """Keep what is still needed: an unfinished job's traces, and the runs that the optimizer would learn from next."""
        # A current version reuses the runs of any with the same files.
        current = Version.objects.filter(digest=models.F("agent__current_version__digest"))
        cutoff = now() - timedelta(days=days)
        old = cls.objects.filter(created_at__lt=cutoff).exclude(job__state__in=Job.ACTIVE)
        old = old.exclude(role=cls.Role.AGENT, version__in=current, job__isnull=False).order_by("pk")
        if agent:
            old = old.filter(agent=agent)
        pruned = 0
        last = 0
        # In small batches, so that live traffic never waits long for the database.
        while ids := list(old.filter(pk__gt=last).values_list("pk", flat=True)[:500]):
            cls.objects.filter(pk__in=ids).only("pk").delete()
            pruned += len(ids)
            last = ids[-1]
        return pruned

    @property
    def has_hidden_parts(self) -> bool:
        """Then what is stored is not what the agent did, so it cannot be marked."""
        steps = self.messages[last_user_turn(self.messages) + 1 :]
        return HIDDEN in json.dumps([self.reply, self.files, self.tool_calls, self.steps, steps])

    def as_call(self) -> Call:
        return Call(**{name: getattr(self, name) for name in FROM_CALL})

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens
