"""Ask a model for JSON of a given shape, and accept nothing else."""

import json
import re
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from harness.llm import event_loop, gateway
from harness.llm.calls import Call, ModelError, Request
from harness.llm.endpoints import Endpoint
from harness.llm.reply_forms import unfenced

ATTEMPTS = 2
SCHEMA_REFUSED = "refused the request with a JSON schema, so the schema went only in the prompt."
# JSON can spell a NUL, which no database stores.
ESCAPE = re.compile(r"\\(u0000|\\)")


class Shape(BaseModel):
    """Strict, so that `true`, "7" and NaN are never taken for numbers."""

    model_config = ConfigDict(
        strict=True, allow_inf_nan=False, json_schema_extra={"additionalProperties": False}
    )


S = TypeVar("S", bound=Shape)


@dataclass
class Answer(Generic[S]):
    value: S
    calls: list[Call]


def ask(endpoint: Endpoint, skill: str, material: dict[str, Any], shape: type[S], **limits: Any) -> Answer[S]:
    return event_loop.run(ask_async(endpoint, skill, material, shape, **limits))


async def ask_async(
    endpoint: Endpoint, skill: str, material: dict[str, Any], shape: type[S], **limits: Any
) -> Answer[S]:
    """Apply a skill to some material. The material travels as JSON, so it cannot pose as instructions."""
    schema = _inline(shape.model_json_schema())
    # Some providers ignore response_format, so the schema is spelt out as well.
    instructions = f"{skill}\n\nYour answer follows this JSON schema:\n{json.dumps(schema)}"
    messages = [
        {"role": "system", "content": instructions},
        {"role": "user", "content": json.dumps(material, ensure_ascii=False, indent=1)},
    ]
    request = Request(messages, schema=schema, **limits)
    calls: list[Call] = []
    try:
        for _ in range(ATTEMPTS):
            call = await _complete(endpoint, request)
            calls.append(call)
            value = _parse(call, shape, material)
            if value:
                return Answer(value, calls)
        raise ModelError(calls[-1].error, "request")
    except ModelError as error:
        error.calls = calls + error.calls
        raise


async def _complete(endpoint: Endpoint, request: Request) -> Call:
    try:
        return await gateway.complete_async(endpoint, request)
    except ModelError as error:
        if error.status not in (400, 422):
            raise
    # Some servers refuse response_format outright.
    call = await gateway.complete_async(endpoint, replace(request, schema=None))
    call.notes = f"{call.notes}\n{endpoint.name} {SCHEMA_REFUSED}".strip()
    return call


def _parse(call: Call, shape: type[S], material: dict[str, Any]) -> S | None:
    """Read the whole reply as the answer. JSON found inside prose may be a quotation, so it never counts."""
    text = unfenced(call.reply)
    text = ESCAPE.sub(_replace_nul, text)
    if call.finish_reason == "length":
        problem = "reached its token limit before it finished. Choose a model with more room."
    elif text and any(isinstance(part, str) and text in part for part in material.values()):
        problem = "repeated the text that it was given instead of answering."
    else:
        try:
            return shape.model_validate_json(text)
        except ValidationError as error:
            problem = f"did not answer in the form asked for ({_first_mistake(error)}). Try a stronger model."
    call.error = f"{call.model} {problem}"
    return None


def _replace_nul(escape: re.Match[str]) -> str:
    if escape[0] == r"\u0000":
        return r"\ufffd"
    return escape[0]


def _first_mistake(error: ValidationError) -> str:
    first = error.errors()[0]
    if not first["loc"]:
        return "not a JSON object"
    path = ".".join(str(part) for part in first["loc"])
    return f"{path}: {first['msg']}"


def _inline(schema: dict[str, Any]) -> dict[str, Any]:
    """Replace references by what they point to, since not every provider follows them."""
    definitions = schema.pop("$defs", {})

    def expand(node: Any) -> Any:
        if isinstance(node, list):
            return [expand(item) for item in node]
        if not isinstance(node, dict):
            return node
        if "$ref" in node:
            return expand(definitions[node["$ref"].rpartition("/")[2]])
        # OpenAI's strict mode wants every property to be required, and takes no defaults.
        expanded = {key: expand(value) for key, value in node.items() if key != "default"}
        if node.get("type") == "object":
            expanded["required"] = list(node["properties"])
        return expanded

    return dict(expand(schema))
