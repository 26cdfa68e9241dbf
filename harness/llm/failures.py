"""Turn a provider's failure into words that say what to do."""

import re
import time
from email.utils import parsedate_to_datetime
from urllib.parse import urlsplit

from harness.llm.calls import Fault, ModelError
from harness.llm.endpoints import Endpoint
from harness.llm.library import litellm
from harness.secrets import scrub_error
from harness.text import storable, trim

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


def cannot_call_tools(name: str) -> str:
    return f"{name} cannot call tools. Choose another model, or switch the agent's tools off."


def explain(error: Exception, endpoint: Endpoint) -> ModelError:
    said = _provider_words(error)
    headers = getattr(error, "litellm_response_headers", None) or {}
    # litellm reports a refused connection as status 500, but only a real reply has headers.
    answered = bool(headers)
    status = getattr(error, "status_code", None)
    message, fault = _diagnose(error, endpoint, status, answered=answered)
    if not answered:
        return ModelError(message, fault)
    if said:
        message += f" The provider said: {said}"
    return ModelError(message, fault, status=status, wait=_retry_after(headers))


def _provider_words(error: Exception) -> str:
    without_prefix = scrub_error(str(error)).split("Exception - ", 1)[-1]
    return storable(trim(without_prefix.strip(), 300))


def _diagnose(
    error: Exception, endpoint: Endpoint, status: int | None, *, answered: bool
) -> tuple[str, Fault]:
    name = endpoint.name
    text = str(error)
    advice = _setup_advice(text, endpoint, status, answered=answered)
    if advice:
        return advice, "setup"
    if status == 429:
        return f"{name} is rate limited. Wait and retry, or lower the concurrency.", "passing"
    if isinstance(error, litellm().ContextWindowExceededError):
        return f"The request is too long for {name}. Shorten the prompt or the case.", "request"
    if status in (408, 504):
        return f"{name} did not answer in time. Retry later.", "passing"
    if status is not None and 400 <= status < 500:
        advice = f"{name} refused the request. Check the model's name and settings."
        if not answered:
            advice += f" {trim(scrub_error(text), 300)}"
        return advice, "request"
    if answered:
        return f"{name} failed with status {status}. Retry later.", "passing"
    return _cannot_reach(endpoint), "passing"


def _setup_advice(text: str, endpoint: Endpoint, status: int | None, *, answered: bool) -> str | None:
    """What a person must do before any call can work, if the failure is of that kind."""
    name = endpoint.name
    if "LLM Provider NOT provided" in text:
        return (
            f"Unknown model “{name}”. Write it as provider/model, such as openai/gpt-4o-mini, "
            "or add its provider in Settings."
        )
    if not answered:
        variable = _missing_key(endpoint)
        if variable:
            return f"{name} needs an API key. Set {variable} and start Ratchet again, or add it in Settings."
    if status in (401, 403):
        return f"The provider refused the API key for {name}. Check the key and what it may use."
    if status not in (408, 429) and NO_TOOLS.search(text):
        return cannot_call_tools(name)
    if status == 404:
        return f"The provider has no model called {name}. Check the name and the provider's URL."
    if status == 402 or "insufficient_quota" in text or "exceeded your current quota" in text:
        return f"The account behind {name} is out of credit. Top it up, then retry."
    return None


def _cannot_reach(endpoint: Endpoint) -> str:
    target = endpoint.name
    if endpoint.base_url:
        _credentials, _, host = urlsplit(endpoint.base_url).netloc.rpartition("@")
        target += f" at {host}"
    return f"Cannot reach {target}, or it is not a model's API. Check the URL and that it is up."


def _missing_key(endpoint: Endpoint) -> str | None:
    if endpoint.key:
        return None
    missing = litellm().validate_environment(endpoint.litellm_name)["missing_keys"]
    return next((name for name in missing if name.endswith("_KEY")), None)


def _retry_after(headers: dict[str, str]) -> float:
    """Retry-After holds seconds or an HTTP date."""
    value = headers.get("retry-after", "").strip()
    if value.replace(".", "", 1).isdecimal():
        return float(value)
    try:
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    except ValueError:
        return 0
