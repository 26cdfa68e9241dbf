"""The ASGI application. API views run on the event loop, and pages on Django's threads."""

import asyncio
import re
from functools import lru_cache
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from a2wsgi import WSGIMiddleware
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.urls import Resolver404, ResolverMatch, resolve

from harness import thin_path
from harness.archives import LARGEST_ARCHIVE
from harness.thin_path import Event, Receive, Send

PAGE_THREADS = 32
LARGEST_UPLOAD = LARGEST_ARCHIVE + 2**20
# Seconds for which a client may be silent in the middle of a request.
SILENCE = 120
MAY_BE_THIN = re.compile("/(api/|v1/|healthz|metrics)")
# The API that takes personal tokens. Its views block, so they run on the pages' threads.
TOKEN_API = "/api/v1/"
PIECE = 2**20


class Application:
    def __init__(self) -> None:
        django: Any = get_wsgi_application()
        # With no limit on what is queued, a client that reads slowly holds no thread.
        self.pages: Any = WSGIMiddleware(django, workers=PAGE_THREADS, send_queue_size=0)

    async def __call__(self, scope: Event, receive: Receive, send: Send) -> None:
        match = _thin_route(scope["path"])
        limit = _largest_body(scope["path"], match)
        # The whole body first, so that a client that sends slowly holds no thread either.
        with SpooledTemporaryFile(settings.DATA_UPLOAD_MAX_MEMORY_SIZE) as body:
            try:
                size = await _receive_body(scope, receive, body, limit)
            except TimeoutError:
                await _refuse(send, 408, f"Nothing came for {SILENCE} seconds.")
                return
            except ConnectionAbortedError:
                return
            scope = _with_length(scope, size)
            # An API refuses a body that is too large itself, by its length, in the API's own format.
            if match:
                await thin_path.answer(
                    vars(match.func)["on_the_loop"], match.kwargs, scope, body, receive, send
                )
            elif size > limit and not scope["path"].startswith(TOKEN_API):
                await _refuse(send, 413, f"That is larger than the limit of {LARGEST_ARCHIVE // 2**20} MB.")
            else:
                await self.pages(scope, _replaying(body, size), send)


def _largest_body(path: str, match: ResolverMatch | None) -> int:
    usual: int = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
    if match:
        return getattr(match.func, "largest_body", usual)
    return usual if path.startswith(TOKEN_API) else LARGEST_UPLOAD


@lru_cache(maxsize=256)
def _thin_route(path: str) -> ResolverMatch | None:
    if not MAY_BE_THIN.match(path):
        return None
    try:
        match = resolve(path)
    except Resolver404:
        return None
    return match if hasattr(match.func, "on_the_loop") else None


async def _receive_body(scope: Event, receive: Receive, body: IO[bytes], limit: int) -> int:
    """Return its size. Once that is known to be past the limit, no more is read."""
    declared = int(dict(scope["headers"]).get(b"content-length", 0))
    if declared > limit:
        return declared
    size = 0
    has_more = True
    while has_more and size <= limit:
        async with asyncio.timeout(SILENCE):
            event = await receive()
        if event["type"] == "http.disconnect":
            raise ConnectionAbortedError
        size += body.write(event.get("body", b""))
        has_more = event.get("more_body", False)
    body.seek(0)
    return size


def _with_length(scope: Event, size: int) -> Event:
    """Django reads no more of a body than its length, and one that came in chunks has none."""
    others = [header for header in scope["headers"] if header[0] != b"content-length"]
    return scope | {"headers": [*others, (b"content-length", b"%d" % size)]}


def _replaying(body: IO[bytes], size: int) -> Receive:
    async def receive() -> Event:
        piece = body.read(PIECE)
        return {"type": "http.request", "body": piece, "more_body": body.tell() < size}

    return receive


async def _refuse(send: Send, status: int, text: str) -> None:
    headers = [(b"content-type", b"text/plain"), (b"connection", b"close")]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": text.encode()})
