"""What a reader of logs or traces gives: replies that the user's own app has made."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from agents.variables import Vars
from harness.llm.calls import Message


@dataclass(frozen=True, kw_only=True)
class PastReply:
    # The same whenever this reply is read, and different for any other. At most 200 characters.
    id: str
    conversation: str
    user: str = ""
    # In OpenAI's chat form: the request, and the tool calls and results between it and the reply.
    messages: list[Message]
    reply: str
    # Calls that the reply itself makes, in OpenAI's form, whose results are not in this record.
    tool_calls: list[dict[str, Any]] = field(default_factory=list)
    # Other work behind the reply, such as a retrieval, as a target would report it.
    steps: list[dict[str, Any]] = field(default_factory=list)
    # The record has only its own turn. Earlier turns are the conversation's other records.
    lacks_history: bool = False
    time: datetime | None = None
    # Ratchet's number, if the record names one.
    version: int | None = None
    vars: Vars = field(default_factory=dict)
    # "rating" is 1 for a thumb up and 0 for a thumb down. Any other name is an outcome.
    feedback: dict[str, float] = field(default_factory=dict)
    # Why the app gave no reply, if it gave none.
    error: str = ""
    model: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    duration_ms: int = 0
    # The names of the record's fields that nothing here holds.
    unused: tuple[str, ...] = ()
    # Those of them that are not nested, with their values, in case the prompt has a variable for one. Never stored.
    other_fields: dict[str, Any] = field(default_factory=dict, compare=False, repr=False)


@dataclass(frozen=True)
class Unreadable:
    # Where a person will find it, such as "line 7".
    place: str
    problem: str

    def __str__(self) -> str:
        return f"{self.place.capitalize()}: {self.problem}"
