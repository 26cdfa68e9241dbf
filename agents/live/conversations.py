"""One turn of a conversation. Every way in comes through here."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from agents.live import counters, recorder
from agents.live.answering import Answerer, Ending, Targets
from agents.live.assignment import conversation_for
from agents.live.records import ConversationRef, Record, history
from agents.models import Agent, Conversation, Reply, Version
from agents.models.conversation import new_reply_id
from agents.runtime.targets import Task
from agents.variables import Vars
from harness.llm import event_loop
from harness.llm.calls import Call, Delta, Message, ModelError
from harness.text import storable


@dataclass
class Exchange:
    """`messages` are the user's side: nothing of the version is in them.

    `answer`, `stream` and `record` block, and wait for the database. The API's own are in `serving.py`.
    """

    conversation: Conversation
    version: Version
    messages: list[Message]
    public_id: str = field(default_factory=new_reply_id)
    vars: Vars = field(default_factory=dict)
    client_runs_tools: bool = False
    user: str = ""

    def answerer(self, targets: Targets, options: dict[str, Any]) -> Answerer:
        task = Task(
            self.messages,
            options=options,
            is_urgent=True,
            vars=self.vars,
            client_runs_tools=self.client_runs_tools,
        )
        return Answerer(targets, task)

    def ended(self, ending: Ending) -> Record:
        """Count it, and return what is to be stored."""
        record = Record(
            ConversationRef.of(self.conversation, self.version.agent),
            self.version,
            self.messages + ending.steps,
            ending.call,
            self.public_id,
            self.vars,
            failed=ending.failed,
            earlier_calls=ending.earlier_calls,
            user=self.user,
        )
        counters.count_call(record)
        return record

    def answer(self, **options: Any) -> tuple[Call, Reply]:
        answerer = self.answerer(Targets.of(self.version), options)
        try:
            call = event_loop.run(answerer.answer())
        except ModelError:
            self._store(answerer.ending())
            raise
        return call, self._store(answerer.ending())

    def stream(self, **options: Any) -> Generator[Delta | Call, None, None]:
        answerer = self.answerer(Targets.of(self.version), options)
        try:
            with closing(event_loop.iterate(answerer.stream())) as items:
                while not isinstance(item := next(items), Call):
                    yield item
        finally:
            self._store(answerer.ending())
        yield item

    def record(self, call: Call, *, failed: bool = False) -> Reply:
        """Save the reply, unless one with this id is there already."""
        return self._store(Ending(call, failed))

    def _store(self, ending: Ending) -> Reply:
        (saved,) = recorder.save_together([self.ended(ending)])
        assert saved
        return saved.reply


def say(agent: Agent, key: str, text: str, values: Vars | None = None, user: str = "") -> Reply:
    """Answer a message in a conversation whose history Ratchet keeps."""
    conversation = conversation_for(agent, key)
    messages = [*history(conversation), {"role": "user", "content": storable(text)}]
    _, reply = Exchange(conversation, conversation.version, messages, vars=values or {}, user=user).answer()
    return reply
