"""Turn a capability into cases, then calibrate them on the agent's own runs."""

import base64
from dataclasses import replace
from functools import partial
from typing import Annotated, Any

from django.db import transaction
from pydantic import Field

from agents import skill_calls
from agents.models import Agent, Trace, Version
from agents.proposals.guards import Change, leaks
from agents.sandbox.workspace import readable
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
from harness.jobs.work import Output, Work
from harness.llm.structured import Shape
from harness.secrets import scrub
from harness.text import count, storable, trim

BATCH, CALIBRATIONS = 10, 3
AIM, TOLERANCE = 60, 15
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
        files = {
            f"statement/{safe_path(f.path, 'A case')}": base64.b64encode(storable(f.text).encode()).decode()
            for f in self.files
        }
        criteria = [Criterion(storable(point.text), point.points) for point in self.criteria]
        tags = [storable(self.tag)[:60]] if self.tag else []
        draft = Draft(storable(self.statement), Rubric(criteria=criteria), tags=tags, attachments=files)
        draft.validate()
        return draft


class Cases(Shape):
    cases: Annotated[list[Written], Field(min_length=1)]


def estimate(agent: Agent, cases: int, runs: int) -> Estimate:
    return estimates.design(agent, cases, runs, CALIBRATIONS, BATCH)


@transaction.atomic
def start(agent: Agent, name: str, capability: str, cases: int, runs: int) -> Job:
    params: Output = skill_calls.pinned(agent, "benchmark-design")
    if not agent.model_for("judge"):
        raise RatchetError("Designed cases are marked by a judge. Set a judge model in the agent's settings.")
    if agent.benchmarks.filter(name=name).exists():
        raise RatchetError(f"{agent.name} already has a benchmark called {name}. Choose another name.")
    benchmark = agent.benchmarks.create(name=name, description=capability, runs=runs)
    params |= {"benchmark": benchmark.pk, "version": agent.current.pk, "cases": cases}
    params["estimate"] = f"up to {estimate(agent, cases, runs)}"
    return Job.start("design", f"Design {name}", agent.name, params)


def run(work: Work) -> Output:
    designer = Designer(work)
    designer.write()
    for number in range(1, CALIBRATIONS + 1):
        name = f"Calibrate, pass {number}"
        found = work.step(name, partial(designer.calibrate, name))
        if not found["flawed"] or number == CALIBRATIONS:
            break
        designer.rework(number, found["flawed"])
    return work.atomic_step("Record the baseline", lambda: designer.conclude(found))


class Designer:
    def __init__(self, work: Work) -> None:
        self.work, self.benchmark = work, Benchmark.objects.get(pk=work.params["benchmark"])
        self.version = Version.objects.get(pk=work.params["version"])

    def _ask(self, **task: Any) -> Output:
        agent = self.version.agent
        agent.open_vault()
        material = {
            "capability": self.benchmark.description,
            "agent": {"prompt": scrub(self.version.prompt), "tools": agent.tools},
        }
        answer = skill_calls.consult(self.work, Trace.Role.DESIGNER, agent, material | task, Cases)
        for written in answer.cases:
            written.draft()
        return answer.model_dump()

    def write(self) -> None:
        wanted, drafts = self.work.params["cases"], dict[str, Draft]()
        # Two spare batches, for a model that writes fewer than it was asked to, or repeats itself.
        for number in range(1, -(-wanted // BATCH) + 3):
            if len(drafts) < wanted:
                written = [trim(draft.input, 160) for draft in drafts.values()]
                ask = partial(self._ask, write=min(BATCH, wanted - len(drafts)), already_written=written)
                drafts |= {
                    draft.fingerprint: draft
                    for draft in _drafts(self.work.step(f"Write cases, batch {number}", ask))
                }
        self.work.atomic_step(
            "Save the cases",
            lambda: {"cases": len(revisions.revise(self.benchmark, [*drafts.values()][:wanted]))},
        )

    def calibrate(self, label: str) -> Output:
        """Every pass runs every case afresh, so the baseline owes nothing to which cases were kept."""
        self.benchmark.refresh_from_db()
        evaluation = Series.current(self.benchmark).evaluation_of(self.version, self.benchmark.runs)
        measure(self.work, evaluation, SPLITS, label)
        percent, spreads = evaluation.percent or 0, health.spreads(evaluation)
        flawed = {case.case_id: FLAWS[case.flaw] for case in spreads if case.flaw in FLAWS}
        if not flawed and abs(percent - AIM) > TOLERANCE:
            extreme = sorted(spreads, key=lambda case: case.mean, reverse=percent > AIM)[
                : -(-len(spreads) // 2)
            ]
            flawed = {case.case_id: f"It is too {'easy' if percent > AIM else 'hard'}." for case in extreme}
        flawed |= {
            case.pk: "It gives its answer away." for case in self.benchmark.cases() if _gives_away(case)
        }
        return {"evaluation": evaluation.pk, "percent": percent, "flawed": [*map(list, flawed.items())]}

    def rework(self, number: int, flawed: list[list[Any]]) -> None:
        for start in range(0, len(flawed), BATCH):
            batch = [(Case.objects.get(pk=pk), why) for pk, why in flawed[start : start + BATCH]]
            name = f"Rework after pass {number}, batch {start // BATCH + 1}"
            answer = self.work.step(
                name, partial(self._ask, rework=[_shown(case) | {"problem": why} for case, why in batch])
            )
            pairs = list(zip([case for case, _ in batch], _drafts(answer), strict=False))
            self.work.atomic_step(f"{name}: save", partial(self._replace, pairs))

    def _replace(self, pairs: list[tuple[Case, Draft]]) -> Output:
        drafts = [replace(draft, key=case.key, split=case.split) for case, draft in pairs]
        return {"cases": len(revisions.revise(self.benchmark, drafts, [case for case, _ in pairs]))}

    def conclude(self, found: Output) -> Output:
        evaluation = Evaluation.objects.get(pk=found["evaluation"])
        calibrated = abs(found["percent"] - AIM) <= TOLERANCE and evaluation.is_reliable
        summary = "Calibrated" if calibrated else "Calibration failed"
        summary += f": {self.version} scores {found['percent']:.0f}%, and the aim is {AIM - TOLERANCE} to {AIM + TOLERANCE}."
        summary += (
            f" {count(evaluation.cases_unscored, 'case')} could not be scored."
            if evaluation.cases_unscored
            else ""
        )
        summary += (
            f" {count(len(found['flawed']), 'case')} could still use rework." if found["flawed"] else ""
        )
        Benchmark.objects.filter(pk=self.benchmark.pk).update(
            calibration=f"{summary} The cases are model-written."
        )
        Evaluation.objects.filter(pk=evaluation.pk).update(summary_title=f"Baseline of {self.version}")
        return {
            "summary": summary,
            "calibrated": calibrated,
            "percent": found["percent"],
            "link": self.benchmark.get_absolute_url(),
        }


def _drafts(answer: Output) -> list[Draft]:
    return [written.draft() for written in Cases.model_validate(answer).cases]


def _shown(case: Case) -> Output:
    files = [{"path": path, "text": readable(data)} for path, data in case.files("statement").items()]
    return {"statement": case.input, "files": files, "criteria": case.rubric_json["criteria"]}


def _gives_away(case: Case) -> bool:
    """The statement repeats the wording of a criterion."""
    index = leaks.Index(Change({}, {"statement": case.input}))
    return any(next(index.copied(criterion.text), None) for criterion in case.rubric.criteria)
