"""Try one case once. This runs on the event loop, and never touches the database."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from agents.runtime import tools
from agents.runtime.targets import OwnLoop, Target
from benchmarks.cases.models import Case
from benchmarks.evaluator import judge
from benchmarks.evaluator.scorers import Answered, Checks, Mark, ModelJudge, Scorer
from harness.errors import RatchetError, hit_a_bug
from harness.llm import event_loop, pacing
from harness.llm.calls import CRASH, Call, ModelError, Request
from harness.llm.endpoints import Endpoint
from harness.llm.outages import Outage, persist

logger = logging.getLogger(__name__)


@dataclass
class Attempt:
    """It has marks if it was scored, an error if this run failed, or an outage if no run can work now."""

    agent_calls: list[Call] = field(default_factory=list)
    judge_calls: list[Call] = field(default_factory=list)
    marks: list[Mark] = field(default_factory=list)
    error: str = ""
    outage: ModelError | None = None
    # It was still waiting for the provider's rate limit when its job stopped.
    is_withdrawn: bool = False


async def attempt_async(
    target: Target,
    scorers: Sequence[Scorer],
    case: Case,
    earlier: Call | None,
    is_stopping: Callable[[], bool] = lambda: False,
) -> Attempt:
    """`earlier` is a stored reply to the case, which then needs only its marks."""
    result = Attempt()
    try:
        call = earlier
        if call is None:
            task = case.task()
            pacing.withdraw_if.set(is_stopping)
            call = await persist(lambda: target.answer(task), target.ping, result.agent_calls)
            result.agent_calls.append(call)
        pacing.withdraw_if.set(is_stopping)
        result.marks = await _mark(scorers, case, call, result.judge_calls)
    except pacing.Withdrawn:
        result.is_withdrawn = True
    except Outage as outage:
        result.outage = outage.cause
    except RatchetError as error:
        result.error = str(error)
    except Exception as error:
        logger.exception("A run of case %s failed", case.pk)
        result.error = hit_a_bug(error)
    return result


async def _mark(scorers: Sequence[Scorer], case: Case, call: Call, calls: list[Call]) -> list[Mark]:
    run = Answered(case, call, tools.steps(call.messages, call, judge.LONGEST_STEP))
    if call.finish_reason == CRASH:
        return [{"points": 0, "reason": "The target crashed."} for _ in case.rubric.items]
    if not (call.reply.strip() or run.steps):
        return [{"points": 0, "reason": "The reply is empty."} for _ in case.rubric.items]
    marks = []
    for scorer in scorers:
        marks += await scorer.mark(run, calls)
    return marks


@dataclass(frozen=True)
class Setup:
    """Ratchet's own loop and its scorers, as the released `attempt` takes them."""

    opening: Request
    agent: Endpoint
    judge: Endpoint | None
    judge_skill: str
    kit: tools.Kit


def attempt(setup: Setup, case: Case, earlier: Call | None) -> Attempt:
    target = OwnLoop(setup.agent, setup.opening, setup.kit)
    scorers: list[Scorer] = [Checks(), ModelJudge(setup.judge, setup.judge_skill)]
    return event_loop.run(attempt_async(target, scorers, case, earlier))
