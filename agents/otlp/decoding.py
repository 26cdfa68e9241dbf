"""Read the spans of an OTLP request. Each is decoded by itself, so that a bad one costs no other."""

import gzip
import io
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from google.protobuf import json_format
from google.protobuf.message import DecodeError, Message
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.resource.v1.resource_pb2 import Resource
from opentelemetry.proto.trace.v1.trace_pb2 import Span, SpanFlags, Status

from agents.otlp.limits import LARGEST_BODY, LARGEST_SPAN, MOST_SPANS_IN_REQUEST
from harness.errors import RatchetError
from harness.text import check_size, decode, parse_json, storable, storable_json, trim

NOT_PROTOBUF = (
    "The body is not an OTLP export request in protobuf. Check its Content-Type and Content-Encoding."
)
# Protobuf's wire types.
VARINT = 0
LENGTH_DELIMITED = 2
FIXED_SIZES = {1: 8, 5: 4}
# Field numbers: of resource_spans in a request, of resource and scope_spans in that, and of spans in those.
RESOURCE_SPANS = 1
RESOURCE = 1
SCOPE_SPANS = 2
SPANS = 2
# Outside the spans. A request may give each span a resource and a scope of its own.
MOST_FIELDS = 10 * MOST_SPANS_IN_REQUEST

Attributes = dict[str, Any]
M = TypeVar("M", bound=Message)


class TooLarge(RatchetError):
    pass


@dataclass(frozen=True, kw_only=True)
class SentSpan:
    trace_id: str
    span_id: str
    parent_id: str
    # It is the first span of its trace, or of this service's part of it.
    is_root: bool
    name: str
    # In nanoseconds since 1970.
    start: int
    end: int
    attributes: Attributes
    events: list[tuple[str, Attributes]]
    resource: Attributes
    # The status's message, which may be empty. None if it did not fail.
    failure: str | None
    lost_attributes: bool


# It raises RatchetError if its span is bad.
SpanReader = Callable[[], SentSpan]


def decompressed(data: bytes, encoding: str) -> bytes:
    """`encoding` is gzip or deflate."""
    try:
        if encoding == "gzip":
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(LARGEST_BODY + 1)
        else:
            data = _inflated(data)
    except (OSError, EOFError, zlib.error):
        raise RatchetError(f"The body is not whole {encoding} data. Check its Content-Encoding.") from None
    check_body_size(len(data))
    return data


def _inflated(data: bytes) -> bytes:
    inflater = zlib.decompressobj()
    inflated = inflater.decompress(data, LARGEST_BODY + 1)
    if not inflater.eof and len(inflated) <= LARGEST_BODY:
        raise EOFError
    return inflated


def check_body_size(size: int) -> None:
    if size > LARGEST_BODY:
        raise _too_large(f"{LARGEST_BODY // 2**20} MB, uncompressed")


def _too_large(limit: str) -> TooLarge:
    return TooLarge(f"A request may hold {limit}. Lower OTEL_BSP_MAX_EXPORT_BATCH_SIZE.")


def spans_in(data: bytes, *, is_json: bool) -> list[SpanReader]:
    readers = []
    for reader in _json_spans(data) if is_json else _protobuf_spans(data):
        readers.append(reader)
        if len(readers) > MOST_SPANS_IN_REQUEST:
            raise _too_large(f"{MOST_SPANS_IN_REQUEST:,} spans")
    return readers


def _protobuf_spans(data: bytes) -> Iterator[SpanReader]:
    """The library would refuse a whole request for one bad string, and build millions of empty spans."""
    splitter = _Splitter()
    for group in splitter.fields(memoryview(data), RESOURCE_SPANS):
        resource = _from_protobuf(Resource, b"".join(splitter.fields(group, RESOURCE)))
        attributes = _attributes(resource.attributes)
        for scope in splitter.fields(group, SCOPE_SPANS):
            for span in splitter.fields(scope, SPANS):
                yield partial(_protobuf_span, span, attributes)


class _Splitter:
    def __init__(self) -> None:
        self.fields_left = MOST_FIELDS

    def fields(self, message: memoryview, number: int) -> Iterator[memoryview]:
        """The messages under one field number, still encoded."""
        end = 0
        while end < len(message):
            self.fields_left -= 1
            if self.fields_left < 0:
                raise _too_large(f"{MOST_SPANS_IN_REQUEST:,} spans")
            tag, start = _varint(message, end)
            field_number, wire_type = divmod(tag, 8)
            start, end = _extent(message, start, wire_type)
            if end > len(message) or not field_number:
                raise RatchetError(NOT_PROTOBUF)
            if field_number == number and wire_type == LENGTH_DELIMITED:
                yield message[start:end]


