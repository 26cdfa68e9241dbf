"""OpenAI's chat format: the body of a request, and the reading of a reply. Both transports use it."""

import json
import secrets
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from harness.llm import catalog, failures
from harness.llm.calls import Call, Message, ModelError, Request
from harness.llm.endpoints import Endpoint
from harness.llm.usage import Usage
from harness.text import storable_json

# Where providers keep a turn's reasoning. They check it on the next turn, so it goes back as it came.
REASONING_STATE = (
    "reasoning_content",
    "reasoning",
    "reasoning_details",
    "reasoning_items",
    "thinking_blocks",
    "extra_content",
    "provider_specific_fields",
)
# The same, on a tool call. These hold Gemini's thought signatures, from its own URL and from litellm.
CALL_STATE = ("extra_content", "provider_specific_fields")
# No extra field may stand in for these. Some are other providers' names for the model, messages or tools.
RESERVED = frozenset(
    """
    model models model_id messages prompt input contents system system_instruction systemInstruction instructions
    tools functions toolConfig tool_config stream stream_options n response_format
    max_tokens max_completion_tokens temperature top_p seed stop reasoning_effort
    api_base base_url api_key api_version custom_llm_provider headers extra_headers extra_body
    """.split()  # noqa: SIM905
)
CUT_OFF = ("length", "max_tokens", "model_length")
FILTERED = ("content_filter", "safety", "prohibited_content", "recitation", "sensitive")
FAILED = ("error", "abort", "aborted", "network_error", "insufficient_system_resource")


class _Open(BaseModel):
    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True)


class _Function(_Open):
    name: str | None = None
    arguments: str | dict[str, Any] | None = None


class _ToolCall(_Open):
    id: str | None = None
    function: _Function


class _Message(_Open):
    content: str | list[dict[str, Any]] | None = None
    refusal: str | None = None
    tool_calls: list[_ToolCall] | None = None


class _Choice(_Open):
    # Gemini sends none with a reply that it filtered.
    message: _Message | None = None
    finish_reason: str | None = None


class _Completion(_Open):
    choices: list[_Choice]


def parameters(request: Request) -> dict[str, Any]:
    """All of the body but the model and the extra fields."""
    chosen = request.options | {
        "messages": request.messages,
        "max_tokens": request.max_tokens,
        "temperature": request.temperature,
    }
    if request.schema:
        schema = {"name": request.schema["title"], "schema": request.schema, "strict": True}
        chosen["response_format"] = {"type": "json_schema", "json_schema": schema}
    return {name: value for name, value in chosen.items() if value is not None}


def extra_fields(request: Request) -> dict[str, Any]:
    return {name: value for name, value in request.extra_body.items() if name not in RESERVED}


def read(body: Any, endpoint: Endpoint, request: Request) -> Call:
    """Raise ModelError if it holds a failure, or is no reply at all."""
    raise_if_failed(body, endpoint)
    try:
        choices = _Completion.model_validate(body).choices
    except ValidationError:
        raise failures.unreachable(endpoint) from None
    if not choices:
        raise ModelError(f"{endpoint.name} sent a reply with no choices. Retry later.", "passing", status=200)
    if choices[0].message is None and _finish_reason(choices[0].finish_reason, False) == "stop":
        raise failures.unreachable(endpoint)
    message = choices[0].message or _Message()
    tool_calls = [_tool_call(made) for made in message.tool_calls or []]
    text, thoughts = split_parts(message.content)
    state = _kept(message, REASONING_STATE)
    usage = Usage.read(body.get("usage"))
    return Call(
        model=endpoint.name,
        messages=request.messages,
        reply=text or message.refusal or "",
        tool_calls=tool_calls,
        finish_reason=_finish_reason(choices[0].finish_reason, bool(tool_calls)),
        input_tokens=usage.input,
        output_tokens=usage.output,
        cost=catalog.cost(endpoint.litellm_name, usage, str(body.get("service_tier"))),
        reasoning=thoughts or reasoning_in(state),
        cached_tokens=usage.cached,
        reasoning_tokens=usage.reasoning,
        reasoning_state=state,
    )


def raise_if_failed(body: Any, endpoint: Endpoint) -> None:
    """A reply, or a piece of a stream, can report a failure although its status was 200."""
    if isinstance(body, list) and len(body) == 1:
        body = body[0]
    if not isinstance(body, dict):
        return
    if body.get("error") or body.get("object") == "error":
        raise failures.within_a_reply(body, endpoint)
    choices = body.get("choices")
    if not (isinstance(choices, list) and choices and isinstance(choices[0], dict)):
        return
    if choices[0].get("error"):
        raise failures.within_a_reply(choices[0], endpoint)
    reason = choices[0].get("finish_reason")
    if reason in FAILED:
        raise failures.within_a_reply({"error": f"finish_reason: {reason}"}, endpoint)


def split_parts(content: Any) -> tuple[str, str]:
    """The text and the thinking. Mistral's reasoning models send both as a list of parts."""
    if isinstance(content, str):
        return content, ""
    if not isinstance(content, list):
        return "", ""
    parts = [part for part in content if isinstance(part, dict)]
    thoughts = [_texts(part.get("thinking"), "text") for part in parts]
    return _texts(parts, "text"), "".join(thoughts)


def reasoning_in(state: dict[str, Any]) -> str:
    """Providers often send the same text in two of these."""
    return (
        _texts(state.get("reasoning_content"))
        or _texts(state.get("reasoning"))
        or _texts(state.get("reasoning_details"), "text", "summary")
        or _texts(state.get("thinking_blocks"), "thinking")
    )


def as_message(call: Call) -> Message:
    """The reply as the assistant's turn of a conversation."""
    if call.tool_calls:
        said: Message = {"role": "assistant", "content": call.reply or None, "tool_calls": call.tool_calls}
    else:
        said = {"role": "assistant", "content": call.reply}
    return said | call.reasoning_state


def as_arguments(given: Any) -> str:
    """Some servers send the object itself in place of its JSON."""
    if given is None or isinstance(given, str):
        return given or ""
    return json.dumps(given)


def _texts(value: Any, *keys: str) -> str:
    """The value if it is text. If it is a list of objects, the text that they hold under these keys."""
    if isinstance(value, str):
        return value
    if not isinstance(value, list):
        return ""
    found = [item.get(key) for item in value if isinstance(item, dict) for key in keys]
    return "".join(text for text in found if isinstance(text, str))


def _tool_call(made: _ToolCall) -> dict[str, Any]:
    function = {"name": made.function.name or "", "arguments": as_arguments(made.function.arguments)}
    call = {"id": made.id or f"call_{secrets.token_hex(8)}", "type": "function", "function": function}
    return call | _kept(made, CALL_STATE)


def _kept(part: _Open, names: tuple[str, ...]) -> dict[str, Any]:
    """Empty text is kept: DeepSeek wants even that back."""
    extra = part.model_extra or {}
    kept = {name: extra[name] for name in names if extra.get(name) not in (None, {}, [])}
    return dict(storable_json(kept, "The reply"))


def _finish_reason(given: str | None, has_tool_calls: bool) -> str:
    """One of OpenAI's four, whatever the provider calls it."""
    reason = (given or "").lower()
    if reason in CUT_OFF:
        return "length"
    if reason.startswith(FILTERED):
        return "content_filter"
    return "tool_calls" if has_tool_calls else "stop"
