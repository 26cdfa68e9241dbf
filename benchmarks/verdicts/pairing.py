"""Line two evaluations up, case by case."""

from collections import defaultdict
from collections.abc import Collection

from benchmarks.cases import history
from benchmarks.cases.quotes import Quotes
from benchmarks.cases.splits import SPLITS
from benchmarks.evaluator.models import Evaluation, Run
from benchmarks.verdicts.comparison import Comparison, Pair


class Lineup:
    """The scores of both on the cases that they share, read once for any number of comparisons."""

    def __init__(
        self, before: Evaluation, after: Evaluation, split: str = "", quoted: Collection[int] | None = None
    ) -> None:
        if not before.series.is_alike_but_for_the_cases(after.series):
            raise ValueError(
                "Only evaluations of one series, or of one setup on edited cases, can be compared."
            )
        shared = history.unchanged(before.series.benchmark, before.series.revision, after.series.revision)
        if quoted is None:
            quoted = Quotes(before.subject, after.subject).among(shared, [split] if split else SPLITS)
        self.quoted = quoted
        self.cases = list(shared.values_list("pk", "fingerprint", "points", "split"))
        self.old = _scores(before, split)
        self.new = _scores(after, split)

    def compare(
        self, split: str, seen: Collection[str] = (), only: Collection[int] | None = None
    ) -> Comparison:
        pairs = []
        for pk, fingerprint, points, own_split in self.cases:
            if split and own_split != split:
                continue
            if only is not None and pk not in only:
                continue
            excluded = ""
            if pk in self.quoted:
                excluded = "quoted"
            elif fingerprint in seen:
                excluded = "seen"
            old_score, old_coverage = self.old.get(pk, (None, 0))
            new_score, new_coverage = self.new.get(pk, (None, 0))
            pairs.append(
                Pair(pk, fingerprint, points, old_score, new_score, excluded, old_coverage, new_coverage)
            )
        heaviest = max((points for _, _, points, _ in self.cases), default=0)
        return Comparison(pairs, heaviest)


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
    return Lineup(before, after, split, quoted).compare(split, seen, only)


def _scores(evaluation: Evaluation, split: str) -> dict[int, tuple[float | None, float]]:
    """Each case's mean, and the share of its runs that are in it."""
    runs = evaluation.runs.filter(case__split=split) if split else evaluation.runs.all()
    made: dict[int, int] = defaultdict(int)
    scored: dict[int, int] = defaultdict(int)
    earned: dict[int, float] = defaultdict(float)
    for case, state, score in runs.values_list("case", "state", "score").iterator():
        made[case] += 1
        if state == Run.State.SCORED:
            scored[case] += 1
            earned[case] += score or 0
    found = {}
    for case in made:
        mean = earned[case] / scored[case] if scored[case] else None
        found[case] = (mean, scored[case] / made[case])
    return found
