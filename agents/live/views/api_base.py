"""What every API route shares: the key, the limits, and errors as JSON."""

import asyncio
import logging
import time
from collections.abc import Callable
from functools import partial, wraps
from inspect import iscoroutinefunction
from typing import Any, TypeVar

from django.conf import settings
from django.core.exceptions import RequestDataTooBig
from django.http import HttpRequest, HttpResponseBase, JsonResponse

from agents.live import counters
from agents.live.callers import Caller, caller_with
from agents.live.serving import Stopping
from agents.models import Agent, ApiKey
from harness.accounts.models import TOKEN_PREFIX
from harness.db_threads.pool import OUTAGE, Pool
from harness.db_threads.writes import LONGEST_WAIT
from harness.errors import RatchetError, hit_a_bug
from harness.llm.calls import ModelError
from harness.text import DEEPEST_JSON, decode, parse_json, storable, storable_json
from harness.thin_path import thin
from harness.validation import checked

DEEPEST = DEEPEST_JSON
# A larger body is read in a thread, so that it holds up no stream.
SMALL_BODY = 2**16
# nginx's status for a request whose client left. It is only ever counted, never sent.
CLIENT_CLOSED = 499
CALLER = "ratchet.caller"
T = TypeVar("T")
View = Callable[..., HttpResponseBase]

logger = logging.getLogger(__name__)
request_log = logging.getLogger("ratchet.requests")
_threads = Pool(4, "API views")
_allowances: dict[int, tuple[float, float]] = {}


class Refusal(RatchetError):
    def __init__(self, status: int, code: str, message: str, **headers: str) -> None:
        super().__init__(message)
        self.status = status
        self.code = code
        self.headers = headers

    @classmethod
    def of(cls, error: Exception) -> "Refusal":
        if isinstance(error, Refusal):
            return error
        if isinstance(error, ModelError):
            return cls._of_model_error(error)
        if isinstance(error, Stopping):
            return cls(503, "server_stopping", str(error))
        if isinstance(error, RatchetError):
            return cls(400, "invalid_request", str(error))
        if isinstance(error, OUTAGE):
            logger.error("An API request failed, since the database did: %s", error)
            return cls(503, "database_error", "The database failed. Try again.")
        logger.error("An API request failed", exc_info=error)
        return cls(500, "server_error", hit_a_bug())

    @classmethod
    def _of_model_error(cls, error: ModelError) -> "Refusal":
        # Never 401 or 404: those would blame the caller's key or the agent's name.
        if error.status == 429 and error.fault == "passing":
            headers = {"Retry-After": f"{max(1, error.wait):.0f}"}
            return cls(429, "provider_rate_limit", str(error), **headers)
        if error.fault == "request":
            return cls(400, "provider_error", str(error))
        if error.status in (408, 504):
            return cls(504, "provider_error", str(error))
        return cls(502, "provider_error", str(error))

    def body(self) -> dict[str, Any]:
        return {"error": {"message": str(self), "type": self._kind(), "param": None, "code": self.code}}

    def response(self) -> JsonResponse:
        return JsonResponse(self.body(), status=self.status, headers=self.headers)

    def _kind(self) -> str:
        if self.status >= 500:
            return "server_error"
        kinds = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}
        return kinds.get(self.status, "invalid_request_error")


Refuse = Callable[[HttpRequest, Refusal], HttpResponseBase]


def _as_json(request: HttpRequest, refusal: Refusal) -> HttpResponseBase:
    return refusal.response()


