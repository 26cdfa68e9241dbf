import gzip
import json
import zlib
from contextlib import suppress

import httpx
import pytest
from django.db import OperationalError
from django.test import Client
from google.rpc.status_pb2 import Status
from hypothesis import given, settings
from hypothesis import strategies as st
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from agents.files import new_files
from agents.models import Agent, ApiKey, Reply, Span, SpanGroup
from agents.otlp import conventions, decoding, receiving
from harness.errors import RatchetError
from tests.spans import PROTOBUF, chat, deliver, protobuf_of, request_of, send, settle, span, tool

JSON = "application/json"
COMPRESS = {"": bytes, "gzip": gzip.compress, "deflate": zlib.compress}


def post(api, body, kind=PROTOBUF, encoding=""):
    return api.generic("POST", "/v1/traces", body, CONTENT_TYPE=kind, headers={"Content-Encoding": encoding})


@pytest.mark.parametrize("encoding", COMPRESS)
def test_protobuf_and_json_are_each_answered_in_kind(api, encoding):
    binary = post(api, COMPRESS[encoding](protobuf_of(chat(1))), PROTOBUF, encoding)
    assert (binary.status_code, binary["Content-Type"], binary.content) == (200, PROTOBUF, b"")
    sent = request_of(chat(1, trace=0xAB, kind=3, newField=1, links=[{"traceId": "ab" * 16}])) | {"more": []}
    text = post(api, COMPRESS[encoding](json.dumps(sent).encode()), f"{JSON}; charset=utf-8", encoding)
    assert (text.status_code, text.json()) == (200, {})
    settle()
    assert sorted(Reply.objects.values_list("public_id", flat=True)) == [f"trace-{n:032x}" for n in (1, 0xAB)]


def test_an_empty_request_succeeds(api):
    assert [post(api, b"").status_code, post(api, b"{}", JSON).status_code] == [200, 200]


@pytest.mark.parametrize(
    ("body", "kind", "encoding", "status", "words"),
    [
        (b'{"resourceSpans": []}', PROTOBUF, "", 400, "not an OTLP export request"),
        (protobuf_of(chat(1))[:-1], PROTOBUF, "", 400, "not an OTLP export request"),
        (b"plain", PROTOBUF, "gzip", 400, "not whole gzip"),
        (zlib.compress(b"{}")[:-3], JSON, "deflate", 400, "not whole deflate"),
        (b"[", JSON, "", 400, "not valid JSON"),
        (b'{"resourceSpans": 3}', JSON, "", 400, "must be a list"),
        (b"{}", "text/plain", "", 415, "Content-Type"),
        (b"{}", JSON, "zstd", 415, "gzip"),
    ],
    ids=range(8),
)
def test_a_bad_request_gets_a_status_message_and_no_retry(api, body, kind, encoding, status, words):
    response = post(api, body, kind, encoding)
    message = Status.FromString(response.content).message if kind == PROTOBUF else response.json()["message"]
    assert response.status_code == status and words in message


def test_a_request_needs_a_key_and_reaches_only_its_agent(api, agent):
    refused = post(Client(), protobuf_of(chat(1)))
    assert refused.status_code == 401 and "create_key" in Status.FromString(refused.content).message
    other = Agent.create("other", new_files("Hi."), "ada")
    deliver(api, chat(1, answer="Ours"))
    deliver(Client(headers={"Authorization": f"Bearer {ApiKey.issue(other)[1]}"}), chat(2, answer="Theirs"))
    assert (agent.replies.get().text, other.replies.get().text) == ("Ours", "Theirs")


def test_an_outage_asks_for_a_retry_and_keeps_nothing(api, monkeypatch):
    def fail(*arguments):
        raise OperationalError("The disk is full")

    monkeypatch.setattr(receiving.fast_sql, "update_each", fail)
    assert post(api, protobuf_of(chat(1))).status_code == 503
    assert not SpanGroup.objects.exists()


def test_the_server_takes_a_full_batch_that_other_routes_would_refuse(served):
    body = protobuf_of(*(chat(1, "x" * 10_000, trace=n + 1) for n in range(512)))
    headers = {"Authorization": f"Bearer {served.api_key}", "Content-Type": PROTOBUF}
    assert (
        httpx.post(f"{served.base_url}traces", content=body, headers=headers, timeout=60).status_code == 200
    )
    assert len(body) > 4 * 2**20 and Span.objects.count() == 512


