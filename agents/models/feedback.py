from datetime import UTC
from typing import Any

from django.db import models
from django.db.models import OuterRef, Subquery
from django.db.models.functions import Cast
from django.utils.timezone import now

from agents.models.agent import Agent
from agents.models.conversation import Reply
from agents.models.trace import Trace

# A thumb up is 1, and a thumb down is 0.
THUMB_UP_FROM = 0.5


class Feedback(models.Model):
    """A user's rating, or something that happened in the product. Sending it again replaces it."""

    reply = models.ForeignKey(Reply, models.CASCADE, related_name="feedback")
    # Copied from the reply, so that an agent's newest feedback is found without reading its replies.
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="feedback")
    # Copied too, so that thumbs are counted from one index.
    version_number = models.PositiveIntegerField(null=True)
    reply_day = models.DateField(null=True)
    name = models.CharField(max_length=320)
    value = models.FloatField()
    who = models.CharField(max_length=200, blank=True)
    # A second judge's.
    trace = models.ForeignKey(Trace, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["reply", "name", "who"], name="one_feedback_each")]
        indexes = [
            models.Index(fields=["agent", "name", "reply", "value"], name="feedback_by_name"),
            models.Index(
                fields=["agent", "name", "reply_day", "version_number", "reply", "value"],
                name="feedback_by_day",
            ),
        ]

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.agent_id = self.reply.agent_id
        self.version_number = self.reply.version.number if self.reply.version else None
        self.reply_day = self.reply.created_at.astimezone(UTC).date()
        super().save(*args, **kwargs)

    @property
    def thumb(self) -> str:
        """Either "up" or "down", or empty if this is no rating."""
        if self.name != "rating":
            return ""
        return "up" if self.value >= THUMB_UP_FROM else "down"

    @classmethod
    def copy_from_replies(cls, **which: Any) -> None:
        """Call after making feedback in bulk, or changing a reply's version or time."""
        reply = Reply.objects.filter(pk=OuterRef("reply"))
        cls.objects.filter(**which).update(
            version_number=Subquery(reply.values("version__number")),
            reply_day=Subquery(reply.values(day=Cast("created_at", models.DateField()))),
        )
