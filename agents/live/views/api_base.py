"""What every API route shares: the key, the limits, and errors as JSON."""

import logging
import threading
import time
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

from django.conf import settings
from django.core.exceptions import RequestDataTooBig
from django.db import OperationalError
from django.http import HttpRequest, HttpResponseBase, JsonResponse

from agents.models import Agent, ApiKey
from harness.errors import RatchetError
from harness.llm.calls import ModelError
from harness.text import DEEPEST_JSON, decode, parse_json, storable, storable_json
from harness.validation import checked

DEEPEST = DEEPEST_JSON
T = TypeVar("T")
View = Callable[..., HttpResponseBase]

logger = logging.getLogger(__name__)
_lock = threading.Lock()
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
        if isinstance(error, RatchetError):
            return cls(400, "invalid_request", str(error))
        logger.error("An API request failed", exc_info=error)
        if isinstance(error, OperationalError):
            return cls(503, "database_error", "The database failed. Try again.")
        return cls(500, "server_error", "Ratchet hit a bug. The server's log has the details.")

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

    def _kind(self) -> str:
        if self.status >= 500:
            return "server_error"
        kinds = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}
        return kinds.get(self.status, "invalid_request_error")


def api(method: str | None) -> Callable[[View], View]:
    """The view is given the key's agent after the request."""

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
            try:
                agent = _admit(request)
                if method and request.method != method:
                    raise Refusal(405, "method_not_allowed", f"Use {method}.", Allow=method)
                if kwargs.pop("name", agent.name) != agent.name:
                    raise Refusal(403, "wrong_agent", f"This key belongs to {agent.name}.")
                response = view(request, agent, **kwargs)
            except Exception as error:
                refusal = Refusal.of(error)
                response = JsonResponse(refusal.body(), status=refusal.status, headers=refusal.headers)
            if isinstance(response, JsonResponse):
                response["Content-Length"] = len(response.content)  # Or waitress closes the connection.
            return response

        return guarded

    return decorate


def _admit(request: HttpRequest) -> Agent:
    key = _bearer_key(request)
    if key is None:
        message = "Send `Authorization: Bearer KEY`, with a key from `ratchet create_key AGENT` that is not revoked."
        raise Refusal(401, "invalid_api_key", message, **{"WWW-Authenticate": "Bearer"})
    rate = key.agent.settings.requests_per_second
    if not _take_from_allowance(key, rate):
        message = f"This key may make {rate} requests a second."
        raise Refusal(429, "rate_limit_exceeded", message, **{"Retry-After": "1"})
    return key.agent


def _bearer_key(request: HttpRequest) -> ApiKey | None:
    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        return None
    return ApiKey.find(secret.strip())


def _take_from_allowance(key: ApiKey, rate: int) -> bool:
    """A token bucket that holds two seconds' worth of requests. Return False if it is empty."""
    burst = 2 * rate
    with _lock:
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


def conversation_key(text: str) -> str:
    if not 0 < len(text) <= 200:
        raise RatchetError("A conversation key has 1 to 200 characters.")
    return storable(text)


@api(None)
def not_found(request: HttpRequest, agent: Agent, rest: str) -> HttpResponseBase:
    raise Refusal(404, "unknown_url", "There is no such route.")
