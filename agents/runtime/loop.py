"""Think, act, observe. Chat and evaluation both come through here, and it never touches the database."""

import json
import time
from contextlib import closing, suppress
from dataclasses import replace
from typing import Any

from agents.runtime.tools import Kit
from agents.sandbox import shell
from agents.sandbox.workspace import Workspace
from harness.llm import gateway
from harness.llm.calls import Call, Message, ModelError, Request
from harness.llm.endpoints import Endpoint

SECONDS = 600
MOST_CALLS_PER_TURN = 20
MOST_CHARACTERS = 400_000


def run(endpoint: Endpoint, request: Request, kit: Kit, files: dict[str, bytes] | None = None) -> Call:
    """Return the whole run as one Call. One that reaches a limit ends as it stands, with the limit as its error.

    A call to one of the request's own tools also ends it, since only the client can answer that.
    """
    if not kit.tools:
        return gateway.complete(endpoint, request)
    if "shell" in kit.tools and (reason := shell.why_unavailable()):
        error = ModelError(reason, "setup")
        error.calls = [Call(endpoint.name, request.messages, error=reason)]
        raise error
    theirs = request.options.get("tools") or []
    their_names = {
        function.get("name") for tool in theirs if isinstance(function := tool.get("function"), dict)
    }
    ours = [tool for tool in kit.definitions() if tool["function"]["name"] not in their_names]
    request = replace(request, options=request.options | {"tools": [*theirs, *ours]})
    calls, give_up, observed = list[Call](), time.monotonic() + SECONDS, 0
    with closing(Workspace(files or {})) as workspace:
        while True:
            calls.append(call := _think(endpoint, request, calls))
            if (
                for_client := [made for made in call.tool_calls if made["function"]["name"] in their_names]
            ) or not call.tool_calls:
                return replace(_added_up(calls), tool_calls=for_client, files=workspace.produced())
            results = _act(call, kit, workspace, give_up)
            request = replace(request, messages=[*request.messages, _as_said(call), *results])
            observed += sum(len(result["content"]) for result in results)
            if limit := _limit_reached(len(calls), kit, give_up, observed):
                ending: dict[str, Any] = {
                    "finish_reason": "length",
                    "error": f"It reached its limit of {limit}.",
                }
                return replace(
                    _added_up(calls),
                    messages=request.messages,
                    tool_calls=[],
                    files=workspace.produced(),
                    **ending,
                )


def _think(endpoint: Endpoint, request: Request, earlier: list[Call]) -> Call:
    try:
        return gateway.complete(endpoint, request)
    except ModelError as error:
        error.calls = [_added_up(earlier), *error.calls] if earlier else error.calls
        raise


def _act(call: Call, kit: Kit, workspace: Workspace, give_up: float) -> list[Message]:
    results = []
    for position, made in enumerate(call.tool_calls):
        allowed = position < MOST_CALLS_PER_TURN and time.monotonic() < give_up
        result = kit.use(workspace, **made["function"]) if allowed else "Error: too many calls in one turn."
        results.append({"role": "tool", "tool_call_id": made["id"], "content": result})
    return results


def _as_said(call: Call) -> Message:
    """Some providers refuse a history whose arguments are not a JSON object, so malformed ones are wrapped."""

    def valid(arguments: str) -> str:
        with suppress(ValueError, RecursionError):
            if isinstance(json.loads(arguments), dict):
                return arguments
        return json.dumps({"malformed": arguments} if arguments else {})

    calls = [
        made | {"function": made["function"] | {"arguments": valid(made["function"]["arguments"])}}
        for made in call.tool_calls
    ]
    return {"role": "assistant", "content": call.reply or None, "tool_calls": calls}


def _limit_reached(turns: int, kit: Kit, give_up: float, observed: int) -> str:
    if turns >= kit.max_turns:
        return f"{kit.max_turns} turns"
    if observed > MOST_CHARACTERS:
        return f"{MOST_CHARACTERS:,} characters of tool results"
    return f"{SECONDS} seconds" if time.monotonic() > give_up else ""


def _added_up(calls: list[Call]) -> Call:
    sums: dict[str, Any] = {
        name: sum(getattr(call, name) for call in calls)
        for name in ("input_tokens", "output_tokens", "duration_ms")
    }
    costs = [call.cost for call in calls if call.cost is not None]
    return replace(calls[-1], turns=len(calls), cost=sum(costs) if len(costs) == len(calls) else None, **sums)
