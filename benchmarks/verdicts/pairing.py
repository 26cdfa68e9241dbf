"""Line two evaluations up, case by case."""

from collections.abc import Collection

from django.db.models import Avg, Count, Max, Q

from benchmarks.cases import history
from benchmarks.cases.quotes import Quotes
from benchmarks.cases.splits import SPLITS
from benchmarks.evaluator.models import Evaluation, Run
from benchmarks.verdicts.comparison import Comparison, Pair


def compare(
    before: Evaluation,
    after: Evaluation,
    split: str,
    seen: Collection[str] = (),
    *,
    only: Collection[int] | None = None,
    quoted: Collection[int] | None = None,
) -> Comparison:
    """A blank split takes every case that both have. `only` narrows it to the cases with these ids.

    `quoted` are the ids of those that either version quotes, for a caller that knows them already.
    """
    if not before.series.is_alike_but_for_the_cases(after.series):
        raise ValueError("Only evaluations of one series, or of one setup on edited cases, can be compared.")
    shared = history.unchanged(before.series.benchmark, before.series.revision, after.series.revision)
    splits = [split] if split else SPLITS
    if quoted is None:
        quoted = Quotes(before.subject, after.subject).among(shared, splits)
    old = _scores(before, splits)
    new = _scores(after, splits)
    cases = shared.filter(split__in=splits).values_list("pk", "fingerprint", "points")
    pairs = []
    for pk, fingerprint, points in cases.iterator():
        if only is not None and pk not in only:
            continue
        excluded = ""
        if pk in quoted:
            excluded = "quoted"
        elif fingerprint in seen:
            excluded = "seen"
        old_score, old_coverage = old.get(pk, (None, 0))
        new_score, new_coverage = new.get(pk, (None, 0))
        pairs.append(
            Pair(pk, fingerprint, points, old_score, new_score, excluded, old_coverage, new_coverage)
        )
    heaviest = shared.aggregate(points=Max("points"))["points"]
    return Comparison(pairs, heaviest or 0)


def _scores(evaluation: Evaluation, splits: Collection[str]) -> dict[int, tuple[float | None, float]]:
    """Each case's mean, and the share of its runs that are in it."""
    is_scored = Q(state=Run.State.SCORED)
    cases = evaluation.runs.filter(case__split__in=splits).values_list("case")
    rows = cases.annotate(
        mean=Avg("score", filter=is_scored), scored=Count("pk", filter=is_scored), made=Count("pk")
    )
    return {pk: (mean, scored / made) for pk, mean, scored, made in rows}
