from django.db import models
from django.utils.timezone import now

from agents.models.agent import Agent
from agents.models.version import Version


class Decision(models.Model):
    """Who changed what an agent runs, or refused a change."""

    agent = models.ForeignKey(Agent, models.SET_NULL, null=True, related_name="decisions")
    version = models.ForeignKey(Version, models.SET_NULL, null=True, related_name="+")
    # Filled in when the agent is erased.
    agent_name = models.CharField(max_length=80, blank=True, default="")
    version_number = models.PositiveIntegerField(null=True)
    action = models.CharField(max_length=40)
    actor = models.CharField(max_length=150)
    note = models.TextField(blank=True)
    created_at = models.DateTimeField(default=now)

    class Meta:
        ordering = ["-pk"]

    @property
    def shown_agent(self) -> str:
        if self.agent:
            return self.agent.deleted_name or self.agent.name
        return self.agent_name

    @property
    def shown_note(self) -> str:
        """A value may have been put in the vault since."""
        return str(self.agent.hide(self.note)) if self.agent else self.note

    @property
    def shown_number(self) -> int | None:
        if self.version:
            return self.version.number
        return self.version_number
