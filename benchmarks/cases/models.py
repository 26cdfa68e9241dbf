import base64
from functools import cached_property
from pathlib import PurePath
from typing import Any

from django.db import models, transaction
from django.db.models import Count, Q
from django.urls import reverse
from django.utils.text import slugify
from django.utils.timezone import now

from agents import variables
from agents.models import Agent, Reply, Version
from agents.runtime.tasks import Task
from benchmarks.cases.drafts import Draft
from benchmarks.cases.rubric import Rubric
from benchmarks.cases.splits import FEWEST_TO_SPLIT, HOLDOUT, SPLITS, THIRDS, tidy_shares
from harness.errors import RatchetError
from harness.jobs.models import Job
from harness.llm.calls import Message
from harness.names import called
from harness.prepared import prepared
from harness.programs.program import Program
from harness.text import count, digest
from harness.trash.models import Deletable

MOST_RUNS = 100


def name_from(path: str) -> str:
    stem = PurePath(path).name.partition(".")[0]
    # Two files named wholly in another script must not fall into one benchmark.
    return slugify(stem)[:80] or f"cases-{digest(stem)[:4]}"


class Benchmark(Deletable):
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="benchmarks")
    name = models.SlugField(max_length=80)
    description = models.TextField(blank=True)
    # Files from an imported folder that belong to no case, in base64. They go out again with an export.
    files = models.JSONField(default=dict)
    # For a designed benchmark: how its calibration ended.
    calibration = models.TextField(blank=True)
    # The user's own scorer, as a `Program`, or empty. Only the owner sets it.
    scorer = models.JSONField(default=dict, blank=True)
    runs = models.PositiveIntegerField(default=3)
    # Of train, validation and holdout, for the cases that are dealt from now on.
    shares = models.CharField(max_length=30, default=THIRDS)
    revision = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(default=now)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["agent", "name"], name="one_benchmark_per_name")]

    def get_absolute_url(self) -> str:
        return reverse("benchmark", args=[self.agent.name, self.name])

    @classmethod
    def named(cls, agent: Agent, name: str) -> "Benchmark":
        benchmark = called(agent.benchmarks.all(), name)
        if benchmark:
            return benchmark
        known = ", ".join(agent.benchmarks.values_list("name", flat=True)[:20])
        problem = f"{agent.name} has no benchmark called {name}."
        if known:
            raise RatchetError(f"{problem} Its benchmarks are: {known}.")
        raise RatchetError(f"{problem} Add one with `ratchet import_benchmark`.")

    @property
    def scorer_program(self) -> Program | None:
        return Program.stored(self.scorer)

    def cases(self, revision: int | None = None) -> "models.QuerySet[Case]":
        if revision is None:
            revision = self.revision
        return self.all_cases.filter(_alive_in(revision)).order_by("pk")

    def split_sizes(self, revision: int | None = None) -> dict[str, int]:
        if revision is None:
            revision = self.revision
        sizes = dict(_split_sizes(self.pk, revision))
        return {split: sizes.get(split, 0) for split in SPLITS}

    def why_unprovable(self, revision: int | None = None) -> str:
        """Why no change can be proven on this benchmark, if none can."""
        sizes = self.split_sizes(revision)
        total = sum(sizes.values())
        if total < FEWEST_TO_SPLIT:
            cases = count(total, "case")
            return f"the benchmark has {cases}, and it takes {FEWEST_TO_SPLIT} to hold some out"
        if sizes["holdout"] < 2:
            return f"the holdout has {count(sizes['holdout'], 'case')}; add cases, or split them again"
        return ""

    def seen_splits(self, up_to: Version | None = None) -> dict[str, str]:
        """By fingerprint: the cases that a search learnt from or decided its rounds on, and their splits then."""
        seen: dict[str, str] = {}
        for (revision,) in _searched_revisions(self.pk, up_to.pk if up_to else None):
            seen.update(self.cases(revision).exclude(split=HOLDOUT).values_list("fingerprint", "split"))
        return seen

    def set_runs(self, runs: int) -> None:
        if not 1 <= runs <= MOST_RUNS:
            raise RatchetError(f"Runs per case must be from 1 to {MOST_RUNS}.")
        self.runs = runs
        self.save(update_fields=["runs"])

    def set_shares(self, shares: str) -> None:
        self.shares = tidy_shares(shares)
        self.save(update_fields=["shares"])

    def jobs(self) -> "models.QuerySet[Job]":
        return self.agent.jobs().filter(params__benchmark=self.pk)

    @property
    def owner(self) -> Agent:
        return self.agent

    def siblings(self) -> "models.QuerySet[Benchmark]":
        return self.agent.benchmarks.all()

    def log(self, action: str, actor: str, note: str) -> None:
        self.agent.log(action, actor, note)

    def remove(self) -> None:
        with transaction.atomic():
            seen = self.seen_splits()
            if seen:
                SeenCases.objects.create(agent_id=self.agent_id, splits=seen)
            self.jobs().delete()
            self.delete()


