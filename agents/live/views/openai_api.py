"""The OpenAI-compatible endpoint."""

import json
import time
from collections.abc import Generator, Iterator
from contextlib import closing
from typing import Annotated, Any, Literal

from django.http import HttpRequest, HttpResponseBase, JsonResponse, StreamingHttpResponse
from pydantic import BaseModel, ConfigDict, Field

from agents.live.conversations import Exchange, conversation_for
from agents.live.views.api_base import Refusal, api, body, conversation_key
from agents.models import Agent
from harness.errors import RatchetError
from harness.llm.calls import Call, Message
from harness.llm.chat_format import as_message
from harness.text import digest

# Anything else is dropped: litellm would take api_base or api_key from a request just as readily.
PASSED_ON = (
    "tools",
    "tool_choice",
    "parallel_tool_calls",
    "response_format",
    "temperature",
    "top_p",
    "stop",
    "seed",
    "presence_penalty",
    "frequency_penalty",
    "logit_bias",
    "reasoning_effort",
)


class Function(BaseModel):
    name: str
    arguments: str = ""


class ToolCall(BaseModel):
    id: str
    type: str = "function"
    function: Function
    extra_content: Any = None
    provider_specific_fields: Any = None


class Said(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: str | list[dict[str, Any]] | None = None
    name: str | None = None
    tool_calls: list[ToolCall] | None = None
    tool_call_id: str | None = None
    # The reasoning of an earlier turn, which its provider wants back.
    reasoning_content: Any = None
    reasoning: Any = None
    reasoning_details: Any = None
    reasoning_items: Any = None
    thinking_blocks: Any = None
    extra_content: Any = None
    provider_specific_fields: Any = None


class Completion(BaseModel):
    model_config = ConfigDict(extra="allow")

    model: str
    messages: Annotated[list[Said], Field(min_length=1)]
    user: str | None = None
    metadata: dict[str, Any] | None = None
    stream: bool | None = False
    stream_options: dict[str, Any] | None = None
    n: Literal[1] | None = None
    tools: list[dict[str, Any]] | None = None
    response_format: dict[str, Any] | None = None
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    max_tokens: Annotated[int, Field(ge=1)] | None = None
    max_completion_tokens: Annotated[int, Field(ge=1)] | None = None


@api("GET")
def models(request: HttpRequest, agent: Agent) -> HttpResponseBase:
    listed = {
        "id": agent.name,
        "object": "model",
        "created": int(agent.created_at.timestamp()),
        "owned_by": "ratchet",
    }
    return JsonResponse({"object": "list", "data": [listed]})


@api("POST")
def chat_completions(request: HttpRequest, agent: Agent) -> HttpResponseBase:
    asked = body(request, Completion)
    if asked.model != agent.name:
        raise Refusal(404, "model_not_found", f"This key belongs to {agent.name}. Use that as the model.")
    if getattr(asked, "functions", None):
        raise RatchetError("`functions` is not supported. Use `tools`.")
    messages = [message.model_dump(exclude_none=True) for message in asked.messages]
    key = request.headers.get("X-Ratchet-Conversation") or asked.user or _opening_hash(messages)
    conversation = conversation_for(agent, conversation_key(key))
    exchange = Exchange(
        conversation, conversation.version, messages, vars=asked.metadata or {}, client_runs_tools=True
    )
    options = _options(asked)
    head = {"id": exchange.public_id, "created": int(time.time()), "model": agent.name}
    headers = {"X-Ratchet-Version": str(conversation.version.number)}
    if asked.stream:
        stream_options = asked.stream_options or {}
        with_usage = bool(stream_options.get("include_usage"))
        events = _events(exchange.stream(**options), head, with_usage)
        next(events)  # So that a failure before the first piece is still an ordinary error reply.
        headers |= {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
        return StreamingHttpResponse(events, content_type="text/event-stream", headers=headers)
    call, _ = exchange.answer(**options)
    return JsonResponse(head | _completion(call), headers=headers)


def _options(asked: Completion) -> dict[str, Any]:
    options = {}
    for name in PASSED_ON:
        value = getattr(asked, name, None)
        if value is not None:
            options[name] = value
    options["max_tokens"] = asked.max_completion_tokens or asked.max_tokens
    return options


def _completion(call: Call) -> dict[str, Any]:
    choice = {"index": 0, "message": _message(call), "finish_reason": call.finish_reason, "logprobs": None}
    return {"object": "chat.completion", "choices": [choice], "usage": _usage(call)}


def _message(call: Call) -> Message:
    if call.reasoning and not call.reasoning_state:
        return as_message(call) | {"reasoning_content": call.reasoning}
    return as_message(call)


def _opening_hash(messages: list[Message]) -> str:
    """The messages up to the user's first, which stay the same as a conversation grows."""
    first = next((position for position, message in enumerate(messages) if message["role"] == "user"), 0)
    return f"opening:{digest(messages[: first + 1])}"


def _usage(call: Call) -> dict[str, Any]:
    usage: dict[str, Any] = {
        "prompt_tokens": call.input_tokens,
        "completion_tokens": call.output_tokens,
        "total_tokens": call.tokens,
    }
    if call.cached_tokens:
        usage["prompt_tokens_details"] = {"cached_tokens": call.cached_tokens}
    if call.reasoning_tokens:
        usage["completion_tokens_details"] = {"reasoning_tokens": call.reasoning_tokens}
    return usage


def _events(items: Generator[Any, None, None], head: dict[str, Any], with_usage: bool) -> Iterator[str]:
    def chunk(**fields: Any) -> str:
        return _event(head | {"object": "chat.completion.chunk"} | fields)

    def delta_chunk(delta: dict[str, Any], finish_reason: str | None = None) -> str:
        return chunk(choices=[{"index": 0, "delta": delta, "finish_reason": finish_reason}])

    with closing(items):
        item = next(items)
        yield ""
        yield delta_chunk({"role": "assistant", "content": ""})
        try:
            while not isinstance(item, Call):
                yield delta_chunk(item)
                item = next(items)
        except Exception as error:
            yield _event(Refusal.of(error).body())
            return
    ending = delta_chunk({}, item.finish_reason)
    if with_usage:
        ending += chunk(choices=[], usage=_usage(item))
    yield ending + "data: [DONE]\n\n"


def _event(data: dict[str, Any]) -> str:
    return f"data: {json.dumps(data)}\n\n"
