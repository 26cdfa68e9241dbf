"""What `POST /v1/traces` keeps for a while, so that a span that comes late can join the others."""

import json
import zlib
from collections.abc import Iterable
from typing import Any

from django.db import models, transaction
from django.db.models import Q
from django.utils.crypto import salted_hmac
from django.utils.timezone import now

from agents.models.agent import Agent
from agents.models.conversation import logged_key
from harness.secrets import decrypt_bytes, encrypt_bytes


def name_of_trace(trace_id: str) -> str:
    """The id of its reply and the key of its conversation, where its spans give none."""
    return f"trace-{trace_id}"


def key_digest(stored_key: str) -> str:
    """A conversation's key may be personal. Without the install's secret key, no guess can be checked against this."""
    return salted_hmac("agents.span", stored_key, algorithm="sha256").hexdigest()[:32]


class SpanGroup(models.Model):
    """One OpenTelemetry trace. A `Trace` is Ratchet's own record of a call."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+", db_index=False)
    trace_id = models.CharField(max_length=32)
    span_count = models.PositiveIntegerField(default=0)
    # In bytes, before compression.
    size = models.PositiveIntegerField(default=0)
    has_root = models.BooleanField(default=False)
    # The replies that it has made.
    reply_ids = models.JSONField(default=list)
    # When to make them again. None if they hold all of its spans.
    due_at = models.DateTimeField(null=True)
    last_span_at = models.DateTimeField(default=now, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["agent", "trace_id"], name="one_group_per_trace")]
        indexes = [models.Index(fields=["due_at"], condition=Q(due_at__isnull=False), name="span_groups_due")]


class Span(models.Model):
    group = models.ForeignKey(SpanGroup, models.CASCADE, related_name="spans", db_index=False)
    span_id = models.CharField(max_length=16)
    conversation_digest = models.CharField(max_length=32, db_index=True)
    # What was read from it, encrypted. Secrets are hidden in the reply, whose judge must get the real text.
    sealed = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["group", "span_id"], name="one_span_per_id")]

    def seal(self, data: bytes) -> None:
        self.sealed = encrypt_bytes(zlib.compress(data, level=1))

    def unsealed(self) -> Any:
        return json.loads(zlib.decompress(decrypt_bytes(bytes(self.sealed))))


class Erasure(models.Model):
    """A conversation or a trace was erased, so spans from before then must not bring it back."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+", db_index=False)
    digest = models.CharField(max_length=32)
    erased_at = models.DateTimeField(default=now, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["agent", "digest"], name="one_erasure_per_digest")]


@transaction.atomic
def erase_spans(agent: Agent, stored_keys: Iterable[str]) -> None:
    """Delete each trace that has a span of these conversations."""
    agent.lock_logs()
    digests = {key_digest(key) for key in stored_keys}
    spans = Span.objects.filter(conversation_digest__in=digests)
    groups = SpanGroup.objects.filter(agent=agent, pk__in=spans.values("group"))
    # A span that is sent again alone may not name its conversation.
    for trace_id in groups.values_list("trace_id", flat=True):
        digests.add(key_digest(logged_key(name_of_trace(trace_id))))
    groups.delete()
    Erasure.objects.bulk_create(
        [Erasure(agent=agent, digest=digest) for digest in digests],
        update_conflicts=True,
        unique_fields=["agent", "digest"],
        update_fields=["erased_at"],
    )
