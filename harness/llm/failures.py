"""Turn a provider's failure into words that say what to do."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from harness.llm import rate_limits
from harness.llm.calls import Fault, ModelError
from harness.llm.endpoints import Endpoint
from harness.secrets import scrub_error
from harness.text import storable, trim

LONGEST_BODY = 20_000
# A quota for the day comes with a wait of seconds, which is no use.
DAILY_WAIT = 3600

# "does not support tools", "Unsupported parameter: 'tools'", "No endpoints found that support tool use"
_REFUSES_TOOLS = r"""
    ( not\ support | cannot\ call | unsupported\ (param\w*|value)\W+ | endpoints\ found\ that\ support )
    .{0,30}
    \b (tools? | function.calling) \b
"""
# "tool calling is not currently supported", "'tools' not enabled"
_TOOLS_ARE_OFF = r"""
    \b (tools | tool\ use | tool\ calling | function.calling)
    \W{1,3}
    ((is|are)\ )? not\ (currently\ )? (supported|enabled)
"""
# "tool choice requires --enable-auto-tool-choice", "tools param requires --jinja flag"
_NEEDS_A_FLAG = r"enable-auto-tool-choice | tools\ param\ requires"
# As Ollama, vLLM, llama.cpp, OpenRouter and the embedded engine put it.
NO_TOOLS = re.compile(f"{_REFUSES_TOOLS} | {_TOOLS_ARE_OFF} | {_NEEDS_A_FLAG}", re.IGNORECASE | re.VERBOSE)
# The rest are as the table in docs/providers.md has them.
FLAGGED = re.compile(r"flagged|moderation|guardrail", re.IGNORECASE)
CAP_REACHED = re.compile(r"limit exceeded", re.IGNORECASE)
BAD_KEY = re.compile(r"API key not valid|API key expired|Incorrect API key", re.IGNORECASE)
NO_CREDIT = re.compile(r"credit balance is too low|reached your specified API usage limits", re.IGNORECASE)
TOO_LONG = re.compile(
    r"""
    context[\ _](length|window|size) | prompt\ is\ too\ long | request\ too\ large
    | exceeds\ the\ maximum\ number\ of\ tokens
    """,
    re.IGNORECASE | re.VERBOSE,
)


@dataclass(frozen=True)
class Refusal:
    """A provider's answer that is not a reply."""

    status: int
    body: str
    # With names in lower case.
    headers: dict[str, str] = field(default_factory=dict)

    @property
    def error(self) -> dict[str, Any]:
        """OpenAI's error object, from any of the wrappings that providers give it."""
        try:
            found = json.loads(self.body)
        except (ValueError, RecursionError):
            return {"message": self.body}
        if isinstance(found, list) and found:
            found = found[0]
        if isinstance(found, dict):
            found = found.get("error") or found.get("detail") or found
        return found if isinstance(found, dict) else {"message": found}

    @property
    def words(self) -> str:
        error = self.error
        words = str(error.get("message") or self.body)
        # OpenRouter says only "Provider returned error", and keeps the rest here.
        with suppress(KeyError, TypeError):
            words += f": {error['metadata']['raw']}"
        return storable(scrub_error(words))[:LONGEST_BODY].strip()


def cannot_call_tools(name: str) -> str:
    return f"{name} cannot call tools. Choose another model, or switch the agent's tools off."


def missing_key(endpoint: Endpoint, variable: str) -> ModelError:
    advice = f"Set {variable} and start Ratchet again, or add it in Site settings."
    return ModelError(f"{endpoint.name} needs an API key. {advice}", "setup")


def unreachable(endpoint: Endpoint, cause: str = "") -> ModelError:
    target = endpoint.name
    if endpoint.base_url:
        _credentials, _, host = urlsplit(endpoint.base_url).netloc.rpartition("@")
        target += f" at {host}"
    message = f"Cannot reach {target}, or it is not a model's API. Check the URL and that it is up. {cause}"
    return ModelError(message.strip(), "passing")


def within_a_reply(holder: dict[str, Any], endpoint: Endpoint) -> ModelError:
    """A failure that came with status 200. Its code, if that is a status, says what kind it is."""
    body = json.dumps({"error": holder.get("error") or holder})
    code = str(Refusal(200, body).error.get("code"))
    status = 200
    if code == "rate_limit_exceeded":
        status = 429
    elif re.fullmatch(r"[45]\d\d", code, re.ASCII):
        status = int(code)
    return refused(Refusal(status, body), endpoint)


def refused(refusal: Refusal, endpoint: Endpoint) -> ModelError:
    words = refusal.words
    wait = rate_limits.wait_asked(refusal.headers, refusal.body[:LONGEST_BODY])
    message, fault = _diagnose(refusal, words, endpoint.name, wait)
    if refusal.status == 429 and fault == "passing" and _is_daily(refusal):
        message = f"{endpoint.name} has used up its quota for the day. Retry tomorrow, or raise the quota."
        wait = max(wait, DAILY_WAIT)
    if words:
        message += f" The provider said: {trim(words, 300)}"
    error = ModelError(message, fault, status=refusal.status, wait=wait)
    error.said = words
    return error


def _diagnose(refusal: Refusal, words: str, name: str, wait: float) -> tuple[str, Fault]:
    status = refusal.status
    codes = [refusal.error.get("code"), refusal.error.get("type")]
    if status == 403 and CAP_REACHED.search(words[:100]):
        return f"The key for {name} has reached its spending limit. Raise that, then retry.", "setup"
    if status == 403 and FLAGGED.search(words):
        return f"The provider's moderation refused this input for {name}.", "request"
    if status in (401, 403) or (status == 400 and BAD_KEY.match(words)):
        return f"The provider refused the API key for {name}. Check the key and what it may use.", "setup"
    if status == 402 and (wait or "in_flight_budget" in refusal.body):
        return f"The credit for {name} is held by calls in flight. Wait and retry.", "passing"
    if status == 402 or "insufficient_quota" in codes or NO_CREDIT.search(words[:100]):
        return f"The account behind {name} is out of credit. Top it up, then retry.", "setup"
    if status not in (408, 429) and NO_TOOLS.search(words):
        return cannot_call_tools(name), "setup"
    if status == 404:
        return f"The provider has no model called {name}. Check the name and the provider's URL.", "setup"
    if status == 413 or TOO_LONG.search(f"{words} {codes}"):
        return f"The request is too long for {name}. Shorten the prompt or the case.", "request"
    if status == 429:
        return f"{name} is rate limited. Wait and retry, or lower the concurrency.", "passing"
    if status in (408, 504):
        return f"{name} did not answer in time. Retry later.", "passing"
    if 400 <= status < 500:
        return f"{name} refused the request. Check the model's name and settings.", "request"
    if status == 200:
        return f"{name} failed while it was answering. Retry later.", "passing"
    return f"{name} failed with status {status}. Retry later.", "passing"


def _is_daily(refusal: Refusal) -> bool:
    return "PerDay" in refusal.body and "PerMinute" not in refusal.body
