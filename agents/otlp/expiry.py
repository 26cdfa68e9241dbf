"""Delete spans once no more of their trace can be expected. Their replies stay."""

from datetime import timedelta

from django.db import transaction
from django.utils.timezone import now

from agents.models import Agent, Erasure, SpanGroup

KEEP_SPANS = timedelta(hours=24)
KEEP_ERASURES = timedelta(days=30)
# Small, so that live traffic never waits long for the database.
BATCH = 200


def delete_expired() -> None:
    """A trace that no worker has assembled yet is kept, since its sender was told that it is safe."""
    expired = SpanGroup.objects.filter(last_span_at__lt=now() - KEEP_SPANS, due_at=None)
    while oldest := list(expired.order_by("last_span_at").values_list("agent", "pk")[:BATCH]):
        for agent_id in {agent_id for agent_id, _ in oldest}:
            with transaction.atomic():
                Agent(pk=agent_id).lock_logs()
                expired.filter(agent=agent_id, pk__in=[pk for _, pk in oldest]).delete()
    erasures = Erasure.objects.filter(erased_at__lt=now() - KEEP_ERASURES)
    if erasures.exists():
        erasures.delete()