def api(method: str | None, refuse: Refuse = _as_json) -> Callable[[Callable[..., Any]], View]:
    """The view is given the key's agent after the request. An async one runs on the loop, and any other in a thread."""

    def decorate(view: Callable[..., Any]) -> View:
        @wraps(view)
        async def guarded(request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
            started = time.monotonic()
            status = CLIENT_CLOSED
            try:
                response = await _answer_or_refuse(view, method, request, kwargs, refuse)
                status = response.status_code
                return response
            finally:
                _note(request, view.__name__, status, time.monotonic() - started)

        return thin(guarded)

    return decorate


async def _answer_or_refuse(
    view: Callable[..., Any],
    method: str | None,
    request: HttpRequest,
    arguments: dict[str, Any],
    refuse: Refuse,
) -> HttpResponseBase:
    try:
        agent = await _admit(request)
        if method and request.method != method:
            raise Refusal(405, "method_not_allowed", f"Use {method}.", Allow=method)
        if not agent.answers_to(arguments.pop("name", agent.name)):
            raise Refusal(403, "wrong_agent", f"This key belongs to {agent.name}.")
        if iscoroutinefunction(view):
            return await view(request, agent, **arguments)
        return await in_thread(view, request, agent, **arguments)
    except Exception as error:
        return refuse(request, Refusal.of(error))


async def in_thread(function: Callable[..., T], /, *args: Any, **kwargs: Any) -> T:
    """For work that must have the database, and may wait for it."""
    return await _threads.run_within(LONGEST_WAIT, partial(function, *args, **kwargs))


def _note(request: HttpRequest, route: str, status: int, seconds: float) -> None:
    agent = caller_of(request).agent.name if CALLER in request.META else ""
    counters.count_request(agent, route, status)
    if request_log.isEnabledFor(logging.INFO):
        fields = {"agent": agent, "route": route, "status": status, "ms": round(1000 * seconds, 1)}
        request_log.info("%s %s %s in %s ms", *fields.values(), extra={"fields": fields})


def caller_of(request: HttpRequest) -> Caller:
    caller: Caller = request.META[CALLER]
    return caller


async def _admit(request: HttpRequest) -> Agent:
    secret = bearer_secret(request)
    caller = await caller_with(secret) if secret else None
    if caller is None:
        message = "Send `Authorization: Bearer KEY`, with a key from `ratchet create_key AGENT` that is not revoked."
        if secret.startswith(TOKEN_PREFIX):
            message = f"That is a personal token, which opens only the routes under /api/v1/. {message}"
        raise Refusal(401, "invalid_api_key", message, **{"WWW-Authenticate": "Bearer"})
    request.META[CALLER] = caller
    rate = caller.agent.settings.requests_per_second
    if not _take_from_allowance(caller.key, rate):
        message = f"This key may make {rate} requests a second."
        raise Refusal(429, "rate_limit_exceeded", message, **{"Retry-After": "1"})
    return caller.agent


def bearer_secret(request: HttpRequest) -> str:
    scheme, _, secret = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
    if scheme.lower() != "bearer":
        return ""
    return str(secret.strip())


def _take_from_allowance(key: ApiKey, rate: int) -> bool:
    """A token bucket that holds two seconds' worth of requests. Return False if it is empty."""
    burst = 2 * rate
    clock = time.monotonic()
    left, since = _allowances.get(key.pk, (burst, clock))
    left = min(burst, left + (clock - since) * rate)
    is_allowed = left >= 1
    if is_allowed:
        left -= 1
    _allowances[key.pk] = (left, clock)
    return is_allowed


def body(request: HttpRequest, shape: type[T]) -> T:
    try:
        data = request.body
    except RequestDataTooBig:
        limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE / 2**20
        message = f"The body is larger than the limit of {limit:g} MB."
        raise Refusal(413, "request_too_large", message) from None
    text = decode(data, "The body")
    value = parse_json(text, "The body")
    return checked(shape, storable_json(value, "The body"), "The body")


async def body_async(request: HttpRequest, shape: type[T]) -> T:
    if int(request.META.get("CONTENT_LENGTH") or 0) <= SMALL_BODY:
        return body(request, shape)
    return await asyncio.to_thread(body, request, shape)


def conversation_key(text: str) -> str:
    if not 0 < len(text) <= 200:
        raise RatchetError("A conversation key has 1 to 200 characters.")
    return storable(text)


@api(None)
async def not_found(request: HttpRequest, agent: Agent, rest: str) -> HttpResponseBase:
    raise Refusal(404, "unknown_url", "There is no such route.")
