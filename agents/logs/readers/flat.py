"""A message and its reply in fields of their own, as in a spreadsheet."""

from typing import Any

from agents.logs.readers import chats, payloads
from agents.logs.readers.details import ID, details_in, metadata_in
from agents.logs.readers.drafts import MOST_STEPS, Draft, exchange
from agents.logs.readers.fields import Fields, as_label, as_list, as_object, names
from agents.logs.readers.payloads import MESSAGE, REPLY
from agents.logs.readers.records import structure_in
from harness.llm.calls import Message

# Beside a message, `user` is who sent it. With no other, it is the message.
SPARE_MESSAGE = names("text user customer")
TOOL_CALLS = names("tool_calls tools_called tools_used")


class FlatRecords:
    def matches(self, fields: Fields) -> bool:
        return fields.has(*MESSAGE, *SPARE_MESSAGE) and fields.has(*REPLY, "error")

    def group(self, fields: Fields) -> str:
        return ""

    def drafts(self, records: list[Fields]) -> list[Draft]:
        (fields,) = records
        asked = payloads.asked_in(fields, _likeliest(fields, *MESSAGE, *SPARE_MESSAGE))
        answered = payloads.answered(fields.take(*_likeliest(fields, *REPLY)))
        calls = fields.take(*TOOL_CALLS, read=_as_steps) or []
        before, steps = _tools(calls, answered)
        details = details_in(fields, metadata_in(fields))
        draft = exchange(asked, before + answered, details)
        draft.steps = (steps + (fields.take("steps", read=_as_steps) or []))[-MOST_STEPS:]
        draft.record_id = fields.label(*ID, "turn", "turnid", "turnnumber")
        draft.unused = list(fields.unused())
        return [draft]


def _likeliest(fields: Fields, *wanted: str) -> tuple[str, ...]:
    """An empty cell under `message` does not make the next likeliest column the message."""
    return tuple(filter(fields.has, wanted))[:1]


def _as_steps(value: Any) -> list[chats.Item] | None:
    """A list of calls, or one call, or a list of tools' names."""
    steps = []
    for item in as_list(value) or [as_object(value)]:
        step = structure_in(item)
        if isinstance(step, str):
            step = {"name": step}
        called = as_object(step) | as_object(as_object(step).get("function"))
        if not as_label(called.get("name") or called.get("tool")):
            return None
        steps.append(step)
    return steps


def _tools(calls: list[chats.Item], answered: list[Message]) -> tuple[list[Message], list[chats.Item]]:
    """As messages before the reply, and as steps. Only a call with its result can be a part of the messages."""
    finished = chats.calls_and_results([call for call in calls if chats.has_result(call)])
    unfinished = [call for call in calls if not chats.has_result(call)]
    if unfinished and not answered:
        return [*finished, chats.assistant("", chats.tool_calls(unfinished))], []
    return finished, unfinished
