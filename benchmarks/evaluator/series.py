"""Which evaluations may be compared."""

import os
from typing import TYPE_CHECKING, Any

from django.db import models

from agents.files import validate_model_name
from agents.models import Version
from agents.runtime.tasks import Stamp, TargetConfig, stamp_of
from benchmarks.cases import checks
from benchmarks.cases.models import Benchmark, Case
from harness.errors import RatchetError
from harness.llm.endpoints import split_name
from harness.skills.models import skill_text
from harness.text import count, digest

if TYPE_CHECKING:
    from benchmarks.evaluator.models import Evaluation

PROGRAM_NAMES = {"target": "target", "mcp": "MCP server", "scorer": "scorer"}
BENCHMARK_DELETED = "The benchmark that this was measured on has been deleted."


class Series(models.Model):
    """Evaluations that may be compared. The judge is part of it only where a case is judged."""

    benchmark = models.ForeignKey(Benchmark, models.CASCADE, related_name="series")
    revision = models.PositiveIntegerField()
    model = models.CharField(max_length=300)
    # It was asked for, to compare models. Otherwise it is the agent's, and gives way to one that a version names.
    imposes_model = models.BooleanField(default=False)
    judge_model = models.CharField(max_length=300, blank=True)
    judge_skill = models.TextField(blank=True)
    tools = models.JSONField(default=list)
    # The stamps of the user's "target", "mcp" server and "scorer", where there are any.
    programs = models.JSONField(default=dict)
    checks_version = models.PositiveIntegerField(default=1)
    # For evaluations from a file: what tells this series from others there.
    imported_as = models.CharField(max_length=140, blank=True)
    key = models.CharField(max_length=32)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["benchmark", "key"], name="one_series_per_key")]

    def __str__(self) -> str:
        return self.described_with(self.model)

    def described_with(self, model: str) -> str:
        if self.imported_as:
            return f"{model}, imported"
        name = model
        if "target" in self.programs:
            name = " with ".join(filter(None, [self._program_name("target"), model]))
        if "mcp" in self.programs:
            name += f" with {self._program_name('mcp')}"
        if "scorer" in self.programs:
            name += f", scored by {self._program_name('scorer')}"
        if self.tools:
            name += f" with {count(len(self.tools), 'tool')}"
        if self.judge_model:
            name += f", judged by {self.judge_model}"
        return name

    def _program_name(self, role: str) -> str:
        stamp = self.programs[role]
        if stamp.get("revision"):
            return f"{stamp['label']} (build {stamp['revision']})"
        return str(stamp["label"])

    @classmethod
    def current(cls, benchmark: Benchmark, checks_version: int | None = None) -> "Series":
        agent = benchmark.agent
        cases = benchmark.cases()
        if not cases.exists():
            raise RatchetError(f"{benchmark.name} has no cases yet. Add or import some first.")
        if agent.target:
            agent.refresh_from_db(fields=["target_revision"])  # A worker may just have learnt it.
        _refuse_unless_programs_can_run(benchmark)
        series = cls(
            benchmark=benchmark,
            revision=benchmark.revision,
            model=agent.model_for("agent"),
            tools=[] if agent.target else agent.tools,
            programs=_stamps(benchmark, benchmark.revision, agent.target_revision),
            checks_version=checks_version or checks.CHECKS_VERSION,
        )
        if cases.filter(judged=True).exists():
            if not agent.model_for("judge"):
                raise RatchetError(
                    f"{benchmark.name} has judged criteria, but {agent.name} has no judge model. "
                    "Set one in the agent's settings, or set RATCHET_JUDGE_MODEL."
                )
            series.judge_model = agent.model_for("judge")
            series.judge_skill = skill_text("agent-evaluation")
        return series.stored_with({})

    def identity_with(self, changes: dict[str, Any]) -> dict[str, Any]:
        """The fields that its key is made of. One that has its default is left out, so that stored keys hold."""
        fields: dict[str, Any] = {"revision": self.revision, "model": self.model}
        if self.imposes_model:
            fields["imposes_model"] = True
        if self.tools:
            fields["tools"] = self.tools
        if self.programs:
            fields["programs"] = self.programs
        if self.checks_version != 1:
            fields["checks_version"] = self.checks_version
        if self.judge_model:
            fields |= {"judge_model": self.judge_model, "judge_skill": self.judge_skill}
        return fields | changes

    def stored_with(self, changes: dict[str, Any]) -> "Series":
        fields = self.identity_with(changes)
        return self.benchmark.series.get_or_create(key=digest(fields), defaults=fields)[0]

    def running(self, version: Version, model: str) -> "Series":
        """The series like this one in which the version runs on that model. Blank means its own."""
        validate_model_name(model)
        if model in ("", self.target.model_of(version)):
            return self
        return self.stored_with({"model": model, "imposes_model": True})

    def is_alike_but_for_the_model(self, other: "Series") -> bool:
        any_model = {"model": "", "imposes_model": True}
        return self.identity_with(any_model) == other.identity_with(any_model)

    def is_alike_but_for_the_cases(self, other: "Series") -> bool:
        """Then the cases that both have may be compared. A judge or a scorer that one lacks marks none of those."""
        if self.pk == other.pk:
            return True
        if self.benchmark_id != other.benchmark_id or self.imported_as or other.imported_as:
            return False
        return not self.what_differs_from(other)

    def what_differs_from(self, other: "Series") -> str:
        """The first difference beside the cases, or blank."""
        scorers = [series.programs.get("scorer") for series in (self, other)]
        judges = [(series.judge_model, series.judge_skill) for series in (self, other)]
        if (self.model, self.imposes_model) != (other.model, other.imposes_model):
            return "model"
        if self.target != other.target:
            return "code" if self.programs else "tools"
        if all(scorers) and scorers[0] != scorers[1]:
            return "scorer"
        if self.judge_model and other.judge_model and judges[0] != judges[1]:
            return "judge"
        if self.checks_version != other.checks_version:
            return "checks"
        return ""

    @property
    def target(self) -> TargetConfig:
        target = self.programs.get("target", {})
        mcp = self.programs.get("mcp", {})
        return TargetConfig(self.model, tuple(self.tools), target, mcp, self.imposes_model)

    @property
    def provider(self) -> str:
        return split_name(self.model)[0]

    @property
    def model_id(self) -> str:
        return split_name(self.model)[1]

    def why_outdated(self, *, counting_checks: bool = True, counting_cases: bool = True) -> str:
        """Newer checks start a new series, but do not undo a verdict: both of its sides had the same ones."""
        agent = self.benchmark.agent
        if self.benchmark.deleted_at:
            return BENCHMARK_DELETED
        if counting_cases and self.revision != self.benchmark.revision:
            return f"The cases of {self.benchmark.name} have changed since this was measured."
        if counting_checks and self.checks_version != checks.CHECKS_VERSION:
            return "Ratchet's checks have changed since this was measured."
        changed = self._changed_program()
        if changed:
            return f"The {changed} has changed since this was measured."
        if self.tools != agent.tools and not agent.target:
            return "The agent's tools have changed since this was measured."
        # A process that names no model at all has not changed it.
        is_named = agent.model or (self.model and os.environ.get("RATCHET_MODEL"))
        if is_named and not self.imposes_model and agent.agent_model != self.model:
            old = self.model or "the target's own model"
            if agent.current.own_model:
                return f"The agent's model has changed from {old} to {agent.agent_model} since this was measured."
            return f"This was measured on {old}, but the agent now runs on {agent.agent_model}."
        if not self.judge_model:
            return ""
        judge_model = agent.model_for("judge") or self.judge_model
        if judge_model != self.judge_model or skill_text("agent-evaluation") != self.judge_skill:
            return "The judge has changed since this was measured."
        return ""

    def _changed_program(self) -> str:
        try:
            stamps = _stamps(self.benchmark, self.revision, self.benchmark.agent.target_revision)
        except RatchetError:
            return "target or the scorer"  # Its file is gone.
        return next(
            (name for role, name in PROGRAM_NAMES.items() if stamps.get(role) != self.programs.get(role)), ""
        )

    def cases(self) -> "models.QuerySet[Case]":
        return self.benchmark.cases(self.revision)

    def evaluation_of(self, version: Version, runs: int, *, reuses: bool = True) -> "Evaluation":
        """The evaluation to build on: the newest that is whole, else the newest, else a new one.

        One whose traces were pruned has no replies to learn from or to show, so it is passed over.
        """
        own = self.evaluations.filter(version=version)
        pruned = own.filter(runs__state="scored", runs__trace=None)
        known = own.exclude(pk__in=pruned).order_by("-is_full", "-pk")
        return known.first() or self.evaluations.create(version=version, runs_per_case=runs, reuses=reuses)


