"""Apply a job's skill with its optimizer model, as an ordinary traced call."""

from typing import Any

from agents.caps import Caps
from agents.models import Agent, Trace
from harness.errors import RatchetError
from harness.jobs.work import Work
from harness.llm import structured
from harness.llm.calls import ModelError
from harness.skills.models import skill_text


def pinned(agent: Agent, skill: str) -> dict[str, str]:
    """The job's record of the model and the text that it uses."""
    if not (model := agent.model_for("optimizer")):
        raise RatchetError(
            "That needs an optimizer model. Set one in the agent's settings, or set RATCHET_OPTIMIZER_MODEL."
        )
    return {"optimizer_model": model, "skill": skill_text(skill)}


def consult(
    work: Work, role: str, agent: Agent | None, material: dict[str, Any], shape: type[structured.S]
) -> structured.S:
    if agent:
        Caps(agent, work.job).check()
    endpoint = work.endpoint(work.params["optimizer_model"])
    try:
        answer = structured.ask(endpoint, work.params["skill"], material, shape)
    except ModelError as error:
        Trace.record(error.calls, role, agent, work.job)
        raise
    Trace.record(answer.calls, role, agent, work.job)
    return answer.value
