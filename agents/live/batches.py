"""Store many live replies with a few statements. Scoring picks them up from the database."""

import json
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Any

from agents.live import assignment, feedback_metrics, records, traffic
from agents.live.records import ConversationRef, Record, Said
from agents.live.tallies import UsageSums
from agents.models import Conversation, Reply, StoredResponse, Trace
from harness import fast_sql
from harness.errors import RatchetError
from harness.llm.calls import Message
from harness.secrets import encrypt_bytes


@dataclass
class _ConversationRow:
    """A conversation's row, which is locked, as the batch has changed it so far."""

    pk: int
    version_id: int
    counting: bool
    last_reply_at: datetime | None
    added: list[Said] = field(default_factory=list)
    leaves_trials: bool = False

    def __post_init__(self) -> None:
        self.had_replies = self.last_reply_at is not None

    def goes_on(self, record: Record) -> bool:
        """Return whether the reply is part of a trial."""
        last_reply_at = self.last_reply_at or record.ended_at
        longest_pause = timedelta(minutes=record.conversation.agent.settings.idle_minutes)
        if record.ended_at - last_reply_at > longest_pause or record.version_id != self.version_id:
            self.counting = False
        self.last_reply_at = max(last_reply_at, record.ended_at)
        return self.counting


class Batch:
    """Use it inside one transaction: name the conversations, add the records, and save."""

    def __init__(self, refs: list[ConversationRef]) -> None:
        self.rows: dict[tuple[int, str], _ConversationRow] = {}
        self.added: list[tuple[Record, Reply]] = []
        self.usage = UsageSums()
        by_agent: dict[int, dict[str, ConversationRef]] = defaultdict(dict)
        for ref in refs:
            by_agent[ref.agent.pk].setdefault(ref.key, ref)
        for agent_id in sorted(by_agent):
            self._open(agent_id, by_agent[agent_id])
        # One agent may have been read more than once, and long ago.
        for agent in {id(ref.agent): ref.agent for ref in refs}.values():
            with suppress(RatchetError):
                agent.open_vault()

    def _open(self, agent_id: int, refs: dict[str, ConversationRef]) -> None:
        """Rows are made and locked in one order, so that two transactions never wait for each other."""
        names = ("key", "id", "version_id", "counting", "last_reply_at")
        # Again, if one was erased between being found and being locked.
        while keys := {key for key in refs if (agent_id, key) not in self.rows}:
            missing = keys - {key for (key,) in _conversations(agent_id, keys, ("key",))}
            fast_sql.insert_new([_first_row(refs[key]) for key in sorted(missing)])
            for key, *values in _conversations(agent_id, keys, names, lock=True):
                self.rows[agent_id, key] = _ConversationRow(*values)

    def reassign(self, ref: ConversationRef) -> None:
        row = self.rows[ref.agent.pk, ref.key]
        if row.version_id != ref.version_id:
            # It looks at the weights as they are now, and the caller's may have been old.
            version_id = assignment.conversation_for(ref.agent, ref.key).version_id
            row.counting = row.counting and version_id == row.version_id
            row.version_id = version_id

    def _history(self, ref: ConversationRef, replies: int) -> list[Message]:
        row = self.rows[ref.agent.pk, ref.key]
        stored = records.said_in(row.pk, replies) if row.had_replies else []
        return records.as_history(stored + row.added, replies)

    def add(self, record: Record) -> Reply:
        """The reply has its id once the batch is saved."""
        row = self.rows[record.conversation.agent.pk, record.conversation.key]
        if record.earlier_replies:
            earlier = self._history(record.conversation, record.earlier_replies)
            record = replace(record, messages=earlier + record.messages)
        if not record.was_assigned:
            row.counting = False
            row.leaves_trials = True
        reply = record.as_reply(row.pk, counts=not record.failed and row.goes_on(record))
        row.added.append(Said(reply.state, reply.note, reply.message, reply.text))
        self.added.append((record, reply))
        return reply

    def save(self) -> None:
        traces = [record.as_trace() for record, _ in self.added]
        fast_sql.insert_all(traces)
        for (_, reply), trace in zip(self.added, traces, strict=True):
            reply.trace_id = trace.pk
        fast_sql.insert_all([reply for _, reply in self.added])
        fast_sql.insert_all(
            [_stored_response(record, reply) for record, reply in self.added if record.continuation]
        )
        changes = {
            row.pk: {"counting": row.counting, "last_reply_at": row.last_reply_at}
            for row in self.rows.values()
            if row.added
        }
        fast_sql.update_each(Conversation, changes)
        _take_out_of_trials([row.pk for row in self.rows.values() if row.leaves_trials])
        for record, reply in self.added:
            self._measure(record, reply)
        self.usage.save()

    def _measure(self, record: Record, reply: Reply) -> None:
        if record.earlier_calls:
            ref = record.conversation
            Trace.record(record.earlier_calls, Trace.Role.AGENT, ref.agent, None, ref.key)
        if record.failed:
            return
        if record.call.finish_reason != "tool_calls":
            feedback_metrics.note_tool_failures(reply)
        record.add_to(self.usage)


def _take_out_of_trials(ids: list[int]) -> None:
    """These conversations are no evidence, and nor are the replies that they had already."""
    if ids:
        Conversation.objects.filter(pk__in=ids).update(period=None)
        Reply.objects.filter(conversation__in=ids, counts=True).update(counts=False)


def _conversations(
    agent_id: int, keys: Iterable[str], names: tuple[str, ...], lock: bool = False
) -> list[list[Any]]:
    return fast_sql.values(Conversation, names, {"agent_id": agent_id, "key": set(keys)}, lock=lock)


def _first_row(ref: ConversationRef) -> Conversation:
    # Opening the first period reloads the agent, so it must not be given the one that calls are using.
    period_id = ref.period_id or traffic.period_of(copy(ref.agent)).pk
    return Conversation(agent_id=ref.agent.pk, key=ref.key, version_id=ref.version_id, period_id=period_id)


def _stored_response(record: Record, reply: Reply) -> StoredResponse:
    assert record.continuation
    sealed = encrypt_bytes(json.dumps(record.continuation.messages).encode())
    return StoredResponse(reply_id=reply.pk, previous_id=record.continuation.previous_id, sealed=sealed)
