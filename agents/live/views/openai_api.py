"""OpenAI's chat completions, and its list of models."""

import json
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Annotated, Any, Literal

from django.http import HttpRequest, HttpResponseBase, JsonResponse
from pydantic import BaseModel, ConfigDict, Field

from agents.live.conversations import Exchange
from agents.live.serving import Turn
from agents.live.views.api_base import Refusal, api, body_async, caller_of
from agents.live.views.openai_base import check_model, event, key_of, unused_header
from agents.models import Agent
from harness.errors import RatchetError
from harness.llm.calls import Call, Delta, Message
from harness.llm.chat_format import as_message
from harness.thin_path import EventStream

# Anything else is named as unused: litellm would take api_base or api_key from a request just as readily.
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
    safety_identifier: str | None = None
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
async def models(request: HttpRequest, agent: Agent) -> HttpResponseBase:
    return JsonResponse({"object": "list", "data": [_as_model(agent)]})


@api("GET")
async def model(request: HttpRequest, agent: Agent, model_id: str) -> HttpResponseBase:
    check_model(agent, model_id)
    return JsonResponse(_as_model(agent))


def _as_model(agent: Agent) -> dict[str, Any]:
    created = int(agent.created_at.timestamp())
    return {"id": agent.name, "object": "model", "created": created, "owned_by": "ratchet"}


@api("POST")
async def chat_completions(request: HttpRequest, agent: Agent) -> HttpResponseBase:
    asked = await body_async(request, Completion)
    check_model(agent, asked.model)
    extra = asked.model_extra or {}
    if extra.get("functions"):
        raise RatchetError("`functions` is not supported. Use `tools`.")
    messages = [message.model_dump(exclude_none=True) for message in asked.messages]
    caller = caller_of(request)
    conversation = await caller.conversation(key_of(request, messages, asked.user, asked.safety_identifier))
    exchange = Exchange(
        conversation, conversation.version, messages, vars=asked.metadata or {}, client_runs_tools=True
    )
    exchange.user = asked.user or asked.safety_identifier or ""
    turn = await Turn.of(caller, exchange, _options(asked))
    head = {"id": exchange.public_id, "created": int(time.time()), "model": agent.name}
    unused = unused_header(
        name for name, value in extra.items() if name not in PASSED_ON and value is not None
    )
    if asked.stream:
        stream_options = asked.stream_options or {}
        events = _events(turn.stream(), head, bool(stream_options.get("include_usage")))
        await anext(events)  # So that a failure before the first piece is still an ordinary error reply.
        return EventStream(events, turn.headers | unused)
    call = await turn.answer()
    return JsonResponse(head | _completion(call), headers=turn.headers | unused)


def _options(asked: Completion) -> dict[str, Any]:
    given = vars(asked) | (asked.model_extra or {})
    options = {name: given[name] for name in PASSED_ON if given.get(name) is not None}
    options["max_tokens"] = asked.max_completion_tokens or asked.max_tokens
    return options


def _completion(call: Call) -> dict[str, Any]:
    choice = {"index": 0, "message": _message(call), "finish_reason": call.finish_reason, "logprobs": None}
    return {"object": "chat.completion", "choices": [choice], "usage": _usage(call)}


def _message(call: Call) -> Message:
    if call.reasoning and not call.reasoning_state:
        return as_message(call) | {"reasoning_content": call.reasoning}
    return as_message(call)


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


async def _events(
    items: AsyncGenerator[Delta | Call, None], head: dict[str, Any], with_usage: bool
) -> AsyncGenerator[str, None]:
    head = head | {"object": "chat.completion.chunk"}

    # A stream has many chunks, and all that differs between them is the delta.
    choice = {"index": 0, "delta": "DELTA", "finish_reason": None}
    before, _, after = event(head | {"choices": [choice]}).rpartition('"DELTA"')

    def delta_chunk(delta: Delta) -> str:
        return before + json.dumps(delta) + after

    async with aclosing(items):
        item = await anext(items)
        yield ""
        yield delta_chunk({"role": "assistant", "content": ""})
        try:
            while not isinstance(item, Call):
                yield delta_chunk(item)
                item = await anext(items)
        except Exception as error:
            yield event(Refusal.of(error).body())
            return
    ending = event(head | {"choices": [choice | {"delta": {}, "finish_reason": item.finish_reason}]})
    if with_usage:
        ending += event(head | {"choices": [], "usage": _usage(item)})
    yield ending + "data: [DONE]\n\n"
