"""A confidence sequence: an interval that may be looked at after every observation."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from harness.stats.intervals import TINY, Interval, t_quantile

# The sequence is tightest for differences of about 1/√10 standard deviations. Any value keeps it valid.
PRIOR_PRECISION = 10

Stratum = tuple[Sequence[float], Sequence[float]]


@dataclass(frozen=True)
class Difference:
    """Challenger minus control. `information` is the 1/variance of the estimate when scores have variance 1."""

    estimate: float
    variance: float
    information: float
    degrees: int

    def interval(self, alpha: float, bound: float) -> Interval:
        """The chance that this interval ever misses the truth, on either side, is at most `alpha`.

        It inverts the mixture likelihood ratio for a t statistic, which allows for the unknown variance.
        """
        shrink = PRIOR_PRECISION / (PRIOR_PRECISION + self.information)
        level = (alpha**2 * shrink) ** (1 / (self.degrees + 1))
        if level <= shrink:
            return Interval(self.estimate, -bound, bound)
        margin = math.sqrt(self.degrees * (1 - level) / (level - shrink) * self.variance / self.information)
        low = max(-bound, self.estimate - margin)
        high = min(bound, self.estimate + margin)
        return Interval(self.estimate, low, high)

    def is_below_zero(self, alpha: float) -> bool:
        """An ordinary t test, good for one look."""
        margin = t_quantile(alpha, self.degrees) * math.sqrt(self.variance / self.information)
        return self.estimate + margin < -TINY

    def growth_to_decide(self, alpha: float, most: float) -> float | None:
        """How many times this much data would decide it, if the estimate holds. None if more than `most`."""
        growth = 1.0
        while growth <= most:
            information = self.information * growth
            degrees = int(self.degrees * growth)
            later = Difference(self.estimate, self.variance, information, degrees)
            if later.interval(alpha, math.inf).verdict != "unproven":
                return growth
            growth *= 1.1
        return None


def stratified_difference(strata: Sequence[Stratum]) -> Difference | None:
    """Compare (control, challenger) within each stratum only, so that a drift between strata cancels."""
    both = [(a, b) for a, b in strata if a and b]
    weights = [len(a) * len(b) / (len(a) + len(b)) for a, b in both]
    information = math.fsum(weights)
    degrees = sum(len(a) + len(b) - 1 for a, b in both) - 1
    if degrees < 1:
        return None
    gaps = [fmean(b) - fmean(a) for a, b in both]
    estimate = math.fsum(w * gap for w, gap in zip(weights, gaps, strict=True)) / information
    within = [math.fsum(_squares(stratum[arm]) for stratum in both) for arm in (0, 1)]
    between = math.fsum(w * (gap - estimate) ** 2 for w, gap in zip(weights, gaps, strict=True))
    pooled = (sum(within) + between) / degrees
    # Pooling is too kind when the smaller arm is the noisier one, so take the larger of the two estimates.
    separate = 0.0
    for arm in (0, 1):
        sizes = [len(stratum[arm]) for stratum in both]
        arm_degrees = sum(size - 1 for size in sizes)
        if arm_degrees:
            load = math.fsum(w * w / size for w, size in zip(weights, sizes, strict=True))
            separate += within[arm] / arm_degrees * load / information
    return Difference(estimate, max(pooled, separate), information, degrees)


def _squares(values: Sequence[float]) -> float:
    mean = fmean(values)
    return math.fsum((value - mean) ** 2 for value in values)
