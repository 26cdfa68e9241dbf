"""Fill an evaluation's open runs from earlier ones, in any series of the same agent.

A run whose reply and marks both match is scored at once. One whose reply alone matches is left for the scorers.
Replies are taken newest first, and never by their score.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Any

from django.db import transaction

from benchmarks.cases.models import Case
from benchmarks.cases.splits import HOLDOUT
from benchmarks.evaluator import keys
from benchmarks.evaluator.models import UNANSWERED, Evaluation, Run
from harness import fast_sql
from harness.secrets import HIDDEN

BATCH = 500
REPLY_FIELDS = ("trace_id", "cost", "duration_ms", "tokens")
MARK_FIELDS = ("state", "score", "marks", "error", "judge_trace_id")


def fill(evaluation: Evaluation) -> None:
    if not evaluation.reuses:
        return
    matches = _matches(evaluation)
    # In small batches, so that nothing else waits long for the database.
    while batch := list(islice(matches, BATCH)):
        with transaction.atomic():
            for run_id, changes in batch:
                fast_sql.update(Run, {"id": run_id, "state": Run.State.PENDING, "trace_id": None}, changes)


def _matches(evaluation: Evaluation) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield the id of each run that an earlier one can fill, with its changes."""
    replier = keys.replier_key(evaluation.subject, evaluation.series)
    sources = _sources(evaluation, replier)
    if not sources:
        return
    wanted: dict[tuple[str, bool], list[Run]] = defaultdict(list)
    for run in _in_batches(evaluation, state=Run.State.PENDING, trace=None):
        # A candidate may have been chosen for how its twin did on the holdout, so its verdict needs new replies.
        if evaluation.subject.number or run.case.split != HOLDOUT:
            wanted[_place(replier, run.case)].append(run)
    # Three runs of a case, or two copies of it, must be different replies.
    used: set[int | None] = set(evaluation.runs.values_list("trace", flat=True))
    for source in sources:
        if not any(wanted.values()):
            return
        for earlier in _in_batches(source, trace__isnull=False):
            waiting = wanted.get(_place(replier, earlier.case))
            if not waiting or earlier.trace_id in used:
                continue
            changes = _changes(earlier, source, waiting[0].case, evaluation)
            if changes:
                used.add(earlier.trace_id)
                yield waiting.pop(0).pk, changes


def _sources(evaluation: Evaluation, replier: str) -> list[Evaluation]:
    """Those with the same judge come first, since their marks may be of use too."""
    version = evaluation.subject
    series = evaluation.series
    alike = Evaluation.objects.filter(version__agent=version.agent_id, version__digest=version.digest)
    others = alike.exclude(pk=evaluation.pk).select_related("version", "series").order_by("-pk")
    found = [other for other in others if keys.replier_key(other.subject, other.series) == replier]
    judge = (series.judge_model, series.judge_skill)
    return sorted(found, key=lambda other: (other.series.judge_model, other.series.judge_skill) != judge)


def _in_batches(evaluation: Evaluation, **filters: Any) -> Iterator[Run]:
    """No query stays open between batches, since SQLite cannot write from an outdated read."""
    runs = evaluation.runs.filter(**filters).select_related("case", "trace").order_by("pk")
    runs = runs.defer("trace__messages", "trace__files")
    last = 0
    while batch := list(runs.filter(pk__gt=last)[:BATCH]):
        yield from batch
        last = batch[-1].pk


def _place(replier: str, case: Case) -> tuple[str, bool]:
    """No reply crosses into or out of the holdout: a search may have chosen this version for it."""
    return keys.reply_key(replier, case), case.split == HOLDOUT


def _changes(earlier: Run, source: Evaluation, case: Case, evaluation: Evaluation) -> dict[str, Any]:
    """Empty if the earlier run is of no use."""
    trace = earlier.trace
    if trace is None or trace.finish_reason in UNANSWERED:
        return {}
    old_key = keys.marks_key(trace.pk, earlier.case, source.series)
    if earlier.state == Run.State.SCORED and old_key == keys.marks_key(trace.pk, case, evaluation.series):
        return {name: getattr(earlier, name) for name in REPLY_FIELDS + MARK_FIELDS}
    if HIDDEN in trace.reply:
        return {}  # What is stored is not what the agent said, so it cannot be marked again.
    return {name: getattr(earlier, name) for name in REPLY_FIELDS}
