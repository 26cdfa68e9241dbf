"""Store replies from logs and traces. Chance chose none of their prompts, so no trial sees them."""

from collections.abc import Sequence
from datetime import UTC

from django.db import transaction
from django.utils.timezone import now

from agents.live import feedback_metrics
from agents.live.records import ConversationRef, Record
from agents.live.tallies import UsageSums
from agents.logs import fitting
from agents.logs.past_replies import PastReply
from agents.models import Agent, Conversation, Feedback, LogImport, Reply, Version
from agents.models.conversation import logged_key
from harness import fast_sql
from harness.llm.calls import Call

# Rows in one statement.
BATCH = 200


@transaction.atomic
def add(agent: Agent, batch: Sequence[PastReply], log_import: LogImport | None = None) -> list[Reply]:
    """Store up to BATCH replies, and return those that are new. Without an import, they are from traces."""
    agent.lock_logs()  # So that two imports cannot both find a reply missing.
    known = fast_sql.values(
        Reply, ("public_id",), {"agent_id": agent.pk, "public_id": {past.id for past in batch}}
    )
    taken = {public_id for (public_id,) in known}
    fresh = []
    for past in batch:
        if past.id not in taken:
            taken.add(past.id)
            fresh.append(past)
    if not fresh:
        return []
    records = records_of(agent, fresh, log_import)
    conversations = _conversation_ids(agent, records)
    traces = [record.as_trace() for record in records]
    fast_sql.insert_all(traces)
    replies = []
    for record, trace in zip(records, traces, strict=True):
        reply = record.as_reply(conversations[record.conversation.key], counts=False)
        reply.trace_id = trace.pk
        reply.log_import = log_import
        replies.append(reply)
    fast_sql.insert_all(replies)
    _add_feedback(fresh, replies)
    _add_usage(records)
    return replies


def records_of(agent: Agent, batch: Sequence[PastReply], log_import: LogImport | None = None) -> list[Record]:
    """A reply that names a version which the agent does not have is credited to none."""
    usual = log_import.credited_to if log_import else None
    numbers = {past.version or usual for past in batch}
    named = agent.versions.filter(number__in=[number for number in numbers if number and 0 < number < 2**31])
    versions = {version.number: version for version in named}
    source = Reply.Source.LOG if log_import else Reply.Source.TRACE
    return [_record(agent, past, versions.get(past.version or usual), source) for past in batch]


def _record(agent: Agent, past: PastReply, version: Version | None, source: str) -> Record:
    call = Call(
        past.model[:300] or f"from a {source}",
        past.messages,
        past.reply,
        tool_calls=past.tool_calls,
        finish_reason="tool_calls" if past.tool_calls else "stop",
        input_tokens=past.input_tokens,
        output_tokens=past.output_tokens,
        cost=past.cost,
        duration_ms=past.duration_ms,
        error=past.error,
        steps=past.steps,
    )
    assert agent.current_version_id
    return Record(
        ConversationRef(agent, logged_key(past.conversation), agent.current_version_id, None),
        version,
        fitting.without_examples(past.messages, version or agent.current),
        call,
        past.id,
        past.vars,
        failed=bool(past.error),
        ended_at=min(past.time or now(), now()).astimezone(UTC),
        was_assigned=False,
        source=source,
        user=past.user,
    )


def _conversation_ids(agent: Agent, records: list[Record]) -> dict[str, int]:
    """By key. Those that are new are made, in no period."""
    rows = {}
    for record in records:
        ref = record.conversation
        rows[ref.key] = Conversation(
            agent=agent, key=ref.key, version_id=ref.version_id, counting=False, created_at=record.ended_at
        )
    fast_sql.insert_new([rows[key] for key in sorted(rows)])
    found = fast_sql.values(Conversation, ("key", "id"), {"agent_id": agent.pk, "key": set(rows)}, lock=True)
    return {row[0]: row[1] for row in found}


def _add_feedback(batch: list[PastReply], replies: list[Reply]) -> None:
    rows = []
    for past, reply in zip(batch, replies, strict=True):
        values = dict(past.feedback)
        failed = feedback_metrics.share_of_tools_failed(reply)
        if failed is not None:
            values[feedback_metrics.TOOL_FAILURES] = failed
        for name, value in values.items():
            rows.append(
                Feedback(
                    reply=reply, agent_id=reply.agent_id, name=name, value=value, created_at=reply.created_at
                )
            )
    Feedback.objects.bulk_create(rows, batch_size=BATCH)
    Feedback.copy_from_replies(reply__in={row.reply_id for row in rows})


def _add_usage(records: list[Record]) -> None:
    usage = UsageSums()
    for record in records:
        record.add_to(usage)
    usage.save()
