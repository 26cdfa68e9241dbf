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

    def against(old: int, new: int) -> Comparison:
        return Comparison([Pair(*case, scores[old].get(case[0]), scores[new].get(case[0])) for case in cases])

    def percent(number: int) -> float:
        own = [(scores[number][pk], points) for pk, _, points in cases if pk in scores[number]]
        return round(sum(score for score, _ in own) / sum(points for _, points in own), 9) if own else 0

    best, *others = sorted(scores, key=lambda number: (percent(number), number), reverse=True)
    rivals = [
        number
        for number in others
        if (compared := against(number, best)).why_undecided
        or compared.gain(ALPHA / (entrants - 1)).verdict != "proven"
    ]
    return Lead(best, rivals, others[0])
