"""Think, act, observe. This is Ratchet's own target, and it never touches the database."""

import json
import time
from contextlib import suppress
from dataclasses import replace
from typing import Any

from agents.runtime.tool_sources import Toolbox
from agents.runtime.tools import Kit
from agents.tool_specs import Definition
from harness.errors import RatchetError
from harness.llm import event_loop, gateway
from harness.llm.calls import Call, Message, ModelError, Request
from harness.llm.chat_format import CALL_STATE, as_message
from harness.llm.endpoints import Endpoint

SECONDS = 600
MOST_CALLS_PER_TURN = 20
MOST_CHARACTERS = 400_000


def run(endpoint: Endpoint, request: Request, kit: Kit, files: dict[str, bytes] | None = None) -> Call:
    return event_loop.run(run_async(endpoint, request, kit, files))


async def run_async(
    endpoint: Endpoint, request: Request, kit: Kit, files: dict[str, bytes] | None = None
) -> Call:
    """Return the whole run as one Call. One that reaches a limit ends as it stands, with the limit as its error.

    A call to one of the request's own tools also ends it, since only the client can answer that.
    """
    toolbox = Toolbox(kit, files or {})
    try:
        ours = await _definitions(toolbox, endpoint, request)
        if ours:
            call = await _take_turns(endpoint, request, kit, toolbox, ours)
        else:
            call = await gateway.complete_async(endpoint, request)
    finally:
        produced = await toolbox.close()
    call.files = produced
    return call


async def _definitions(toolbox: Toolbox, endpoint: Endpoint, request: Request) -> list[Definition]:
    try:
        return await toolbox.definitions()
    except RatchetError as reason:
        error = reason if isinstance(reason, ModelError) else ModelError(str(reason), "setup")
        error.fault = "setup"
        error.calls = [Call(endpoint.name, request.messages, error=str(reason))]
        raise error from None


async def _take_turns(
    endpoint: Endpoint, request: Request, kit: Kit, toolbox: Toolbox, ours: list[Definition]
) -> Call:
    theirs = request.options.get("tools") or []
    their_names = {tool["function"].get("name") for tool in theirs if isinstance(tool.get("function"), dict)}
    offered = theirs + [tool for tool in ours if tool["function"]["name"] not in their_names]
    request = replace(request, options=request.options | {"tools": offered})
    give_up = time.monotonic() + SECONDS
    calls: list[Call] = []
    observed = 0
    while True:
        call = await _think(endpoint, request, calls)
        calls.append(call)
        for_client = [made for made in call.tool_calls if made["function"]["name"] in their_names]
        if for_client or not call.tool_calls:
            return replace(_added_up(calls), tool_calls=_signed(for_client, call))
        try:
            results = await _act(call, toolbox, give_up)
        except ModelError as error:
            error.calls = [_added_up(calls), Call(endpoint.name, request.messages, error=str(error))]
            raise
        request = replace(request, messages=[*request.messages, _as_said(call), *results])
        observed += sum(len(result["content"]) for result in results)
        limit = _limit_reached(len(calls), kit, give_up, observed)
        if limit:
            return replace(
                _added_up(calls),
                messages=request.messages,
                tool_calls=[],
                finish_reason="length",
                error=f"It reached its limit of {limit}.",
            )


def _signed(kept: list[dict[str, Any]], call: Call) -> list[dict[str, Any]]:
    """Gemini signs only the first call of a turn, and wants the signature back on whichever comes first."""
    if not kept:
        return kept
    state = {key: value for key, value in call.tool_calls[0].items() if key in CALL_STATE}
    return [state | kept[0], *kept[1:]]


async def _think(endpoint: Endpoint, request: Request, earlier: list[Call]) -> Call:
    try:
        return await gateway.complete_async(endpoint, request)
    except ModelError as error:
        if earlier:
            error.calls = [_added_up(earlier), *error.calls]
        raise


async def _act(call: Call, toolbox: Toolbox, give_up: float) -> list[Message]:
    results = []
    for position, made in enumerate(call.tool_calls):
        if position < MOST_CALLS_PER_TURN and time.monotonic() < give_up:
            result = await toolbox.call(**made["function"])
        else:
            result = "Error: too many calls in one turn."
        results.append({"role": "tool", "tool_call_id": made["id"], "content": result})
    return results


def _as_said(call: Call) -> Message:
    """Some providers refuse a history whose arguments are not a JSON object, so malformed ones are wrapped."""
    calls = []
    for made in call.tool_calls:
        arguments = _as_json_object(made["function"]["arguments"])
        function = made["function"] | {"arguments": arguments}
        calls.append(made | {"function": function})
    return as_message(replace(call, tool_calls=calls))


def _as_json_object(arguments: str) -> str:
    if not arguments:
        return "{}"
    with suppress(ValueError, RecursionError):
        if isinstance(json.loads(arguments), dict):
            return arguments
    return json.dumps({"malformed": arguments})


def _limit_reached(turns: int, kit: Kit, give_up: float, observed: int) -> str:
    if turns >= kit.max_turns:
        return f"{kit.max_turns} turns"
    if observed > MOST_CHARACTERS:
        return f"{MOST_CHARACTERS:,} characters of tool results"
    if time.monotonic() > give_up:
        return f"{SECONDS} seconds"
    return ""


def _added_up(calls: list[Call]) -> Call:
    sums: dict[str, Any] = {
        name: sum(getattr(call, name) for call in calls)
        for name in ("input_tokens", "output_tokens", "cached_tokens", "reasoning_tokens", "duration_ms")
    }
    return replace(calls[-1], turns=len(calls), cost=_total_cost(calls), **sums)


def _total_cost(calls: list[Call]) -> float | None:
    costs = [call.cost for call in calls if call.cost is not None]
    if len(costs) < len(calls):
        return None
    return sum(costs)
