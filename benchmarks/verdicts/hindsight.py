"""The terms on which two evaluations that are already made may be compared."""

from typing import Any

from django.db.models import QuerySet

from agents.models import Version
from benchmarks.cases.seen import behind
from benchmarks.cases.splits import HOLDOUT
from benchmarks.evaluator.models import Evaluation
from benchmarks.verdicts.models import Challenge
from harness import fast_sql
from harness.prepared import first_value, prepared


def looking_back(before: Evaluation, after: Evaluation) -> Challenge:
    """The challenge in which these two met, so that its verdict stays the same. Failing that, an unsaved one."""
    met = fast_sql.first(Challenge, id=first_value(_meeting(before.pk, after.pk)))
    if met:
        return met
    split = HOLDOUT if HOLDOUT in before.by_split else ""
    record = Challenge(parent=before.subject, before=before, after=after, split=split, attempt=1)
    # Replies that were reused from a challenge are still that look at the holdout, and are held to its terms.
    origin = _origin(before.subject, after)
    if origin:
        record.attempt = origin.attempt
        record.holdout = origin.holdout
        record.seen = origin.seen
    _leave_out_searched(record, before, after)
    return record


@prepared
def _meeting(before_id: int, after_id: int) -> QuerySet[Any, Any]:
    met = Challenge.objects.filter(before=before_id, after=after_id).exclude(result={})
    return met.order_by("-pk").values_list("pk")[:1]


def _origin(parent: Version, after: Evaluation) -> Challenge | None:
    """Among the challenges to the parent's files: the one that made this evaluation, or else made replies that it reused."""
    ids = [pk for (pk,) in _challenges_to(parent.agent_id, parent.digest)]
    if not ids:
        return None
    against_parent = Challenge.objects.filter(pk__in=ids)
    origin = against_parent.filter(after=after).last()
    if origin is None and after.reuses:
        replies = after.runs.filter(case__split=HOLDOUT).values("trace")
        origin = against_parent.filter(after__runs__trace__in=replies).last()
    return origin


@prepared
def _challenges_to(agent_id: int, digest: str) -> QuerySet[Any, Any]:
    return Challenge.objects.filter(agent=agent_id, parent__digest=digest).values_list("pk")


def _leave_out_searched(record: Challenge, before: Evaluation, after: Evaluation) -> None:
    """A search on another benchmark, or a rewriter of live replies, may have learnt from this one's holdout cases."""
    newer = max(before.subject, after.subject, key=lambda version: version.pk)
    cases = before.series.cases().filter(split=HOLDOUT)
    searched = behind(newer, cases)
    if not searched:
        return
    holdout = set(cases.values_list("fingerprint", flat=True))
    if not holdout.isdisjoint(searched):
        record.holdout = sorted(holdout)
        record.seen = sorted(holdout.intersection([*searched, *record.seen]))
