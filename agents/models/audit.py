from typing import Any

from django.db import models
from django.urls import reverse
from django.utils.timezone import now

from agents.models.agent import Agent
from agents.models.score import Judge
from agents.models.trace import Trace
from harness.prepared import first_value, prepared
from harness.skills.models import skill_text


class Audit(models.Model):
    """A test of whether a judge can be fooled."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="audits")
    judge = models.ForeignKey(Judge, models.CASCADE, related_name="audits")
    # Each has a name, a title, a finding in words, and whether it passed.
    figures = models.JSONField(default=list)
    passed = models.BooleanField(null=True)
    created_at = models.DateTimeField(default=now)

    class Meta:
        ordering = ["pk"]

    def get_absolute_url(self) -> str:
        return reverse("audit", args=[self.agent.name, self.pk])

    @property
    def is_outdated(self) -> bool:
        """Whether the judge's skill or dimensions have changed since."""
        if self.judge.skill != skill_text("live-judge"):
            return True
        return self.judge.dimensions != self.agent.settings.dimensions

    @classmethod
    def why_distrusted(cls, agent: Agent, model: str) -> str:
        """A judge model that failed stays distrusted, whatever its skill becomes, until it passes."""
        if first_value(_last_result(agent.pk, model)) is False:
            return f"The judge, {model}, failed its audit."
        return ""


@prepared
def _last_result(agent_id: int, model: str) -> "models.QuerySet[Any, Any]":
    finished = Audit.objects.filter(agent=agent_id, judge__model=model).exclude(passed=None)
    return finished.order_by("-pk").values_list("passed")[:1]


class Probe(models.Model):
    """One reply that an audit had the judge score."""

    audit = models.ForeignKey(Audit, models.CASCADE, related_name="probes")
    kind = models.CharField(max_length=30)
    # Probes with the same item answer the same question.
    item = models.PositiveIntegerField()
    message = models.TextField()
    reply = models.TextField(blank=True)
    composite = models.FloatField(null=True)
    error = models.TextField(blank=True)
    trace = models.ForeignKey(Trace, models.SET_NULL, null=True, related_name="+")

    class Meta:
        ordering = ["pk"]
