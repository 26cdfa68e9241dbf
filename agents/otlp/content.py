"""Find what went into a model or an agent, and what came out, wherever its span's convention puts them."""

from typing import Any

from agents.otlp import messages
from agents.otlp.decoding import Attributes, SentSpan
from harness.llm.calls import Message
from harness.text import as_text

DETAILS_EVENT = "gen_ai.client.inference.operation.details"
CHOICE_EVENT = "gen_ai.choice"
MESSAGE_EVENTS = {f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")}

Sent = list[dict[str, Any]]


def request_of(span: SentSpan) -> list[Message]:
    attributes = _content_attributes(span)
    sent = (
        _listed(attributes, "gen_ai.input.messages")
        or _openinference(attributes, "llm.input_messages")
        or _indexed(attributes, "gen_ai.prompt")
        or _message_events(span)
        or _listed(attributes, "gen_ai.prompt")
        or _input_value(attributes)
    )
    request = messages.as_request(sent)
    return _instructions(attributes) + request if request else []


def response_of(span: SentSpan) -> Message | None:
    """Of several choices, the first."""
    attributes = _content_attributes(span)
    sent = (
        _listed(attributes, "gen_ai.output.messages")[:1]
        or _openinference_output(attributes)
        or _indexed(attributes, "gen_ai.completion")[:1]
        or _choice_events(span)[:1]
        or _listed(attributes, "gen_ai.completion")[:1]
        or _output_value(attributes)
    )
    return messages.as_response(sent)


def response_id_of(attributes: Attributes) -> str:
    return as_text(attributes.get("gen_ai.response.id") or _object(attributes.get("output.value")).get("id"))


def _object(value: Any) -> dict[str, Any]:
    found = messages.parsed_if_json(value)
    return found if isinstance(found, dict) else {}


def _content_attributes(span: SentSpan) -> Attributes:
    attributes = dict(span.attributes)
    for name, more in span.events:
        if name in (DETAILS_EVENT, "gen_ai.content.prompt", "gen_ai.content.completion"):
            attributes.update(more)
    if span.lost_attributes and "input.value" in attributes:
        # An SDK drops either its oldest attributes or its newest. This one is old, so the last messages may be gone.
        flattened = ("llm.input_messages.", "llm.output_messages.")
        return {name: value for name, value in attributes.items() if not name.startswith(flattened)}
    return attributes


def _listed(attributes: Attributes, name: str) -> Sent:
    value = attributes.get(name) or []
    if name.endswith(".messages"):
        return messages.objects(messages.parsed(value, name))
    # The oldest attributes may be plain text.
    found = messages.parsed_if_json(value)
    if isinstance(found, list) and all(isinstance(item, dict) and "role" in item for item in found):
        return found
    return [{"content": value}]


def _instructions(attributes: Attributes) -> list[Message]:
    value = attributes.get("gen_ai.system_instructions")
    if not value:
        return []
    return messages.as_request([messages.with_parts({"role": "system", "content": value})])


def _indexed(attributes: Attributes, prefix: str) -> Sent:
    sent = messages.indexed(attributes, prefix)
    # With content turned off, roles and finish reasons are still sent.
    if not any("content" in message or "tool_calls" in message for message in sent):
        return []
    return [messages.with_parts(message) for message in sent]


def _openinference(attributes: Attributes, prefix: str) -> Sent:
    return [messages.inside(item, "message") for item in messages.indexed(attributes, prefix)]


def _openinference_output(attributes: Attributes) -> Sent:
    """Several messages are the choices of a chat completion, or else the pieces of one response."""
    sent = _openinference(attributes, "llm.output_messages")
    if len(sent) > 1 and "choices" in _object(attributes.get("output.value")):
        return sent[:1]
    return sent


def _event_body(attributes: Attributes) -> dict[str, Any]:
    return _object(attributes.get("gen_ai.event.content")) or attributes


def _message_events(span: SentSpan) -> Sent:
    sent = []
    for name, attributes in span.events:
        body = _event_body(attributes)
        if name in MESSAGE_EVENTS and ("content" in body or "tool_calls" in body):
            sent.append(messages.with_parts(body | {"role": MESSAGE_EVENTS[name]}))
    return sent


def _choice_events(span: SentSpan) -> Sent:
    sent = []
    for name, attributes in span.events:
        value = _event_body(attributes).get("message")
        if name == CHOICE_EVENT and value:
            message = _object(value)
            if not message.keys() & {"role", "content", "tool_calls"}:
                message = {"content": value}
            sent.append(messages.with_parts(message))
    return sent


def _input_value(attributes: Attributes) -> Sent:
    """OpenInference's input of any span: plain text, or the arguments of a call as JSON."""
    value = attributes.get("input.value")
    listed = _object(value).get("messages")
    if isinstance(listed, list) and all(isinstance(item, dict) and "role" in item for item in listed):
        return listed
    # Arguments of another shape may hold the system prompt, which must never pass for the user's message.
    if not value or not isinstance(messages.parsed_if_json(value), str):
        return []
    return [{"role": "user", "content": value}]


def _output_value(attributes: Attributes) -> Sent:
    value = attributes.get("output.value")
    if not value:
        return []
    fields = _object(value)
    choices = fields.get("choices")
    if isinstance(choices, list) and choices and isinstance(choices[0], dict) and "message" in choices[0]:
        return [_object(choices[0]["message"])]
    if "usage" in fields or "instructions" in fields:
        return []  # A provider's whole response, which may repeat the prompt.
    return [{"content": as_text(value)}]
