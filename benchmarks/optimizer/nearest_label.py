"""How well the cases are answered with no model at all, by copying the answer of the nearest example."""

from dataclasses import dataclass, replace

from agents.example_bank import Example
from agents.models import Version
from agents.runtime import bank_index
from benchmarks.cases.models import Case
from benchmarks.cases.splits import HOLDOUT
from benchmarks.evaluator.models import Evaluation
from benchmarks.verdicts import holdout, pairing
from harness.errors import RatchetError
from harness.jobs.work import Work
from harness.llm.endpoints import resolve
from harness.records import Record
from harness.text import count

MOST_CASES = 1000
FEWEST_CASES = 5
# In points. A holdout is seldom large enough to tell a smaller difference from none.
AS_WELL = 5


@dataclass(frozen=True, kw_only=True)
class NearestLabel(Record):
    """It is empty if there was nothing to compare."""

    split: str | None = None
    cases: int | None = None
    percent: float | None = None
    agent_percent: float | None = None
    failure: str | None = None

    def note(self, subject: str) -> str:
        if not self.cases or not self.percent or self.percent < (self.agent_percent or 0) - AS_WELL:
            return ""
        return (
            f"With no model at all, copying the answer of the nearest example scores {self.percent:.0f}% on these "
            f"{count(self.cases, f'{self.split} case')}, where {subject} scores {self.agent_percent:.0f}%. "
            "For this task a lookup may serve as well as the agent, and cost less."
        )


def measure(work: Work, with_bank: Version, best: Evaluation, *, met_holdout: bool) -> NearestLabel:
    """On cases that the best version has been run on, if checks alone mark them."""
    split = HOLDOUT if met_holdout and HOLDOUT in best.by_split else holdout.deciding_split(best.series)
    scored = pairing.compare(best, best, split).counted[:MOST_CASES]
    cases = Case.objects.in_bulk([pair.case_id for pair in scored])
    if len(cases) < FEWEST_CASES or any(case.judged or case.needs_scorer for case in cases.values()):
        return NearestLabel()
    try:
        answers = _nearest_answers(work, with_bank, list(cases.values()))
    except RatchetError as error:
        return NearestLabel(failure=str(error))
    earned = sum(_points(case, answer) for case, answer in zip(cases.values(), answers, strict=True))
    points = sum(pair.points for pair in scored)
    agent_earned = sum(pair.after or 0 for pair in scored)
    return NearestLabel(
        split=split,
        cases=len(cases),
        percent=100 * earned / points,
        agent_percent=100 * agent_earned / points,
    )


def _nearest_answers(work: Work, version: Version, cases: list[Case]) -> list[str]:
    assert version.nearest
    settings = replace(version.nearest, count=1)
    endpoint = resolve(settings.embedder)
    index = bank_index.of(version.agent, version.files, endpoint, work)
    asked = [Example(case.input, "", case.vars) for case in cases]
    vectors = bank_index.vectors_of(version.agent, asked, endpoint, work)
    nearest = [
        index.nearest(case.text, vector, settings) for case, vector in zip(cases, vectors, strict=True)
    ]
    return [found[0].output if found else "" for found in nearest]


def _points(case: Case, answer: str) -> float:
    return sum(check.mark(answer, {}, (), "[]")["points"] for check in case.rubric.checks)
