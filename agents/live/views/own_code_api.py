"""Routes for agents that run in the user's own code, and feedback from any."""

from typing import Annotated, Any, Literal

from django.http import HttpRequest, HttpResponseBase, JsonResponse
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from agents import files as version_files
from agents import model_options
from agents.live.conversations import LONGEST_TEXT, Exchange, conversation_for, history
from agents.live.feedback_metrics import SECOND_JUDGE, TOOL_FAILURES
from agents.live.views.api_base import Refusal, api, body, conversation_key
from agents.models import Agent, Reply, Version
from agents.runtime import prompt as runtime
from agents.runtime.nearest import Choice, Chooser
from harness import fast_sql
from harness.errors import RatchetError
from harness.llm import event_loop
from harness.llm.calls import Call, Message
from harness.text import as_text, storable, trim


def _without_v(value: Any) -> Any:
    if isinstance(value, str):
        return value.removeprefix("v")
    return value


Key = Annotated[str, Field(min_length=1, max_length=200, coerce_numbers_to_str=True)]
Count = Annotated[float, Field(ge=0, le=1e9)]
Number = Annotated[int, BeforeValidator(_without_v)]
Value = Annotated[float, Field(ge=-1e9, le=1e9)]


class _Body(BaseModel):
    model_config = ConfigDict(extra="allow")

    def unused(self, *more: str) -> dict[str, list[str]]:
        """For the answer: the fields that were sent and not kept, if there are any."""
        names = [*(self.model_extra or {}), *more]
        return {"unused": names} if names else {}


class Reported(_Body):
    conversation: Key
    version: Number
    message: str
    reply: str
    id: Key | None = None
    tool_calls: Annotated[list[dict[str, Any]], Field(max_length=1000)] | None = None
    vars: dict[str, Any] | None = None
    tokens: Count | None = None
    duration_ms: Count | None = None
    cost: Count | None = None


class Given(_Body):
    rating: Literal["up", "down"] | Value | None = None
    outcome: Annotated[str, Field(pattern=r"^[\w -]{1,60}$")] | Value | None = None
    value: Value = 1
    user: Key | None = None


@api("GET")
def prompt(request: HttpRequest, agent: Agent) -> HttpResponseBase:
    key = request.GET.get("conversation")
    if not key:
        raise RatchetError("Add ?conversation=KEY, so that each conversation keeps its version.")
    version = conversation_for(agent, conversation_key(key)).version
    opening = runtime.opening(version, version.model).messages
    text = "".join(message["content"] for message in opening if message["role"] == "system")
    served = {"version": version.number, "prompt": text} | _examples(version, request.GET.get("message", ""))
    return JsonResponse(served | _other_parts(version), headers={"Cache-Control": "no-store"})


def _examples(version: Version, message: str) -> dict[str, Any]:
    """Those nearest to the message, if there is one and the version has a bank. Otherwise its fixed set."""
    choice = Choice()
    if version.nearest and message.strip():
        chooser = Chooser(version, version.nearest)
        choice = event_loop.run(chooser.choose(storable(message), {}, is_urgent=True))
    chosen = version.examples if choice.examples is None else choice.examples
    served: dict[str, Any] = {"examples": [example.to_json() for example in chosen]}
    if version.nearest:
        served["examples_are"] = "fixed" if choice.examples is None else "nearest"
    if choice.warning:
        served["warning"] = choice.warning
    return served


def _other_parts(version: Version) -> dict[str, Any]:
    """Those that the version has. Variables are left for the caller to fill in."""
    wording = runtime.Wording.of(version, version.model)
    parts = {
        "model": version.own_model,
        "model_options": model_options.of(version.files).model_dump(exclude_none=True),
        "prompts": wording.named,
        "message_template": wording.template,
        "response_format": version_files.response_format(version.files),
        "tools": version_files.tools(version.files),
    }
    return {name: part for name, part in parts.items() if part}


@api("POST")
def replies(request: HttpRequest, agent: Agent) -> HttpResponseBase:
    sent = body(request, Reported)
    if sent.id:
        known = fast_sql.first(Reply, agent_id=agent.pk, public_id=sent.id)
        if known:
            kept = {"id": known.public_id, "version": known.version.number}
            return JsonResponse(kept | sent.unused(*_differences(sent, known)))
    version = agent.version(sent.version)
    conversation = conversation_for(agent, sent.conversation, reported=version)
    earlier = []
    if conversation.last_reply_at:
        earlier = history(conversation, 5)
    turn = [{"role": "user", "content": sent.message}, *_tool_messages(sent.tool_calls or [])]
    exchange = Exchange(conversation, version, earlier + turn, vars=sent.vars or {})
    if sent.id:
        exchange.public_id = sent.id
    reply = exchange.record(_reported_call(sent, turn))
    return JsonResponse({"id": reply.public_id, "version": version.number} | sent.unused(), status=201)


def _differences(sent: Reported, known: Reply) -> list[str]:
    """An id that is sent again changes nothing, so say what was new beside it."""
    is_same = {
        "conversation": sent.conversation == known.conversation.key,
        "version": sent.version == known.version.number,
        "reply": known.agent.hide(trim(sent.reply, LONGEST_TEXT)) == known.text,
    }
    return [name for name, same in is_same.items() if not same]


def _reported_call(sent: Reported, turn: list[Message]) -> Call:
    return Call(
        "reported by your code",
        turn,
        sent.reply,
        finish_reason="stop",
        cost=sent.cost,
        output_tokens=round(sent.tokens or 0),
        duration_ms=round(sent.duration_ms or 0),
    )


def _tool_messages(calls: list[dict[str, Any]]) -> list[Message]:
    """Each is {name, arguments, result}, or OpenAI's form with those under `function`."""
    messages: list[Message] = []
    for number, call in enumerate(calls):
        if isinstance(call.get("function"), dict):
            call = call | call["function"]
        function = {"name": as_text(call.get("name")), "arguments": as_text(call.get("arguments"))}
        tool_call = {"id": str(number), "type": "function", "function": function}
        messages.append({"role": "assistant", "content": "", "tool_calls": [tool_call]})
        messages.append({"role": "tool", "tool_call_id": str(number), "content": _tool_result(call)})
    return messages


def _tool_result(call: dict[str, Any]) -> str:
    if call.get("error"):
        return f"Error: {as_text(call['error'])}"
    return as_text(call.get("result"))


@api("POST")
def feedback(request: HttpRequest, agent: Agent, public_id: str) -> HttpResponseBase:
    given = body(request, Given)
    reply = agent.replies.filter(public_id=storable(public_id)).first()
    if reply is None:
        raise Refusal(404, "reply_not_found", f"{agent.name} has no reply with this id.")
    values = _feedback_values(given)
    if not values:
        raise RatchetError(
            'Send {"rating": "up"}, or an outcome such as {"outcome": "resolved", "value": 1}.'
        )
    for name, value in values.items():
        reply.give_feedback(name, value, given.user or "")
    return JsonResponse({"id": reply.public_id, "recorded": values} | given.unused())


def _feedback_values(given: Given) -> dict[str, float]:
    values: dict[str, float] = {}
    if isinstance(given.rating, str):
        values["rating"] = float(given.rating == "up")
    elif given.rating is not None:
        values["rating"] = given.rating
    if isinstance(given.outcome, str):
        if given.outcome in (*values, TOOL_FAILURES) or given.outcome.startswith(SECOND_JUDGE):
            raise RatchetError(f"“{given.outcome}” is Ratchet's own name. Give the outcome another.")
        values[given.outcome] = given.value
    elif given.outcome is not None:
        values["outcome"] = given.outcome
    return values