@pytest.mark.parametrize("encoding", COMPRESS)
def test_a_body_is_limited_after_decompression_too(api, monkeypatch, encoding):
    monkeypatch.setattr(decoding, "LARGEST_BODY", 2**20)
    response = post(api, COMPRESS[encoding](bytes(2**21)), PROTOBUF, encoding)
    assert response.status_code == 413 and b"OTEL_BSP_MAX_EXPORT_BATCH_SIZE" in response.content


def test_a_request_of_too_many_spans_is_refused(api):
    assert post(api, json.dumps(request_of(*[{}] * 50_001)), JSON).status_code == 413


@pytest.mark.parametrize(
    "bad",
    [
        7,
        chat(2, traceId="not hex"),
        chat(2, spanId="0" * 16),
        chat(2, endTimeUnixNano="soon"),
        chat(2, more={"gen_ai.input.messages": '[{"role": "user", "par'}),
        chat(2, more={"gen_ai.input.messages": "[" * 5000}),
    ],
)
def test_a_bad_span_costs_only_itself(api, bad):
    told = deliver(api, bad, chat(1))
    assert told["rejectedSpans"] == "1" and told["errorMessage"].startswith("1 span rejected: ")
    assert Reply.objects.get().text == "8"


def test_so_does_one_whose_protobuf_is_not_utf8(api):
    response = post(api, protobuf_of(chat(1), chat(2, name="four")).replace(b"four", b"\xff" * 4))
    assert ExportTraceServiceResponse.FromString(response.content).partial_success.rejected_spans == 1
    assert Span.objects.count() == 1


def test_text_that_no_database_takes_is_replaced(api):
    assert not deliver(api, chat(1, "a\0\ud800", more={"session.id": "\0\ud800"}), tool(2, result="\0"))
    assert Reply.objects.get().message == "a\ufffd\ufffd"


def test_plain_spans_cost_no_write(api):
    assert not send(api, *(span(1, {"http.route": "/"}, trace=n + 1) for n in range(300)))
    assert not SpanGroup.objects.exists()


def test_warnings_reject_nothing(api):
    told = deliver(
        api,
        span(1, {"gen_ai.operation.name": "chat"}, droppedAttributesCount=3),
        resource={"ratchet.version": 9},
    )
    assert told["rejectedSpans"] == "0" and not Reply.objects.exists()
    for words in ("span_only", "OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT", "names no version"):
        assert words in told["errorMessage"]


@pytest.mark.parametrize("limit", [("MOST_SPANS_IN_TRACE", 2), ("LARGEST_TRACE", 1200)])
def test_a_trace_is_bounded_over_all_its_requests(api, monkeypatch, limit):
    monkeypatch.setattr(receiving, *limit)
    assert not send(api, chat(1), chat(2))
    assert send(api, chat(2), chat(3), chat(1, trace=2))["rejectedSpans"] == "1"
    assert Span.objects.count() == 3


def read_all(body, is_json):
    with suppress(RatchetError):
        for read in decoding.spans_in(body, is_json=is_json):
            with suppress(RatchetError):
                yield conventions.operation_of(read())


@settings(max_examples=300)
@given(st.integers(0, 600), st.binary(max_size=3), st.integers(0, 3))
def test_damaged_protobuf_is_read_or_refused(place, new, cut):
    body = protobuf_of(chat(1), tool(2))
    assert len(list(read_all(body[:place] + new + body[place + cut :], is_json=False))) <= 2


KEYS = st.sampled_from([*chat(1), "status", "key", "value", "intValue", "doubleValue", "bytesValue", "code"])
JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=2),
    max_leaves=6,
)


@settings(max_examples=100)
@given(KEYS, JUNK)
def test_damaged_json_is_read_or_refused(key, junk):
    spans = [chat(1) | {key: junk}, chat(2, attributes=[{"key": "a", "value": {key: junk}}])]
    assert len(list(read_all(json.dumps(request_of(*spans)).encode(), is_json=True))) <= 2