class Case(models.Model):
    """One state of a case. An edit ends this row and adds another with the same key."""

    benchmark = models.ForeignKey(Benchmark, models.CASCADE, related_name="all_cases")
    key = models.CharField(max_length=200)
    added_in = models.PositiveIntegerField()
    removed_in = models.PositiveIntegerField(null=True)
    split = models.CharField(max_length=10)
    input = models.TextField()
    context = models.JSONField(default=list)
    tags = models.JSONField(default=list)
    attachments = models.JSONField(default=dict)
    vars = models.JSONField(default=dict)
    tool_results = models.JSONField(default=list)
    rubric_json = models.JSONField()
    # Copied out of the fields above, for queries.
    fingerprint = models.CharField(max_length=32)
    expected = models.TextField(blank=True)
    points = models.FloatField()
    judged = models.BooleanField()
    needs_scorer = models.BooleanField(default=False)

    def get_absolute_url(self) -> str:
        return reverse("case_page", args=[self.pk])

    @classmethod
    def visible(cls) -> "models.QuerySet[Case]":
        return cls.objects.filter(benchmark__deleted_at=None, benchmark__agent__deleted_at=None)

    @classmethod
    def of(cls, draft: Draft, benchmark: Benchmark) -> "Case":
        return cls(
            benchmark=benchmark,
            key=draft.key[:200],
            added_in=benchmark.revision,
            split=draft.split,
            input=draft.input,
            context=draft.context,
            tags=draft.tags,
            attachments=draft.attachments,
            vars=draft.vars,
            tool_results=draft.tool_results,
            rubric_json=draft.rubric.to_json(),
            fingerprint=draft.fingerprint,
            expected=draft.rubric.expected,
            points=draft.rubric.points,
            judged=bool(draft.rubric.criteria),
            needs_scorer=draft.rubric.needs_scorer,
        )

    def draft(self) -> Draft:
        return Draft(
            self.input,
            self.rubric,
            self.context,
            self.tags,
            self.split,
            self.key,
            self.attachments,
            self.vars,
            self.tool_results,
        )

    def attached(self, prefix: str = "") -> dict[str, bytes]:
        return {prefix + path: base64.b64decode(data) for path, data in self.attachments.items()}

    def files(self, half: str) -> dict[str, bytes]:
        """The files beside the "statement" or the "rubric"."""
        start = f"{half}/"
        return {
            path.removeprefix(start): base64.b64decode(data)
            for path, data in self.attachments.items()
            if path.startswith(start)
        }

    @cached_property
    def rubric(self) -> Rubric:
        return Rubric.from_json(self.rubric_json)

    @property
    def statement(self) -> list[Message]:
        """All that the agent sees of a case, beside its variables, files and tool results."""
        return [*self.context, {"role": "user", "content": self.input}]

    @property
    def text(self) -> str:
        """The input with the variables."""
        return variables.described(self.input, self.vars)

    def task(self) -> Task:
        return Task(self.statement, self.files("statement"), vars=self.vars, tool_results=self.tool_results)


def _alive_in(revision: int) -> Q:
    return (Q(removed_in=None) | Q(removed_in__gt=revision)) & Q(added_in__lte=revision)


@prepared
def _split_sizes(benchmark_id: int, revision: int) -> "models.QuerySet[Any, Any]":
    cases = Case.objects.filter(_alive_in(revision), benchmark=benchmark_id)
    return cases.values_list("split").annotate(Count("pk"))


@prepared
def _searched_revisions(benchmark_id: int, last_version_id: int | None) -> "models.QuerySet[Any, Any]":
    searched = Q(rounds__candidate__lte=last_version_id) if last_version_id else Q(rounds__isnull=False)
    # Through a stand-in, since series belong to the layer above.
    series = Benchmark(pk=benchmark_id).series.filter(searched)
    return series.order_by("revision").values_list("revision").distinct()


class SeenCases(models.Model):
    """An erased benchmark's `seen_splits`, so that importing its cases again does not make them unseen."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="seen_cases")
    splits = models.JSONField(default=dict)


class CaseSource(models.Model):
    """The live reply that a case was made from. It goes by fingerprint, which an edit of the rubric keeps."""

    benchmark = models.ForeignKey(Benchmark, models.CASCADE, related_name="sources", db_index=False)
    fingerprint = models.CharField(max_length=32)
    reply = models.ForeignKey(Reply, models.CASCADE, related_name="+")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["benchmark", "fingerprint"], name="one_source_per_case")
        ]
