from typing import Any

from django.contrib.humanize.templatetags.humanize import ordinal
from django.db import models
from django.utils.timezone import now

from agents.dimensions import Dimension
from agents.models.agent import Agent
from agents.models.conversation import Reply
from agents.models.version import Version
from harness import fast_sql
from harness.prepared import first_value, prepared
from harness.skills.models import skill_text
from harness.text import digest


class Judge(models.Model):
    """A model, a skill and weighted dimensions. Scores from different judges are never pooled."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="judges")
    key = models.CharField(max_length=32)
    model = models.CharField(max_length=300)
    skill = models.TextField(blank=True)
    dimensions = models.JSONField()
    is_imported = models.BooleanField(default=False)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["agent", "key"], name="one_judge_per_key")]

    def __str__(self) -> str:
        """Its model. Later judges on that model, with other dimensions or another skill, get an ordinal."""
        earlier = Judge.objects.filter(agent=self.agent_id, model=self.model, pk__lt=self.pk or 0).count()
        if earlier:
            return f"{self.model} ({ordinal(earlier + 1)})"
        return self.model

    @classmethod
    def configured(cls, agent: Agent) -> "Judge | None":
        fields = cls._fields_for(agent)
        if not fields["model"]:
            return None
        return agent.judges.get_or_create(key=digest(fields), defaults=fields)[0]

    @classmethod
    def key_for(cls, agent: Agent) -> str:
        """That of the judge which its settings describe now."""
        return digest(cls._fields_for(agent))

    @staticmethod
    def _fields_for(agent: Agent) -> dict[str, Any]:
        model = agent.model_for("judge")
        return {"model": model, "skill": skill_text("live-judge"), "dimensions": agent.settings.dimensions}

    @classmethod
    def deciding(cls, agent: Agent) -> "Judge | None":
        """The judge of the newest score that was made here, or failing that of the newest imported one."""
        judge = fast_sql.first(cls, id=first_value(_deciding_id(agent.pk)))
        if judge:
            judge.agent = agent
        return judge

    @property
    def exported_name(self) -> str:
        """An import pools the scores that name one judge, so no other judge may have this name."""
        if self.is_imported:
            return self.model
        return f"{self.model} ({self.key[:4]})"

    @property
    def scales(self) -> list[Dimension]:
        return [Dimension(**dimension) for dimension in self.dimensions]


@prepared
def _deciding_id(agent_id: int) -> "models.QuerySet[Any, Any]":
    scored = Judge.objects.filter(agent=agent_id, tallies__isnull=False)
    latest_first = scored.alias(latest=models.Max("tallies__updated_at")).order_by("is_imported", "-latest")
    return latest_first.values_list("pk")[:1]


class Score(models.Model):
    judge = models.ForeignKey(Judge, models.CASCADE, related_name="scores")
    # None, here and in a tally, where the reply has none.
    version = models.ForeignKey(Version, models.CASCADE, null=True, related_name="scores")
    # An imported score has no reply.
    reply = models.ForeignKey(Reply, models.CASCADE, null=True, related_name="scores", db_index=False)
    conversation_key = models.CharField(max_length=200, db_index=True)
    dimensions = models.JSONField()
    composite = models.FloatField()
    rationale = models.TextField(blank=True)
    created_at = models.DateTimeField(default=now)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["reply", "judge"], name="one_score_per_judge")]


class Tally(models.Model):
    """One day's scores of a version, added up as they arrive, so that no page has to read them all."""

    judge = models.ForeignKey(Judge, models.CASCADE, related_name="tallies")
    version = models.ForeignKey(Version, models.CASCADE, null=True, related_name="+")
    day = models.DateField()
    count = models.PositiveIntegerField(default=0)
    # harness.stats.clusters.Sums for each dimension and for "composite".
    sums = models.JSONField(default=dict)
    updated_at = models.DateTimeField(default=now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["judge", "version", "day"], name="one_tally_per_day")]


class Usage(models.Model):
    """One day's replies of a version. Each total has its own count, since a reported reply may lack any."""

    version = models.ForeignKey(Version, models.CASCADE, related_name="+")
    day = models.DateField()
    replies = models.PositiveIntegerField(default=0)
    tokens = models.FloatField(default=0)
    tokens_known = models.PositiveIntegerField(default=0)
    cost = models.FloatField(default=0)
    cost_known = models.PositiveIntegerField(default=0)
    duration_ms = models.FloatField(default=0)
    duration_ms_known = models.PositiveIntegerField(default=0)
    # Replies that were given, but whose record the database could not take. They are in no other figure.
    lost = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["version", "day"], name="one_usage_per_day")]
