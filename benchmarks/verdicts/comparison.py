"""The decisions: does a candidate score higher, and is its gain proven? No database is involved."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from benchmarks.verdicts.headlines import Headline, tested_cases
from harness.stats import coverage, gaffke
from harness.stats.intervals import ALPHA, PASSING, TINY, Interval, Verdict, label_of, paired_interval
from harness.text import count


def alpha_for(attempt: int) -> float:
    """However often one version is challenged on one holdout, these add up to less than 8.3%."""
    return ALPHA / attempt**2


def strictness(attempt: int, models_compared: int) -> int:
    """The attempt whose error rate applies. The best of n models needs at most 1/n of a first attempt's."""
    return max(attempt, math.ceil(math.sqrt(models_compared)))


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
    def __init__(self, pairs: Sequence[Pair], heaviest: float = 0, unit: str = "case") -> None:
        """`heaviest` is the points of the benchmark's heaviest case, which need not have been dealt to these.

        `unit` is what one pair is called in a headline.
        """
        self.unit = unit
        self.pairs = pairs
        self.heaviest = heaviest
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
            return f"{len(self.unscored):,} of {count(eligible, self.unit)} could not be scored, which is more than 5%"
        missing = math.fsum(pair.missing for pair in self.pairs if not pair.excluded)
        if not coverage.is_enough(missing - TINY, eligible):
            return f"{missing / eligible:.0%} of the runs could not be scored, which is more than 5%"
        if not self.pairs:
            return f"there is no {self.unit} that both were run on"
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
        return Comparison([pair.at_worst() for pair in self.pairs], self.heaviest, self.unit)

    @cached_property
    def _observations(self) -> list[tuple[float, float]]:
        """(change, points). Duplicates of a case count as one observation, since they are no new evidence."""
        copies = defaultdict(list)
        for pair in self.counted:
            copies[pair.fingerprint].append(pair)
        if len(copies) == len(self.counted):
            return [(pair.change, pair.points) for pair in self.counted]
        return [
            (math.fsum(pair.change for pair in pairs), math.fsum(pair.points for pair in pairs))
            for pairs in copies.values()
        ]

    @cached_property
    def sample(self) -> gaffke.Sample:
        return gaffke.Sample(self._observations, self.heaviest)

    def is_proven(self, alpha: float) -> bool:
        return self.is_within(0, alpha)

    def is_within(self, margin: float, alpha: float) -> bool:
        """Whether it is shown to lose less than this many percentage points."""
        if self.why_undecided or not self.sample.is_above(-margin / 100, alpha):
            return False
        return not self.has_missing_runs or self.at_worst().sample.is_above(-margin / 100, alpha)

    def is_likely(self, alpha: float) -> bool:
        """A gain by the t interval, which a rare loss can fool, and not by the bound."""
        if self.why_undecided or self.is_proven(alpha):
            return False
        return all(side.t_interval(alpha).low > 0 for side in (self, self.at_worst()))

    def verdict(self, alpha: float, margin: float | None = None) -> Verdict:
        """A gain is within every margin, so asking both questions adds no error."""
        if self.why_undecided:
            return "unproven"
        if self.is_proven(alpha):
            return "proven"
        if margin and self.is_within(margin, alpha):
            return "as_good"
        if self.t_interval(alpha).high < 0:
            return "worse"
        return "unproven"

    def t_interval(self, alpha: float) -> Interval:
        scale = 100 * len(self._observations) / self.points
        return paired_interval([change * scale for change, _ in self._observations], bound=100, alpha=alpha)

    def gain(self, alpha: float) -> Interval:
        """In percentage points: from Gaffke's bound, up to the t interval's end, which shows harm sooner."""
        return replace(self.t_interval(alpha), low=100 * self.sample.lower_bound(alpha))

    def fewest_for(self, margin: float, alpha: float) -> int:
        """How many cases like these the margin takes when both sides score alike on every one."""
        usual = self.points / self.sample.size
        return gaffke.fewest_to_clear(margin / 100, alpha, self.sample.heaviest / usual)

    def more_cases_to_settle(self, margin: float, attempt: int) -> int | None:
        """If they go as these did. Testing again is one more attempt, unless most of the cases are new by then."""
        sample = self.at_worst().sample
        retried = sample.size_to_clear(-margin / 100, alpha_for(attempt + 1))
        afresh = sample.size_to_clear(-margin / 100, alpha_for(1))
        if afresh is None:
            return None
        needed = max(afresh, 2 * sample.size + 1)
        return min(needed, retried or needed) - sample.size


@dataclass(frozen=True)
class Ruling:
    verdict: Verdict
    headline: str
    # None when no interval could count as evidence.
    gain: Interval | None = None
    likely: bool = False
    # About how many more would settle a likely gain, or a margin that is not yet met.
    more_cases: int | None = None

    @property
    def label(self) -> str:
        return label_of(self.verdict, likely=self.likely)


def rule(
    comparison: Comparison,
    parent: str,
    *,
    attempt: int = 1,
    barred: str = "",
    subject: str = "The candidate",
    margin: float | None = None,
    all_cases: bool = False,
) -> Ruling:
    """Give the verdict on a holdout, or on all cases. `barred` says why these can prove nothing, if they cannot."""
    reason = comparison.why_undecided
    if reason:
        return Ruling("unproven", f"The comparison with {parent} decides nothing: {reason}.")
    counted = len(comparison.counted)
    if barred:
        scores = f"{comparison.after:.0f}% against {parent}'s {comparison.before:.0f}%"
        finding = f"{subject} scores {scores} on {count(counted, 'case')}"
        return Ruling("unproven", f"{finding}, but that cannot count as proof: {barred}.")
    alpha = alpha_for(attempt)
    gain = comparison.gain(alpha)
    verdict = comparison.verdict(alpha, margin)
    tested = tested_cases(counted, len(comparison.pairs) if all_cases else None, comparison.unit)
    headline = Headline(subject, parent, tested, gain)
    floor = -(margin or 0)
    if verdict in PASSING:
        return Ruling(verdict, headline.of(verdict, margin), gain)
    if gain.low > floor:
        return Ruling("unproven", headline.undone_by_failures())
    if verdict == "worse" and gain.mean <= floor:
        return Ruling(verdict, headline.of(verdict), gain)
    return _unsettled(comparison, verdict, headline, attempt, margin, all_cases)


def _unsettled(
    comparison: Comparison,
    verdict: Verdict,
    headline: Headline,
    attempt: int,
    margin: float | None,
    all_cases: bool,
) -> Ruling:
    """For a likely gain, or a margin that is not met, say what it would take."""
    alpha = alpha_for(attempt)
    likely = comparison.is_likely(alpha)
    sentences = [headline.likely() if likely else headline.of(verdict)]
    if margin:
        fewest = comparison.fewest_for(margin, alpha)
        has_too_few = fewest > comparison.sample.size
        sentences.append(headline.margin_unmet(margin, fewest if has_too_few else None))
    more = None
    if likely or margin:
        more = comparison.more_cases_to_settle(margin or 0, attempt)
    if more:
        is_holdout = comparison.unit == "case" and not all_cases
        cases = count(more, "more holdout case" if is_holdout else f"more {comparison.unit}")
        sentences.append(f"About {cases} would settle it.")
    return Ruling(verdict, " ".join(sentences), headline.gain, likely, more)
