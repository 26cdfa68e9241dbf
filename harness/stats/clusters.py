"""Running sums that give a mean and its interval when values come in correlated groups."""

import math
from dataclasses import astuple, dataclass

from harness.stats.intervals import ALPHA, Interval, t_quantile


@dataclass(frozen=True)
class Sums:
    """Over groups of size n and total s: the count of groups, Σn, Σs, Σn², Σns and Σs². They add up."""

    groups: float = 0
    n: float = 0
    s: float = 0
    nn: float = 0
    ns: float = 0
    ss: float = 0

    @classmethod
    def of_one_more(cls, value: float, n: int, s: float) -> "Sums":
        """What a value adds when its group already had n values that total s."""
        return cls(
            groups=n == 0,
            n=1,
            s=value,
            nn=2 * n + 1,
            ns=s + (n + 1) * value,
            ss=value * (2 * s + value),
        )

    def __add__(self, other: "Sums") -> "Sums":
        return Sums(
            groups=self.groups + other.groups,
            n=self.n + other.n,
            s=self.s + other.s,
            nn=self.nn + other.nn,
            ns=self.ns + other.ns,
            ss=self.ss + other.ss,
        )

    def __neg__(self) -> "Sums":
        return Sums(*(-value for value in astuple(self)))

    def to_json(self) -> list[float]:
        return [float(value) for value in astuple(self)]

    def interval(self, low: float, high: float, alpha: float = ALPHA) -> Interval:
        mean = self.s / self.n
        if self.groups < 2:
            return Interval(mean, low, high)
        residuals = max(0, self.ss - 2 * mean * self.ns + mean * mean * self.nn)
        error = math.sqrt(residuals * self.groups / (self.groups - 1)) / self.n
        margin = t_quantile(alpha, round(self.groups) - 1) * error
        return Interval(mean, max(low, mean - margin), min(high, mean + margin))
