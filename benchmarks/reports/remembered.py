"""What a process remembers of finished evaluations, for pages. A job's verdict reads the runs itself.

Each answer is kept by when its evaluations finished. One that runs again finishes again, and is then read afresh.
"""

from collections.abc import Sequence
from copy import copy
from datetime import datetime
from functools import lru_cache
from threading import Lock
from typing import Any

from cachetools import LRUCache, cached
from django.db.models import F, QuerySet, TextField
from django.db.models.functions import Cast

from benchmarks.evaluator.models import Evaluation, Run
from benchmarks.verdicts.leaders import Scores
from benchmarks.verdicts.pairing import Lineup

# This many answers of each kind are kept, and none that is for more runs or evaluations than these.
REMEMBERED = 16
MOST_RUNS = 5_000
MOST_EVALUATIONS = 500
UNLISTED = ("summary", "summary_title", "hands", "splits", "created_at")

Finished = tuple[tuple[int, datetime | None], ...]


def _finished(evaluations: Sequence[Evaluation]) -> Finished:
    return tuple((evaluation.pk, evaluation.finished_at) for evaluation in evaluations)


def _are_small(evaluations: Sequence[Evaluation]) -> bool:
    return sum(evaluation.runs_total for evaluation in evaluations) <= MOST_RUNS


def case_scores(evaluations: Sequence[Evaluation], split: str = "") -> list[Scores]:
    """Each case's mean in each of them, in their order. Do not change what this returns."""
    read = _kept_scores if _are_small(evaluations) else _read_scores
    return read(_finished(evaluations), split)


def _read_scores(finished: Finished, split: str) -> list[Scores]:
    own: dict[int, dict[int, list[float]]] = {pk: {} for pk, _ in finished}
    runs: Any = Run.objects.filter(evaluation__in=list(own), score__isnull=False)
    if split:
        runs = runs.filter(case__split=split)
    for evaluation, case, score in runs.values_list("evaluation", "case", "score"):
        own[evaluation].setdefault(case, []).append(score)
    return [{case: sum(scores) / len(scores) for case, scores in cases.items()} for cases in own.values()]


_kept_scores = lru_cache(maxsize=REMEMBERED)(_read_scores)


def lineup(before: Evaluation, after: Evaluation) -> Lineup:
    """Of two full evaluations, on all cases."""
    read = _kept_lineup if _are_small([before, after]) else Lineup
    return read(before, after)


def _key_of_lineup(before: Evaluation, after: Evaluation) -> tuple[Finished, int]:
    return _finished([before, after]), before.series.benchmark.revision


@cached(LRUCache(REMEMBERED), key=_key_of_lineup, lock=Lock())
def _kept_lineup(before: Evaluation, after: Evaluation) -> Lineup:
    return Lineup(before, after)


def totals(full: QuerySet[Evaluation]) -> list[Evaluation]:
    """These evaluations, without their versions or anything else that a list of scores has no use for."""
    times = [Cast(column, TextField()) for column in ("created_at", "finished_at")]
    stamps = tuple(full.values_list("pk", "series", "version__number", *times))
    if len(stamps) > MOST_EVALUATIONS:
        return _read_totals(full)
    return [copy(evaluation) for evaluation in _kept_totals(stamps, full)]


def _read_totals(full: QuerySet[Evaluation]) -> list[Evaluation]:
    alone = full.select_related(None).defer(None).defer(*UNLISTED)
    return list(alone.annotate(listed_number=F("version__number")))  # type: ignore[no-redef]


@cached(LRUCache(REMEMBERED), key=lambda stamps, full: stamps, lock=Lock())
def _kept_totals(stamps: tuple[Any, ...], full: QuerySet[Evaluation]) -> list[Evaluation]:
    return _read_totals(full)
