"""Make a reply of each turn of a trace."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from agents.logs.past_replies import PastReply
from agents.models.span import name_of_trace
from agents.otlp.operations import Operation
from agents.otlp.turns import Tree, Turn, turns_of
from agents.variables import Vars
from harness.llm.calls import Message, last_user_turn

# Some servers number their responses, as in "chatcmpl-123", and soon repeat themselves.
SHORTEST_ID = 20
LONGEST_ID = 200
LARGEST_INTEGER = 2**31 - 1


def replies_of(
    trace_id: str, operations: list[Operation], variables: Collection[str] = ()
) -> list[PastReply]:
    """Of a span's metadata, only the names in `variables` are used: the rest might tell the judge the version."""
    tree = Tree(operations)
    name = name_of_trace(trace_id)
    session = _first(operation.session for operation in tree.in_order)
    user = _first(operation.user for operation in tree.in_order)
    replies: dict[str, PastReply] = {}
    for turn in turns_of(tree):
        reply_id = _response_id(turn)
        if not reply_id or reply_id in replies:
            reply_id = f"{name}-{turn.answer.id}" if replies else name
        reply = _reply(tree, turn, reply_id, session or user or name, variables)
        replies[reply_id] = replace(reply, user=user or "")
    return list(replies.values())


def _first(values: Iterable[Any]) -> Any:
    return next(filter(None, values), None)


def _response_id(turn: Turn) -> str:
    """A framework's span for a call may lack the id that the client's span inside it has."""
    inner = [call for call in turn.operations if call.kind == "model" and call.parent_id == turn.answer.id]
    ids = [call.response_id for call in (turn.answer, *reversed(inner))]
    return _first(one for one in ids if SHORTEST_ID <= len(one) <= LONGEST_ID) or ""


def _reply(tree: Tree, turn: Turn, reply_id: str, conversation: str, variables: Collection[str]) -> PastReply:
    answer = turn.answer
    lineage = [answer, *tree.ancestors[answer.id]]
    request = _whole_request(turn)
    tool_calls = (answer.response or {}).get("tool_calls", [])
    calls = _billed_calls(tree, turn)
    costs = [call.cost for call in calls if call.cost is not None]
    return PastReply(
        id=reply_id,
        conversation=conversation,
        messages=request,
        reply=answer.text,
        tool_calls=tool_calls,
        steps=_other_steps(tree, turn, request),
        time=datetime.fromtimestamp(answer.end / 1e9, UTC) if answer.end else None,
        version=_version(tree, turn, lineage),
        vars=_variables(lineage, variables),
        error=_error(tree, turn),
        model=answer.model,
        input_tokens=min(sum(call.input_tokens for call in calls), LARGEST_INTEGER),
        output_tokens=min(sum(call.output_tokens for call in calls), LARGEST_INTEGER),
        cost=sum(costs) if len(costs) == len(calls) else None,
        duration_ms=_duration_ms(tree, turn),
    )


def _has_user_message(request: list[Message]) -> bool:
    return any(message["role"] == "user" for message in request)


def _whole_request(turn: Turn) -> list[Message]:
    """Where the provider keeps the history, a call sends only its tools' results. The calls before have the rest."""
    pieces = [turn.answer.request]
    earlier = [call for call in turn.calls if call.response and call.end <= turn.answer.start]
    while earlier and not _has_user_message(pieces[-1]):
        call = earlier.pop()
        if call.response and call.response.get("tool_calls"):
            pieces[-1] = [message for message in pieces[-1] if message["role"] != "system"]
            pieces.append([*call.request, call.response])
    return [message for piece in reversed(pieces) for message in piece]


def _other_steps(tree: Tree, turn: Turn, request: list[Message]) -> list[dict[str, Any]]:
    """The tools and retrievals that the messages do not show already."""
    messages = [*request[last_user_turn(request) :], turn.answer.response or {}]
    shown = {call["id"]: call["function"]["name"] for one in messages for call in one.get("tool_calls", [])}
    enclosing = {tool.id for tool in tree.around(turn.answer, "tool")}
    tools = [tool for tool in turn.operations if tool.kind == "tool" and tool.id not in enclosing]
    ids = {tool.call_id for tool in tools}
    # A span without a call's id is known by its tool's name.
    unmatched = Counter(name for call_id, name in shown.items() if call_id not in ids)
    steps = []
    for tool in sorted(tools, key=lambda tool: (tool.start, tool.id)):
        if tool.call_id in shown or tree.around(tool, "helper"):
            continue
        if unmatched[tool.step["name"]]:
            unmatched[tool.step["name"]] -= 1
        else:
            steps.append(tool.step)
    return steps


def _billed_calls(tree: Tree, turn: Turn) -> list[Operation]:
    """A call that two instrumentations saw has one span inside the other, and is counted once."""
    calls = [
        call
        for call in turn.operations
        if call.kind == "model" and not any(outer.input_tokens for outer in tree.around(call, "model"))
    ]
    return calls or [turn.answer]


def _version(tree: Tree, turn: Turn, lineage: list[Operation]) -> int | None:
    """The nearest span that names one outranks the others, and any span outranks a resource."""
    others = [*reversed(turn.operations), *tree.in_order]
    nearest_first = [*lineage, *(operation for operation in others if operation.kind != "helper")]
    named = _first(operation.version for operation in nearest_first)
    return named or _first(operation.resource_version for operation in nearest_first)


def _variables(lineage: list[Operation], wanted: Collection[str]) -> Vars:
    found: Vars = {}
    for operation in reversed(lineage):
        found |= {name: value for name, value in operation.metadata.items() if name in wanted}
        found |= operation.vars
    return found


def _own_runs(tree: Tree, turn: Turn) -> list[Operation]:
    """The agents and chains of the turn, but for one that goes on to hold another turn's calls."""
    in_turn = {operation.id for operation in turn.operations}
    runs = [run for run in tree.around(turn.answer, "agent", "chain") if run.id in in_turn]
    return [run for run in runs if run.end <= turn.next_start]


def _error(tree: Tree, turn: Turn) -> str:
    """If the run around a call failed, the user never got what the call wrote."""
    return _first(operation.error for operation in (turn.answer, *_own_runs(tree, turn))) or ""


def _duration_ms(tree: Tree, turn: Turn) -> int:
    work = [operation for operation in turn.operations if operation.kind in ("model", "tool")]
    work += [turn.answer, *_own_runs(tree, turn)]
    start = min(operation.start for operation in work)
    end = max(operation.end for operation in work)
    return min(round((end - start) / 1e6), LARGEST_INTEGER)
