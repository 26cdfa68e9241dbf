"""Store the spans of a request. Workers make replies of them once their traces have settled."""

import json
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import timedelta

from django.db import transaction
from django.utils.timezone import now

from agents.live import retention
from agents.models import Agent, Erasure, Span, SpanGroup
from agents.models.conversation import logged_key
from agents.models.span import key_digest, name_of_trace
from agents.otlp import conventions
from agents.otlp.decoding import SentSpan, SpanReader
from agents.otlp.limits import LARGEST_TRACE, MOST_SPANS_IN_TRACE
from agents.otlp.operations import Operation
from agents.otlp.outcome import Outcome
from harness import fast_sql
from harness.errors import RatchetError

# How long a trace must get no span before it makes its replies. A root ends last, so without one more is to come.
SETTLING = timedelta(seconds=5)
SETTLING_WITHOUT_ROOT = timedelta(seconds=30)
# Traces in one transaction, and spans in one statement.
BATCH = 200

NO_CONTENT = (
    "Model calls came without their messages, so they make no reply. Set "
    "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=span_only and "
    "OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental in the app, or let OpenInference show inputs and outputs."
)
LOST_ATTRIBUTES = (
    "The sender dropped some attributes of a model call, which may have been messages or its conversation. "
    "Set OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT=10000 in the app."
)
NO_SUCH_VERSION = f"{conventions.VERSION} names no version of this agent, so the reply is credited to none."
TRACE_FULL = (
    f"A trace may hold {MOST_SPANS_IN_TRACE:,} spans of model work and {LARGEST_TRACE // 2**20} MB. "
    "Start a trace for each request."
)
ERASED = "The conversation was erased."


@dataclass(frozen=True)
class _Arrival:
    row: Span
    size: int
    start: int


def receive(agent: Agent, readers: list[SpanReader]) -> Outcome:
    """When this returns, the spans are committed. Running it again, or after it was cut off, adds none twice."""
    request = _Request(agent)
    for read in readers:
        request.add(read)
    request.check_versions()
    trace_ids = sorted(request.arrivals)
    for start in range(0, len(trace_ids), BATCH):
        request.store(trace_ids[start : start + BATCH])
    _note_roots(agent, sorted(request.roots.difference(trace_ids)))
    return request.outcome


class _Request:
    def __init__(self, agent: Agent) -> None:
        self.agent = agent
        self.outcome = Outcome()
        # By trace id, then by span id.
        self.arrivals: dict[str, dict[str, _Arrival]] = defaultdict(dict)
        # The traces whose root is in this request, whether or not it is kept.
        self.roots: set[str] = set()
        self.versions: set[int | None] = set()

    def add(self, read: SpanReader) -> None:
        try:
            span = read()
            operation = conventions.operation_of(span)
        except RatchetError as error:
            self.outcome.rejected[str(error)] += 1
            return
        if span.is_root:
            self.roots.add(span.trace_id)
        if operation is None:
            return
        self.arrivals[span.trace_id].setdefault(span.span_id, _arrival(span, operation))
        self.versions |= {operation.version, operation.resource_version}
        if operation.kind == "model" and not operation.has_content:
            self.outcome.warnings.add(NO_CONTENT)
        if operation.kind == "model" and span.lost_attributes:
            self.outcome.warnings.add(LOST_ATTRIBUTES)

    def check_versions(self) -> None:
        named = self.versions - {None}
        if named and not named <= set(self.agent.versions.values_list("number", flat=True)):
            self.outcome.warnings.add(NO_SUCH_VERSION)

    @transaction.atomic
    def store(self, trace_ids: list[str]) -> None:
        self.agent.lock_logs()
        kept = [trace_id for trace_id in trace_ids if not self._refuse_if_erased(trace_id)]
        groups = _groups(self.agent, kept)
        known = _known_spans(groups)
        rows = []
        changes = {}
        for group in groups:
            had_root = group.has_root
            group.has_root = had_root or group.trace_id in self.roots
            added = self._add_to(group, known[group.pk])
            rows += added
            if added or (group.due_at and group.has_root and not had_root):
                changes[group.pk] = _changes(group)
        for start in range(0, len(rows), BATCH):
            fast_sql.insert_all(rows[start : start + BATCH])
        fast_sql.update_each(SpanGroup, changes)

    def _add_to(self, group: SpanGroup, known: Collection[str]) -> list[Span]:
        added = []
        for span_id, arrival in self.arrivals[group.trace_id].items():
            if span_id in known:
                continue
            if group.span_count >= MOST_SPANS_IN_TRACE or group.size + arrival.size > LARGEST_TRACE:
                self.outcome.rejected[TRACE_FULL] += 1
                continue
            group.span_count += 1
            group.size += arrival.size
            arrival.row.group_id = group.pk
            added.append(arrival.row)
        return added

    def _refuse_if_erased(self, trace_id: str) -> bool:
        """What began after its conversation was erased is new, and is kept."""
        arrivals = self.arrivals[trace_id].values()
        own_digest = _digest(name_of_trace(trace_id))
        digests = {own_digest, *(arrival.row.conversation_digest for arrival in arrivals)}
        found = fast_sql.values(
            Erasure, ("digest", "erased_at"), {"agent_id": self.agent.pk, "digest": digests}
        )
        erased_at = {digest: moment.timestamp() * 1e9 for digest, moment in found}
        if own_digest not in erased_at:
            if not any(one.start < erased_at.get(one.row.conversation_digest, 0) for one in arrivals):
                return False
            # Its earlier spans did not name the conversation, and may have made a reply of their own.
            retention.erase(self.agent, name_of_trace(trace_id), "Ratchet")
        self.outcome.rejected[ERASED] += len(arrivals)
        return True


