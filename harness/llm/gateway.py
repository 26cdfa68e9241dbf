"""Every model call goes through here: retries, deadlines, adaptations, limits, tokens and cost."""

import asyncio
import math
import random
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import AsyncExitStack, closing
from dataclasses import replace
from itertools import count
from time import monotonic, sleep
from typing import TypeVar
from weakref import WeakKeyDictionary

from harness.llm import adaptations, event_loop, habits, pacing
from harness.llm.calls import Call, Delta, ModelError, Request
from harness.llm.deadlines import StreamDeadline, deadline
from harness.llm.embedded import client as embedded
from harness.llm.endpoints import Endpoint
from harness.llm.reply_forms import CLOSE, OPEN, ReasoningFilter, split_reasoning
from harness.llm.transports import Transport, transport_for
from harness.llm.usage import MOST_TOKENS
from harness.secrets import scrub, scrub_all
from harness.text import map_text, storable

MOST_AT_ONCE = 512
MOST_LIVE_AT_ONCE = 10_000
FIRST_WAIT = 0.5
PING = Request([{"role": "user", "content": "Say OK."}], max_tokens=16, deadline=30, attempts=1)
# OpenAI's 400 for a reasoning model that used up its tokens before it could reply.
OUT_OF_TOKENS = "max_tokens or model output limit was reached"
MORE_TOKENS = "Raise max tokens"

T = TypeVar("T")
Items = AsyncGenerator[Delta | Call, None]
# By the model's name and the limit.
_slots: WeakKeyDictionary[asyncio.AbstractEventLoop, dict[tuple[str, int], asyncio.Semaphore]]
_slots = WeakKeyDictionary()


async def complete_async(endpoint: Endpoint, request: Request) -> Call:
    """Return the model's answer, or raise ModelError. An empty or cut-off answer is still an answer."""
    return await with_retries_async(endpoint, request, lambda: _try_once(endpoint, request))


def complete(endpoint: Endpoint, request: Request) -> Call:
    return with_retries(endpoint, request, lambda: event_loop.run(_try_once(endpoint, request)))


async def ping_async(endpoint: Endpoint) -> Call:
    """One small call, to learn whether the model works at all."""
    return await complete_async(endpoint, PING)


def ping(endpoint: Endpoint) -> Call:
    return complete(endpoint, PING)


async def stream_async(endpoint: Endpoint, request: Request) -> AsyncGenerator[Delta | Call, None]:
    """Yield the deltas, and last the whole Call. Only a failure before the first delta is retried."""
    request = replace(request, options=request.options | {"stream_options": {"include_usage": True}})
    thinking = ReasoningFilter(thinks_unannounced=adaptations.THINKS_UNANNOUNCED in endpoint.adaptations)
    await _prepared(endpoint, request)
    async with slot_async(endpoint), AsyncExitStack() as stack:
        started = monotonic()
        limit = stack.enter_context(closing(StreamDeadline(endpoint, request.seconds)))

        async def begin(endpoint: Endpoint, request: Request) -> tuple[Items, Delta | Call]:
            endpoint, transport = await _prepared(endpoint, request)
            items = transport.stream(endpoint, request)
            try:
                return items, await limit.following(items)
            except ModelError as error:
                return items, _cut_off_or_raise(error, endpoint, request)

        (items, item), notes = await with_retries_async(
            endpoint, request, lambda: _adapting(endpoint, request, begin)
        )
        stack.push_async_callback(items.aclose)
        while not isinstance(item, Call):
            delta = _with_texts(item, *thinking.add(item.get("content", "")))
            if delta:
                yield delta
            item = await limit.following(items)
    call = finished(_noted(item, notes), endpoint, monotonic() - started)
    reasoning, content = thinking.end()
    if not call.reply:
        reasoning, content = reasoning + content, ""
    if reasoning or content:
        yield _with_texts({}, reasoning, content)
    yield call


def _with_texts(delta: Delta, reasoning: str, content: str) -> Delta:
    changed = delta | {"content": content}
    if reasoning:
        changed["reasoning_content"] = reasoning
    return {key: value for key, value in changed.items() if value}


async def _try_once(endpoint: Endpoint, request: Request) -> Call:
    call, notes = await _adapting(endpoint, request, _send)
    return finished(_noted(call, notes), endpoint, call.duration_ms / 1000)


async def _send(endpoint: Endpoint, request: Request) -> Call:
    address, transport = await _prepared(endpoint, request)

    async def timed() -> Call:
        started = monotonic()
        try:
            async with deadline(endpoint, request.seconds):
                call = await transport.complete(address, request)
        except ModelError as error:
            call = _cut_off_or_raise(error, endpoint, request)
        call.duration_ms = round((monotonic() - started) * 1000)
        return call

    async with slot_async(endpoint):
        if endpoint.is_paced:
            return await pacing.gate(endpoint).passing(timed)
        return await timed()


def _cut_off_or_raise(error: ModelError, endpoint: Endpoint, request: Request) -> Call:
    if OUT_OF_TOKENS not in error.said:
        raise error
    return Call(endpoint.name, request.messages, finish_reason="length")


