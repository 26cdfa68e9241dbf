"""The Scorer seam: what turns a reply into marks."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from agents.runtime.targets import Locate
from agents.sandbox.workspace import readable
from benchmarks.cases.models import Case
from benchmarks.evaluator import judge
from benchmarks.evaluator.models import Series
from benchmarks.evaluator.outages import persist
from harness.llm import gateway
from harness.llm.calls import Call
from harness.llm.endpoints import Endpoint

# {"points": ..., "reason": ...}, as `Run.marks` stores it.
Mark = dict[str, Any]


@dataclass(frozen=True)
class Answered:
    """A case, and what the agent made of it."""

    case: Case
    call: Call
    steps: list[dict[str, str]]


class Scorer(Protocol):
    """Making one may read the database; using it never does."""

    async def mark(self, run: Answered, calls: list[Call]) -> list[Mark]:
        """One mark for each of the rubric's items that it scores. Add any model calls to `calls`.

        Raise RatchetError to leave this run unscored, or Outage if no run can be scored now.
        """


class Checks:
    async def mark(self, run: Answered, calls: list[Call]) -> list[Mark]:
        # A regex may take a second, which must not hold up the other runs.
        return await asyncio.to_thread(self._mark, run)

    def _mark(self, run: Answered) -> list[Mark]:
        given = {path: readable(data) for path, data in run.case.files("statement").items()}
        files = {path: text for path, text in (given | run.call.files).items() if text is not None}
        tools = {step["name"] for step in run.steps}
        return [
            {"points": check.points if check.passes(run.call.reply, files, tools) else 0, "reason": ""}
            for check in run.case.rubric.checks
        ]


@dataclass(frozen=True)
class ModelJudge:
    # None in a series that has no judged case.
    endpoint: Endpoint | None
    skill: str

    @classmethod
    def of(cls, series: Series, locate: Locate) -> "ModelJudge":
        return cls(locate(series.judge_model) if series.judge_model else None, series.judge_skill)

    async def mark(self, run: Answered, calls: list[Call]) -> list[Mark]:
        if not run.case.rubric.criteria:
            return []
        endpoint = self.endpoint
        assert endpoint
        marks, made = await persist(
            lambda: judge.mark_async(endpoint, self.skill, run.case, run.call, run.steps),
            lambda: gateway.ping_async(endpoint),
            calls,
        )
        calls += made
        return marks


# In the order of `Rubric.items`.
SCORERS: dict[str, Callable[[Series, Locate], Scorer]] = {
    "checks": lambda series, locate: Checks(),
    "judge": ModelJudge.of,
}


def scorers_for(series: Series, locate: Locate) -> list[Scorer]:
    return [make(series, locate) for make in SCORERS.values()]
