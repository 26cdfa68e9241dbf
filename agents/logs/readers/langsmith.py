"""LangSmith's runs, from its API, its SDK or its bulk export."""

from collections.abc import Iterator
from typing import Any

from agents.logs.readers import traces
from agents.logs.readers.details import details_in, metadata_in
from agents.logs.readers.drafts import Draft
from agents.logs.readers.fields import Fields, as_label, as_list, as_object
from agents.logs.readers.traces import Kind, Span

KINDS: dict[str, Kind] = {"llm": "model", "chat_model": "model", "tool": "tool", "retriever": "retrieval"}


class LangSmith:
    def matches(self, fields: Fields) -> bool:
        return fields.has("runtype", "dottedorder") or (fields.has("inputs") and fields.has("outputs"))

    def group(self, fields: Fields) -> str:
        # The dotted order starts with the root's time, a Z and its id.
        root = (as_label(fields.peek("dottedorder")) or "").partition(".")[0].partition("Z")[2]
        parent = as_label(fields.peek("parentrunid"))
        return (
            as_label(fields.peek("traceid")) or root or parent or as_label(fields.peek("id", "runid")) or ""
        )

    def drafts(self, records: list[Fields]) -> list[Draft]:
        trace_id = self.group(records[0])
        spans = [span for fields in records for span in _spans(fields, is_inside=False)]
        return [traces.reply_of(trace_id, spans)]


def _spans(fields: Fields, *, is_inside: bool) -> Iterator[Span]:
    children = as_list(fields.take("childruns"))
    yield _span(fields, is_inside)
    for child in children:
        yield from _spans(Fields(as_object(child)), is_inside=True)


def _span(fields: Fields, is_inside: bool) -> Span:
    # A run's own session_id is its project. Only the one in its metadata is a conversation.
    fields.take("sessionid")
    fields.take("traceid")
    is_below_root = "." in fields.label("dottedorder")
    is_root = not (fields.label("parentrunid") or is_below_root or is_inside)
    started = fields.label("starttime")
    fields.part("extra")
    metadata = metadata_in(fields)
    model = metadata.label("lsmodelname")
    details = details_in(fields, metadata, has_own_versions=True)
    details.time = started or details.time
    details.model = details.model or model
    details.duration_ms = traces.milliseconds(details.time, fields.take("endtime"))
    details.feedback |= _feedback(as_object(fields.take("feedbackstats")))
    kind = KINDS.get(fields.label("runtype").lower(), "other")
    given = fields.take("inputs")
    made = fields.take("outputs")
    return Span(
        fields.label("id", "runid"), fields.label("name"), kind, is_root, given, made, details, fields
    )


def _feedback(stats: dict[str, Any]) -> dict[str, Any]:
    """Each key has the mean of its scores, or else a count of each word that was given."""
    found: dict[str, Any] = {}
    for name, stat in stats.items():
        mean = as_object(stat).get("avg")
        words = list(as_object(as_object(stat).get("values")))
        if mean is None and len(words) == 1:
            found[name] = words[0]
        elif stat:
            found[name] = mean
    return found
