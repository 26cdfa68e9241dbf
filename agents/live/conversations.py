"""Give a conversation its version, and record each reply. Every way in comes through here."""

import random
import threading
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import Any

from django.db import IntegrityError, transaction
from django.utils.timezone import now

from agents.live import feedback_metrics, tallies, traffic, weights
from agents.models import Agent, Conversation, Reply, Trace, Version
from agents.models.conversation import new_reply_id
from agents.runtime import prompt, tools
from agents.runtime.targets import Target, Task, target_for
from harness import fast_sql
from harness.llm import event_loop
from harness.llm.calls import Call, Delta, Message, ModelError, last_user_turn, text_of
from harness.secrets import scrub_all
from harness.text import storable, trim

CONTEXT_TURNS, LONGEST_TURN, LONGEST_TEXT = 10, 4000, 100_000
HISTORY_REPLIES = 20

rng = random.Random()
# SQLite has one writer, and those that it turns away sleep. Threads that queue here lose no time.
_writing = threading.Lock()


def conversation_for(agent: Agent, key: str, reported: Version | None = None) -> Conversation:
    """A conversation draws a version by weight, and keeps it unless that version is retired."""
    period = traffic.period_of(agent)
    conversation = fast_sql.first(Conversation, agent_id=agent.pk, key=key)
    if conversation and reported and reported.pk == conversation.version_id:
        conversation.version = reported
    elif conversation:
        conversation.version = fast_sql.find(Version, id=conversation.version_id)[0]
    if conversation is None:
        version = reported or agent.version(weights.draw(period.shares, rng))
        try:
            with _writing:
                conversation = fast_sql.insert(
                    Conversation(agent=agent, key=key, version=version, period=period)
                )
        except IntegrityError:
            conversation = agent.conversations.get(key=key)
    elif conversation.version.number not in period.shares and not reported:
        unchanged = Conversation.objects.filter(pk=conversation.pk, version=conversation.version)
        unchanged.update(version=agent.version(weights.draw(period.shares, rng)), counting=False)
        conversation.refresh_from_db()
    conversation.version.agent = agent
    return conversation


def history(conversation: Conversation, replies: int = HISTORY_REPLIES) -> list[Message]:
    newest = fast_sql.find(Reply, 2 * replies, conversation_id=conversation.pk)
    earlier = [(reply.message, reply.text) for reply in newest if reply.state != Reply.State.FAILED]
    return [
        {"role": role, "content": text}
        for pair in reversed(earlier[:replies])
        for role, text in zip(("user", "assistant"), pair, strict=True)
        if text
    ]


