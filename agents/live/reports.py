"""A reply that the user's own code gave, and reports afterwards."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from django.utils.timezone import now

from agents.live import assignment
from agents.live.callers import Caller, version_of
from agents.live.records import LONGEST_TEXT, Record, history
from agents.live.tallies import UsageSums
from agents.models import Conversation, Reply
from agents.variables import Vars
from harness import fast_sql
from harness.errors import RatchetError
from harness.llm.calls import Call, Message
from harness.text import as_text, trim

EARLIER_REPLIES = 5


@dataclass(frozen=True)
class Kept:
    version: int | None
    # None if its id had been sent before.
    record: Record | None = None
    # An id that is sent again changes nothing, so these name what was new beside it.
    differences: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Report:
    caller: Caller
    key: str
    number: int
    public_id: str
    call: Call
    vars: Vars
    received_at: datetime = field(default_factory=now)

    @property
    def place(self) -> tuple[int, str]:
        return self.caller.agent.pk, self.key

    def save(self, usage: UsageSums) -> Kept | RatchetError:
        agent = self.caller.agent
        known = fast_sql.first(Reply, agent_id=agent.pk, public_id=self.public_id)
        if known:
            return Kept(known.version.number, differences=self._differences(known))
        try:
            version = self.caller.versions.get(self.number) or version_of(agent, self.number)
        except RatchetError as error:
            return error
        drawn = Conversation(agent=agent, key=self.key, version=version, period=self.caller.period)
        conversation = assignment.stored(drawn)
        messages = self.call.messages
        if conversation.last_reply_at:
            messages = history(conversation, EARLIER_REPLIES) + messages
        record = Record(
            drawn, version, messages, self.call, self.public_id, self.vars, ended_at=self.received_at
        )
        record.add_to(conversation, usage)
        return Kept(version.number, record)

    def _differences(self, known: Reply) -> list[str]:
        is_same = {
            "conversation": self.key == known.conversation.key,
            "version": self.number == known.version.number,
            "reply": self.caller.agent.hide(trim(self.call.reply, LONGEST_TEXT)) == known.text,
        }
        return [name for name, same in is_same.items() if not same]


def turn_of(message: str, tool_calls: list[dict[str, Any]]) -> list[Message]:
    """Each call is {name, arguments, result}, or OpenAI's form with those under `function`."""
    messages: list[Message] = [{"role": "user", "content": message}]
    for number, call in enumerate(tool_calls):
        if isinstance(call.get("function"), dict):
            call = call | call["function"]
        function = {"name": as_text(call.get("name")), "arguments": as_text(call.get("arguments"))}
        tool_call = {"id": str(number), "type": "function", "function": function}
        messages.append({"role": "assistant", "content": "", "tool_calls": [tool_call]})
        messages.append({"role": "tool", "tool_call_id": str(number), "content": _tool_result(call)})
    return messages


def _tool_result(call: dict[str, Any]) -> str:
    if call.get("error"):
        return f"Error: {as_text(call['error'])}"
    return as_text(call.get("result"))
