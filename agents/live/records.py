"""Store a live reply, with its trace and its place in a trial. Scoring picks it up from the database."""

import json
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from django.utils.timezone import now

from agents.live import assignment, feedback_metrics
from agents.live.tallies import UsageSums
from agents.models import Agent, Conversation, Reply, StoredResponse, Trace, Version
from agents.models.conversation import ONLY_TOOLS
from agents.runtime import prompt, tools
from agents.variables import Vars
from harness import fast_sql
from harness.llm.calls import Call, Message, last_user_turn, text_of
from harness.secrets import encrypt_bytes
from harness.text import trim

CONTEXT_TURNS = 10
LONGEST_TURN = 4000
LONGEST_TEXT = 100_000
HISTORY_REPLIES = 20
NOT_SAMPLED = "Its conversation is not in the sampled share."


@dataclass(frozen=True)
class Continuation:
    """What a later call needs to go on from a reply: the one before it, and the messages that this turn added."""

    previous_id: str
    messages: list[Message]


@dataclass
class Record:
    """`messages` are the user's side, with the steps since. The conversation need not be saved yet."""

    conversation: Conversation
    version: Version
    messages: list[Message]
    call: Call
    public_id: str
    vars: Vars = field(default_factory=dict)
    failed: bool = False
    # Turns of a run that came before its failure.
    earlier_calls: list[Call] = field(default_factory=list)
    continuation: Continuation | None = None
    ended_at: datetime = field(default_factory=now)

    @property
    def place(self) -> tuple[int, str]:
        return self.conversation.agent_id, self.conversation.key

    def save(self, usage: UsageSums) -> Reply:
        """Call in a transaction. If a reply with this id is there already, that one is returned."""
        known = fast_sql.first(Reply, agent_id=self.conversation.agent_id, public_id=self.public_id)
        return known or self.add_to(assignment.stored(self.conversation), usage)

    def add_to(self, conversation: Conversation, usage: UsageSums) -> Reply:
        agent = self.version.agent
        reply = self._unsaved_reply(conversation)
        reply.counts = not self.failed and self._still_counts(conversation)
        if self.earlier_calls:
            Trace.record(self.earlier_calls, Trace.Role.AGENT, agent, None, conversation.key)
        trace = Trace.of(
            self.call, Trace.Role.AGENT, agent=agent, version=self.version, created_at=self.ended_at
        )
        reply.trace = fast_sql.insert(trace)
        fast_sql.insert(reply)
        if self.continuation:
            sealed = encrypt_bytes(json.dumps(self.continuation.messages).encode())
            fast_sql.insert(
                StoredResponse(reply=reply, previous_id=self.continuation.previous_id, sealed=sealed)
            )
        if not self.failed:
            self._measure(reply, usage)
        return reply

    def _unsaved_reply(self, conversation: Conversation) -> Reply:
        agent = self.version.agent
        reply = Reply(
            agent=agent,
            conversation=conversation,
            version=self.version,
            public_id=self.public_id,
            created_at=self.ended_at,
            due_at=self.ended_at,
        )
        reply.state, reply.note = self._first_state(agent)
        context, message, tool_calls, text = _for_judge(self.messages, self.call)
        reply.take_words(context=context, message=message, tool_calls=tool_calls, text=text, vars=self.vars)
        return reply

    def _first_state(self, agent: Agent) -> tuple[str, str]:
        call = self.call
        if self.failed:
            return Reply.State.FAILED, agent.hide(call.error).partition("\n\n")[0]
        if call.finish_reason == "tool_calls" or (call.tool_calls and not call.reply.strip()):
            return Reply.State.SKIPPED, ONLY_TOOLS
        if not assignment.is_sampled(agent, self.conversation.key):
            return Reply.State.SKIPPED, NOT_SAMPLED
        return Reply.State.WAITING, ""

    def _measure(self, reply: Reply, usage: UsageSums) -> None:
        call = self.call
        if call.finish_reason != "tool_calls":
            feedback_metrics.note_tool_failures(reply)
        measured = {"tokens": call.tokens or None, "duration_ms": call.duration_ms or None, "cost": call.cost}
        usage.count_reply(self.version.pk, self.ended_at.date(), **measured)

    def _still_counts(self, seen: Conversation) -> bool:
        """Whether this reply is part of a trial. If another reply comes between the read and the write, read again."""
        longest_pause = timedelta(minutes=self.version.agent.settings.idle_minutes)
        while True:
            last_reply_at = seen.last_reply_at or self.ended_at
            is_unbroken = seen.counting and self.ended_at - last_reply_at <= longest_pause
            changes = {
                "counting": is_unbroken and seen.version_id == self.version.pk,
                "last_reply_at": max(last_reply_at, self.ended_at),
            }
            unchanged = {name: getattr(seen, name) for name in ("id", "version_id", *changes)}
            if fast_sql.update(Conversation, unchanged, changes):
                return bool(changes["counting"])
            seen = Conversation.objects.get(pk=seen.pk)


def history(conversation: Conversation, replies: int = HISTORY_REPLIES) -> list[Message]:
    newest = fast_sql.find(Reply, 2 * replies, conversation_id=conversation.pk)
    answered = [reply for reply in newest if reply.was_given]
    messages: list[Message] = []
    for reply in reversed(answered[:replies]):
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
