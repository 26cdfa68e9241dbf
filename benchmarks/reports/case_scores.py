"""Each case's mean score in finished evaluations, for pages. A verdict reads the runs itself."""

from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any

from benchmarks.evaluator.models import Evaluation, Run
from benchmarks.verdicts.leaders import Scores

# A web process remembers this many answers, each for up to this many runs: about 10 MB in all.
REMEMBERED = 16
MOST_RUNS = 5_000


def of(evaluations: Sequence[Evaluation], split: str = "") -> list[Scores]:
    """In their order. Do not change what this returns."""
    # One that runs again finishes again, so its new scores are read when its new totals are.
    finished = tuple((evaluation.pk, evaluation.finished_at) for evaluation in evaluations)
    if sum(evaluation.runs_total for evaluation in evaluations) > MOST_RUNS:
        return _read(finished, split)
    return _remembered(finished, split)


def _read(finished: tuple[tuple[int, datetime | None], ...], split: str) -> list[Scores]:
    own: dict[int, dict[int, list[float]]] = {pk: {} for pk, _ in finished}
    runs: Any = Run.objects.filter(evaluation__in=list(own), score__isnull=False)
    if split:
        runs = runs.filter(case__split=split)
    for evaluation, case, score in runs.values_list("evaluation", "case", "score"):
        own[evaluation].setdefault(case, []).append(score)
    return [{case: sum(scores) / len(scores) for case, scores in cases.items()} for cases in own.values()]


_remembered = lru_cache(maxsize=REMEMBERED)(_read)
