"""Every model call goes through here: retries, deadlines, the concurrency limit, tokens and cost."""

import asyncio
import math
import random
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable
from contextlib import aclosing, asynccontextmanager
from dataclasses import replace
from itertools import count
from time import monotonic, sleep
from typing import TypeVar
from weakref import WeakKeyDictionary

from harness.llm import event_loop
from harness.llm.calls import Call, Delta, ModelError, Request
from harness.llm.embedded import client as embedded
from harness.llm.endpoints import Endpoint
from harness.llm.reply_forms import without_reasoning
from harness.llm.transports import Transport, transport_for
from harness.secrets import scrub
from harness.text import map_text, storable

MOST_AT_ONCE = 128
FIRST_WAIT = 0.5
# Of one call, each way. A run of a hundred such turns still fits the database's columns.
MOST_TOKENS = 10_000_000
PING = Request([{"role": "user", "content": "Say OK."}], max_tokens=16, deadline=30, attempts=1)

T = TypeVar("T")
_slots: WeakKeyDictionary[asyncio.AbstractEventLoop, dict[str, asyncio.Semaphore]] = WeakKeyDictionary()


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
    endpoint, transport = await _prepared(endpoint, request)
    async with slot_async(endpoint):
        started = monotonic()

        async def following(items: AsyncGenerator[Delta | Call, None]) -> Delta | Call:
            async with deadline(endpoint, request.seconds, spent=monotonic() - started):
                return await anext(items)

        async def begin() -> tuple[AsyncGenerator[Delta | Call, None], Delta | Call]:
            items = transport.stream(endpoint, request)
            return items, await following(items)

        items, item = await with_retries_async(endpoint, request, begin)
        async with aclosing(items):
            while not isinstance(item, Call):
                yield item
                item = await following(items)
    yield finished(item, endpoint, monotonic() - started)


async def _try_once(endpoint: Endpoint, request: Request) -> Call:
    endpoint, transport = await _prepared(endpoint, request)
    async with slot_async(endpoint):
        started = monotonic()
        async with deadline(endpoint, request.seconds):
            call = await transport.complete(endpoint, request)
    return finished(call, endpoint, monotonic() - started)


async def _prepared(endpoint: Endpoint, request: Request) -> tuple[Endpoint, Transport]:
    if endpoint.is_local:
        address = await embedded.connect_async(endpoint.local_id)
        endpoint = replace(endpoint, base_url=address.url, key=address.token)
    transport = transport_for(endpoint)
    await transport.prepare(endpoint, request)
    return endpoint, transport


def slot_async(endpoint: Endpoint) -> asyncio.Semaphore:
    slots = _slots.setdefault(asyncio.get_running_loop(), {})
    if endpoint.name not in slots:
        slots[endpoint.name] = asyncio.Semaphore(1 if endpoint.is_local else MOST_AT_ONCE)
    return slots[endpoint.name]


@asynccontextmanager
async def deadline(endpoint: Endpoint, seconds: float, spent: float = 0) -> AsyncIterator[None]:
    """A limit on the whole call. An HTTP client's own timeout limits only silence."""
    try:
        async with asyncio.timeout(seconds - spent):
            yield
    except TimeoutError:
        message = f"{endpoint.name} did not answer within {max(seconds, 0):.3g} seconds. Retry later."
        raise ModelError(message, "passing", status=408) from None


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
    call.reply = storable(scrub(without_reasoning(call.reply)))
    call.tool_calls = map_text(call.tool_calls, storable)
    call.duration_ms = round(seconds * 1000)
    if not _is_plausible(call):
        call.input_tokens = 0
        call.output_tokens = 0
        call.cost = None
    if endpoint.price and call.tokens:
        call.cost = endpoint.price.of(call.input_tokens, call.output_tokens)
    elif endpoint.is_local:
        call.cost = 0.0
    if call.finish_reason == "content_filter":
        call.error = f"The provider's content filter stopped the reply from {endpoint.name}."
        error = ModelError(call.error, "request")
        error.calls = [call]
        raise error
    if call.finish_reason == "length" and not (call.reply.strip() or call.tool_calls):
        call.error = f"{endpoint.name} reached its token limit before it wrote a reply. Raise max tokens."
    return call


def _is_plausible(call: Call) -> bool:
    """A count that cannot be right is unknown, and so is the cost that was worked out from it."""
    counts = (call.input_tokens, call.output_tokens)
    if not all(type(tokens) is int and 0 <= tokens <= MOST_TOKENS for tokens in counts):
        return False
    return call.cost is None or 0 <= call.cost < math.inf
