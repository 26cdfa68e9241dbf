"""Spans in OTLP's JSON, and sending them."""

import base64
import json
import time

from django.utils.timezone import now
from google.protobuf.json_format import ParseDict
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from agents.models import SpanGroup
from agents.otlp.assembling import assemble_due

PROTOBUF = "application/x-protobuf"
PROMPT = "Keep this prompt private."
EPOCH = time.time_ns() - 3600 * 10**9


def any_value(value):
    if isinstance(value, list):
        return {"arrayValue": {"values": [any_value(item) for item in value]}}
    if isinstance(value, dict):
        return {"kvlistValue": {"values": pairs(value)}}
    if type(value) is int:
        return {"intValue": str(value)}
    return {{str: "stringValue", bool: "boolValue", float: "doubleValue"}[type(value)]: value}


def pairs(attributes):
    return [{"key": key, "value": any_value(value)} for key, value in attributes.items()]


def span(number, attributes=None, /, *, parent=None, trace=1, at=None, events=(), **fields):
    """`at` is its start and end in seconds. Unless it is given, spans follow each other by number."""
    start, end = at or (number, number + 0.5)
    return {
        "traceId": f"{trace:032X}",
        "spanId": f"{number:016x}",
        "parentSpanId": f"{parent:016x}" if parent else "",
        "name": f"span {number}",
        "startTimeUnixNano": str(EPOCH + int(start * 1e9)),
        "endTimeUnixNano": EPOCH + int(end * 1e9),
        "attributes": pairs(attributes or {}),
        "events": [{"name": name, "attributes": pairs(more)} for name, more in events],
    } | fields


def said(role, *parts):
    parts = [{"type": "text", "content": part} if isinstance(part, str) else part for part in parts]
    return {"role": role, "parts": parts}


def chat(number, asked="Hi", answer="8", more=None, **fields):
    """`asked` is the user's text or all of the messages, and `answer` is text or a part."""
    attributes = {
        "gen_ai.operation.name": "chat",
        "gen_ai.system_instructions": json.dumps([{"type": "text", "content": PROMPT}]),
        "gen_ai.input.messages": json.dumps([said("user", asked)] if isinstance(asked, str) else asked),
        "gen_ai.output.messages": json.dumps([said("assistant", answer)]),
        "gen_ai.usage.input_tokens": 10,
        "gen_ai.usage.output_tokens": 2,
    }
    return span(number, attributes | (more or {}), **fields)


def tool(number, name="lookup", result="Sent", more=None, **fields):
    attributes = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": name,
        "gen_ai.tool.call.arguments": "{}",
        "gen_ai.tool.call.result": result,
    }
    return span(number, attributes | (more or {}), **fields)


def request_of(*spans, resource=None):
    group = {"resource": {"attributes": pairs(resource or {})}, "scopeSpans": [{"spans": list(spans)}]}
    return {"resourceSpans": [group]}


def protobuf_of(*spans, resource=None):
    def in_base64(span):
        ids = ("traceId", "spanId", "parentSpanId")
        return span | {key: base64.b64encode(bytes.fromhex(span[key])).decode() for key in ids}

    request = request_of(*map(in_base64, spans), resource=resource)
    return ParseDict(request, ExportTraceServiceRequest()).SerializeToString()


def send(api, *spans, resource=None):
    """Return the partial success, which is empty if all went well."""
    response = api.post("/v1/traces", request_of(*spans, resource=resource), "application/json")
    assert response.status_code == 200, response.content
    return response.json().get("partialSuccess", {})


def settle():
    SpanGroup.objects.exclude(due_at=None).update(due_at=now())
    assemble_due()


def deliver(api, *spans, resource=None):
    told = send(api, *spans, resource=resource)
    settle()
    return told
