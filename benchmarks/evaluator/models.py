from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from django.db import models, transaction
from django.db.models import Avg, Count, Q
from django.urls import reverse
from django.utils.timezone import now

from agents.models import Trace, Version
from benchmarks.cases.models import Case
from benchmarks.cases.splits import SPLITS
from benchmarks.evaluator.series import Series as Series
from harness import fast_sql
from harness.llm.calls import UNSCORED_CRASH
from harness.llm.endpoints import split_name
from harness.stats import coverage
from harness.stats.intervals import Interval
from harness.text import count, digest

OTHER_REVISION = "other revision"
# The finish reasons of a trace that holds no reply to mark.
UNANSWERED = ("", "content_filter", UNSCORED_CRASH, OTHER_REVISION)


@dataclass(frozen=True)
class CaseResult:
    """The means of a case's scored runs."""

    case_id: int
    split: str
    points: float
    runs: int
    scored: int
    score: float | None
    cost: float | None
    duration_ms: float | None
    tokens: float | None


class Evaluation(models.Model):
    series = models.ForeignKey(Series, models.CASCADE, related_name="evaluations")
    # An imported evaluation has none: its version number is another tool's, and is kept in `imported`.
    version = models.ForeignKey(Version, models.CASCADE, null=True, related_name="evaluations")
    imported = models.JSONField(default=dict)
    runs_per_case = models.PositiveIntegerField()
    splits = models.JSONField(default=list)
    # Whether it takes replies and marks from earlier evaluations, where their keys are the same.
    reuses = models.BooleanField(default=False)
    # The workers that are running it, each with the time at which it counts as dead.
    hands = models.JSONField(default=dict)
    created_at = models.DateTimeField(default=now)
    finished_at = models.DateTimeField(null=True)
    is_full = models.BooleanField(default=False)
    summary_title = models.TextField(blank=True)
    summary = models.TextField(blank=True)

    # Sums over the cases that were scored.
    score = models.FloatField(null=True)
    max_score = models.FloatField(null=True)
    cost = models.FloatField(null=True)
    duration_ms = models.FloatField(null=True)
    # [low, high] for "percent", "cost" and "duration_ms".
    ranges = models.JSONField(default=dict)
    by_split = models.JSONField(default=dict)
    cases_total = models.PositiveIntegerField(default=0)
    cases_scored = models.PositiveIntegerField(default=0)
    cases_quoted = models.PositiveIntegerField(default=0)
    runs_total = models.PositiveIntegerField(default=0)
    runs_scored = models.PositiveIntegerField(default=0)

    # Its version's number, where a long list has read that and left the version itself unread.
    listed_number: int | None = None

    def get_absolute_url(self) -> str:
        return reverse("evaluation", args=[self.pk])

    @classmethod
    def visible(cls) -> "models.QuerySet[Evaluation]":
        return cls.objects.filter(
            series__benchmark__deleted_at=None, series__benchmark__agent__deleted_at=None
        )

    @property
    def subject(self) -> Version:
        """The version that one of our own evaluations measures."""
        assert self.version is not None
        return self.version

    @property
    def version_number(self) -> int | None:
        if self.listed_number:
            return self.listed_number
        if self.version:
            return self.version.number
        return self.imported.get("version")

    @property
    def model(self) -> str:
        """The one that it ran on."""
        if self.version:
            return self.series.target.model_of(self.version)
        return self.series.model

    @property
    def model_id(self) -> str:
        return split_name(self.model)[1]

    @property
    def setup(self) -> str:
        return self.series.described_with(self.model)

    @property
    def identity(self) -> str:
        """The same wherever it is exported to and imported from."""
        return self.imported.get("digest") or digest([self.series.key, self.created_at.isoformat()])

    @property
    def label(self) -> str:
        if self.listed_number:
            return f"v{self.listed_number}"
        if self.version:
            return str(self.version)
        return f"v{self.version_number or '?'}"

    @property
    def percent(self) -> float | None:
        if self.score is None or not self.max_score:
            return None
        return 100 * self.score / self.max_score

    @property
    def interval(self) -> Interval:
        """Its percent. One that was imported without its cases has no range, so that is all of the scale."""
        return Interval(self.percent or 0, *(self.ranges.get("percent") or (0, 100)))

    @property
    def cases_unscored(self) -> int:
        return self.cases_total - self.cases_scored

    @property
    def is_reliable(self) -> bool:
        return not self.why_unreliable

    @property
    def why_unreliable(self) -> str:
        """Runs count too: a case's mean flatters a version whose bad runs are the ones that fail."""
        runs_unscored = self.runs_total - self.runs_scored
        if not coverage.is_enough(runs_unscored, self.runs_total):
            return f"{runs_unscored:,} of {count(self.runs_total, 'run')} have no score"
        if not coverage.is_enough(self.cases_unscored, self.cases_total):
            return f"{self.cases_unscored:,} of {count(self.cases_total, 'case')} have no score"
        return ""

    def cover(self, splits: Sequence[str], also: Sequence[int] = ()) -> None:
        """Queue every unscored run of these splits, and of the cases with these ids. Scored runs are never made again."""
        with transaction.atomic():
            self.refresh_from_db(from_queryset=Evaluation.objects.select_for_update())
            new = [split for split in splits if split not in self.splits]
            cases = self.series.cases().filter(Q(split__in=new) | Q(pk__in=also))
            self._create_runs(list(cases.values_list("pk", flat=True)))
            again = self.runs.filter(state__in=[Run.State.FAILED, Run.State.SKIPPED], case__split__in=splits)
            again.update(state=Run.State.PENDING)
            self.splits = [split for split in SPLITS if split in (*self.splits, *new)]
            self.runs_total = self.runs.count()
            self.save(update_fields=["splits", "runs_total"])

    def _create_runs(self, case_ids: list[int]) -> None:
        numbers = range(1, self.runs_per_case + 1)
        fast_sql.insert_copies(Run(evaluation=self), ("case_id", "number"), product(case_ids, numbers))

    def results(self, runs: "models.QuerySet[Run] | None" = None) -> dict[int, CaseResult]:
        if runs is None:
            runs = self.runs.all()
        scored = Q(state=Run.State.SCORED)
        cases: Any = runs.values_list("case_id", "case__split", "case__points")
        counts = {
            "all": Count("pk"),
            "scored": Count("pk", filter=scored),
            "priced": Count("cost", filter=scored),
        }
        averaged = ("score", "cost", "duration_ms", "tokens")
        means = {f"mean_{name}": Avg(name, filter=scored) for name in averaged}
        rows = cases.order_by("case_id").annotate(**counts, **means)
        results = {}
        for pk, split, points, total, done, priced, score, cost, duration, tokens in rows.iterator():
            if priced != done:
                cost = None
            results[pk] = CaseResult(pk, split, points, total, done, score, cost, duration, tokens)
        return results


