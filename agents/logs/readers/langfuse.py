"""Langfuse's traces, observations and scores, from its tables, its API or its exports to blob storage."""

from statistics import fmean
from typing import Any

from agents.logs.readers import feedback, traces
from agents.logs.readers.details import Details, as_amount, as_count, as_error, details_in, metadata_in
from agents.logs.readers.drafts import Draft
from agents.logs.readers.fields import Fields, as_label, as_list, as_number, as_object, names, plain
from agents.logs.readers.records import unquoted
from agents.logs.readers.traces import Kind, Span

KINDS: dict[str, Kind] = {
    "GENERATION": "model",
    "TOOL": "tool",
    "RETRIEVER": "retrieval",
    **dict.fromkeys(["SPAN", "EVENT", "AGENT", "CHAIN", "EVALUATOR", "EMBEDDING", "GUARDRAIL"], "other"),
}
NOT_SCORES = names("input output tags observations")


class Langfuse:
    def matches(self, fields: Fields) -> bool:
        if fields.has("trace") and fields.has("observations"):
            return True
        if fields.has("traceid") and (as_label(fields.peek("type")) in KINDS or _is_score(fields)):
            return True
        if not all(map(fields.has, ("id", "input", "output"))):
            return False
        if fields.has("bookmarked", "htmlpath", "observations", "parentobservationid"):
            return True
        return (
            fields.has("name")
            and fields.has("timestamp")
            and fields.has("release", "public", "tags", "scores")
        )

    def group(self, fields: Fields) -> str:
        return as_label(fields.peek("traceid", "id") or as_object(fields.peek("trace")).get("id")) or ""

    def drafts(self, records: list[Fields]) -> list[Draft]:
        trace_id = self.group(records[0])
        spans = []
        for record in records:
            trace = as_object(record.take("trace"))
            fields = Fields(record.left() | trace) if trace else record
            inside = [Fields(item) for item in as_list(fields.take("observations")) if isinstance(item, dict)]
            spans += [_score(part) if _is_score(part) else _span(part) for part in (fields, *inside)]
        _choose_roots(spans)
        return [traces.reply_of(trace_id, spans)]


def _choose_roots(spans: list[Span]) -> None:
    """Older SDKs put a trace's steps side by side, each with no parent. Then none of them speaks for the trace."""
    on_top = [span for span in spans if span.is_root and span.fields.has("type")]
    has_siblings = len({span.id for span in on_top}) > 1
    for span in on_top:
        span.is_root = span.kind == "other" and not has_siblings


def _is_score(fields: Fields) -> bool:
    return fields.has("datatype") and fields.has("value") and not fields.has("input")


def _score(fields: Fields) -> Span:
    details = Details(feedback=feedback.given_in(Fields({"scores": [fields.values]})))
    return Span(fields.label("id"), fields.label("name"), "other", False, None, None, details, fields)


def _span(fields: Fields) -> Span:
    kind = KINDS.get(fields.label("type"), "other")
    fields.take("traceid")
    scores = _score_columns(fields)
    # Before `created_at`, which is when the row was written.
    started = fields.label("starttime").strip('"')
    details = details_in(fields, metadata_in(fields), has_own_versions=True)
    details.time = started or details.time
    details.feedback |= scores
    _add_usage(fields, details)
    if fields.label("level") == "ERROR":
        details.error = fields.take("statusmessage", read=as_error) or "Langfuse recorded an error."
    is_root = not fields.label("parentobservationid")
    given = unquoted(fields.take("input"))
    made = unquoted(fields.take("output"))
    return Span(fields.label("id"), fields.label("name"), kind, is_root, given, made, details, fields)


def _add_usage(fields: Fields, details: Details) -> None:
    usage = as_object(fields.take("usagedetails")) or as_object(fields.values.get("usage"))
    details.input_tokens = details.input_tokens or as_count(usage.get("input")) or 0
    details.output_tokens = details.output_tokens or as_count(usage.get("output")) or 0
    details.cost = details.cost or as_amount(as_object(fields.take("costdetails")).get("total"))
    details.duration_ms = traces.milliseconds(details.time, fields.take("endtime"))
    if not fields.has("starttime"):
        # A trace's latency is in seconds. An observation's unit depends on the export.
        details.duration_ms = as_count((fields.take("latency", read=as_number) or 0) * 1000) or 0


def _score_columns(fields: Fields) -> dict[str, Any]:
    """A table's export has a column for each score, which holds a list of its values."""
    scores: dict[str, Any] = {}
    for name, value in fields.left().items():
        values = [] if plain(name) in NOT_SCORES else as_list(value)
        numbers = [_score_value(item) for item in values]
        known = [number for number in numbers if number is not None]
        if values and len(known) == len(values):
            scores[name] = fmean(known)
        elif values and feedback.is_rating(name):
            scores[name] = values[-1]
    fields.taken.update(scores)
    return scores


def _score_value(value: Any) -> float | None:
    if isinstance(value, str):
        return {"True": 1, "False": 0}.get(value)
    return as_number(value)
