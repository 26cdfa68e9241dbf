"""Turn a capability into cases, then calibrate them on the agent's own runs."""

import base64
import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any

from django.db import transaction
from pydantic import Field

from agents import skill_calls
from agents.models import Agent, Trace, Version
from agents.proposals.guards import Change, leaks
from agents.sandbox.workspace import readable
from agents.skill_calls import SkillParams
from benchmarks.cases import revisions
from benchmarks.cases.drafts import Draft
from benchmarks.cases.models import Benchmark, Case
from benchmarks.cases.rubric import MOST_ITEMS, Criterion, Rubric
from benchmarks.cases.splits import SPLITS
from benchmarks.evaluator.job import measure
from benchmarks.evaluator.models import Evaluation, Series
from benchmarks.reports import estimates, health
from harness.archives import safe_path
from harness.errors import RatchetError
from harness.jobs.estimates import Estimate
from harness.jobs.models import Job
from harness.jobs.records import JobResult
from harness.jobs.work import Output, Work
from harness.llm.structured import Shape
from harness.records import Record, takes_dicts
from harness.text import count, storable, trim

BATCH = 10
CALIBRATIONS = 3
AIM = 60
TOLERANCE = 15
FLAWS = {"ceiling": "It is always passed.", "floor": "It is never passed."}


class Point(Shape):
    text: Annotated[str, Field(pattern=r"\S")]
    points: Annotated[float, Field(gt=0, le=100)]


class File(Shape):
    path: str
    text: str


class Written(Shape):
    statement: Annotated[str, Field(pattern=r"\S")]
    criteria: Annotated[list[Point], Field(min_length=1, max_length=MOST_ITEMS)]
    tag: str = ""
    files: list[File] = []

    def draft(self) -> Draft:
        files = {}
        for file in self.files:
            path = safe_path(file.path, "A case")
            files[f"statement/{path}"] = base64.b64encode(storable(file.text).encode()).decode()
        criteria = [Criterion(storable(point.text), point.points) for point in self.criteria]
        tags = []
        if self.tag:
            tags.append(storable(self.tag)[:60])
        draft = Draft(storable(self.statement), Rubric(criteria=criteria), tags=tags, attachments=files)
        draft.validate()
        return draft


class Cases(Shape):
    cases: Annotated[list[Written], Field(min_length=1)]


@dataclass(frozen=True, kw_only=True)
class DesignParams(SkillParams):
    benchmark: int
    version: int
    cases: int


@dataclass(frozen=True, kw_only=True)
class Saved(Record):
    cases: int


@dataclass(frozen=True, kw_only=True)
class Calibration(Record):
    evaluation: int
    percent: float
    # Each case that needs rework: its id, and why.
    flawed: list[tuple[int, str]]


@dataclass(frozen=True, kw_only=True)
class DesignResult(JobResult):
    calibrated: bool
    percent: float


def estimate(agent: Agent, cases: int, runs: int) -> Estimate:
    return estimates.design(agent, cases, runs, CALIBRATIONS, BATCH)


@transaction.atomic
def start(agent: Agent, name: str, capability: str, cases: int, runs: int) -> Job:
    pinned = skill_calls.pinned(agent, "benchmark-design")
    if not agent.model_for("judge"):
        raise RatchetError("Designed cases are marked by a judge. Set a judge model in the agent's settings.")
    if agent.benchmarks.filter(name=name).exists():
        raise RatchetError(f"{agent.name} already has a benchmark called {name}. Choose another name.")
    benchmark = agent.benchmarks.create(name=name, description=capability, runs=runs)
    params = DesignParams(
        benchmark=benchmark.pk,
        version=agent.current.pk,
        cases=cases,
        estimate=f"up to {estimate(agent, cases, runs)}",
        **pinned,
    )
    return agent.start_job("design", f"Design {name}", params)


def run(work: Work) -> DesignResult:
    designer = Designer(work)
    designer.write()
    for number in range(1, CALIBRATIONS + 1):
        name = f"Calibrate, pass {number}"
        output = work.step(name, partial(designer.calibrate, name), key=f"calibrate-{number}")
        found = Calibration.read(output)
        if not found.flawed or number == CALIBRATIONS:
            break
        designer.rework(number, found.flawed)
    concluded = work.atomic_step("Record the baseline", lambda: designer.conclude(found), key="conclude")
    return DesignResult.read(concluded)


