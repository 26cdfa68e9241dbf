from django.db import models
from django.utils.timezone import now

from agents.models import Agent, Proposal, Version
from benchmarks.evaluator.models import Evaluation
from benchmarks.verdicts.comparison import alpha_for
from harness.jobs.models import Job


class Challenge(models.Model):
    """One look at a holdout. It outlives its benchmark, so that importing the cases again resets nothing."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="challenges")
    parent = models.ForeignKey(Version, models.CASCADE, related_name="+")
    proposal = models.ForeignKey(Proposal, models.SET_NULL, null=True, related_name="challenges")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="challenges")
    before = models.ForeignKey(Evaluation, models.SET_NULL, null=True, related_name="+")
    after = models.ForeignKey(Evaluation, models.SET_NULL, null=True, related_name="+")
    split = models.CharField(max_length=10)
    # Fingerprints: of the holdout, and of holdout cases that the candidate's author had been shown.
    holdout = models.JSONField(default=list)
    seen = models.JSONField(default=list)
    attempt = models.PositiveIntegerField()
    result = models.JSONField(default=dict)
    created_at = models.DateTimeField(default=now)

    class Meta:
        ordering = ["pk"]

    @classmethod
    def last_with_a_result(cls, proposal: Proposal) -> "Challenge | None":
        # Filtered here, so that a list of proposals can prefetch them.
        found = [challenge for challenge in proposal.challenges.all() if challenge.result]
        return found[-1] if found else None

    @property
    def is_unfinished(self) -> bool:
        """Too many runs failed, or the budget ran out, for there to be a verdict."""
        return bool(self.result.get("unfinished") and self.after)

    @property
    def alpha_percent(self) -> float:
        return 100 * alpha_for(self.attempt)

    @property
    def confidence_percent(self) -> float:
        return 100 - 2 * self.alpha_percent
