"""Model calls through litellm, which knows every provider."""

import asyncio
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

from harness.llm import failures
from harness.llm.calls import Call, Delta, Embedded, ModelError, Request
from harness.llm.endpoints import Endpoint, split_name
from harness.llm.library import litellm, no_bookkeeping


class LiteLLM:
    def serves(self, endpoint: Endpoint) -> bool:
        return True

    async def prepare(self, endpoint: Endpoint, request: Request) -> None:
        if not litellm.cache_info().currsize:
            await asyncio.to_thread(litellm)
        if request.options.get("tools"):
            # For some providers litellm asks the server. The answer is kept.
            await asyncio.to_thread(_takes_tools, endpoint.litellm_name)

    async def complete(self, endpoint: Endpoint, request: Request) -> Call:
        options = arguments(endpoint, request)
        if endpoint.base_url:
            options["litellm_logging_obj"] = no_bookkeeping(endpoint.litellm_name, options["messages"])
        with explained(endpoint):
            response = await litellm().acompletion(**options)
        return as_call(response, endpoint, request)

    async def stream(self, endpoint: Endpoint, request: Request) -> AsyncGenerator[Delta | Call, None]:
        options = arguments(endpoint, request) | {"stream": True, "stream_options": {"include_usage": True}}
        chunks = []
        with explained(endpoint):
            source = await litellm().acompletion(**options)
            try:
                async for chunk in source:
                    chunks.append(chunk)
                    delta = _delta(chunk)
                    if delta:
                        yield delta
            finally:
                with suppress(Exception):
                    await source.aclose()
        if not chunks:
            raise ModelError(f"{endpoint.name} sent an empty stream. Retry later.", "passing", status=200)
        # It counts the tokens itself if the provider did not, which is slow.
        response = await asyncio.to_thread(litellm().stream_chunk_builder, chunks, request.messages)
        yield as_call(response, endpoint, request)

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
        tokens = getattr(response.usage, "prompt_tokens", 0) or 0
        return Embedded(vectors, tokens, _cost(response, endpoint, Call(endpoint.name, input_tokens=tokens)))


@contextmanager
def explained(endpoint: Endpoint) -> Iterator[None]:
    try:
        yield
    except TimeoutError:
        raise
    except Exception as error:
        raise failures.explain(error, endpoint) from None


def arguments(endpoint: Endpoint, request: Request) -> dict[str, Any]:
    # With drop_params, litellm would leave the tools out and say nothing.
    if request.options.get("tools") and not _takes_tools(endpoint.litellm_name):
        raise ModelError(failures.cannot_call_tools(endpoint.name), "setup")
    chosen: dict[str, Any] = request.options | {
        "model": endpoint.litellm_name,
        # litellm edits messages in place for some providers.
        "messages": [dict(message) for message in request.messages],
        "api_base": endpoint.base_url,
        "api_key": endpoint.key,
        "max_tokens": request.max_tokens,
        "temperature": request.temperature,
        "timeout": request.seconds,
        "max_retries": 0,
        "drop_params": True,
    }
    if request.schema:
        schema = {"name": request.schema["title"], "schema": request.schema, "strict": True}
        chosen["response_format"] = {"type": "json_schema", "json_schema": schema}
    return {name: value for name, value in chosen.items() if value is not None}


@cache
def _takes_tools(model: str) -> bool:
    with suppress(Exception):
        return "tools" in (litellm().get_supported_openai_params(model) or ["tools"])
    return True


def as_call(response: Any, endpoint: Endpoint, request: Request) -> Call:
    if not response.choices:
        raise ModelError(f"{endpoint.name} sent a reply with no choices. Retry later.", "passing", status=200)
    choice = response.choices[0]
    usage = getattr(response, "usage", None)
    extra = getattr(choice.message, "provider_specific_fields", None) or {}
    refusal = getattr(choice.message, "refusal", None) or extra.get("refusal")
    call = Call(
        model=endpoint.name,
        messages=request.messages,
        reply=choice.message.content or refusal or "",
        tool_calls=[_tool_call(call) for call in choice.message.tool_calls or []],
        finish_reason=choice.finish_reason or "",
        input_tokens=getattr(usage, "prompt_tokens", 0) or 0,
        output_tokens=getattr(usage, "completion_tokens", 0) or 0,
    )
    call.cost = _cost(response, endpoint, call)
    return call


def _tool_call(call: Any) -> dict[str, Any]:
    function = {"name": call.function.name or "", "arguments": call.function.arguments or ""}
    return {"id": call.id, "type": "function", "function": function}


def _delta(chunk: Any) -> Delta:
    if not chunk.choices:
        return {}
    delta = chunk.choices[0].delta.model_dump(exclude_none=True)
    return {key: delta[key] for key in ("content", "tool_calls", "refusal") if delta.get(key)}


def _cost(response: Any, endpoint: Endpoint, call: Call) -> float | None:
    listed = litellm().model_cost
    name = endpoint.litellm_name
    cost = response._hidden_params.get("response_cost")
    if cost is None and (name in listed or split_name(name)[1] in listed):
        # A reply from a stream, or from a URL of one's own, has not been priced yet.
        with suppress(Exception):
            cost = litellm().completion_cost(response, model=name)
    if cost:
        return float(cost)
    # litellm also says 0 for a name that merely resembles a priced one, and for a reply without usage.
    if cost is not None and name in listed and call.tokens:
        return 0.0
    return None
