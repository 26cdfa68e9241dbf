"""A live reply that is yet to be stored, and the rows that it becomes."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from django.utils.timezone import now

from agents.live import assignment
from agents.live.tallies import UsageSums
from agents.models import Agent, Conversation, Reply, Trace, Version
from agents.models.conversation import LONGEST_KEY, NOT_CHOSEN, ONLY_TOOLS, was_given
from agents.runtime import prompt, tools
from agents.variables import Vars
from harness import fast_sql
from harness.llm.calls import Call, Message, last_user_turn, text_of
from harness.text import storable, trim

CONTEXT_TURNS = 10
LONGEST_TURN = 4000
LONGEST_TEXT = 100_000
HISTORY_REPLIES = 20
NOT_SAMPLED = "Its conversation is not in the sampled share."


@dataclass(frozen=True)
class ConversationRef:
    """A conversation, whether or not it is stored yet, with the version and period that it would start in."""

    agent: Agent
    key: str
    version_id: int
    # None if the agent has had no traffic yet.
    period_id: int | None

    @classmethod
    def of(cls, conversation: Conversation, agent: Agent) -> "ConversationRef":
        return cls(agent, conversation.key, conversation.version_id, conversation.period_id)


@dataclass(frozen=True)
class Continuation:
    """What a later call needs to go on from a reply: the one before it, and the messages that this turn added."""

    previous_id: str
    messages: list[Message]


@dataclass
class Record:
    """`messages` are the user's side, with the steps since."""

    conversation: ConversationRef
    # None if the reply is credited to no version.
    version: Version | None
    messages: list[Message]
    call: Call
    public_id: str
    vars: Vars = field(default_factory=dict)
    failed: bool = False
    # Turns of a run that came before its failure.
    earlier_calls: list[Call] = field(default_factory=list)
    continuation: Continuation | None = None
    # How many of the conversation's stored replies go before `messages`. A report brings no history of its own.
    earlier_replies: int = 0
    ended_at: datetime = field(default_factory=now)
    # False if the prompt was not drawn for this conversation, as when a client used the last one that it saw.
    was_assigned: bool = True
    source: str = Reply.Source.LIVE
    user: str = ""

    @property
    def version_id(self) -> int | None:
        return self.version.pk if self.version else None

    def as_trace(self) -> Trace:
        links = {"agent": self.conversation.agent, "version_id": self.version_id}
        return Trace.of(self.call, Trace.Role.AGENT, created_at=self.ended_at, **links)

    def as_reply(self, conversation_id: int, counts: bool) -> Reply:
        agent = self.conversation.agent
        state, note = self._first_state(agent)
        reply = Reply(
            agent=agent,
            conversation_id=conversation_id,
            version_id=self.version_id,
            source=self.source,
            public_id=self.public_id,
            user=self._stored_user(agent),
            counts=counts,
            state=state,
            note=note,
            created_at=self.ended_at,
            due_at=self.ended_at,
        )
        context, message, tool_calls, text = _for_judge(self.messages, self.call)
        reply.take_words(context=context, message=message, tool_calls=tool_calls, text=text, vars=self.vars)
        return reply

    def add_to(self, usage: UsageSums) -> None:
        call = self.call
        measured = {"tokens": call.tokens or None, "duration_ms": call.duration_ms or None, "cost": call.cost}
        if self.version and not self.failed:
            usage.count_reply(self.version.pk, self.ended_at.date(), **measured)

    def _stored_user(self, agent: Agent) -> str | None:
        if not self.user.strip():
            return None
        return storable(agent.hide(self.user.strip()))[:LONGEST_KEY]

    def _first_state(self, agent: Agent) -> tuple[str, str]:
        call = self.call
        if self.failed:
            return Reply.State.FAILED, agent.hide(call.error).partition("\n\n")[0]
        if call.finish_reason == "tool_calls" or (call.tool_calls and not call.reply.strip()):
            return Reply.State.SKIPPED, ONLY_TOOLS
        if self.source == Reply.Source.LOG:
            return Reply.State.SKIPPED, NOT_CHOSEN
        if not assignment.is_sampled(agent, self.conversation.key):
            return Reply.State.SKIPPED, NOT_SAMPLED
        return Reply.State.WAITING, ""


class Said(NamedTuple):
    """As much of a reply as a history needs."""

    state: str
    note: str
    message: str
    text: str


def history(conversation: Conversation, replies: int = HISTORY_REPLIES) -> list[Message]:
    return as_history(said_in(conversation.pk, replies), replies)


def said_in(conversation_id: int, replies: int) -> list[Said]:
    """The oldest first, and more than were asked for, since some may have failed."""
    rows = fast_sql.values(Reply, Said._fields, {"conversation_id": conversation_id}, limit=2 * replies)
    return [Said(*row) for row in reversed(rows)]


def as_history(said: list[Said], replies: int) -> list[Message]:
    answered = [reply for reply in said if was_given(reply.state, reply.note)]
    messages: list[Message] = []
    for reply in answered[-replies:]:
        if reply.message:
            messages.append({"role": "user", "content": reply.message})
        if reply.text:
            messages.append({"role": "assistant", "content": reply.text})
    return messages


def _for_judge(messages: list[Message], call: Call) -> tuple[list[Message], str, list[dict[str, str]], str]:
    """Return the context, the user's last message, the tool calls made since, and the reply."""
    # A client's system message may hold the version's prompt, if its own code fetched that.
    said = [message for message in messages if message["role"] not in prompt.SYSTEM_ROLES]
    last = last_user_turn(said)
    earlier = said[:last][-CONTEXT_TURNS:]
    context = [{"role": turn["role"], "content": trim(text_of(turn), LONGEST_TURN)} for turn in earlier]
    last_message = ""
    if said:
        last_message = trim(text_of(said[last]), LONGEST_TEXT)
    tool_calls = tools.steps(said, call, LONGEST_TURN)[-50:]
    return context, last_message, tool_calls, trim(call.reply, LONGEST_TEXT)
