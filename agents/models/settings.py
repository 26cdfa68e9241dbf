from datetime import datetime
from typing import Any

from croniter import CroniterError, croniter
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils.timezone import now

from agents.dimensions import default_dimensions


def between(low: float, high: float) -> list[Any]:
    return [MinValueValidator(low), MaxValueValidator(high)]


class AgentSettings(models.Model):
    """Every threshold of the live loop, the guards and the caps. Shares are fractions of 1."""

    agent = models.OneToOneField("Agent", models.CASCADE, related_name="stored_settings")
    dimensions = models.JSONField(default=default_dimensions)
    sampled_share = models.FloatField(default=1, validators=between(0, 1))
    cron = models.CharField(max_length=100, default="0 */6 * * *", blank=True)
    next_cycle_at = models.DateTimeField(null=True, db_index=True)

    min_scores = models.PositiveIntegerField(default=10, validators=between(2, 1_000_000))
    target = models.FloatField(default=7, validators=between(0, 10))
    rewrite_gap = models.FloatField(default=1, validators=between(0.01, 10))

    trial_share = models.FloatField(default=0.5, validators=between(0.01, 0.99))
    leader_share = models.FloatField(default=0.6, validators=between(0, 0.99))
    control_share = models.FloatField(default=0.25, validators=between(0.01, 0.99))
    max_active = models.PositiveIntegerField(default=5, validators=between(2, 20))
    error_rate = models.FloatField(default=0.05, validators=between(0.001, 0.2))
    idle_minutes = models.PositiveIntegerField(default=30, validators=between(1, 10_080))
    max_conversations = models.PositiveIntegerField(default=2000, validators=between(20, 100_000))

    # The name of an outcome, or blank for the judge.
    decided_by = models.CharField(max_length=60, blank=True)
    lower_is_better = models.CharField(max_length=500, blank=True)
    second_judge_model = models.CharField(max_length=300, blank=True)
    second_judge_share = models.FloatField(default=0.2, validators=between(0, 1))

    guards = models.BooleanField(default=True)
    most_growth = models.FloatField(default=2.5, validators=between(1.1, 100))
    gain_per_doubling = models.FloatField(default=0, validators=between(0, 100))
    unattended = models.BooleanField(default=False)
    shares_exchanges = models.BooleanField(default=False)
    replays_first = models.BooleanField(default=False)
    # A digest of the address of the target that the owner allowed a replay to run. Any other needs their consent again.
    replayable_target = models.TextField(blank=True, default="")

    job_calls = models.PositiveBigIntegerField(null=True, blank=True, validators=between(1, 1e15))
    job_tokens = models.PositiveBigIntegerField(null=True, blank=True, validators=between(1, 1e15))
    job_dollars = models.FloatField(null=True, blank=True, validators=between(1e-6, 1e15))
    day_calls = models.PositiveBigIntegerField(null=True, blank=True, validators=between(1, 1e15))
    day_tokens = models.PositiveBigIntegerField(null=True, blank=True, validators=between(1, 1e15))
    day_dollars = models.FloatField(null=True, blank=True, validators=between(1e-6, 1e15))
    requests_per_second = models.PositiveIntegerField(default=2000, validators=between(1, 100_000))
    fallback_model = models.CharField(max_length=300, blank=True, default="")
    judge_calls = models.PositiveIntegerField(default=8, validators=between(1, 128))
    # 0 keeps them for good.
    keep_traces_days = models.PositiveIntegerField(default=0, validators=between(0, 36_500))
    keep_replies_days = models.PositiveIntegerField(default=0, validators=between(0, 36_500))

    def clean(self) -> None:
        if self.control_share + max(self.trial_share, self.leader_share) > 1:
            raise ValidationError(
                "The current version's least share leaves no room for the trial or leader share."
            )
        try:
            self.next_slot()
        except (CroniterError, ValueError, KeyError):
            raise ValidationError(
                {"cron": "Give five cron fields for a time that exists, such as 0 */6 * * *."}
            ) from None

    def next_slot(self) -> datetime | None:
        if not self.cron:
            return None
        if len(self.cron.split()) > 5:
            raise ValueError(self.cron)
        return croniter(self.cron, now()).get_next(datetime)

    def store(self) -> None:
        self.next_cycle_at = self.next_slot()
        self.save()
