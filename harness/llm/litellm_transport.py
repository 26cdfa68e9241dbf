"""Model calls through litellm, which knows every provider."""

import asyncio
import json
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

from harness.llm import adaptations, catalog, chat_format, failures, rate_limits
from harness.llm.calls import Call, Delta, Embedded, ModelError, Request
from harness.llm.chunks import Chunks
from harness.llm.endpoints import Endpoint
from harness.llm.library import litellm, no_bookkeeping
from harness.llm.litellm_failures import explain
from harness.llm.usage import Usage


class LiteLLM:
    def serves(self, endpoint: Endpoint) -> bool:
        return True

    async def prepare(self, endpoint: Endpoint, request: Request) -> None:
        if not litellm.cache_info().currsize:
            await asyncio.to_thread(litellm)
            await asyncio.to_thread(catalog.load)
        if request.options or request.temperature is not None:
            # For some providers litellm asks the server. The answer is kept.
            await asyncio.to_thread(_parameters_of, endpoint.litellm_name)

    async def complete(self, endpoint: Endpoint, request: Request) -> Call:
        options = arguments(endpoint, request)
        witness = no_bookkeeping(endpoint.litellm_name, options["messages"])
        try:
            with explained(endpoint):
                response = await litellm().acompletion(**options, litellm_logging_obj=witness)
        except ModelError as error:
            # litellm gives up on a reply with odd usage, and loses the words of some errors inside one.
            body = _parsed(witness.body)
            if error.status not in (None, 200) or not {"choices", "error"} & body.keys():
                raise
            return chat_format.read(body, endpoint, request)
        return as_call(response, endpoint, request)

    async def stream(self, endpoint: Endpoint, request: Request) -> AsyncGenerator[Delta | Call, None]:
        options = arguments(endpoint, request) | {"stream": True}
        chunks = Chunks(endpoint)
        with explained(endpoint):
            source = await litellm().acompletion(**options)
            try:
                async for chunk in source:
                    delta = chunks.add(_as_sent(chunk, "delta"))
                    if delta:
                        yield delta
            finally:
                with suppress(Exception):
                    await source.aclose()
        chat_format.raise_if_failed({"choices": [{"finish_reason": source.received_finish_reason}]}, endpoint)
        call = chunks.whole(request)
        call.notes = _notes(endpoint, request)
        yield call

    async def embed(self, endpoint: Endpoint, texts: list[str], seconds: float) -> Embedded:
        with explained(endpoint):
            response = await litellm().aembedding(
                model=endpoint.litellm_name,
                input=texts,
                api_base=endpoint.base_url,
                api_key=endpoint.key,
                timeout=seconds,
                max_retries=0,
            )
            items = sorted(response.data, key=lambda item: item["index"] or 0)
            vectors = [item["embedding"] for item in items]
        usage = Usage.read({"prompt_tokens": getattr(response.usage, "prompt_tokens", 0)})
        return Embedded(vectors, usage.input, catalog.cost(endpoint.litellm_name, usage))


@contextmanager
def explained(endpoint: Endpoint) -> Iterator[None]:
    try:
        yield
    except (TimeoutError, ModelError):
        raise
    except Exception as error:
        raise explain(error, endpoint) from None


def arguments(endpoint: Endpoint, request: Request) -> dict[str, Any]:
    # With drop_params, litellm would leave the tools out and say nothing.
    if request.options.get("tools") and "tools" in _dropped(endpoint, request):
        raise ModelError(failures.cannot_call_tools(endpoint.name), "setup")
    chosen: dict[str, Any] = chat_format.parameters(request) | {
        "model": endpoint.litellm_name,
        # litellm edits messages in place for some providers.
        "messages": [dict(message) for message in request.messages],
        "extra_body": chat_format.extra_fields(request) or None,
        "api_base": endpoint.base_url,
        "api_key": endpoint.key,
        "timeout": request.seconds,
        "max_retries": 0,
        "drop_params": True,
    }
    if endpoint.base_url:
        # litellm cannot know what a server of one's own takes.
        chosen["allowed_openai_params"] = list(request.options) or None
    return {name: value for name, value in chosen.items() if value is not None}


def _dropped(endpoint: Endpoint, request: Request) -> list[str]:
    """The settings that litellm does not send to this model."""
    given = [name for name, value in request.options.items() if value is not None]
    if request.temperature is not None:
        given.append("temperature")
    if endpoint.base_url or not given:
        return []
    taken = _parameters_of(endpoint.litellm_name) or given
    return [name for name in given if name not in taken and name != "stream_options"]


@cache
def _parameters_of(model: str) -> list[str] | None:
    with suppress(Exception):
        return list(litellm().get_supported_openai_params(model))
    return None


def _notes(endpoint: Endpoint, request: Request) -> str:
    return "\n".join(adaptations.left_out(name, endpoint) for name in _dropped(endpoint, request))


def as_call(response: Any, endpoint: Endpoint, request: Request) -> Call:
    call = chat_format.read(_as_sent(response, "message"), endpoint, request)
    call.notes = _notes(endpoint, request)
    headers = response._hidden_params.get("additional_headers") or {}
    call.limits = rate_limits.among({name.removeprefix("llm_provider-"): headers[name] for name in headers})
    if call.tokens and not endpoint.base_url:
        call.cost = _cost(response, endpoint) or call.cost
    return call


def _as_sent(response: Any, part: str) -> dict[str, Any]:
    """litellm moves the fields that it does not know into `provider_specific_fields`. Put them back."""
    body = response.model_dump(exclude_none=True, warnings=False)
    for choice in body.get("choices", []):
        moved = choice.pop("provider_specific_fields", {})
        choice["error"] = moved.get("error")
        if moved.get("native_finish_reason") in chat_format.FAILED:
            choice["finish_reason"] = moved["native_finish_reason"]
        message = choice.get(part) or {}
        moved = message.pop("provider_specific_fields", {})
        choice[part] = moved | message
        if moved.get("thought_signatures"):
            choice[part]["provider_specific_fields"] = {"thought_signatures": moved["thought_signatures"]}
    return dict(body)


def _parsed(body: Any) -> dict[str, Any]:
    if isinstance(body, str | bytes):
        with suppress(ValueError, RecursionError):
            body = json.loads(body)
    return body if isinstance(body, dict) else {}


def _cost(response: Any, endpoint: Endpoint) -> float:
    """litellm knows more than its list does, such as regions and what OpenRouter says that it charged.

    It says 0 when it has no price.
    """
    with suppress(Exception):
        charged = response._hidden_params["additional_headers"]["llm_provider-x-litellm-response-cost"]
        return float(charged)
    with suppress(Exception):
        return float(litellm().completion_cost(response, model=endpoint.litellm_name))
    return 0
