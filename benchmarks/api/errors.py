"""Read a request strictly, and turn whatever goes wrong into the error that the agents' routes give."""

from typing import Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent
from django.http import HttpRequest
from ninja.errors import HttpError, ValidationError
from ninja.parser import Parser

from agents.live.views.api_base import Refusal
from agents.models.lineage import Conflicted
from harness.errors import NeedsConfirmation, RatchetError
from harness.json_values import name_of
from harness.text import decode, parse_json, storable_json, trim

PROBLEMS_SHOWN = 10
# Pydantic's words for these name our classes, or say little.
_PLAINER = {"extra_forbidden": "There is no such field", "model_type": "Input should be a JSON object"}


class StrictParser(Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        value = parse_json(decode(request.body, "The body"), "The body")
        if storable_json(value, "The body") != value:
            raise RatchetError(
                "The body holds a NUL, a lone surrogate or a number too large to store. Take that out."
            )
        return value


def refusal_of(error: Exception) -> Refusal:
    # Ninja wraps what the parser raises.
    if isinstance(error, HttpError) and isinstance(error.__cause__, Exception):
        error = error.__cause__
    if isinstance(error, ValidationError):
        problems = [_in_words(problem) for problem in error.errors[:PROBLEMS_SHOWN]]
        return Refusal(400, "invalid_request", " ".join(problems))
    if isinstance(error, RequestDataTooBig):
        limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE / 2**20
        return Refusal(413, "request_too_large", f"The body is larger than the limit of {limit:g} MB.")
    if isinstance(error, TooManyFieldsSent):
        return Refusal(400, "invalid_request", "The address has too many parameters.")
    if isinstance(error, NeedsConfirmation):
        message = f'{str(error).rstrip()}\nTo go ahead, send it again with "confirm": true.'
        return Refusal(409, "needs_confirmation", message)
    if isinstance(error, Conflicted):
        return Refusal(409, "merge_conflict", str(error))
    return Refusal.of(error)


def _in_words(problem: dict[str, Any]) -> str:
    """A place is such as ("body", "body", "budget", "calls"): the source, the view's argument, and the field."""
    source, *path = problem["loc"]
    if source == "body":
        path = path[1:]
    place = f"The {source}"
    if path:
        place += f", {trim(name_of(tuple(path)), 100)}"
    return f"{place}: {_PLAINER.get(problem['type'], problem['msg'])}."
