from django.db import models

from agents.models import Version
from benchmarks.evaluator.models import Evaluation, Series
from harness.jobs.models import Job


class Round(models.Model):
    """One idea of the optimizer's. The rows are also its memory of what it has tried."""

    class Outcome(models.TextChoices):
        KEPT = "kept"
        ROLLED_BACK = "rolled back"
        BLOCKED = "blocked"
        NO_CANDIDATE = "no candidate"

    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="rounds")
    series = models.ForeignKey(Series, models.CASCADE, related_name="rounds")
    number = models.PositiveIntegerField()
    start = models.ForeignKey(Version, models.CASCADE, related_name="+")
    candidate = models.ForeignKey(Version, models.CASCADE, null=True, related_name="+")
    evaluation = models.ForeignKey(Evaluation, models.SET_NULL, null=True, related_name="+")
    hypothesis = models.TextField(blank=True)
    outcome = models.CharField(max_length=14, choices=Outcome, blank=True)
    detail = models.TextField(blank=True)
    # In a race, a round that the user sees has a row for each candidate. This is that round's number.
    heat = models.PositiveIntegerField(null=True)
    strategy = models.CharField(max_length=20, blank=True)
    # A `Standing`, once the candidate has been kept or dropped by its score.
    standing = models.JSONField(default=dict)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["job", "number"], name="one_round_per_number")]

    @property
    def shown_number(self) -> int:
        return self.heat or self.number

    @property
    def shown_outcome(self) -> str:
        if self.heat and self.outcome == self.Outcome.ROLLED_BACK:
            return "dropped"
        return self.outcome or "testing"