class Designer:
    def __init__(self, work: Work) -> None:
        self.work = work
        self.params = DesignParams.read(work.params)
        self.benchmark = Benchmark.objects.get(pk=self.params.benchmark)
        self.version = Version.objects.get(pk=self.params.version)

    def _ask(self, **task: Any) -> Output:
        """Return `Cases`, as a step stores it."""
        agent = self.version.agent
        material = {
            "capability": self.benchmark.description,
            "agent": {"prompt": self.version.shown_prompt, "tools": agent.tools},
        }
        answer = skill_calls.consult(self.work, Trace.Role.DESIGNER, agent, material | task, Cases)
        for written in answer.cases:
            written.draft()
        return answer.model_dump()

    def write(self) -> None:
        wanted = self.params.cases
        drafts: dict[str, Draft] = {}
        # Two spare batches, for a model that writes fewer than it was asked to, or repeats itself.
        for number in range(1, math.ceil(wanted / BATCH) + 3):
            if len(drafts) >= wanted:
                break
            written = [trim(draft.input, 160) for draft in drafts.values()]
            ask = partial(self._ask, write=min(BATCH, wanted - len(drafts)), already_written=written)
            answer = self.work.step(f"Write cases, batch {number}", ask, key=f"write-{number}")
            drafts |= {draft.fingerprint: draft for draft in _drafts(answer)}
        chosen = list(drafts.values())[:wanted]
        self.work.atomic_step("Save the cases", partial(self._save, chosen, []), key="save")

    def calibrate(self, label: str) -> Calibration:
        """Every pass runs every case afresh, so the baseline owes nothing to which cases were kept."""
        self.benchmark.refresh_from_db()
        # Across an upgrade, it goes on with the checks that it began with.
        began_with = self.benchmark.series.order_by("pk").values_list("checks_version", flat=True).first()
        series = Series.current(self.benchmark, began_with)
        evaluation = series.evaluation_of(self.version, self.benchmark.runs, reuses=False)
        measure(self.work, evaluation, SPLITS, label)
        percent = evaluation.percent or 0
        flawed = _flawed(health.spreads(evaluation), percent)
        for case in self.benchmark.cases():
            if _gives_away(case):
                flawed[case.pk] = "It gives its answer away."
        return Calibration(evaluation=evaluation.pk, percent=percent, flawed=list(flawed.items()))

    def rework(self, number: int, flawed: list[tuple[int, str]]) -> None:
        for position, start in enumerate(range(0, len(flawed), BATCH), 1):
            batch = [(Case.objects.get(pk=pk), why) for pk, why in flawed[start : start + BATCH]]
            name = f"Rework after pass {number}, batch {position}"
            key = f"rework-{number}-{position}"
            ask = partial(self._ask, rework=[_shown(case) | {"problem": why} for case, why in batch])
            written = _drafts(self.work.step(name, ask, key=key))
            old = [case for case, _ in batch[: len(written)]]
            new = [
                replace(draft, key=case.key, split=case.split)
                for case, draft in zip(old, written, strict=False)
            ]
            self.work.atomic_step(f"{name}: save", partial(self._save, new, old), key=f"{key}-save")

    def _save(self, new: list[Draft], old: list[Case]) -> Saved:
        return Saved(cases=len(revisions.revise(self.benchmark, new, old)))

    @takes_dicts
    def conclude(self, found: Calibration) -> DesignResult:
        evaluation = Evaluation.objects.get(pk=found.evaluation)
        calibrated = abs(found.percent - AIM) <= TOLERANCE and evaluation.is_reliable
        summary = self._summary(found, evaluation, calibrated)
        calibration = f"{summary} The cases are model-written."
        Benchmark.objects.filter(pk=self.benchmark.pk).update(calibration=calibration)
        Evaluation.objects.filter(pk=evaluation.pk).update(summary_title=f"Baseline of {self.version}")
        link = self.benchmark.get_absolute_url()
        return DesignResult(summary=summary, calibrated=calibrated, percent=found.percent, link=link)

    def _summary(self, found: Calibration, evaluation: Evaluation, calibrated: bool) -> str:
        outcome = "Calibrated" if calibrated else "Calibration failed"
        aim = f"{AIM - TOLERANCE} to {AIM + TOLERANCE}"
        summary = f"{outcome}: {self.version} scores {found.percent:.0f}%, and the aim is {aim}."
        if evaluation.why_unreliable:
            summary = f"{outcome}: {evaluation.why_unreliable}."
        if evaluation.cases_unscored:
            summary += f" {count(evaluation.cases_unscored, 'case')} could not be scored."
        if found.flawed:
            summary += f" {count(len(found.flawed), 'case')} could still use rework."
        return summary


def _flawed(spreads: list[health.Spread], percent: float) -> dict[int, str]:
    """The cases that always or never pass. Failing those, the half that pulls the score furthest from its aim."""
    flawed = {case.case_id: FLAWS[case.flaw] for case in spreads if case.flaw in FLAWS}
    if flawed or abs(percent - AIM) <= TOLERANCE:
        return flawed
    is_easy = percent > AIM
    problem = "It is too easy." if is_easy else "It is too hard."
    furthest_first = sorted(spreads, key=lambda case: case.mean, reverse=is_easy)
    half = math.ceil(len(spreads) / 2)
    return {case.case_id: problem for case in furthest_first[:half]}


def _drafts(answer: Output) -> list[Draft]:
    return [written.draft() for written in Cases.model_validate(answer).cases]


def _shown(case: Case) -> Output:
    files = [{"path": path, "text": readable(data)} for path, data in case.files("statement").items()]
    return {"statement": case.input, "files": files, "criteria": case.rubric_json["criteria"]}


def _gives_away(case: Case) -> bool:
    """The statement repeats the wording of a criterion."""
    index = leaks.Index(Change({}, {"statement": case.input}))
    return any(next(index.copied(criterion.text), None) for criterion in case.rubric.criteria)
