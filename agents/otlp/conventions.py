"""Read a span by the OpenTelemetry GenAI conventions, or by OpenInference's."""

from dataclasses import replace
from typing import Any

from agents.otlp import content, messages
from agents.otlp.decoding import Attributes, SentSpan
from agents.otlp.messages import first_of
from agents.otlp.operations import Kind, Operation
from harness.text import as_text, trim

VERSION = "ratchet.version"
HELPER = "ratchet.helper"
VARIABLES = "ratchet.vars"
# In place of a version that is not a number. No agent has it.
UNKNOWN_VERSION = -1
# What OpenInference sends for a value that it was told to hide.
REDACTED = "__REDACTED__"
LARGEST_COUNT = 10**9

OPENINFERENCE_KINDS: dict[str, Kind] = {
    "LLM": "model",
    "TOOL": "tool",
    "RETRIEVER": "tool",
    "AGENT": "agent",
    "CHAIN": "chain",
    "GUARDRAIL": "helper",
    "EVALUATOR": "helper",
    "RERANKER": "helper",
}
GENAI_KINDS: dict[str, Kind] = {
    "chat": "model",
    "generate_content": "model",
    "text_completion": "model",
    # As OpenLLMetry's llm.request.type has it.
    "completion": "model",
    "execute_tool": "tool",
    "retrieval": "tool",
    "invoke_agent": "agent",
    "invoke_workflow": "chain",
}
# How the names of a model call's attributes and events start.
MODEL_MARKS = (
    "gen_ai.input.messages",
    "gen_ai.completion",
    "gen_ai.choice",
    "gen_ai.content.",
    "gen_ai.user.message",
)


def operation_of(span: SentSpan) -> Operation | None:
    """None if the span says nothing about a model's work."""
    hides_text = _hides_text(span.attributes)
    shown = {name: value for name, value in span.attributes.items() if value != REDACTED}
    span = replace(span, attributes=shown)
    operation = Operation(
        id=span.span_id, parent_id=span.parent_id, kind=_kind(span), start=span.start, end=span.end
    )
    _read_labels(operation, span)
    if operation.kind == "label":
        says_something = operation.session or operation.user or operation.version or operation.vars
        return operation if says_something else None
    operation.error = _error(span)
    if operation.kind == "tool":
        _read_step(operation, span)
    if operation.kind in ("model", "agent"):
        _read_usage(operation, span.attributes)
        if not hides_text:
            operation.request = content.request_of(span)
    if operation.kind in ("model", "agent", "chain"):
        operation.response = content.response_of(span)
    return operation


def _hides_text(attributes: Attributes) -> bool:
    """Its messages would pass for empty ones, and be scored as such."""
    texts = (".message.content", ".message_content.text")
    return any(value == REDACTED and name.endswith(texts) for name, value in attributes.items())


def _kind(span: SentSpan) -> Kind:
    attributes = span.attributes
    openinference = as_text(attributes.get("openinference.span.kind")).upper()
    genai = as_text(first_of(attributes, "gen_ai.operation.name", "llm.request.type"))
    if openinference or genai:
        return OPENINFERENCE_KINDS.get(openinference) or GENAI_KINDS.get(genai) or "label"
    # The oldest instrumentations name no operation.
    names = [*attributes, *(name for name, _ in span.events)]
    if any(name.startswith(MODEL_MARKS) for name in names):
        return "model"
    return "label"


def _object(attributes: Attributes, *names: str) -> dict[str, Any]:
    value = messages.parsed_if_json(first_of(attributes, *names))
    return value if isinstance(value, dict) else {}


def _read_labels(operation: Operation, span: SentSpan) -> None:
    operation.metadata = _object(span.attributes, "metadata")
    labels = operation.metadata | span.attributes
    session = first_of(labels, "gen_ai.conversation.id", "session.id")
    session = session or first_of(operation.metadata, "session_id", "thread_id", "conversation_id")
    operation.session = as_text(session)
    operation.user = as_text(labels.get("user.id"))
    operation.version = _version(labels.get(VERSION))
    operation.resource_version = _version(span.resource.get(VERSION))
    operation.vars = _object(labels, VARIABLES, "llm.prompt_template.variables")
    if labels.get(HELPER) in (True, "true"):
        operation.kind = "helper"


def _version(value: Any) -> int | None:
    if value is None or value == "":
        return None
    digits = as_text(value).removeprefix("v").removesuffix(".0")
    if digits.isdecimal() and len(digits) < 10:
        return int(digits) or UNKNOWN_VERSION
    return UNKNOWN_VERSION


def _error(span: SentSpan) -> str:
    if span.failure is None and not span.attributes.get("error.type"):
        return ""
    exception = next((fields for name, fields in reversed(span.events) if name == "exception"), {})
    cause = span.failure or exception.get("exception.message") or span.attributes.get("error.type")
    return trim(as_text(cause), 2000) or "It failed, and its span does not say why."


def _read_step(operation: Operation, span: SentSpan) -> None:
    attributes = span.attributes
    name = first_of(attributes, "gen_ai.tool.name", "tool.name") or span.name.removeprefix("execute_tool ")
    arguments = first_of(
        attributes, "gen_ai.tool.call.arguments", "gen_ai.retrieval.query.text", "input.value"
    )
    result = _documents(attributes) or first_of(
        attributes, "gen_ai.tool.call.result", "gen_ai.retrieval.documents", "output.value"
    )
    operation.step = {"name": as_text(name), "arguments": as_text(arguments), "result": as_text(result)}
    if operation.error:
        operation.step["error"] = operation.error
    operation.call_id = as_text(first_of(attributes, "gen_ai.tool.call.id", "tool_call.id", "tool.id"))


def _documents(attributes: Attributes) -> str:
    documents = [
        messages.inside(item, "document") for item in messages.indexed(attributes, "retrieval.documents")
    ]
    return "\n\n".join(as_text(first_of(document, "content", "id")) for document in documents)


def _read_usage(operation: Operation, attributes: Attributes) -> None:
    operation.response_id = content.response_id_of(attributes)
    operation.model = as_text(
        first_of(attributes, "gen_ai.response.model", "gen_ai.request.model", "llm.model_name")
    )
    sent = _number(
        attributes, "gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt"
    )
    made = _number(
        attributes,
        "gen_ai.usage.output_tokens",
        "gen_ai.usage.completion_tokens",
        "llm.token_count.completion",
    )
    operation.input_tokens = int(sent or 0)
    operation.output_tokens = int(made or 0)
    operation.cost = _number(attributes, "llm.cost.total")


def _number(attributes: Attributes, *names: str) -> float | None:
    try:
        number = float(first_of(attributes, *names))
    except (TypeError, ValueError):
        return None
    return number if 0 <= number <= LARGEST_COUNT else None
