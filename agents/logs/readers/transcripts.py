"""A whole conversation in one record: {"messages": […]}."""

import re
from collections.abc import Iterator
from dataclasses import replace

from agents.logs.readers import chats, drafts, feedback
from agents.logs.readers.details import TIME, Details, details_in, metadata_in
from agents.logs.readers.drafts import Draft
from agents.logs.readers.fields import Fields, as_label, as_list
from agents.logs.readers.payloads import CHAT, SYSTEM, chat_in
from agents.logs.readers.records import BadRecord
from agents.logs.readers.times import as_time_text
from harness.llm.calls import Message, text_of
from harness.text import digest

# Each reply is stored with the messages before it, so a transcript stands for more than its own size.
MOST_CHARACTERS = 200_000_000
# A row's number, or the id of one request. Either is new when the conversation is logged again.
_ID_OF_AN_ENTRY = re.compile(r"\d++\Z | (chatcmpl | resp | msg | req | request | log) [-_]", re.VERBOSE)
_MESSAGE_FIELDS = {"role", "from", "type", "tool_calls", "function_call", "tool_call_id", *chats.TEXT_KEYS}


class Transcripts:
    def matches(self, fields: Fields) -> bool:
        return fields.has("messages") or any(chat_in(fields.peek(name)) for name in CHAT)

    def group(self, fields: Fields) -> str:
        return ""

    def drafts(self, records: list[Fields]) -> list[Draft]:
        (fields,) = records
        said = _said_in(fields)
        details = details_in(fields, metadata_in(fields))
        record_id = "" if details.conversation else fields.take("id", read=_as_conversation_id) or ""
        found = list(_answers(said, details, record_id))
        if not found:
            raise BadRecord("it has no reply: no message from the assistant follows one from the user.")
        last = found[-1]
        given = details.feedback | last.details.feedback
        last.details = replace(details, time=last.details.time, feedback=given)
        if said[-1][0] is not last.answer:
            last.unused.append("messages after the last reply")
        last.unused += fields.unused()
        return found


def _said_in(fields: Fields) -> list[tuple[Message, chats.Item]]:
    items = fields.take(*CHAT, read=chat_in) or as_list(fields.take("messages"))
    if not items:
        raise BadRecord('its `messages` must be a list, such as [{"role": "user", "content": "…"}, …].')
    system = fields.take(*SYSTEM)
    if system:
        items = [{"role": "system", "content": system}, *items]
    return chats.with_sources(items)


def _as_conversation_id(value: object) -> str | None:
    label = as_label(value)
    return None if label is None or _ID_OF_AN_ENTRY.match(label) else label


def _answers(said: list[tuple[Message, chats.Item]], details: Details, record_id: str) -> Iterator[Draft]:
    messages = [message for message, _ in said]
    opening = digest([record_id, drafts.opening_of(messages)]) if record_id else drafts.opening_of(messages)
    is_named = bool(details.conversation or record_id)
    words = record_id
    turn = None
    characters = 0
    for position, (message, source) in enumerate(said):
        # A system prompt may be written anew each turn. Where nothing else tells people apart, it has to serve.
        if message["role"] != "system" or not is_named:
            words = digest([words, drafts.gist(message)])
        if message["role"] == "user":
            turn = position
        is_step = "tool_calls" in message and position < len(said) - 1
        if turn is None or is_step or not drafts.is_answer(message):
            continue
        before = drafts.kept_before(messages, position, turn)
        characters += sum(map(_size, before))
        if characters > MOST_CHARACTERS:
            raise BadRecord(
                f"its replies, each with its history, come to more than {MOST_CHARACTERS:,} characters."
            )
        yield _with_own_details(Draft(before, message, details, opening, words), source)


def _size(message: Message) -> int:
    arguments = sum(len(call["function"]["arguments"]) + 100 for call in message.get("tool_calls", []))
    return len(text_of(message)) + arguments + 30


def _with_own_details(draft: Draft, source: chats.Item) -> Draft:
    """A message may have a time and a rating of its own."""
    own = Fields({name: value for name, value in source.items() if name not in _MESSAGE_FIELDS}, "messages.")
    time = own.take(*TIME, read=as_time_text)
    whole = draft.details
    draft.has_own_time = bool(time)
    draft.details = Details(
        conversation=whole.conversation,
        user=whole.user,
        time=time or whole.time,
        feedback=feedback.given_in(own),
        version=whole.version,
        vars=whole.vars,
        model=whole.model,
    )
    draft.unused = list(own.unused())
    return draft
