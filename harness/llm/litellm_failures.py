"""Find what a provider said inside one of litellm's exceptions."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from harness.llm import failures
from harness.llm.calls import ModelError
from harness.llm.endpoints import Endpoint
from harness.llm.failures import Refusal
from harness.llm.library import litellm

DEEPEST_CAUSE = 8


def explain(error: Exception, endpoint: Endpoint) -> ModelError:
    text = str(error)
    if "LLM Provider NOT provided" in text:
        advice = (
            "Write it as provider/model, such as openai/gpt-4o-mini, or add its provider in Site settings."
        )
        return ModelError(f"Unknown model “{endpoint.name}”. {advice}", "setup")
    status = getattr(error, "status_code", None)
    words = text.split("Exception - ", 1)[-1].partition(" Original exception:")[0]
    # litellm reports a refused connection as status 500, but only a real reply has headers.
    headers = getattr(error, "litellm_response_headers", None)
    if headers and isinstance(status, int):
        lowered = {name.lower(): value for name, value in headers.items()}
        return failures.refused(Refusal(status, _body(error) or words, lowered), endpoint)
    for cause in _causes(error):
        body = getattr(cause, "body", None)
        if isinstance(body, dict) and body:
            return failures.within_a_reply(json.loads(json.dumps(body, default=str)), endpoint)
    if isinstance(error, litellm().exceptions.MidStreamFallbackError):
        return failures.within_a_reply({"error": words}, endpoint)
    variable = _missing_key(endpoint)
    if variable:
        return failures.missing_key(endpoint, variable)
    if isinstance(status, int) and status != 500:
        # Nothing came from the provider, so a job must not take it for one that has answered.
        unanswered = failures.refused(Refusal(status, words), endpoint)
        unanswered.status = None
        return unanswered
    return failures.unreachable(endpoint)


def _causes(error: BaseException | None) -> Iterator[Any]:
    for _ in range(DEEPEST_CAUSE):
        if error is None:
            return
        yield error
        error = error.__cause__ or error.__context__


def _body(error: Exception) -> str:
    for cause in _causes(error):
        with suppress(AttributeError, RuntimeError):
            if cause.response.text:
                return str(cause.response.text)
    return ""


def _missing_key(endpoint: Endpoint) -> str | None:
    if endpoint.key:
        return None
    missing = litellm().validate_environment(endpoint.litellm_name)["missing_keys"]
    return next((name for name in missing if name.endswith("_KEY")), None)
