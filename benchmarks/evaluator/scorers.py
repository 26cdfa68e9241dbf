"""The Scorer seam: what turns a reply into marks."""

import asyncio
import json
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Protocol

from agents.runtime import tools
from agents.runtime.tasks import Locate, as_stamped
from agents.sandbox.workspace import readable
from benchmarks.cases.checks import CHECKS_VERSION
from benchmarks.cases.models import Case
from benchmarks.evaluator import judge
from benchmarks.evaluator.models import Series
from harness.errors import RatchetError
from harness.llm import gateway
from harness.llm.calls import Call, ModelError
from harness.llm.endpoints import Endpoint
from harness.llm.outages import Outage, persist
from harness.programs import calling
from harness.programs.program import Runnable
from harness.secrets import scrub_error
from harness.text import as_text, trim

# {"points": ..., "reason": ...}, as `Run.marks` stores it.
Mark = dict[str, Any]
LONGEST_FEEDBACK = 4000
# On a short reply, these take less time than handing them to a thread would.
QUICK_KINDS = ("equals", "contains")
SHORT_REPLY = 2000


@dataclass(frozen=True)
class Answered:
    """A case, and what the agent made of it."""

    case: Case
    call: Call
    # The tool calls, cut short for a judge to read.
    steps: list[dict[str, str]]

    def whole_steps(self) -> list[dict[str, str]]:
        return tools.steps(self.call.messages, self.call, sys.maxsize)


class Scorer(Protocol):
    """Making one may read the database; using it never does."""

    async def mark(self, run: Answered, calls: list[Call]) -> list[Mark]:
        """One mark for each of the rubric's items that it scores. Add any model calls to `calls`.

        Raise RatchetError to leave this run unscored, or Outage if no run can be scored now.
        """


@dataclass(frozen=True)
class Checks:
    version: int = CHECKS_VERSION

    async def mark(self, run: Answered, calls: list[Call]) -> list[Mark]:
        is_quick = all(check.kind in QUICK_KINDS for check in run.case.rubric.checks)
        if is_quick and len(run.call.reply) < SHORT_REPLY and not (run.case.attachments or run.call.files):
            return self._mark(run)
        # A regex may take a second, which must not hold up the other runs.
        return await asyncio.to_thread(self._mark, run)

    def _mark(self, run: Answered) -> list[Mark]:
        given = {path: readable(data) for path, data in run.case.files("statement").items()}
        files = {path: text for path, text in (given | run.call.files).items() if text is not None}
        names = {step["name"] for step in run.steps}
        calls = json.dumps(run.whole_steps())
        checks = [
            replace(check, version=self.version)
            for check in run.case.rubric.checks
            if not check.is_for_scorer
        ]
        return [check.mark(run.call.reply, files, names, calls) for check in checks]


@dataclass(frozen=True)
class OwnScorer:
    """The user's function or URL."""

    # None in a series that has no case for it.
    runnable: Runnable | None

    @classmethod
    def of(cls, series: Series, locate: Locate) -> "OwnScorer":
        if "scorer" not in series.programs:
            return cls(None)
        benchmark = series.benchmark
        program = as_stamped(benchmark.scorer_program, series.programs["scorer"], "scorer")
        runnable = program.opened(benchmark.agent.open_vault(), "scorer")
        return cls(replace(runnable, fingerprint=program.fingerprint()))

    async def mark(self, run: Answered, calls: list[Call]) -> list[Mark]:
        case = run.case
        check = next((check for check in case.rubric.checks if check.is_for_scorer), None)
        if check is None:
            return []
        if self.runnable is None:
            raise RatchetError("This case is for a scorer, and its evaluation has none.")
        given = {
            "input": case.input,
            "vars": case.vars,
            "expected": case.rubric.expected_value,
            "reply": run.call.reply,
            "steps": run.call.steps or run.whole_steps(),
        }
        try:
            returned = await calling.call(self.runnable, given)
        except ModelError as error:
            if error.fault == "setup":
                raise Outage(error) from None
            raise
        if returned.crash:
            raise RatchetError(
                f"The scorer failed: {trim(returned.crash.splitlines()[-1], 300)}\n\n{returned.crash}"
            )
        share, feedback = _read_score(returned.value)
        return [{"points": share * check.points, "reason": feedback, "by": "scorer"}]


def _read_score(value: Any) -> tuple[float, str]:
    score = value
    feedback = ""
    if isinstance(value, dict):
        score = value.get("score")
        feedback = as_text(value.get("feedback"))
        unused = sorted(value.keys() - {"score", "feedback"})
        if unused:
            feedback += f" (Ratchet did not use the scorer's {', '.join(unused)}.)"
    if not isinstance(score, int | float) or not 0 <= score <= 1:
        raise RatchetError(
            f"The scorer returned {trim(scrub_error(json.dumps(value)), 200)}. "
            'It must return true or false, a number from 0 to 1, or {"score": …, "feedback": …}.'
        )
    return float(score), trim(scrub_error(feedback), LONGEST_FEEDBACK).strip()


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
    "checks": lambda series, locate: Checks(series.checks_version),
    "own": OwnScorer.of,
    "judge": ModelJudge.of,
}


def scorers_for(series: Series, locate: Locate) -> list[Scorer]:
    return [make(series, locate) for make in SCORERS.values()]
