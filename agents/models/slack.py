from django.db import models

from agents.models.agent import Agent
from agents.models.conversation import Reply


class SlackMessage(models.Model):
    """A message that was taken up, so that none is answered twice; or one of ours, which can get reactions."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+")
    key = models.CharField(max_length=100, unique=True)
    reply = models.ForeignKey(Reply, models.CASCADE, null=True, related_name="+")


class SlackReaction(models.Model):
    """The last that was heard of one person's 👍 or 👎 on a message of ours. Their rating is the newest that stands."""

    message = models.ForeignKey(SlackMessage, models.CASCADE, related_name="+", db_index=False)
    who = models.CharField(max_length=200)
    emoji = models.CharField(max_length=100)
    rating = models.FloatField()
    stands = models.BooleanField()
    # Slack's time of the event, since events can arrive out of order.
    changed_at = models.FloatField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["message", "who", "emoji"], name="one_reaction_each")]
