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
from agents.models import Agent, Conversation, Period, Reply, Trace, Version
from agents.models.conversation import ABANDONED, ONLY_TOOLS, new_reply_id
from agents.runtime import prompt, tools
from agents.runtime.targets import Target, Task, target_for
from agents.variables import Vars
from harness import fast_sql
from harness.llm import event_loop
from harness.llm.calls import CRASH, Call, Delta, Message, ModelError, ProgramError, last_user_turn, text_of
from harness.text import storable, trim

CONTEXT_TURNS = 10
LONGEST_TURN = 4000
LONGEST_TEXT = 100_000
HISTORY_REPLIES = 20
# A traceback or an inner address is not for whoever is talking to the agent.
CODE_FAILED = "The agent's own code failed on this message. Its trace in Ratchet says how."

rng = random.Random()
# SQLite has one writer, and those that it turns away sleep. Threads that queue here lose no time.
_writing = threading.Lock()


def conversation_for(agent: Agent, key: str, reported: Version | None = None) -> Conversation:
    """A conversation draws a version by weight, and keeps it unless that version is retired."""
    period = traffic.period_of(agent)
    conversation = fast_sql.first(Conversation, agent_id=agent.pk, key=key)
    if conversation is None:
        version = reported or _draw(agent, period)
        conversation = _start(agent, key, version, period)
    else:
        conversation.version = _version_of(conversation, reported)
        if conversation.version.number not in period.shares and not reported:
            _reassign(conversation, _draw(agent, period))
    conversation.version.agent = agent
    return conversation


def _draw(agent: Agent, period: Period) -> Version:
    return agent.version(weights.draw(period.shares, rng))


def _start(agent: Agent, key: str, version: Version, period: Period) -> Conversation:
    try:
        with _writing:
            return fast_sql.insert(Conversation(agent=agent, key=key, version=version, period=period))
    except IntegrityError:
        return agent.conversations.get(key=key)


def _version_of(conversation: Conversation, reported: Version | None) -> Version:
    if reported and reported.pk == conversation.version_id:
        return reported
    return fast_sql.find(Version, id=conversation.version_id)[0]


def _reassign(conversation: Conversation, version: Version) -> None:
    unchanged = Conversation.objects.filter(pk=conversation.pk, version=conversation.version)
    unchanged.update(version=version, counting=False)
    conversation.refresh_from_db()


def history(conversation: Conversation, replies: int = HISTORY_REPLIES) -> list[Message]:
    newest = fast_sql.find(Reply, 2 * replies, conversation_id=conversation.pk)
    answered = [reply for reply in newest if reply.state != Reply.State.FAILED]
    messages: list[Message] = []
    for reply in reversed(answered[:replies]):
        if reply.message:
            messages.append({"role": "user", "content": reply.message})
        if reply.text:
            messages.append({"role": "assistant", "content": reply.text})
    return messages


@dataclass
class Exchange:
    """One turn of a conversation. `messages` are the user's side: nothing of the version is in them."""

    conversation: Conversation
    version: Version
    messages: list[Message]
    public_id: str = field(default_factory=new_reply_id)
    vars: Vars = field(default_factory=dict)
    client_runs_tools: bool = False

    def answer(self, **options: Any) -> tuple[Call, Reply]:
        return self._answer(target_for(self.version), self._task(options))

    def _task(self, options: dict[str, Any]) -> Task:
        return Task(
            self.messages,
            options=options,
            is_urgent=True,
            vars=self.vars,
            client_runs_tools=self.client_runs_tools,
        )

    def stream(self, **options: Any) -> Generator[Delta | Call, None, None]:
        target = target_for(self.version)
        task = self._task(options)
        if target.can_stream:
            yield from self._stream(target, task)
            return
        call, _ = self._answer(target, task)
        whole: Delta = {"content": call.reply} | call.reasoning_state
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
            if isinstance(error, ProgramError):
                raise ProgramError(CODE_FAILED, "passing", status=error.status, wait=error.wait) from None
            raise
        if call.finish_reason == CRASH:
            self.record(call, failed=True)
            raise ProgramError(CODE_FAILED, "passing")
        steps = call.messages[len(target.unanswered(task).messages) :]
        self.messages = self.messages + steps
        return call, self.record(call)

    def _stream(self, target: Target, task: Task) -> Generator[Delta | Call, None, None]:
        problem = ABANDONED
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
        reply = self._unsaved_reply(call, failed)
        try:
            with _writing, transaction.atomic():
                reply.counts = not failed and self._still_counts()
                trace = Trace.of(call, Trace.Role.AGENT, agent=agent, version=self.version)
                reply.trace = fast_sql.insert(trace)
                fast_sql.insert(reply)
                if not failed:
                    self._measure(reply, call)
        except IntegrityError:
            return agent.replies.get(public_id=self.public_id)
        return reply

    def _unsaved_reply(self, call: Call, failed: bool) -> Reply:
        agent = self.version.agent
        reply = Reply(
            agent=agent, conversation=self.conversation, version=self.version, public_id=self.public_id
        )
        reply.state, reply.note = _first_state(agent, call, failed)
        context, message, tool_calls, text = _for_judge(self.messages, call)
        reply.take_words(context=context, message=message, tool_calls=tool_calls, text=text, vars=self.vars)
        return reply

    def _measure(self, reply: Reply, call: Call) -> None:
        if call.finish_reason != "tool_calls":
            feedback_metrics.note_tool_failures(reply)
        measured = {"tokens": call.tokens or None, "duration_ms": call.duration_ms or None}
        tallies.count_reply(self.version.pk, cost=call.cost, **measured)

    def _still_counts(self) -> bool:
        """Whether this reply is part of a trial. If another reply comes between the read and the write, read again."""
        seen = self.conversation
        moment = now()
        while True:
            pause = moment - (seen.last_reply_at or moment)
            counting = seen.counting and pause <= timedelta(minutes=self.version.agent.settings.idle_minutes)
            changes = {"counting": counting and seen.version_id == self.version.pk, "last_reply_at": moment}
            unchanged = {name: getattr(seen, name) for name in ("id", "version_id", *changes)}
            if fast_sql.update(Conversation, unchanged, changes):
                return bool(changes["counting"])
            seen = Conversation.objects.get(pk=seen.pk)


def say(agent: Agent, key: str, text: str, values: Vars | None = None) -> Reply:
    """Answer a message in a conversation whose history Ratchet keeps."""
    conversation = conversation_for(agent, key)
    messages = [*history(conversation), {"role": "user", "content": storable(text)}]
    _, reply = Exchange(conversation, conversation.version, messages, vars=values or {}).answer()
    return reply


def _first_state(agent: Agent, call: Call, failed: bool) -> tuple[str, str]:
    if failed:
        return Reply.State.FAILED, agent.hide(call.error).partition("\n\n")[0]
    if call.finish_reason == "tool_calls" or (call.tool_calls and not call.reply.strip()):
        return Reply.State.SKIPPED, ONLY_TOOLS
    if rng.random() >= agent.settings.sampled_share:
        return Reply.State.SKIPPED, "It was not in the sampled share."
    return Reply.State.WAITING, ""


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
