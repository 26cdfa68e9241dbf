"""The decisions: does a candidate score higher, and is its gain proven? No database is involved."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from harness.stats import coverage
from harness.stats.intervals import ALPHA, TINY, Interval, Verdict, paired_interval
from harness.text import count


def alpha_for(attempt: int) -> float:
    """However often one version is challenged on one holdout, these add up to less than 8.3%."""
    return ALPHA / attempt**2


@dataclass(frozen=True)
class Pair:
    """One case's mean score on each side. None means that no run of it was scored."""

    case_id: int
    fingerprint: str
    points: float
    before: float | None
    after: float | None
    # Why the case cannot count whatever its scores, such as "quoted".
    excluded: str = ""
    # The share of its runs that were scored, on each side.
    before_coverage: float = 1
    after_coverage: float = 1

    @property
    def change(self) -> float:
        return (self.after or 0) - (self.before or 0)

    @property
    def left_out(self) -> str:
        if self.excluded:
            return self.excluded
        if self.before is None or self.after is None:
            return "unscored"
        return ""

    @property
    def missing(self) -> float:
        """How much of the case is unscored, on the side that lacks more."""
        if self.left_out == "unscored":
            return 1
        return 1 - min(self.before_coverage, self.after_coverage)

    def at_worst(self) -> "Pair":
        """As if the candidate had scored 0 on each run that it lacks beyond what its parent lacks."""
        if self.before is None:
            return self
        kept = min(1, self.after_coverage / self.before_coverage)
        return replace(self, after=kept * (self.after or 0), after_coverage=self.before_coverage)


class Comparison:
    def __init__(self, pairs: Sequence[Pair]) -> None:
        self.pairs = pairs
        self.counted = [pair for pair in pairs if not pair.left_out]
        self.unscored = [pair for pair in pairs if pair.left_out == "unscored"]
        self.points = math.fsum(pair.points for pair in self.counted)

    @property
    def before(self) -> float | None:
        return self._percent(pair.before for pair in self.counted)

    @property
    def after(self) -> float | None:
        return self._percent(pair.after for pair in self.counted)

    def _percent(self, scores: Iterable[float | None]) -> float | None:
        if not self.counted:
            return None
        return 100 * math.fsum(score or 0 for score in scores) / self.points

    @property
    def why_undecided(self) -> str:
        eligible = len(self.counted) + len(self.unscored)
        if not coverage.is_enough(len(self.unscored), eligible):
            return f"{len(self.unscored):,} of {count(eligible, 'case')} could not be scored, which is more than 5%"
        missing = math.fsum(pair.missing for pair in self.pairs if not pair.excluded)
        if not coverage.is_enough(missing - TINY, eligible):
            return f"{missing / eligible:.0%} of the runs could not be scored, which is more than 5%"
        if not self.counted:
            return "every case is quoted in one of the two versions"
        return ""

    @property
    def is_higher(self) -> bool:
        return not self.why_undecided and self._change > TINY and self.at_worst()._change > TINY

    @property
    def _change(self) -> float:
        return math.fsum(pair.change for pair in self.counted)

    @property
    def has_missing_runs(self) -> bool:
        return any(pair.missing for pair in self.pairs if not pair.excluded)

    def at_worst(self) -> "Comparison":
        """Never shown as a score. A gain must hold here too, so that no version gains by failing."""
        return Comparison([pair.at_worst() for pair in self.pairs])

    def is_proven(self, alpha: float) -> bool:
        if self.why_undecided:
            return False
        return all(side.gain(alpha).verdict == "proven" for side in (self, self.at_worst()))

    def gain(self, alpha: float) -> Interval:
        """In percentage points. Duplicates of a case count as one observation, since they are no new evidence."""
        changes: dict[str, float] = defaultdict(float)
        for pair in self.counted:
            changes[pair.fingerprint] += pair.change
        scale = 100 * len(changes) / self.points
        return paired_interval([change * scale for change in changes.values()], bound=100, alpha=alpha)


@dataclass(frozen=True)
class Ruling:
    verdict: Verdict
    headline: str
    # None when no interval could count as evidence.
    gain: Interval | None = None


def rule(
    comparison: Comparison, parent: str, *, attempt: int = 1, barred: str = "", subject: str = "The candidate"
) -> Ruling:
    """Give the verdict on a holdout. `barred` says why these cases can prove nothing, if they cannot."""
    reason = comparison.why_undecided
    if reason:
        return Ruling("unproven", f"The comparison with {parent} decides nothing: {reason}.")
    cases = len(comparison.counted)
    if barred:
        scores = f"{comparison.after:.0f}% against {parent}'s {comparison.before:.0f}%"
        finding = f"{subject} scores {scores} on {count(cases, 'case')}"
        return Ruling("unproven", f"{finding}, but that cannot count as proof: {barred}.")
    gain = comparison.gain(alpha_for(attempt))
    if gain.verdict == "proven" and not comparison.is_proven(alpha_for(attempt)):
        finding = f"{subject} scores {_size(gain)} above {parent} on {count(cases, 'unseen case')}"
        return Ruling("unproven", f"{finding}, but some of its runs failed, and they could undo that gain.")
    headline = f"{subject} {_claim(gain, parent)} on {count(cases, 'unseen case')}; {_span(gain)}."
    return Ruling(gain.verdict, headline, gain)


def _claim(gain: Interval, parent: str) -> str:
    if abs(gain.mean) < TINY:
        return f"ties with {parent}"
    size = _size(gain)
    if gain.verdict == "proven":
        return f"beats {parent} by {size}"
    if gain.verdict == "worse":
        return f"loses to {parent} by {size}"
    if gain.mean > 0:
        return f"scores {size} above {parent}"
    return f"scores {size} below {parent}"


def _size(gain: Interval) -> str:
    points = _points(abs(gain.mean))
    if points == "1":
        return "1 point"
    return f"{points} points"


def _span(gain: Interval) -> str:
    span = f"the plausible range is {_points(gain.low)} to {_points(gain.high)}"
    if gain.verdict == "unproven" and abs(gain.mean) > TINY:
        span += ", so it could be noise"
    return span


def _points(value: float) -> str:
    """Rounded, but never to a zero that would hide which side of zero it is on."""
    text = f"{value:.0f}"
    if 0 < abs(value) < 0.95:
        text = f"{value:.1g}"
    return text.replace("-", "−")
