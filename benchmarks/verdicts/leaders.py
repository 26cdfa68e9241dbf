"""Which version is best, and which others might be. No database is involved."""

from dataclasses import dataclass
from functools import lru_cache

from benchmarks.verdicts.comparison import Comparison, Pair
from harness.stats.intervals import ALPHA

# A case's id, fingerprint and points; and a version's mean score by case id.
Scored = tuple[int, str, float]
Scores = dict[int, float]
# The same in the order of the cases, with None where it has no score.
Column = tuple[float | None, ...]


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
    columns = tuple(tuple(scores[number].get(pk) for pk, _, _ in cases) for number in (best, *others))
    beaten = _beaten_by_the_first(tuple(cases), columns, alpha)
    return [number for number, is_beaten in zip(others, beaten, strict=True) if not is_beaten]


# The overview and the scoreboard ask the same each time that they are opened, until a score or a case changes.
@lru_cache(maxsize=16)
def _beaten_by_the_first(
    cases: tuple[Scored, ...], columns: tuple[Column, ...], alpha: float
) -> tuple[bool, ...]:
    best, *others = columns
    return tuple(_compare(cases, other, best).is_proven(alpha) for other in others)


def _share(cases: list[Scored], scores: Scores) -> float:
    """A version's share of the points, on the cases that it has a score for."""
    own = [(scores[pk], points) for pk, _, points in cases if pk in scores]
    if not own:
        return 0
    earned = sum(score for score, _ in own)
    possible = sum(points for _, points in own)
    return round(earned / possible, 9)


def _compare(cases: tuple[Scored, ...], old: Column, new: Column) -> Comparison:
    return Comparison(
        [Pair(*case, before, after) for case, before, after in zip(cases, old, new, strict=True)]
    )
