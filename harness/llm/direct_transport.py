"""Model calls straight to an OpenAI-compatible URL, at a fraction of litellm's cost in time and memory."""

import asyncio
import json
import os
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from harness.errors import RatchetError
from harness.llm import catalog, chat_format, failures, http_pool, rate_limits
from harness.llm.calls import Call, Delta, Embedded, ModelError, Request
from harness.llm.chunks import Chunks
from harness.llm.endpoints import Endpoint
from harness.llm.failures import Refusal
from harness.llm.usage import Usage

if TYPE_CHECKING:
    from aiohttp import ClientResponse

OPENAI_URL = "https://api.openai.com/v1"
LARGEST_REPLY = 64 * 2**20
# litellm's own settings for connections. Whoever has set one relies on litellm.
LITELLM_SETTINGS = ("SSL_VERIFY", "SSL_CERTIFICATE", "SSL_SECURITY_LEVEL")
ACCOUNT_HEADERS = {
    "OPENAI_ORG_ID": "OpenAI-Organization",
    "OPENAI_ORGANIZATION": "OpenAI-Organization",
    "OPENAI_PROJECT_ID": "OpenAI-Project",
}


class Direct:
    def serves(self, endpoint: Endpoint) -> bool:
        name = endpoint.litellm_name
        if not name.startswith("openai/") or name.startswith("openai/responses/"):
            return False
        return not is_litellm_forced()

    async def prepare(self, endpoint: Endpoint, request: Request) -> None:
        if not load.cache_info().currsize:
            await asyncio.to_thread(load)

    async def complete(self, endpoint: Endpoint, request: Request) -> Call:
        async with _posted(endpoint, "chat/completions", _body(request)) as response:
            body = _parsed(await _read(response, endpoint), endpoint)
        call = chat_format.read(body, endpoint, request)
        call.limits = rate_limits.among(response.headers)
        return call

    async def stream(self, endpoint: Endpoint, request: Request) -> AsyncGenerator[Delta | Call, None]:
        chunks = Chunks(endpoint)
        is_complete = False
        async with _posted(endpoint, "chat/completions", _body(request) | {"stream": True}) as response:
            async for data in _events(response, endpoint):
                if data == b"[DONE]":
                    is_complete = True
                    break
                delta = chunks.add(_parsed(data, endpoint))
                if delta:
                    yield delta
        yield chunks.whole(request, is_complete=is_complete)

    async def embed(self, endpoint: Endpoint, texts: list[str], seconds: float) -> Embedded:
        async with _posted(endpoint, "embeddings", {"input": texts}) as response:
            body = _parsed(await _read(response, endpoint), endpoint)
        chat_format.raise_if_failed(body, endpoint)
        try:
            items = sorted(body["data"], key=lambda item: item.get("index") or 0)
            vectors = [item["embedding"] for item in items]
        except (AttributeError, KeyError, TypeError):
            raise failures.unreachable(endpoint) from None
        usage = Usage.read(body.get("usage"))
        return Embedded(vectors, usage.input, catalog.cost(endpoint.litellm_name, usage))


def is_litellm_forced() -> bool:
    chosen = os.environ.get("RATCHET_TRANSPORT", "").strip().lower()
    if chosen not in ("", "direct", "litellm"):
        raise ModelError("RATCHET_TRANSPORT must be direct or litellm. Change it, and start again.", "setup")
    if chosen:
        return chosen == "litellm"
    return any(os.environ.get(name) for name in LITELLM_SETTINGS)


@cache
def load() -> None:
    """What the first call would otherwise wait for."""
    import_module("aiohttp")
    catalog.load()


def _body(request: Request) -> dict[str, Any]:
    return chat_format.extra_fields(request) | chat_format.parameters(request)


