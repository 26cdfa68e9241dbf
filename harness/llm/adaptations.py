"""Changes to a request that a model turns out to need, such as leaving out a setting that it refuses."""

import re
from dataclasses import replace
from typing import Any

from harness.llm.calls import ModelError, Request
from harness.llm.chat_format import REASONING_STATE
from harness.llm.endpoints import Endpoint

MAX_TOKENS = "max_tokens"
RESPONSES = "responses"
EARLIER_REASONING = "earlier reasoning"
# Not a change to the request. The model's template opens <think>, so a stream must wait for the closing tag.
THINKS_UNANNOUNCED = "thinks unannounced"
# A model may allow these only at their defaults. For any other, a refused value is the sender's mistake.
SAMPLING = ("temperature", "top_p")
OPTIONAL = (
    *SAMPLING,
    "reasoning_effort",
    "seed",
    "stop",
    "presence_penalty",
    "frequency_penalty",
    "logit_bias",
    "parallel_tool_calls",
    "stream_options",
)
# "Unsupported parameter: 'stop'", "Unrecognized request argument supplied: seed"
NO_SUCH_SETTING = re.compile(
    r"""
    (unsupported|unknown|unrecognized) \ (request\ )? (param|argument|field|name)
    | not\ support\ param | extra\ inputs\ are\ not
    """,
    re.IGNORECASE | re.VERBOSE,
)
# "property 'seed' is unsupported". In "reasoning_effort 'huge' is not supported", it finds the value.
NAMED_AS_REFUSED = re.compile(r"\b(\w{1,40})\W{1,2}is (?:unsupported|not supported|deprecated)")
# "Only the default (1) value is supported", "invalid temperature: only 1 is allowed"
ONLY_THE_DEFAULT = re.compile(r"only the default|only 1 is allowed", re.IGNORECASE)


def called_for(error: ModelError, request: Request) -> str | None:
    """The adaptation that might get this request accepted. `request` is as it was sent.

    There is none for one wrong value, since an adaptation holds for every caller of the model.
    """
    said = error.said
    if error.status not in (400, 404, 422):
        return None
    if "v1/responses" in said or said.startswith("Function tools with reasoning_effort"):
        return RESPONSES
    words = set(re.findall(r"\w+", said))
    refused = set(NAMED_AS_REFUSED.findall(said))
    if NO_SUCH_SETTING.search(said):
        refused |= words
    if ONLY_THE_DEFAULT.search(said):
        refused |= words.intersection(SAMPLING)
    if request.max_tokens and MAX_TOKENS in refused:
        return MAX_TOKENS
    if refused & _reasoning_fields(request):
        return EARLIER_REASONING
    return next((_without(name, request) for name in _settings(request) if name in refused), None)


def applied(names: set[str], endpoint: Endpoint, request: Request) -> tuple[Endpoint, Request, list[str]]:
    """The endpoint and the request to use, and a sentence for each change that a user should know of."""
    notes: list[str] = []
    if not names:
        return endpoint, request, notes
    refused = [name for name in _settings(request) if _without(name, request) in names]
    options = {name: value for name, value in request.options.items() if name not in refused}
    changes: dict[str, Any] = {"options": options}
    if "temperature" in refused:
        changes["temperature"] = None
    notes += [left_out(name, endpoint) for name in refused if name != "stream_options"]
    if MAX_TOKENS in names and request.max_tokens:
        options["max_completion_tokens"] = request.max_tokens
        changes["max_tokens"] = None
        notes.append(
            f"{endpoint.name} refuses max_tokens, so the limit went as max_completion_tokens, "
            "which also counts its reasoning."
        )
    if EARLIER_REASONING in names and _reasoning_fields(request):
        changes["messages"] = [
            {key: value for key, value in message.items() if key not in REASONING_STATE}
            for message in request.messages
        ]
        notes.append(f"{endpoint.name} refuses the reasoning of earlier turns, so that was left out.")
    if RESPONSES in names:
        provider, _, model_id = endpoint.litellm_name.partition("/")
        endpoint = replace(endpoint, litellm_name=f"{provider}/responses/{model_id}")
        notes.append(f"{endpoint.name} needs OpenAI's Responses API, so it is called through litellm.")
    return endpoint, replace(request, **changes), notes


def point_to_extra_fields(error: ModelError, request: Request) -> None:
    """A field of `extra_body` is never left out, since only the user knows what it is for."""
    named = [name for name in request.extra_body if name in error.said]
    if named and error.status in (400, 422):
        error.args = (f"{error} (Correct or remove {named[0]} in the version's model options.)",)


def left_out(setting: str, endpoint: Endpoint) -> str:
    return f"{endpoint.name} does not take {setting}, so that was left out."


def _settings(request: Request) -> list[str]:
    given = request.options | {"temperature": request.temperature}
    return [name for name in OPTIONAL if given.get(name) is not None]


def _without(setting: str, request: Request) -> str:
    """Some models take a temperature at one reasoning effort and not at another."""
    effort = request.options.get("reasoning_effort")
    if effort and setting in SAMPLING:
        return f"without {setting} at {effort!s:.20}"
    return f"without {setting}"


def _reasoning_fields(request: Request) -> set[str]:
    return {key for message in request.messages for key in message if key in REASONING_STATE}