async def _adapting(
    endpoint: Endpoint, request: Request, send: Callable[[Endpoint, Request], Awaitable[T]]
) -> tuple[T, list[str]]:
    """Send, and send again without whatever the model refuses. A change is remembered only if it helped."""
    names = set(endpoint.adaptations)
    while True:
        route, adapted, notes = adaptations.applied(names, endpoint, request)
        try:
            result = await send(route, adapted)
        except ModelError as error:
            name = adaptations.called_for(error, adapted)
            if name is None or name in names:
                adaptations.point_to_extra_fields(error, request)
                raise
            names.add(name)
        else:
            _remember(names, endpoint)
            return result, notes


def _remember(names: set[str], endpoint: Endpoint) -> None:
    if names - endpoint.adaptations:
        endpoint.adaptations.update(names)
        habits.learn(endpoint.habits_key, names)


def _noted(call: Call, notes: list[str]) -> Call:
    call.notes = "\n".join([*notes, *call.notes.splitlines()])
    return call


async def _prepared(endpoint: Endpoint, request: Request) -> tuple[Endpoint, Transport]:
    if endpoint.is_local:
        address = await embedded.connect_async(endpoint.local_id)
        endpoint = replace(endpoint, base_url=address.url, key=address.token)
    transport = transport_for(endpoint)
    await transport.prepare(endpoint, request)
    return endpoint, transport


def slot_async(endpoint: Endpoint) -> asyncio.Semaphore:
    slots = _slots.setdefault(asyncio.get_running_loop(), {})
    if endpoint.is_local:
        key = (endpoint.name, 1)
    elif endpoint.is_live:
        key = (endpoint.name, MOST_LIVE_AT_ONCE)
    else:
        key = (endpoint.name, MOST_AT_ONCE)
    if key not in slots:
        slots[key] = asyncio.Semaphore(key[1])
    return slots[key]


async def with_retries_async(endpoint: Endpoint, request: Request, action: Callable[[], Awaitable[T]]) -> T:
    attempts = count(1)
    while True:
        try:
            return await action()
        except ModelError as error:
            await asyncio.sleep(_wait_or_raise(error, next(attempts), endpoint, request))


def with_retries(endpoint: Endpoint, request: Request, action: Callable[[], T]) -> T:
    attempts = count(1)
    while True:
        try:
            return action()
        except ModelError as error:
            sleep(_wait_or_raise(error, next(attempts), endpoint, request))


def _wait_or_raise(error: ModelError, attempt: int, endpoint: Endpoint, request: Request) -> float:
    """The seconds until the next try, if there is to be one."""
    if error.fault != "passing" or attempt >= request.attempts or error.wait > request.longest_wait:
        error.model = endpoint.name
        error.calls = error.calls or [Call(endpoint.name, request.messages, error=str(error))]
        raise error
    return float(max(error.wait, FIRST_WAIT * 2 ** (attempt - 1) * random.uniform(0.75, 1.25)))


def finished(call: Call, endpoint: Endpoint, seconds: float) -> Call:
    """Make a transport's Call fit to score and to store."""
    reasoning, reply = _reasoning_and_reply(call, endpoint)
    call.reply = storable(scrub(reply))
    call.reasoning = storable(scrub(call.reasoning or reasoning))
    call.reasoning_state = scrub_all(call.reasoning_state)
    call.tool_calls = map_text(call.tool_calls, storable)
    call.duration_ms = round(seconds * 1000)
    _set_cost(call, endpoint)
    if call.finish_reason == "content_filter":
        call.error = f"The provider's content filter stopped the reply from {endpoint.name}."
        error = ModelError(call.error, "request")
        error.calls = [call]
        raise error
    if call.reply.strip() or call.tool_calls:
        return call
    if call.finish_reason == "length":
        when = "while it was still reasoning" if call.reasoning else "before it wrote a reply"
        call.error = f"{endpoint.name} reached its token limit {when}. {MORE_TOKENS}."
    elif reasoning:
        call.error = f"{endpoint.name} stopped while it was still reasoning. {MORE_TOKENS}, or check `stop`."
    return call


def _reasoning_and_reply(call: Call, endpoint: Endpoint) -> tuple[str, str]:
    """It also keeps track of whether the model's template opens <think>, so that its replies hold only the end."""
    reasoning, reply = split_reasoning(call.reply)
    flag = {adaptations.THINKS_UNANNOUNCED}
    if reasoning:
        # Such models put the tag on a line of its own, unlike one that only speaks of it.
        if f"\n{CLOSE}" in call.reply and not call.reply.lstrip().startswith(OPEN):
            _remember(flag, endpoint)
    elif flag <= endpoint.adaptations and CLOSE not in call.reply:
        if call.finish_reason == "length" and not call.reasoning:
            return reply, ""
        endpoint.adaptations.difference_update(flag)
        habits.forget(endpoint.habits_key, flag)
    return reasoning, reply


def _set_cost(call: Call, endpoint: Endpoint) -> None:
    if not _is_plausible(call):
        call.input_tokens = 0
        call.output_tokens = 0
        call.cost = None
    if endpoint.price and call.tokens:
        counts = (call.input_tokens, call.output_tokens, call.cached_tokens, call.reasoning_tokens)
        call.cost = endpoint.price.of(*counts)
    elif endpoint.is_local:
        call.cost = 0.0


def _is_plausible(call: Call) -> bool:
    """A count that cannot be right is unknown, and so is the cost that was worked out from it."""
    counts = (call.input_tokens, call.output_tokens)
    if not all(type(tokens) is int and 0 <= tokens <= MOST_TOKENS for tokens in counts):
        return False
    return call.cost is None or 0 <= call.cost < math.inf
