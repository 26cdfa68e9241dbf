"""Make the replies of traces that have settled, and make them again when a span comes late."""

import logging

from django.db import transaction
from django.db.models import QuerySet
from django.utils.timezone import now

from agents import variables
from agents.files import MESSAGE_TEMPLATE
from agents.logs import storing
from agents.logs.past_replies import PastReply
from agents.models import Agent, Reply, Span, SpanGroup
from agents.otlp import rewriting
from agents.otlp.operations import Operation
from agents.otlp.replies import replies_of
from harness import fast_sql
from harness.db_threads.pool import OUTAGE

# One agent's traces before the next agent's, so that no backlog stands in front of them.
BATCH = 50

logger = logging.getLogger(__name__)


def assemble_due() -> None:
    while agent_ids := set(_due().values_list("agent", flat=True).distinct()):
        for agent in Agent.objects.filter(pk__in=agent_ids):
            names = _variable_names(agent)
            for group in _due().filter(agent=agent).order_by("due_at")[:BATCH]:
                _assemble_alone(agent, group, names)


def _due() -> QuerySet[SpanGroup]:
    return SpanGroup.objects.filter(due_at__lte=now(), agent__deleted_at=None)


def _variable_names(agent: Agent) -> list[str]:
    version = agent.current
    template = version.files.get(MESSAGE_TEMPLATE, "")
    return variables.keys_for(*variables.names_in(version.prompt, template))


def _assemble_alone(agent: Agent, group: SpanGroup, names: list[str]) -> None:
    """A trace that cannot be assembled costs no other its reply. Its next span has it tried again."""
    try:
        spans = fast_sql.find(Span, None, group_id=group.pk)
        operations = [Operation(**span.unsealed()) for span in spans]
        _save(agent, group, replies_of(group.trace_id, operations, names))
    except OUTAGE:
        raise
    except Exception:
        logger.exception("Making a reply of trace %s failed", group.trace_id)
        _claim(group)


def _claim(group: SpanGroup) -> bool:
    """Return False if it has got a span, been assembled elsewhere or been erased since it was read."""
    unchanged = {"id": group.pk, "span_count": group.span_count, "due_at": group.due_at}
    return fast_sql.update(SpanGroup, unchanged, {"due_at": None}) == 1


@transaction.atomic
def _save(agent: Agent, group: SpanGroup, wanted: list[PastReply]) -> None:
    agent.lock_logs()
    if not _claim(group):
        return
    old = _locked_replies(group)
    wanted = _without_stored_elsewhere(agent, wanted, old)
    # A reply's id changes when a late span turns out to be the answer.
    wanted_ids = {past.id for past in wanted}
    spare = [reply for public_id, reply in old.items() if public_id not in wanted_ids]
    ids = []
    new = []
    for past in wanted:
        reply = old.get(past.id)
        if reply is None and spare:
            reply = spare.pop(0)
        if reply is None:
            new.append(past)
        else:
            rewriting.rewrite(agent, reply, past)
            ids.append(reply.pk)
    for reply in spare:
        rewriting.remove(reply)
    for start in range(0, len(new), storing.BATCH):
        ids += [reply.pk for reply in storing.add(agent, new[start : start + storing.BATCH])]
    fast_sql.update(SpanGroup, {"id": group.pk}, {"reply_ids": ids})


def _locked_replies(group: SpanGroup) -> dict[str, Reply]:
    if not group.reply_ids:
        return {}
    replies = Reply.objects.filter(pk__in=group.reply_ids).select_for_update(no_key=True).order_by("pk")
    return {reply.public_id: reply for reply in replies}


def _without_stored_elsewhere(
    agent: Agent, wanted: list[PastReply], own: dict[str, Reply]
) -> list[PastReply]:
    """Ratchet's own API may have given the reply, or a log or another trace may have brought it."""
    ids = {past.id for past in wanted} - own.keys()
    if not ids:
        return wanted
    taken = {
        row[0] for row in fast_sql.values(Reply, ("public_id",), {"agent_id": agent.pk, "public_id": ids})
    }
    return [past for past in wanted if past.id not in taken]
