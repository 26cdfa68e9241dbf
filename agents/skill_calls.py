"""Apply a job's skill with its optimizer model, as an ordinary traced call."""

import json
from dataclasses import dataclass
from typing import Any

from agents.caps import Caps
from agents.models import Agent, Trace
from harness.errors import RatchetError
from harness.jobs.records import JobParams
from harness.jobs.work import Work
from harness.llm import structured
from harness.llm.calls import ModelError
from harness.records import Record
from harness.skills.models import skill_text


@dataclass(frozen=True, kw_only=True)
class Pinned(Record):
    """The model and the text that a job uses, whatever is edited while it runs."""

    optimizer_model: str = ""
    skill: str = ""


@dataclass(frozen=True, kw_only=True)
class SkillParams(Pinned, JobParams):
    """The parameters of a job that applies a skill."""


def pinned(agent: Agent, skill: str) -> Pinned:
    model = agent.model_for("optimizer")
    if not model:
        raise RatchetError(
            "That needs an optimizer model. Set one in the agent's settings, or set RATCHET_OPTIMIZER_MODEL."
        )
    return Pinned(optimizer_model=model, skill=skill_text(skill))


def consult(
    work: Work, role: str, agent: Agent | None, material: dict[str, Any], shape: type[structured.S]
) -> structured.S:
    if agent:
        Caps(agent, work.job).check()
        material = agent.hide(material)
    params = Pinned.read(work.params)
    endpoint = work.endpoint(params.optimizer_model)
    try:
        answer = structured.ask(endpoint, params.skill, material, shape)
    except ModelError as error:
        Trace.record(error.calls, role, agent, work.job)
        raise
    Trace.record(answer.calls, role, agent, work.job)
    if agent is None:
        return answer.value
    return shape.model_validate_json(json.dumps(agent.hide(answer.value.model_dump())))