@asynccontextmanager
async def _posted(endpoint: Endpoint, path: str, body: dict[str, Any]) -> AsyncIterator["ClientResponse"]:
    import aiohttp

    url = _url(endpoint.base_url or OPENAI_URL, path)
    data = json.dumps(body | {"model": endpoint.litellm_name.removeprefix("openai/")}).encode()
    options: dict[str, Any] = {"headers": _headers(endpoint, url), "proxy": http_pool.proxy_for(url)}
    if url.startswith("https:"):
        options["ssl"] = http_pool.certificates()
    session = await http_pool.session()
    try:
        async with session.post(url, data=data, **options) as response:
            if response.status >= 300:
                said = (await _read(response, endpoint)).decode(errors="replace")
                headers = {name.lower(): value for name, value in response.headers.items()}
                raise failures.refused(Refusal(response.status, said, headers), endpoint)
            yield response
    except aiohttp.ClientConnectorCertificateError:
        cause = "Its certificate is not trusted. SSL_CERT_FILE can name your own authority's."
        raise failures.unreachable(endpoint, cause) from None
    except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, ValueError):
        raise failures.unreachable(endpoint) from None


@cache
def _url(base: str, path: str) -> str:
    """A query, such as Azure's api-version, stays at the end."""
    try:
        parts = urlsplit(base.strip())
    except ValueError:
        raise RatchetError("A model's URL is not valid. Check OPENAI_BASE_URL.") from None
    return parts._replace(path=f"{parts.path.rstrip('/')}/{path}").geturl()


def _headers(endpoint: Endpoint, url: str) -> dict[str, str]:
    """OpenAI's variables are for OpenAI alone, and never go to a saved provider's URL."""
    headers = {"Content-Type": "application/json", "User-Agent": "ratchet"}
    key = endpoint.key
    if not endpoint.base_url:
        key = key or os.environ.get("OPENAI_API_KEY", "").strip()
        for variable, name in ACCOUNT_HEADERS.items():
            if os.environ.get(variable):
                headers[name] = os.environ[variable].strip()
    if not key:
        raise failures.missing_key(endpoint, "OPENAI_API_KEY")
    if not (key.isascii() and key.isprintable()):
        raise ModelError(f"The API key for {endpoint.name} holds odd characters. Paste it again.", "setup")
    # A name and password in the URL take the key's place.
    if not urlsplit(url).username:
        headers["Authorization"] = f"Bearer {key}"
    return headers


async def _pieces(response: "ClientResponse", endpoint: Endpoint) -> AsyncIterator[bytes]:
    size = 0
    while piece := await response.content.readany():
        size += len(piece)
        if size > LARGEST_REPLY:
            message = (
                f"{endpoint.name} sent more than the limit of {LARGEST_REPLY // 2**20} MB. Set max tokens."
            )
            raise ModelError(message, "request", status=response.status)
        yield piece


async def _read(response: "ClientResponse", endpoint: Endpoint) -> bytes:
    return b"".join([piece async for piece in _pieces(response, endpoint)])


async def _events(response: "ClientResponse", endpoint: Endpoint) -> AsyncIterator[bytes]:
    """The data of each server-sent event. A server that does not stream has one: its whole reply."""
    others = []
    has_events = False
    async for line in _lines(response, endpoint):
        name, _, data = line.partition(b":")
        if name == b"data" and data.strip():
            has_events = True
            yield data.strip()
        elif name == b"error":
            raise failures.refused(Refusal(200, data.decode(errors="replace")), endpoint)
        elif name and not has_events:
            others.append(line)
    if others and not has_events:
        yield b"\n".join(others)


async def _lines(response: "ClientResponse", endpoint: Endpoint) -> AsyncIterator[bytes]:
    """aiohttp's own have a limit that one large tool call can pass."""
    unfinished: list[bytes] = []
    async for piece in _pieces(response, endpoint):
        *ended, rest = piece.split(b"\n")
        for end in ended:
            yield b"".join([*unfinished, end])
            unfinished.clear()
        unfinished.append(rest)
    yield b"".join(unfinished)


def _parsed(data: bytes, endpoint: Endpoint) -> Any:
    try:
        return json.loads(data.decode(errors="replace"))
    except (ValueError, RecursionError):
        raise failures.unreachable(endpoint) from None
