from django.db import models
from django.utils.timezone import now

from agents.models.agent import Agent
from agents.models.conversation import Reply


class Theme(models.Model):
    """Poor replies to messages that are alike. An agent's themes are replaced whenever they are found again."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="themes")
    # Words that several of its conversations share, and that the other themes have less of.
    name = models.CharField(max_length=200)
    created_at = models.DateTimeField(default=now)

    class Meta:
        ordering = ["pk"]


class ThemeMember(models.Model):
    """A theme's members are stored with the most typical first."""

    theme = models.ForeignKey(Theme, models.CASCADE, related_name="members")
    reply = models.ForeignKey(Reply, models.CASCADE, related_name="+")

    class Meta:
        ordering = ["pk"]
