"""Line two evaluations up, case by case."""

from collections.abc import Collection

from benchmarks.cases.quotes import Quotes
from benchmarks.cases.splits import SPLITS
from benchmarks.evaluator.models import Evaluation
from benchmarks.verdicts.comparison import Comparison, Pair


def compare(before: Evaluation, after: Evaluation, split: str, seen: Collection[str] = ()) -> Comparison:
    """A blank split takes every case."""
    if before.series_id != after.series_id:
        raise ValueError("Only evaluations of one series can be compared.")
    quotes = Quotes(before.subject, after.subject)
    splits = [split] if split else SPLITS
    old = _scores(before, splits)
    new = _scores(after, splits)
    cases = before.series.cases().filter(split__in=splits).values_list("pk", "fingerprint", "points", "input")
    pairs = []
    for pk, fingerprint, points, text in cases.iterator():
        excluded = ""
        if text in quotes:
            excluded = "quoted"
        elif fingerprint in seen:
            excluded = "seen"
        pairs.append(Pair(pk, fingerprint, points, old.get(pk), new.get(pk), excluded))
    return Comparison(pairs)


def _scores(evaluation: Evaluation, splits: Collection[str]) -> dict[int, float | None]:
    runs = evaluation.runs.filter(case__split__in=splits)
    return {pk: result.score for pk, result in evaluation.results(runs).items()}