@dataclass
class Exchange:
    """One turn of a conversation. `messages` are the user's side: nothing of the version is in them."""

    conversation: Conversation
    version: Version
    messages: list[Message]
    public_id: str = field(default_factory=new_reply_id)

    def answer(self, **options: Any) -> tuple[Call, Reply]:
        return self._answer(target_for(self.version), Task(self.messages, options=options, is_urgent=True))

    def stream(self, **options: Any) -> Generator[Delta | Call, None, None]:
        target = target_for(self.version)
        task = Task(self.messages, options=options, is_urgent=True)
        if target.can_stream:
            yield from self._stream(target, task)
            return
        call, _ = self._answer(target, task)
        whole: Delta = {"content": call.reply}
        if call.tool_calls:
            whole["tool_calls"] = [made | {"index": n} for n, made in enumerate(call.tool_calls)]
        yield whole
        yield call

    def _answer(self, target: Target, task: Task) -> tuple[Call, Reply]:
        try:
            call = event_loop.run(target.answer(task))
        except ModelError as error:
            Trace.record(error.calls[:-1], Trace.Role.AGENT, self.version.agent, None)
            self.record(error.calls[-1], failed=True)
            raise
        steps = call.messages[len(target.unanswered(task).messages) :]
        self.messages = self.messages + steps
        return call, self.record(call)

    def _stream(self, target: Target, task: Task) -> Generator[Delta | Call, None, None]:
        problem = "The client left before the reply was complete."
        pieces = []
        is_recorded = False
        try:
            with closing(event_loop.iterate(target.stream(task))) as items:
                for item in items:
                    if isinstance(item, Call):
                        self.record(item)
                        is_recorded = True
                    else:
                        pieces.append(item.get("content", ""))
                    yield item
        except ModelError as error:
            problem = str(error)
            raise
        finally:
            if not is_recorded:
                unfinished = replace(target.unanswered(task), reply=storable("".join(pieces)), error=problem)
                self.record(unfinished, failed=True)

    def record(self, call: Call, *, failed: bool = False) -> Reply:
        """Save the reply, unless one with this id is there already. Scoring picks it up from the database."""
        agent = self.version.agent
        reply = Reply(
            agent=agent, conversation=self.conversation, version=self.version, public_id=self.public_id
        )
        reply.context, reply.message, reply.tool_calls, reply.text = scrub_all(
            [*_for_judge(self.messages, call)]
        )
        reply.state, reply.note = _first_state(agent, call, failed)
        try:
            with _writing, transaction.atomic():
                reply.counts = not failed and self._still_counts()
                reply.trace = fast_sql.insert(
                    Trace.of(call, Trace.Role.AGENT, agent=agent, version=self.version)
                )
                fast_sql.insert(reply)
                if not failed:
                    measured = {"tokens": call.tokens or None, "duration_ms": call.duration_ms or None}
                    if call.finish_reason != "tool_calls":
                        feedback_metrics.note_tool_failures(reply)
                    tallies.count_reply(self.version.pk, cost=call.cost, **measured)
        except IntegrityError:
            return agent.replies.get(public_id=self.public_id)
        return reply

    def _still_counts(self) -> bool:
        """Whether this reply is part of a trial. If another reply comes between the read and the write, read again."""
        seen, moment = self.conversation, now()
        while True:
            pause = moment - (seen.last_reply_at or moment)
            counting = seen.counting and pause <= timedelta(minutes=self.version.agent.settings.idle_minutes)
            changes = {"counting": counting and seen.version_id == self.version.pk, "last_reply_at": moment}
            unchanged = {name: getattr(seen, name) for name in ("id", "version_id", *changes)}
            if fast_sql.update(Conversation, unchanged, changes):
                return bool(changes["counting"])
            seen = Conversation.objects.get(pk=seen.pk)


def say(agent: Agent, key: str, text: str) -> Reply:
    """Answer a message in a conversation whose history Ratchet keeps."""
    conversation = conversation_for(agent, key)
    messages = [*history(conversation), {"role": "user", "content": storable(text)}]
    return Exchange(conversation, conversation.version, messages).answer()[1]


def _first_state(agent: Agent, call: Call, failed: bool) -> tuple[str, str]:
    if failed:
        return Reply.State.FAILED, call.error
    if call.finish_reason == "tool_calls" or (call.tool_calls and not call.reply.strip()):
        return (
            Reply.State.SKIPPED,
            "It only calls tools. The reply that follows their results is the one scored.",
        )
    if rng.random() >= agent.settings.sampled_share:
        return Reply.State.SKIPPED, "It was not in the sampled share."
    return Reply.State.WAITING, ""


def _for_judge(messages: list[Message], call: Call) -> tuple[list[Message], str, list[dict[str, str]], str]:
    """Return the context, the user's last message, the tool calls made since, and the reply."""
    # A client's system message may hold the version's prompt, if its own code fetched that.
    said = [message for message in messages if message["role"] not in prompt.SYSTEM_ROLES]
    last = last_user_turn(said)
    context = [
        {"role": m["role"], "content": trim(text_of(m), LONGEST_TURN)} for m in said[:last][-CONTEXT_TURNS:]
    ]
    return (
        context,
        trim(text_of(said[last]), LONGEST_TEXT) if said else "",
        tools.steps(said, call, LONGEST_TURN)[-50:],
        trim(call.reply, LONGEST_TEXT),
    )
