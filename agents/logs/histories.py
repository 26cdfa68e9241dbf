"""Give imported replies their earlier turns, where a file has one turn to a row, in any order."""

from collections import deque

from django.db import transaction

from agents.live.records import CONTEXT_TURNS, LONGEST_TURN
from agents.logs.storing import BATCH
from agents.models import LogImport, Reply
from harness import fast_sql
from harness.llm.calls import Message
from harness.text import trim


def join_turns(record: LogImport) -> None:
    """Doing it again changes nothing."""
    last = 0
    conversations = record.replies.order_by("conversation").values_list("conversation", flat=True).distinct()
    while ids := list(conversations.filter(conversation__gt=last)[:BATCH]):
        _join(record, ids)
        last = ids[-1]


def _join(record: LogImport, conversation_ids: list[int]) -> None:
    in_order = Reply.objects.filter(conversation__in=conversation_ids).order_by(
        "conversation", "created_at", "pk"
    )
    ids = list(in_order.values_list("pk", flat=True))
    earlier: deque[Message] = deque(maxlen=CONTEXT_TURNS)
    current = None
    for start in range(0, len(ids), BATCH):
        batch = Reply.objects.filter(pk__in=ids[start : start + BATCH]).order_by(
            "conversation", "created_at", "pk"
        )
        changes = {}
        for pk, conversation, origin, context, *turn in batch.values_list(
            "pk", "conversation", "log_import", "context", "message", "text"
        ):
            if conversation != current:
                current = conversation
                earlier.clear()
            if earlier and origin == record.pk and not context:
                changes[pk] = {"context": list(earlier)}
            earlier.extend(_as_messages(*turn))
        with transaction.atomic():
            fast_sql.update_each(Reply, changes)


def _as_messages(message: str, reply: str) -> list[Message]:
    said = {"user": message, "assistant": reply}
    return [{"role": role, "content": trim(text, LONGEST_TURN)} for role, text in said.items() if text]
