"""Which version is best, and which others might be. No database is involved."""

from dataclasses import dataclass

from benchmarks.verdicts.comparison import Comparison, Pair
from harness.stats.intervals import ALPHA

# A case's id, fingerprint and points; and a version's mean score by case id.
Scored = tuple[int, str, float]
Scores = dict[int, float]


@dataclass(frozen=True)
class Lead:
    best: int
    # Those that the best is not proven to beat, highest first.
    rivals: list[int]
    runner_up: int


def lead(cases: list[Scored], scores: dict[int, Scores], entrants: int) -> Lead:
    """`scores` goes by version number, and may hold only the highest of the `entrants`.

    The error rate is shared out among the others, so the truly best version is named 95% of the time,
    as the best or as a rival. Ties go to the newer version.
    """
    best, *others = ranked(cases, scores)
    return Lead(best, unbeaten(cases, scores, best, others, ALPHA / (entrants - 1)), others[0])


def ranked(cases: list[Scored], scores: dict[int, Scores]) -> list[int]:
    return sorted(scores, key=lambda number: (_share(cases, scores[number]), number), reverse=True)


def unbeaten(
    cases: list[Scored], scores: dict[int, Scores], best: int, others: list[int], alpha: float
) -> list[int]:
    """Those of the others that the best is not proven to beat."""
    return [number for number in others if not _compare(cases, scores[number], scores[best]).is_proven(alpha)]


def _share(cases: list[Scored], scores: Scores) -> float:
    """A version's share of the points, on the cases that it has a score for."""
    own = [(scores[pk], points) for pk, _, points in cases if pk in scores]
    if not own:
        return 0
    earned = sum(score for score, _ in own)
    possible = sum(points for _, points in own)
    return round(earned / possible, 9)


def _compare(cases: list[Scored], old: Scores, new: Scores) -> Comparison:
    pairs = [Pair(pk, fingerprint, points, old.get(pk), new.get(pk)) for pk, fingerprint, points in cases]
    return Comparison(pairs)
