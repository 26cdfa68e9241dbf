"""`POST /v1/traces`: OTLP over HTTP. Protobuf is imported only once a request has come."""

import logging
import math
import time
from functools import partial

from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse

from agents.live.views.api_base import Refusal, api
from agents.models import Agent
from agents.otlp.limits import LARGEST_BODY
from agents.otlp.outcome import Outcome
from harness.db_threads.pool import Pool
from harness.db_threads.writes import LONGEST_WAIT
from harness.text import printable

PROTOBUF = "application/x-protobuf"
JSON = "application/json"
COMPRESSIONS = ("gzip", "deflate")
LOG_EVERY_SECONDS = 600

logger = logging.getLogger(__name__)
# Its own, so that large requests hold up no other route, and only two are in memory at once.
_threads = Pool(2, "traces")
_logged_at: dict[int, float] = {}


def _refuse(request: HttpRequest, refusal: Refusal) -> HttpResponseBase:
    """The body is a google.rpc.Status, with only its message."""
    if request.content_type != PROTOBUF:
        return JsonResponse({"message": str(refusal)}, status=refusal.status, headers=refusal.headers)
    from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTracePartialSuccess

    # Both have their text as field 2, so the bytes are the same, and Google's package is not needed.
    status = ExportTracePartialSuccess(error_message=str(refusal)).SerializeToString()
    return HttpResponse(status, PROTOBUF, status=refusal.status, headers=refusal.headers)


@api("POST", refuse=_refuse)
async def export_traces(request: HttpRequest, agent: Agent) -> HttpResponseBase:
    if request.content_type not in (PROTOBUF, JSON):
        raise Refusal(415, "unsupported_type", f"Set Content-Type to {PROTOBUF} or {JSON}.")
    compression = request.headers.get("Content-Encoding", "").strip().lower()
    if compression not in ("", "identity", "none", *COMPRESSIONS):
        raise Refusal(415, "unsupported_encoding", "Compress the body with gzip or deflate, or not at all.")
    return await _threads.run_within(LONGEST_WAIT, partial(_export, request, agent, compression))


vars(export_traces)["largest_body"] = LARGEST_BODY


def _export(request: HttpRequest, agent: Agent, compression: str) -> HttpResponseBase:
    from agents.otlp import decoding, receiving

    try:
        decoding.check_body_size(int(request.META.get("CONTENT_LENGTH") or 0))
        data = request.read(LARGEST_BODY)
        if compression in COMPRESSIONS:
            data = decoding.decompressed(data, compression)
        readers = decoding.spans_in(data, is_json=request.content_type == JSON)
    except decoding.TooLarge as error:
        _log_now_and_then(agent, str(error))
        raise Refusal(413, "request_too_large", str(error)) from None
    outcome = receiving.receive(agent, readers)
    if outcome.message:
        _log_now_and_then(agent, outcome.message)
    if request.content_type == JSON:
        return _json_answer(outcome)
    return _protobuf_answer(outcome)


def _json_answer(outcome: Outcome) -> HttpResponseBase:
    if not outcome.message:
        return JsonResponse({})
    partial_success = {"rejectedSpans": str(outcome.rejected.total()), "errorMessage": outcome.message}
    return JsonResponse({"partialSuccess": partial_success})


def _protobuf_answer(outcome: Outcome) -> HttpResponseBase:
    from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

    answer = ExportTraceServiceResponse()
    if outcome.message:
        answer.partial_success.rejected_spans = outcome.rejected.total()
        answer.partial_success.error_message = outcome.message
    return HttpResponse(answer.SerializeToString(), PROTOBUF)


def _log_now_and_then(agent: Agent, message: str) -> None:
    """Python's exporter never reads the body of an answer, so the server's log says it too."""
    if time.monotonic() - _logged_at.get(agent.pk, -math.inf) > LOG_EVERY_SECONDS:
        _logged_at[agent.pk] = time.monotonic()
        logger.warning("Traces for %s: %s", agent.name, printable(message))
