"""Have the live judge mark one reply for a job. This runs on the event loop."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

from agents import dimensions
from agents.live import judging
from agents.models import Agent, Judge, Reply
from harness.errors import RatchetError
from harness.jobs.estimates import Estimate
from harness.llm import gateway
from harness.llm.calls import Call, ModelError
from harness.llm.endpoints import Endpoint
from harness.llm.outages import Outage, persist
from harness.skills.models import skill_text

JUDGEMENT_TOKENS = 120


@dataclass
class Marked:
    """It has a judgement, or an error if this reply cannot be judged, or an outage if none can be now."""

    calls: list[Call] = field(default_factory=list)
    judgement: dict[str, Any] = field(default_factory=dict)
    composite: float | None = None
    error: str = ""
    outage: ModelError | None = None


async def mark(endpoint: Endpoint, judge: Judge, reply: Reply) -> Marked:
    marked = Marked()
    ask = partial(judging.ask_async, endpoint, judge, reply)
    try:
        marked.judgement, calls = await persist(ask, partial(gateway.ping_async, endpoint), marked.calls)
        marked.calls += calls
        marked.composite = dimensions.composite(marked.judgement["dimensions"], judge.scales)
    except Outage as outage:
        marked.outage = outage.cause
    except RatchetError as error:
        marked.error = str(error)
    return marked


def judge_of(agent: Agent) -> Judge:
    judge = Judge.configured(agent)
    if judge is None:
        raise RatchetError(
            f"{agent.name} has no judge model. Set one in its settings, or set RATCHET_JUDGE_MODEL."
        )
    return judge


def estimate(agent: Agent, characters: float) -> Estimate:
    """For one exchange of this length."""
    instructions = len(skill_text("live-judge")) + len(str(agent.settings.dimensions))
    return Estimate.of_call(agent.model_for("judge"), instructions + characters, JUDGEMENT_TOKENS)
