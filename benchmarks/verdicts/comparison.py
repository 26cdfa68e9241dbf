"""The decisions: does a candidate score higher, and is its gain proven? No database is involved."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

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

    @property
    def change(self) -> float:
        return (self.after or 0) - (self.before or 0)

    @property
    def left_out(self) -> str:
        return self.excluded or ("unscored" if self.before is None or self.after is None else "")


class Comparison:
    def __init__(self, pairs: Sequence[Pair]) -> None:
        self.pairs = pairs
        self.counted = [pair for pair in pairs if not pair.left_out]
        self.unscored = [pair for pair in pairs if pair.left_out == "unscored"]
        self.points = math.fsum(pair.points for pair in self.counted)

    @property
    def before(self) -> float | None:
        return (
            100 * math.fsum(pair.before or 0 for pair in self.counted) / self.points if self.counted else None
        )

    @property
    def after(self) -> float | None:
        return (
            100 * math.fsum(pair.after or 0 for pair in self.counted) / self.points if self.counted else None
        )

    @property
    def why_undecided(self) -> str:
        eligible = len(self.counted) + len(self.unscored)
        if not coverage.is_enough(len(self.unscored), eligible):
            return f"{len(self.unscored):,} of {count(eligible, 'case')} could not be scored, which is more than 5%"
        return "" if self.counted else "every case is quoted in one of the two versions"

    @property
    def is_higher(self) -> bool:
        return not self.why_undecided and math.fsum(pair.change for pair in self.counted) > TINY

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
    if reason := comparison.why_undecided:
        return Ruling("unproven", f"The comparison with {parent} decides nothing: {reason}.")
    cases = len(comparison.counted)
    if barred:
        scores = (
            f"{comparison.after:.0f}% against {parent}'s {comparison.before:.0f}% on {count(cases, 'case')}"
        )
        return Ruling("unproven", f"{subject} scores {scores}, but that cannot count as proof: {barred}.")
    gain = comparison.gain(alpha_for(attempt))
    size = f"{_points(abs(gain.mean))} point{'' if _points(abs(gain.mean)) == '1' else 's'}"
    claim = {
        "proven": f"beats {parent} by {size}",
        "worse": f"loses to {parent} by {size}",
        "unproven": f"scores {size} {'above' if gain.mean > 0 else 'below'} {parent}",
    }[gain.verdict]
    claim = f"ties with {parent}" if abs(gain.mean) < TINY else claim
    doubt = ", so it could be noise" if gain.verdict == "unproven" and abs(gain.mean) > TINY else ""
    span = f"the plausible range is {_points(gain.low)} to {_points(gain.high)}{doubt}"
    return Ruling(gain.verdict, f"{subject} {claim} on {count(cases, 'unseen case')}; {span}.", gain)


def _points(value: float) -> str:
    """Rounded, but never to a zero that would hide which side of zero it is on."""
    return (f"{value:.1g}" if 0 < abs(value) < 0.95 else f"{value:.0f}").replace("-", "−")
