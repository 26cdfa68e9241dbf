"""The thin way in, for the API: a view runs on the event loop, past the middleware that pages need."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable, Coroutine, Iterator
from contextlib import aclosing
from functools import cache, wraps
from typing import IO, Any

from django.core.exceptions import DisallowedHost
from django.core.handlers.asgi import ASGIRequest
from django.http import (
    HttpRequest,
    HttpResponse,
    HttpResponseBadRequest,
    HttpResponseBase,
    StreamingHttpResponse,
)
from django.middleware.security import SecurityMiddleware

from harness.db_threads import writes
from harness.llm import event_loop

POLICY = (
    "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)
# The reason with which a view is cancelled, which tells it from the end of the server.
CLIENT_LEFT = "The client left."
# How long a caller that blocks waits for what a view left to be written.
FLUSH_SECONDS = 2

Event = dict[str, Any]
Receive = Callable[[], Awaitable[Event]]
Send = Callable[[Event], Awaitable[None]]
AsyncView = Callable[..., Coroutine[Any, Any, HttpResponseBase]]


class EventStream(HttpResponseBase):
    """Server-sent events. Start the generator first, or closing it early would run none of its clean-up."""

    streaming = True

    def __init__(self, events: AsyncGenerator[str, None], headers: dict[str, str]) -> None:
        headers = headers | {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
        super().__init__(content_type="text/event-stream", headers=headers)
        self.events = events


def thin(view: AsyncView) -> Callable[..., HttpResponseBase]:
    """An ordinary view, for Django's own handlers. Ratchet's server awaits its `on_the_loop` instead."""

    @wraps(view)
    def blocking(request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        response = event_loop.run(view(request, **kwargs))
        if isinstance(response, EventStream):
            return _as_blocking(response)
        event_loop.run(writes.flush_all(FLUSH_SECONDS))
        return response

    vars(blocking)["on_the_loop"] = view
    return blocking


def _as_blocking(stream: EventStream) -> StreamingHttpResponse:
    def pieces() -> Iterator[str]:
        try:
            yield ""
            yield from event_loop.iterate(stream.events)
        finally:
            event_loop.run(stream.events.aclose())
            event_loop.run(writes.flush_all(FLUSH_SECONDS))

    begun = pieces()
    next(begun)
    return StreamingHttpResponse(begun, headers=dict(stream.headers))


async def answer(
    view: AsyncView, arguments: dict[str, Any], scope: Event, body: IO[bytes], receive: Receive, send: Send
) -> None:
    """If the client leaves, the view is cancelled wherever it is."""
    task = asyncio.current_task()
    assert task
    watcher = asyncio.create_task(_cancel_on_leaving(task, receive))
    try:
        response = await _response(view, arguments, ASGIRequest(scope, body))
        await _send_all_but_the_end(response, send)
        watcher.cancel()
        await send({"type": "http.response.body", "body": getattr(response, "content", b"")})
    except asyncio.CancelledError:
        task.uncancel()
    finally:
        watcher.cancel()


async def _cancel_on_leaving(task: asyncio.Task[Any], receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
    task.cancel(CLIENT_LEFT)


async def _response(view: AsyncView, arguments: dict[str, Any], request: ASGIRequest) -> HttpResponseBase:
    try:
        request.get_host()
    except DisallowedHost:
        return HttpResponseBadRequest("This host is not in RATCHET_HOSTS.", content_type="text/plain")
    security = _security()
    response: Any = security.process_request(request) or await view(request, **arguments)
    response.setdefault("Content-Security-Policy", POLICY)
    if isinstance(response, HttpResponse):
        response["Content-Length"] = len(response.content)
    return security.process_response(request, response)


@cache
def _security() -> SecurityMiddleware:
    """Only its two hooks are used, so it has nothing to pass a request on to."""
    return SecurityMiddleware(lambda request: HttpResponse())


async def _send_all_but_the_end(response: HttpResponseBase, send: Send) -> None:
    headers = [(name.encode(), value.encode("latin-1")) for name, value in response.items()]
    start = {"type": "http.response.start", "status": response.status_code, "headers": headers}
    if not isinstance(response, EventStream):
        await send(start)
        return
    async with aclosing(response.events):
        await send(start)
        async for text in response.events:
            await send({"type": "http.response.body", "body": text.encode(), "more_body": True})
