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
    quotes, splits = Quotes(before.subject, after.subject), [split] if split else SPLITS
    old, new = (
        {pk: result.score for pk, result in side.results(side.runs.filter(case__split__in=splits)).items()}
        for side in (before, after)
    )
    cases = before.series.cases().filter(split__in=splits).values_list("pk", "fingerprint", "points", "input")
    return Comparison(
        [
            Pair(
                pk,
                fingerprint,
                points,
                old.get(pk),
                new.get(pk),
                excluded="quoted" if text in quotes else "seen" if fingerprint in seen else "",
            )
            for pk, fingerprint, points, text in cases.iterator()
        ]
    )