class Run(models.Model):
    """One case, tried once. Its cost, duration and tokens are the agent's, without the judge's."""

    class State(models.TextChoices):
        PENDING = "pending"
        RUNNING = "running"
        SCORED = "scored"
        FAILED = "failed"
        SKIPPED = "skipped"

    OPEN = (State.PENDING, State.RUNNING)

    evaluation = models.ForeignKey(Evaluation, models.CASCADE, related_name="runs", db_index=False)
    case = models.ForeignKey(Case, models.CASCADE, related_name="runs")
    number = models.PositiveIntegerField()
    state = models.CharField(max_length=10, choices=State, default=State.PENDING)
    hand = models.CharField(max_length=20, blank=True)
    score = models.FloatField(null=True)
    # One entry for each item of the rubric: {"points": ..., "reason": ...}.
    marks = models.JSONField(default=list)
    error = models.TextField(blank=True)
    cost = models.FloatField(null=True)
    duration_ms = models.FloatField(null=True)
    tokens = models.PositiveIntegerField(null=True)
    # It crashed, and has been run again for a verdict.
    was_rerun = models.BooleanField(default=False)
    imported_session = models.CharField(max_length=140, blank=True)
    trace = models.ForeignKey(Trace, models.SET_NULL, null=True, related_name="runs")
    judge_trace = models.ForeignKey(Trace, models.SET_NULL, null=True, related_name="judged_runs")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["evaluation", "case", "number"], name="one_run_per_number")
        ]
        indexes = [models.Index(fields=["evaluation", "state", "id"])]

    @property
    def session(self) -> str:
        if self.trace:
            return self.trace.session_id
        return self.imported_session

    @property
    def why_lost(self) -> str:
        return " ".join(mark["reason"] for mark in self.marks if mark["reason"])

    def marked_items(self) -> list[dict[str, object]]:
        return [
            {"text": getattr(item, "text", item), "most": item.points, **mark}
            for item, mark in zip(self.case.rubric.items, self.marks, strict=False)
        ]