def _stamps(benchmark: Benchmark, revision: int, target_revision: str) -> dict[str, Stamp]:
    """Of the programs that a job would use now. Raise RatchetError if a file cannot be read."""
    config = TargetConfig.of(benchmark.agent, target_revision)
    stamps = {"target": config.target, "mcp": config.mcp}
    if benchmark.scorer and benchmark.cases(revision).filter(needs_scorer=True).exists():
        stamps["scorer"] = stamp_of(benchmark.scorer_program)
    return {role: stamp for role, stamp in stamps.items() if stamp}


def _refuse_unless_programs_can_run(benchmark: Benchmark) -> None:
    agent = benchmark.agent
    needs_scorer = benchmark.cases().filter(needs_scorer=True).exists()
    if needs_scorer and not benchmark.scorer:
        raise RatchetError(
            f"{benchmark.name} has cases that a scorer of yours marks, but no scorer. "
            "The owner can set one in its settings, or with `ratchet set_scorer`."
        )
    programs = {"target": agent.target_program, "scorer": benchmark.scorer_program if needs_scorer else None}
    if TargetConfig.of(agent).mcp:
        programs["mcp"] = agent.mcp_program
    for role, program in programs.items():
        if program:
            program.opened(agent.open_vault(), PROGRAM_NAMES[role])
