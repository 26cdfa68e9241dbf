from django.db import models
from django.utils.timezone import now

from agents.models import Agent, Judge, Proposal, Reply, Trace
from benchmarks.verdicts.comparison import alpha_for
from harness.jobs.models import Job
from harness.stats import coverage

# The live judge's composite runs from 0 to this.
POINTS = 10


class Replay(models.Model):
    """One look at some logged requests, by a candidate and its parent. It is counted before any is run."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="replays")
    proposal = models.ForeignKey(Proposal, models.CASCADE, related_name="replays")
    judge = models.ForeignKey(Judge, models.CASCADE, related_name="+")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    # A digest of the model, tools and target that both versions ran with.
    setup = models.CharField(max_length=32)
    # Digests of the requests, and of their conversations' keys. They stay when those are erased, as the count does.
    fingerprints = models.JSONField(default=list)
    conversations = models.JSONField(default=list)
    # How many conversations were passed over on the way, by the reason.
    left_out = models.JSONField(default=dict)
    attempt = models.PositiveIntegerField()
    result = models.JSONField(default=dict)
    created_at = models.DateTimeField(default=now)

    class Meta:
        ordering = ["pk"]

    @classmethod
    def last_with_a_result(cls, proposal: Proposal) -> "Replay | None":
        # Filtered here, so that a list of proposals can prefetch them.
        found = [replay for replay in proposal.replays.all() if replay.result]
        return found[-1] if found else None

    @property
    def is_decided(self) -> bool:
        return bool(self.result) and not self.result.get("unfinished")

    @property
    def can_be_finished(self) -> bool:
        """Not if too many of its conversations have been deleted."""
        left = self.runs.filter(is_candidate=True).count()
        return coverage.is_enough(len(self.fingerprints) - left, len(self.fingerprints))

    @property
    def floor(self) -> float:
        return -(self.proposal.margin or 0)

    @property
    def alpha_percent(self) -> float:
        return 100 * alpha_for(self.attempt)

    @property
    def confidence_percent(self) -> float:
        return 100 - 2 * self.alpha_percent


class ReplayRun(models.Model):
    """One version's answer to one logged request. It is erased with that conversation."""

    replay = models.ForeignKey(Replay, models.CASCADE, related_name="runs", db_index=False)
    reply = models.ForeignKey(Reply, models.CASCADE, related_name="+")
    is_candidate = models.BooleanField()
    is_done = models.BooleanField(default=False)
    trace = models.ForeignKey(Trace, models.SET_NULL, null=True, related_name="+")
    judge_trace = models.ForeignKey(Trace, models.SET_NULL, null=True, related_name="+")
    score = models.FloatField(null=True)
    # The judge's reason, or why there is no score.
    note = models.TextField(blank=True)
    # It crashed, or called a tool with no recorded result. The replay may be to blame for either.
    was_hindered = models.BooleanField(default=False)

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["replay", "reply", "is_candidate"], name="one_run_a_side")
        ]
