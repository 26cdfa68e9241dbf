"""Fixed-sample t and Wilson intervals. `alpha` is the error rate on each side."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from statistics import fmean, stdev
from typing import Literal

ALPHA = 0.05
# Sums of the same scores in another order differ by rounding, which must not count as a gain.
TINY = 1e-9

Verdict = Literal["proven", "as_good", "worse", "unproven"]
PASSING = ("proven", "as_good")


def label_of(verdict: str, *, likely: bool) -> str:
    """A verdict as people read it."""
    if likely:
        return "likely"
    return verdict.replace("_", " ")


@dataclass(frozen=True)
class Interval:
    mean: float
    low: float
    high: float

    @property
    def verdict(self) -> Verdict:
        if self.low > 0:
            return "proven"
        if self.high < 0:
            return "worse"
        return "unproven"

    def scaled(self, factor: float) -> "Interval":
        return Interval(self.mean * factor, self.low * factor, self.high * factor)


def load() -> None:
    """Do the slow import of `t_quantile` now, while there is time."""
    import_module("scipy.special")


def t_quantile(alpha: float, degrees: int) -> float:
    from scipy.special import stdtrit  # Slow to import, and most commands never need it.

    return -float(stdtrit(degrees, alpha))


def paired_interval(differences: Sequence[float], *, bound: float, alpha: float = ALPHA) -> Interval:
    """The t interval for the mean of differences that each lie within ±bound."""
    n = len(differences)
    mean = fmean(differences)
    if n < 2:
        return Interval(mean, -bound, bound)
    if max(differences) - min(differences) < TINY:
        return _sign_interval(mean, n, bound, alpha)
    variance = math.fsum((difference - mean) ** 2 for difference in differences) / (n - 1)
    margin = t_quantile(alpha, n - 1) * math.sqrt(variance / n)
    return Interval(mean, max(-bound, mean - margin), min(bound, mean + margin))


def _sign_interval(difference: float, n: int, bound: float, alpha: float) -> Interval:
    """The exact sign test as an interval: it excludes zero exactly when 0.5**n < alpha."""
    # The largest share of cases that could go the other way without one showing among n.
    unseen = 1 - alpha ** (1 / n)
    if abs(difference) < TINY:
        return Interval(0, -unseen * bound, unseen * bound)
    low, high = sorted((difference * (1 - 2 * unseen), difference))
    return Interval(difference, low, high)


def share_interval(scores: Sequence[float], maxima: Sequence[float], alpha: float = ALPHA) -> Interval:
    """The share of points won, as a Wilson interval on the sample size that the spread implies.

    Unlike a t interval it stays within 0 to 1, and keeps a width when every case scored the same.
    """
    n = len(scores)
    total = math.fsum(maxima)
    share = min(1.0, math.fsum(scores) / total)
    if n < 2:
        return Interval(share, 0, 1)
    residuals = math.fsum((score - share * most) ** 2 for score, most in zip(scores, maxima, strict=True))
    variance = residuals / total**2
    size: float = n
    if variance > TINY**2:
        size = max(1.0, share * (1 - share) / variance)
    return _wilson_interval(share, size, t_quantile(alpha, n - 1))


def _wilson_interval(share: float, size: float, t: float) -> Interval:
    centre = share + t * t / (2 * size)
    margin = t * math.sqrt(share * (1 - share) / size + t * t / (4 * size * size))
    scale = 1 + t * t / size
    low = (centre - margin) / scale
    high = (centre + margin) / scale
    return Interval(share, max(0.0, min(low, share)), min(1.0, max(high, share)))


def total_interval(values: Sequence[float], alpha: float = ALPHA) -> Interval:
    """The t interval for a sum of amounts that cannot be negative, such as costs."""
    n = len(values)
    total = math.fsum(values)
    margin = 0.0
    if n > 1:
        margin = t_quantile(alpha, n - 1) * stdev(values) * math.sqrt(n)
    return Interval(total, max(0, total - margin), total + margin)


def mean_interval(values: Sequence[float], alpha: float = ALPHA) -> Interval:
    n = len(values)
    mean = fmean(values)
    margin = 0.0
    if n > 1:
        margin = t_quantile(alpha, n - 1) * stdev(values) / math.sqrt(n)
    return Interval(mean, mean - margin, mean + margin)