def _extent(message: memoryview, start: int, wire_type: int) -> tuple[int, int]:
    """Where a field's value starts and ends."""
    if wire_type in FIXED_SIZES:
        return start, start + FIXED_SIZES[wire_type]
    value, after = _varint(message, start)
    if wire_type == VARINT:
        return start, after
    if wire_type == LENGTH_DELIMITED:
        return after, after + value
    raise RatchetError(NOT_PROTOBUF)


def _varint(message: memoryview, start: int) -> tuple[int, int]:
    """Its value, and where it ends."""
    value = 0
    for place, byte in enumerate(message[start : start + 10]):
        value |= (byte & 0x7F) << (7 * place)
        if byte < 0x80:
            return value, start + place + 1
    raise RatchetError(NOT_PROTOBUF)


def _from_protobuf(shape: type[M], data: bytes) -> M:
    name = f"A {shape.__name__.lower()}"
    check_size(len(data), LARGEST_SPAN, name)
    try:
        return shape.FromString(data)
    except DecodeError:
        raise RatchetError(f"{name} is not valid protobuf, or has text that is not UTF-8.") from None


def _protobuf_span(data: memoryview, resource: Attributes) -> SentSpan:
    return _sent(_from_protobuf(Span, bytes(data)), resource)


def _json_spans(data: bytes) -> Iterator[SpanReader]:
    request = parse_json(decode(data, "The body"), "The body")
    for group in _list_under(request, "resourceSpans"):
        scopes = _list_under(group, "scopeSpans")
        attributes = _attributes(_from_json(Resource, group.get("resource") or {}).attributes)
        for scope in scopes:
            for span in _list_under(scope, "spans"):
                yield partial(_json_span, span, attributes)


def _list_under(parent: Any, key: str) -> list[Any]:
    if not isinstance(parent, dict) or not isinstance(parent.get(key), list | None):
        raise RatchetError(f"The body is not an OTLP export request: “{key}” must be a list in an object.")
    return parent.get(key) or []


def _from_json(shape: type[M], value: Any) -> M:
    name = f"A {shape.__name__.lower()}"
    if not isinstance(value, dict):
        raise RatchetError(f"{name} must be a JSON object.")
    try:
        return json_format.ParseDict(storable_json(value, name), shape(), ignore_unknown_fields=True)
    except json_format.ParseError as error:
        raise RatchetError(f"{name} is not valid OTLP: {trim(str(error), 200)}") from None


def _json_span(value: Any, resource: Attributes) -> SentSpan:
    if not isinstance(value, dict):
        raise RatchetError("A span must be a JSON object.")
    # OTLP writes ids in hex, where protobuf's own JSON has base64.
    span = _from_json(Span, value | dict.fromkeys(("traceId", "spanId", "parentSpanId", "links")))
    try:
        span.trace_id = bytes.fromhex(value.get("traceId") or "")
        span.span_id = bytes.fromhex(value.get("spanId") or "")
        span.parent_span_id = bytes.fromhex(value.get("parentSpanId") or "")
    except (TypeError, ValueError):
        raise RatchetError("A span's ids must be in hex.") from None
    return _sent(span, resource)


def _sent(span: Span, resource: Attributes) -> SentSpan:
    for value, size in ((span.trace_id, 16), (span.span_id, 8)):
        if len(value) != size or not any(value):
            raise RatchetError("A span needs a trace id of 16 bytes and a span id of 8, not all zero.")
    has_remote_parent = bool(span.flags & SpanFlags.SPAN_FLAGS_CONTEXT_IS_REMOTE_MASK)
    has_failed = span.status.code == Status.STATUS_CODE_ERROR
    return SentSpan(
        trace_id=span.trace_id.hex(),
        span_id=span.span_id.hex(),
        parent_id=span.parent_span_id[:8].hex(),
        is_root=has_remote_parent or not any(span.parent_span_id),
        name=storable(span.name),
        start=span.start_time_unix_nano or span.end_time_unix_nano,
        end=max(span.start_time_unix_nano, span.end_time_unix_nano),
        attributes=_attributes(span.attributes),
        events=[(event.name, _attributes(event.attributes)) for event in span.events if event.name],
        resource=resource,
        failure=storable(span.status.message) if has_failed else None,
        lost_attributes=span.dropped_attributes_count > 0,
    )


def _attributes(pairs: Iterable[KeyValue]) -> Attributes:
    return storable_json({pair.key: _plain(pair.value) for pair in pairs}, "An attribute")


def _plain(value: AnyValue) -> Any:
    kind = value.WhichOneof("value")
    if kind == "array_value":
        return [_plain(item) for item in value.array_value.values]
    if kind == "kvlist_value":
        return {pair.key: _plain(pair.value) for pair in value.kvlist_value.values}
    if kind == "bytes_value":
        return "[bytes]"
    return getattr(value, kind) if kind else None
