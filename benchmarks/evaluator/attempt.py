"""Try one case once. This runs in a thread, and never touches the database."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from agents.runtime import loop, prompt, tools
from agents.sandbox.workspace import readable
from benchmarks.cases.models import Case
from benchmarks.evaluator import judge
from harness.errors import RatchetError
from harness.llm import gateway
from harness.llm.calls import LONGEST_WAIT, Call, ModelError, Request
from harness.llm.endpoints import Endpoint

T = TypeVar("T")


@dataclass(frozen=True)
class Setup:
    opening: Request
    agent: Endpoint
    judge: Endpoint | None
    judge_skill: str
    kit: tools.Kit


@dataclass
class Attempt:
    """It has marks if it was scored, an error if this run failed, or an outage if no run can work now."""

    agent_calls: list[Call] = field(default_factory=list)
    judge_calls: list[Call] = field(default_factory=list)
    marks: list[dict[str, Any]] = field(default_factory=list)
    error: str = ""
    outage: ModelError | None = None


class Outage(Exception):
    def __init__(self, cause: ModelError) -> None:
        self.cause = cause


def attempt(setup: Setup, case: Case, earlier: Call | None) -> Attempt:
    """`earlier` is the agent's run from an earlier try, when only the judge failed."""
    result = Attempt()
    try:
        if (call := earlier) is None:
            request, files = prompt.continued(setup.opening, case.statement), case.files("statement")
            call = _persist(
                setup.agent, lambda: loop.run(setup.agent, request, setup.kit, files), result.agent_calls
            )
            result.agent_calls.append(call)
        result.marks = _mark(setup, case, call, result.judge_calls)
    except Outage as outage:
        result.outage = outage.cause
    except RatchetError as error:
        result.error = str(error)
    return result


def _mark(setup: Setup, case: Case, call: Call, calls: list[Call]) -> list[dict[str, Any]]:
    rubric, endpoint, steps = case.rubric, setup.judge, tools.steps(call.messages, call, judge.LONGEST_STEP)
    if not (call.reply.strip() or steps):
        return [{"points": 0, "reason": "The reply is empty."} for _ in rubric.items]
    given = {path: readable(data) for path, data in case.files("statement").items()}
    files = {path: text for path, text in (given | call.files).items() if text is not None}
    used = {step["name"] for step in steps}
    marks: list[dict[str, Any]] = [
        {"points": check.points if check.passes(call.reply, files, used) else 0, "reason": ""}
        for check in rubric.checks
    ]
    if rubric.criteria:
        assert endpoint
        judged, made = _persist(
            endpoint, lambda: judge.mark(endpoint, setup.judge_skill, case, call, steps), calls
        )
        calls += made
        marks += judged
    return marks


def _persist(endpoint: Endpoint, action: Callable[[], T], calls: list[Call]) -> T:
    """Tell trouble with this case from trouble with the model, by whether a trivial call works."""
    try:
        return action()
    except ModelError as error:
        calls += error.calls
        if error.fault == "setup" or error.wait > LONGEST_WAIT:
            raise Outage(error) from None
        if error.fault == "request" and error.calls[-1].finish_reason:
            raise
        try:
            calls.insert(0, gateway.ping(endpoint))
        except ModelError:
            raise Outage(error) from None
        if error.fault == "request":
            raise
    try:
        return action()
    except ModelError as error:
        calls += error.calls
        raise
