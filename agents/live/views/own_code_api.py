"""Routes for agents that run in the user's own code, and feedback from any."""

from typing import Annotated, Any, Literal

from django.http import HttpRequest, HttpResponseBase, JsonResponse
from pydantic import BaseModel, BeforeValidator, Field

from agents.live.conversations import Exchange, conversation_for, history
from agents.live.views.api_base import Refusal, api, body, conversation_key
from agents.models import Agent, Reply
from agents.runtime import prompt as runtime
from harness import fast_sql
from harness.errors import RatchetError
from harness.llm.calls import Call, Message
from harness.text import as_text, storable

Key = Annotated[str, Field(min_length=1, max_length=200, coerce_numbers_to_str=True)]
Count = Annotated[float, Field(ge=0, le=1e9)]
Number = Annotated[
    int, BeforeValidator(lambda value: value.removeprefix("v") if isinstance(value, str) else value)
]
Value = Annotated[float, Field(ge=-1e9, le=1e9)]


class Reported(BaseModel):
    conversation: Key
    version: Number
    message: str
    reply: str
    id: Key | None = None
    tool_calls: Annotated[list[dict[str, Any]], Field(max_length=1000)] | None = None
    tokens: Count | None = None
    duration_ms: Count | None = None
    cost: Count | None = None


class Given(BaseModel):
    rating: Literal["up", "down"] | Value | None = None
    outcome: Annotated[str, Field(pattern=r"^[\w -]{1,60}$")] | Value | None = None
    value: Value = 1
    user: Key | None = None


@api("GET")
def prompt(request: HttpRequest, agent: Agent) -> HttpResponseBase:
    if not (key := request.GET.get("conversation")):
        raise RatchetError("Add ?conversation=KEY, so that each conversation keeps its version.")
    version = conversation_for(agent, conversation_key(key)).version
    opening = runtime.opening(version, agent.model_for("agent")).messages
    text = "".join(message["content"] for message in opening if message["role"] == "system")
    examples = [vars(example) for example in version.examples]
    return JsonResponse(
        {"version": version.number, "prompt": text, "examples": examples},
        headers={"Cache-Control": "no-store"},
    )


@api("POST")
def replies(request: HttpRequest, agent: Agent) -> HttpResponseBase:
    sent = body(request, Reported)
    if sent.id and (known := fast_sql.first(Reply, agent_id=agent.pk, public_id=sent.id)):
        return JsonResponse({"id": known.public_id, "version": known.version.number})
    version = agent.version(sent.version)
    agent.open_vault()
    conversation = conversation_for(agent, sent.conversation, reported=version)
    earlier = history(conversation, 5) if conversation.last_reply_at else []
    turn = [{"role": "user", "content": sent.message}, *_tool_messages(sent.tool_calls or [])]
    exchange = Exchange(conversation, version, earlier + turn)
    exchange.public_id = sent.id or exchange.public_id
    measured: dict[str, Any] = {
        "output_tokens": round(sent.tokens or 0),
        "duration_ms": round(sent.duration_ms or 0),
    }
    reply = exchange.record(
        Call("reported by your code", turn, sent.reply, finish_reason="stop", cost=sent.cost, **measured)
    )
    return JsonResponse({"id": reply.public_id, "version": version.number}, status=201)


def _tool_messages(calls: list[dict[str, Any]]) -> list[Message]:
    """Each is {name, arguments, result}, or OpenAI's form with those under `function`."""
    messages: list[Message] = []
    for number, call in enumerate(calls):
        given = call | (call["function"] if isinstance(call.get("function"), dict) else {})
        function = {"name": as_text(given.get("name")), "arguments": as_text(given.get("arguments"))}
        messages.append(
            {
                "role": "assistant",
                "content": "",
                "tool_calls": [{"id": str(number), "type": "function", "function": function}],
            }
        )
        messages.append(
            {
                "role": "tool",
                "tool_call_id": str(number),
                "content": f"Error: {as_text(given['error'])}"
                if given.get("error")
                else as_text(given.get("result")),
            }
        )
    return messages


@api("POST")
def feedback(request: HttpRequest, agent: Agent, public_id: str) -> HttpResponseBase:
    given = body(request, Given)
    if (reply := agent.replies.filter(public_id=storable(public_id)).first()) is None:
        raise Refusal(404, "reply_not_found", f"{agent.name} has no reply with this id.")
    values: dict[str, float] = {}
    if given.rating is not None:
        values["rating"] = float(given.rating == "up") if isinstance(given.rating, str) else given.rating
    if given.outcome is not None:
        values |= (
            {given.outcome: given.value} if isinstance(given.outcome, str) else {"outcome": given.outcome}
        )
    if not values:
        raise RatchetError(
            'Send {"rating": "up"}, or an outcome such as {"outcome": "resolved", "value": 1}.'
        )
    for name, value in values.items():
        reply.give_feedback(name, value, given.user or "")
    return JsonResponse({"id": reply.public_id, "recorded": values})
