from django.db import models, transaction
from django.utils.timezone import now

from agents.models.proposal import Proposal

LONGEST = 2000


class Comment(models.Model):
    """What one person tells the others about a proposal. No model ever reads it."""

    proposal = models.ForeignKey(Proposal, models.CASCADE, related_name="comments")
    author = models.CharField(max_length=150)
    text = models.TextField()
    created_at = models.DateTimeField(default=now)

    class Meta:
        ordering = ["pk"]

    @classmethod
    @transaction.atomic
    def add(cls, proposal: Proposal, author: str, text: str) -> None:
        """One that only repeats the last is left out."""
        proposal.agent.lock()
        text = proposal.agent.hide(text)
        if proposal.comments.values_list("author", "text").last() != (author, text):
            proposal.comments.create(author=author, text=text)

    @property
    def shown_text(self) -> str:
        return str(self.proposal.agent.hide(self.text))
