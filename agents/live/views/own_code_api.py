"""Routes for agents that run in the user's own code, and feedback from any."""

from typing import Annotated, Any, Literal

from django.db import transaction
from django.http import HttpRequest, HttpResponseBase, JsonResponse
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from agents.live import counters, recorder, retention
from agents.live.feedback_metrics import is_ratchets_own
from agents.live.records import LONGEST_TEXT, ConversationRef, Record
from agents.live.views.api_base import Refusal, api, body_async, caller_of, conversation_key, in_thread
from agents.models import Agent, Reply, Version
from agents.models.conversation import new_reply_id
from harness import fast_sql
from harness.errors import RatchetError
from harness.llm.calls import Call, Message
from harness.text import as_text, storable, trim

EARLIER_REPLIES = 5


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
    # Null for a reply that was made from the client's own fallback prompt.
    version: Number | None
    message: str
    reply: str
    id: Key | None = None
    user: Key | None = None
    tool_calls: Annotated[list[dict[str, Any]], Field(max_length=1000)] | None = None
    vars: dict[str, Any] | None = None
    tokens: Count | None = None
    duration_ms: Count | None = None
    cost: Count | None = None
    # The client could not ask for a prompt, and used the last one that it saw.
    cached: bool = False


class Given(_Body):
    rating: Literal["up", "down"] | Value | None = None
    outcome: Annotated[str, Field(pattern=r"^[\w -]{1,60}$")] | Value | None = None
    value: Value = 1
    user: Key | None = None


@api("GET")
async def prompt(request: HttpRequest, agent: Agent) -> HttpResponseBase:
    key = request.GET.get("conversation")
    if not key:
        raise RatchetError("Add ?conversation=KEY, so that each conversation keeps its version.")
    caller = caller_of(request)
    conversation = await caller.conversation(conversation_key(key))
    served = await caller.served_prompt(conversation.version)
    parts = await served.for_message(request.GET.get("message", ""))
    if conversation.version_id != agent.current_version_id:
        parts["on_trial"] = True
    return JsonResponse(parts, headers={"Cache-Control": "no-store"})


@api("POST")
async def replies(request: HttpRequest, agent: Agent) -> HttpResponseBase:
    sent = await body_async(request, Reported)
    caller = caller_of(request)
    version = None
    if sent.version is not None:
        version = caller.versions.get(sent.version) or await in_thread(
            _version_of, agent, sent.version, sent.id
        )
    call = _reported_call(sent)
    kept_id = version.pk if version else agent.current_version_id
    assert kept_id
    ref = ConversationRef(agent, sent.conversation, kept_id, caller.period.pk)
    public_id = sent.id or new_reply_id()
    record = Record(
        ref, version, call.messages, call, public_id, sent.vars or {}, earlier_replies=EARLIER_REPLIES
    )
    record.user = sent.user or ""
    record.was_assigned = version is not None and not sent.cached
    saved = await recorder.writer.commit(record, len(request.body))
    if not saved.is_new:
        return JsonResponse(await in_thread(_as_repeated, sent, saved.reply, agent))
    counters.count_call(record)
    return JsonResponse({"id": public_id, "version": sent.version} | sent.unused(), status=201)


def _version_of(agent: Agent, number: int, public_id: str | None) -> Version | None:
    """For one that is not active. An id that is sent again is answered as such, whatever version it names."""
    known = fast_sql.first(Reply, agent_id=agent.pk, public_id=public_id) if public_id else None
    return known.version if known else agent.version(number)


def _as_repeated(sent: Reported, known: Reply, agent: Agent) -> dict[str, Any]:
    """An id that is sent again changes nothing, so say what was new beside it."""
    number = known.version.number if known.version else None
    is_same = {
        "conversation": sent.conversation == known.conversation.key,
        "version": sent.version == number,
        "reply": agent.hide(trim(sent.reply, LONGEST_TEXT)) == known.text,
    }
    differences = [name for name, same in is_same.items() if not same]
    return {"id": known.public_id, "version": number} | sent.unused(*differences)


def _reported_call(sent: Reported) -> Call:
    return Call(
        "reported by your code",
        _turn_of(sent.message, sent.tool_calls or []),
        sent.reply,
        finish_reason="stop",
        cost=sent.cost,
        output_tokens=round(sent.tokens or 0),
        duration_ms=round(sent.duration_ms or 0),
    )


def _turn_of(message: str, tool_calls: list[dict[str, Any]]) -> list[Message]:
    """Each call is {name, arguments, result}, or OpenAI's form with those under `function`."""
    messages: list[Message] = [{"role": "user", "content": message}]
    for number, call in enumerate(tool_calls):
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
async def feedback(request: HttpRequest, agent: Agent, public_id: str) -> HttpResponseBase:
    given = await body_async(request, Given)
    find = agent.replies.filter(public_id=storable(public_id)).first
    reply = await recorder.once_stored(public_id, lambda: in_thread(find))
    if reply is None:
        raise Refusal(404, "reply_not_found", f"{agent.name} has no reply with this id.")
    values = _feedback_values(given)
    if not values:
        raise RatchetError(
            'Send {"rating": "up"}, or an outcome such as {"outcome": "resolved", "value": 1}.'
        )
    await in_thread(_save_feedback, reply, values, given.user or "")
    return JsonResponse({"id": reply.public_id, "recorded": values} | given.unused())


@transaction.atomic
def _save_feedback(reply: Reply, values: dict[str, float], who: str) -> None:
    for name, value in values.items():
        reply.give_feedback(name, value, who)


@api("DELETE")
async def conversation(request: HttpRequest, agent: Agent, key: str) -> HttpResponseBase:
    await recorder.settle()
    actor = f"the API key ending in {caller_of(request).key.ending}"
    erased = await in_thread(retention.erase, agent, conversation_key(key), actor)
    return JsonResponse({"erased": erased})


def _feedback_values(given: Given) -> dict[str, float]:
    values: dict[str, float] = {}
    if isinstance(given.rating, str):
        values["rating"] = float(given.rating == "up")
    elif given.rating is not None:
        values["rating"] = given.rating
    if isinstance(given.outcome, str):
        if given.outcome in values or is_ratchets_own(given.outcome):
            raise RatchetError(f"“{given.outcome}” is Ratchet's own name. Give the outcome another.")
        values[given.outcome] = given.value
    elif given.outcome is not None:
        values["outcome"] = given.outcome
    return values
