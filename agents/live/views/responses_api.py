"""OpenAI's Responses endpoint."""

import secrets
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing

from django.http import HttpRequest, HttpResponseBase, JsonResponse

from agents.live.conversations import Exchange
from agents.live.records import Continuation
from agents.live.responses import chains
from agents.live.responses.asking import Asked
from agents.live.responses.chains import Chain
from agents.live.responses.output import Events, Response
from agents.live.serving import Turn
from agents.live.views.api_base import Refusal, api, body_async, caller_of
from agents.live.views.openai_base import check_model, key_of, unused_header
from agents.models import Agent
from harness.errors import RatchetError
from harness.llm.calls import Call, Delta
from harness.llm.chat_format import as_message
from harness.thin_path import EventStream


@api("POST")
async def responses(request: HttpRequest, agent: Agent) -> HttpResponseBase:
    asked = await body_async(request, Asked)
    check_model(agent, asked.model)
    asked.check()
    options = asked.options()
    added = asked.messages()
    before = await _before(agent, asked)
    said = before.messages + added
    if not said:
        raise RatchetError("`input` is empty.")
    messages = said
    if asked.instructions:
        messages = [{"role": "system", "content": asked.instructions}, *said]
    key = key_of(request, messages, asked.user, asked.safety_identifier, before.conversation_key)
    caller = caller_of(request)
    conversation = await caller.conversation(key)
    public_id = f"resp_{secrets.token_hex(12)}"
    exchange = Exchange(
        conversation, conversation.version, messages, public_id, asked.metadata or {}, client_runs_tools=True
    )
    exchange.user = asked.user or asked.safety_identifier or ""
    turn = await Turn.of(caller, exchange, options)
    if asked.store is not False:
        turn.continuation = Continuation(asked.previous_response_id or "", added)

    def remember(call: Call) -> None:
        if turn.continuation:
            receipts = before.receipts | {public_id: turn.receipt}
            chains.remember((agent.pk, public_id), Chain(key, [*said, as_message(call)], receipts))

    response = Response(public_id, asked)
    response.fields["model"] = agent.name  # It may have been asked for by a former name.
    unused = unused_header(asked.unused())
    if asked.stream:
        events = _events(turn.stream(), Events(response), remember)
        await anext(events)  # So that a failure before the first piece is still an ordinary error reply.
        return EventStream(events, turn.headers | unused)
    call = await turn.answer()
    remember(call)
    return JsonResponse(response.finished(call, call.reply), headers=turn.headers | unused)


async def _before(agent: Agent, asked: Asked) -> Chain:
    if not asked.previous_response_id:
        return Chain("", [])
    chain = await chains.find((agent.pk, asked.previous_response_id))
    if chain is None:
        message = (
            "That response, or one before it, was not stored or has been erased. Send the turns in `input`."
        )
        raise Refusal(400, "previous_response_not_found", message)
    chains.check_length(chain)
    return chain


async def _events(
    items: AsyncGenerator[Delta | Call, None], events: Events, on_end: Callable[[Call], None]
) -> AsyncGenerator[str, None]:
    async with aclosing(items):
        item = await anext(items)
        yield ""
        yield events.started()
        try:
            while not isinstance(item, Call):
                text = item.get("content") or item.get("refusal")
                if text:
                    yield events.text(text)
                item = await anext(items)
        except Exception as error:
            yield events.failed(Refusal.of(error).body()["error"])
            return
    on_end(item)
    yield events.finished(item)