def _digest(conversation: str) -> str:
    return key_digest(logged_key(conversation))


def _arrival(span: SentSpan, operation: Operation) -> _Arrival:
    conversation = operation.session or operation.user or name_of_trace(span.trace_id)
    data = json.dumps(vars(operation), ensure_ascii=False).encode()
    row = Span(span_id=span.span_id, conversation_digest=_digest(conversation))
    row.seal(data)
    return _Arrival(row, len(data), span.start)


def _groups(agent: Agent, trace_ids: list[str]) -> list[SpanGroup]:
    """Those that are new are made."""
    if not trace_ids:
        return []
    groups = fast_sql.find(SpanGroup, None, agent_id=agent.pk, trace_id=set(trace_ids))
    missing = set(trace_ids) - {group.trace_id for group in groups}
    new = [SpanGroup(agent_id=agent.pk, trace_id=trace_id) for trace_id in sorted(missing)]
    fast_sql.insert_all(new)
    return groups + new


def _known_spans(groups: list[SpanGroup]) -> dict[int, set[str]]:
    known: dict[int, set[str]] = defaultdict(set)
    ids = {group.pk for group in groups if group.span_count}
    if ids:
        for group_id, span_id in fast_sql.values(Span, ("group_id", "span_id"), {"group_id": ids}):
            known[group_id].add(span_id)
    return known


def _changes(group: SpanGroup) -> dict[str, object]:
    wait = SETTLING if group.has_root else SETTLING_WITHOUT_ROOT
    return {
        "span_count": group.span_count,
        "size": group.size,
        "has_root": group.has_root,
        "due_at": now() + wait,
        "last_span_at": now(),
    }


def _note_roots(agent: Agent, trace_ids: list[str]) -> None:
    """For roots that are not kept. A trace with no model work costs a share of one read, and no write."""
    for start in range(0, len(trace_ids), BATCH):
        wanted = {"agent_id": agent.pk, "trace_id": set(trace_ids[start : start + BATCH]), "has_root": False}
        ids = [pk for (pk,) in fast_sql.values(SpanGroup, ("id",), wanted)]
        if ids:
            with transaction.atomic():
                agent.lock_logs()
                groups = SpanGroup.objects.filter(pk__in=ids)
                groups.update(has_root=True)
                groups.exclude(due_at=None).update(due_at=now() + SETTLING)
