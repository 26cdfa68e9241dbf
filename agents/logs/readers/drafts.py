"""A reply as a layout finds it, before it has an id, and the rules that all layouts share about its messages."""

import unicodedata
from dataclasses import dataclass, field
from typing import Any

from agents.logs.readers import chats
from agents.logs.readers.details import Details
from agents.logs.readers.payloads import Asked
from agents.logs.readers.records import BadRecord
from harness.llm.calls import Message, last_user_turn, text_of
from harness.text import digest

EARLIER_MESSAGES = 20
# Of the turn at hand: tool calls and their results.
MOST_STEPS = 200
MOST_SYSTEM_MESSAGES = 10


@dataclass
class Draft:
    # No more of them than are kept.
    messages: list[Message]
    answer: Message
    details: Details
    # Digests of how the conversation began, and of all that was said up to the answer's end.
    opening: str
    words: str
    lacks_history: bool = False
    # A provider's or a tracing tool's id, and the id of the record, which may be only a row's number.
    given_id: str = ""
    record_id: str = ""
    # False if the time is a whole transcript's, which changes when that is logged again.
    has_own_time: bool = True
    # In the Responses API, the reply that this one goes on from. Empty for a first turn, None in any other layout.
    previous_id: str | None = None
    steps: list[dict[str, Any]] = field(default_factory=list)
    unused: list[str] = field(default_factory=list)
    other_fields: dict[str, Any] = field(default_factory=dict)


def exchange(asked: Asked, answered: list[Message], details: Details) -> Draft:
    """One request and what came of it. `answered` may have tool calls and results before its answer."""
    if not asked.messages:
        raise BadRecord("it has no message from the user.")
    said, answer = _joined(asked.messages, answered)
    if not is_answer(answer) and not details.error:
        raise BadRecord("it has no reply.")
    whole = [*said, answer]
    words = digest([gist(message) for message in whole])
    return Draft(kept(said), answer, details, opening_of(whole), words, asked.lacks_history)


def _joined(asked: list[Message], answered: list[Message]) -> tuple[list[Message], Message]:
    if any(message["role"] == "user" for message in answered):
        # A graph returns its whole state, which repeats the request.
        system = [] if answered[0]["role"] == "system" else _system_messages(asked)
        whole = system + answered
    else:
        whole = asked + answered
    if answered and whole[-1]["role"] == "assistant":
        return whole[:-1], whole[-1]
    return whole, chats.assistant("")


def is_answer(message: Message) -> bool:
    return message["role"] == "assistant" and bool(text_of(message).strip() or message.get("tool_calls"))


def gist(message: Message) -> list[Any]:
    """What is left the same when a file is saved again."""
    text = " ".join(unicodedata.normalize("NFC", text_of(message)).split())
    return [message["role"], text, [call["function"] for call in message.get("tool_calls", [])]]


def opening_of(messages: list[Message]) -> str:
    """Up to the first answer to the user. A system prompt is left out, since many change from turn to turn."""
    opening = []
    has_user_spoken = False
    for message in messages:
        if message["role"] != "system":
            opening.append(gist(message))
        has_user_spoken = has_user_spoken or message["role"] == "user"
        if has_user_spoken and message["role"] == "assistant":
            opening.append([call["id"] for call in message.get("tool_calls", [])])
            break
    return digest(opening)


def kept(messages: list[Message]) -> list[Message]:
    return kept_before(messages, len(messages), last_user_turn(messages))


def kept_before(messages: list[Message], end: int, turn: int) -> list[Message]:
    """Of the messages before `end`: the system prompt, the latest before the user's `turn`, and that turn."""
    system = _system_messages(messages)[:turn]
    earlier = messages[max(len(system), turn - EARLIER_MESSAGES) : turn]
    steps = messages[max(turn + 1, end - MOST_STEPS) : end]
    if end - MOST_STEPS > turn + 1:
        steps = _from_first_call(steps)
    return [*system, *_from_first_call(earlier), messages[turn], *steps]


def _system_messages(messages: list[Message]) -> list[Message]:
    start = messages[:MOST_SYSTEM_MESSAGES]
    end = next(
        (position for position, message in enumerate(start) if message["role"] != "system"), len(start)
    )
    return start[:end]


def _from_first_call(messages: list[Message]) -> list[Message]:
    """Providers refuse a result whose call was cut off."""
    first = next((position for position, message in enumerate(messages) if message["role"] != "tool"), None)
    return [] if first is None else messages[first:]
