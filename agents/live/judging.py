"""Ask the judge about one live reply. It is never told which version replied."""

from functools import lru_cache
from typing import Annotated, Any

from pydantic import Field, create_model

from agents import variables
from agents.models import Judge, Reply
from harness.llm import event_loop, structured
from harness.llm.calls import Call
from harness.llm.endpoints import Endpoint
from harness.text import storable, trim

LONGEST_VARIABLES = 100_000


def ask(endpoint: Endpoint, judge: Judge, reply: Reply) -> tuple[dict[str, Any], list[Call]]:
    return event_loop.run(ask_async(endpoint, judge, reply))


async def ask_async(endpoint: Endpoint, judge: Judge, reply: Reply) -> tuple[dict[str, Any], list[Call]]:
    """Return the dimensions and the rationale, and the calls that it took."""
    material = {
        "context": reply.context,
        "message": reply.message,
        "reply": reply.text,
        "tool_calls": reply.tool_calls,
        "dimensions": {scale.name: scale.description for scale in judge.scales},
    }
    if reply.vars:
        material["variables"] = variables.shortened(reply.vars, LONGEST_VARIABLES)
    shape = _shape(tuple(scale.name for scale in judge.scales))
    answer = await structured.ask_async(endpoint, judge.skill, material, shape)
    values = answer.value.model_dump(by_alias=True)
    rationale = storable(trim(values.pop("rationale"), 2000))
    return {"rationale": rationale, "dimensions": values}, answer.calls


@lru_cache(maxsize=64)
def _shape(names: tuple[str, ...]) -> type[structured.Shape]:
    # Aliases, because a dimension may be called anything, even "json" or "copy".
    fields: dict[str, Any] = {
        f"score_{position}": Annotated[float, Field(ge=0, le=10, alias=name)]
        for position, name in enumerate(names)
    }
    return create_model("Scores", __base__=structured.Shape, rationale=str, **fields)
