"""Fill an evaluation's open runs from earlier ones, in any series of the same agent.

A run whose reply and marks both match is scored at once. One whose reply alone matches is left for the scorers.
Replies are taken newest first, and never by their score.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from django.db import transaction

from agents.models import Trace, Version
from agents.runtime.targets import target_for
from benchmarks.cases.models import Case
from benchmarks.cases.splits import HOLDOUT
from benchmarks.evaluator import keys, twins
from benchmarks.evaluator.models import UNANSWERED, Evaluation, Run, Series
from harness import fast_sql

BATCH = 200
REPLY_FIELDS: tuple[str, ...] = ("trace_id", "cost", "duration_ms", "tokens")
MARK_FIELDS = ("state", "score", "marks", "error", "judge_trace_id")

# A reply's key, and the id of the benchmark in whose holdout it is.
Place = tuple[str, int | None]


def fill(evaluation: Evaluation) -> None:
    if not evaluation.reuses:
        return
    sources = _sources(evaluation)
    if not sources:
        return
    matcher = Matcher(evaluation)
    for source in sources:
        # In small batches, so that nothing else waits long for the database.
        for batch in _in_batches(matcher.candidates(source)):
            matches = [matcher.match(earlier, source) for earlier in batch]
            with transaction.atomic():
                for run, changes in filter(None, matches):
                    fast_sql.update(Run, {"id": run, "state": Run.State.PENDING, "trace_id": None}, changes)


def has_results_elsewhere(version: Version, series: Series) -> bool:
    """Whether it has no result in this series, but it or a twin was measured on other cases or in another setup."""
    here = Evaluation.objects.filter(series__benchmark=series.benchmark_id)
    own = here.filter(version=version)
    if own.filter(series=series, is_full=True).exists():
        return False
    return own.exclude(series=series).exists() or here.filter(version__in=twins.of(version)).exists()


def _sources(evaluation: Evaluation) -> list[Evaluation]:
    """Those with the same judge come first, since their marks may be of use too."""
    version = evaluation.subject
    series = evaluation.series
    replier = keys.replier_key(version, series)
    alike = Evaluation.visible().filter(version__agent=version.agent_id, version__digest=version.digest)
    others = alike.exclude(pk=evaluation.pk).select_related("version", "series").order_by("-pk")
    found = [other for other in others if keys.replier_key(other.subject, other.series) == replier]
    judge = (series.judge_model, series.judge_skill)
    return sorted(found, key=lambda other: (other.series.judge_model, other.series.judge_skill) != judge)


def _in_batches(ids: list[int]) -> Iterator[list[Run]]:
    for start in range(0, len(ids), BATCH):
        runs = Run.objects.filter(pk__in=ids[start : start + BATCH])
        yield list(runs.select_related("case", "trace").order_by("pk"))


class Wanted(NamedTuple):
    """An open run."""

    run_id: int
    marker: str


class Matcher:
    """Pairs an evaluation's open runs with earlier ones, each at most once."""

    def __init__(self, evaluation: Evaluation) -> None:
        version = evaluation.subject
        self.agent = version.agent
        self.has_bank = bool(version.nearest)
        self.series = evaluation.series
        self.replier = keys.replier_key(version, self.series)
        self.target = target_for(version, self.series.target)
        # Three runs of a case, or two copies of it, must be different replies.
        self.used: set[int | None] = set(evaluation.runs.values_list("trace", flat=True))
        open_runs = evaluation.runs.filter(state=Run.State.PENDING, trace=None, was_rerun=False)
        if not version.number:
            # A candidate may have been picked for how its twin did on the holdout, so its verdict needs new replies.
            open_runs = open_runs.exclude(case__split=HOLDOUT)
        # By the case's fingerprint, which SQL can give, and then by its place.
        self.wanted: dict[str, dict[Place, list[Wanted]]] = defaultdict(dict)
        for run in open_runs.select_related("case").order_by("pk").iterator():
            waiting = self.wanted[run.case.fingerprint].setdefault(self._place(run.case), [])
            waiting.append(Wanted(run.pk, keys.marker_key(run.case, self.series)))

    def _place(self, case: Case) -> Place:
        """A holdout's replies stay in it, and no other enters it: a search may have chosen this version by them."""
        holdout = case.benchmark_id if case.split == HOLDOUT else None
        return keys.reply_key(self.replier, case), holdout

    def candidates(self, source: Evaluation) -> list[int]:
        """The ids of its runs that are worth a closer look."""
        if not self.wanted:
            return []
        runs = source.runs.exclude(trace=None).order_by("pk").values_list("pk", "trace", "case__fingerprint")
        return [
            pk for pk, trace, fingerprint in runs if fingerprint in self.wanted and trace not in self.used
        ]

    def match(self, earlier: Run, source: Evaluation) -> tuple[int, dict[str, Any]] | None:
        """The id of the open run that this one fills, with its changes."""
        case = earlier.case
        trace = earlier.trace
        places = self.wanted.get(case.fingerprint, {})
        waiting = places.get(self._place(case))
        if not waiting or trace is None or not self._answers(trace, case):
            return None
        is_marked = earlier.state == Run.State.SCORED
        if is_marked and keys.marker_key(case, source.series) == waiting[0].marker:
            fields = REPLY_FIELDS + MARK_FIELDS
        elif trace.has_hidden_parts:
            return None
        else:
            fields = REPLY_FIELDS
        self.used.add(trace.pk)
        run_id = waiting.pop(0).run_id
        if not any(places.values()):
            del self.wanted[case.fingerprint]
        return run_id, {name: getattr(earlier, name) for name in fields}

    def _answers(self, trace: Trace, case: Case) -> bool:
        """A prompt can take in more than its version holds, such as the date, so compare what was really sent."""
        if trace.finish_reason in UNANSWERED:
            return False
        if self.has_bank:
            # Its examples follow from the version and the case, and choosing them again would call the embedder.
            sent = self.agent.hide(self.target.unanswered(replace(case.task(), examples=[])).messages)
            return all(message in trace.messages for message in sent)
        sent = self.agent.hide(self.target.unanswered(case.task()).messages)
        return bool(trace.messages[: len(sent)] == sent)
