"""Gaffke's test and bound: a mean under flat Dirichlet weights, with one worst case added to the sample.

A t interval trusts the spread that it has seen, so it is fooled by a loss too rare to be in the sample.
The added worst case stands for that loss. For wins and losses of one size this is the exact sign test.
Nothing is drawn at random, so the same data always gives the same answer.
"""

import math
import sys
from collections import Counter
from collections.abc import Iterable, Mapping
from statistics import NormalDist

from harness.stats.intervals import TINY

# The exact chance takes gains × losses steps. Beyond this many, the approximation is within a thirtieth of it.
MOST_EXACT_STEPS = 20_000
LARGEST_SAMPLE = 100_000


class Sample:
    """Observations of (change, weight), where no change is larger than its weight.

    Their mean is the sum of the changes over the sum of the weights, so it lies from -1 to 1.
    `heaviest` is the weight of the worst case, if one heavier than any of these could have been drawn.
    """

    def __init__(self, observations: Iterable[tuple[float, float]], heaviest: float = 0) -> None:
        self.counts = Counter(observations)
        self.size = self.counts.total()
        self.heaviest = max(heaviest, *(weight for _, weight in self.counts))
        change = math.fsum(change * count for (change, _), count in self.counts.items())
        self.mean = change / math.fsum(weight * count for (_, weight), count in self.counts.items())

    def _surpluses(self, floor: float, growth: float = 1) -> dict[float, float]:
        """By how much each observation clears the floor, with how often. Those that lie on it say nothing."""
        surpluses: dict[float, float] = {-1 - floor: 1}
        for (change, weight), count in self.counts.items():
            surplus = (change - floor * weight) / self.heaviest
            if abs(surplus) > TINY:
                surpluses[surplus] = surpluses.get(surplus, 0) + count * growth
        return surpluses

    def p_value(self, floor: float = 0) -> float:
        """Of the claim that the true mean is no higher than `floor`."""
        if floor <= -1:
            return 0
        surpluses = self._surpluses(floor)
        values = [value for value in sorted(surpluses) for _ in range(int(surpluses[value]))]
        gains = [value for value in values if value > 0]
        losses = [-value for value in values if value < 0]
        if len(gains) * len(losses) <= MOST_EXACT_STEPS:
            return exact_chance(gains, losses)
        return approximate_chance(surpluses)

    def is_above(self, floor: float, alpha: float) -> bool:
        return self.mean > floor + TINY and self.p_value(floor) < alpha

    def lower_bound(self, alpha: float) -> float:
        """The highest floor that the mean is shown to be above."""
        from scipy.optimize import brentq  # Slow to import, and most commands never need it.

        if self.mean <= -1 + TINY:
            return -1
        if self.p_value(self.mean) < alpha:
            return self.mean
        # On the normal scale the p-value is close to a straight line, whose root takes half as many steps to find.
        wanted = _normal_score(alpha)
        return float(
            brentq(lambda floor: _normal_score(self.p_value(floor)) - wanted, -1, self.mean, xtol=TINY**2)
        )

    def size_to_clear(self, floor: float, alpha: float) -> int | None:
        """About how many observations like these would show the mean to be above the floor. None if too many."""
        if self.mean <= floor + TINY:
            return None
        enough = max(LARGEST_SAMPLE, 2 * self.size)
        if approximate_chance(self._surpluses(floor, enough / self.size)) >= alpha:
            return None
        too_few = self.size
        while enough - too_few > max(1, enough // 200):
            size = max(too_few + 1, math.isqrt(too_few * enough))
            if approximate_chance(self._surpluses(floor, size / self.size)) < alpha:
                enough = size
            else:
                too_few = size
        return enough


def _normal_score(chance: float) -> float:
    return NormalDist().inv_cdf(min(max(chance, sys.float_info.min), 1 - TINY))


def fewest_to_clear(loss: float, alpha: float, heaviest: float = 1) -> int:
    """How many observations of no change, each of weight 1, show that the mean is above `-loss`."""
    worst = heaviest * (1 - loss)
    return math.floor(math.log(alpha) / -math.log1p(loss / worst)) + 1


def exact_chance(gains: list[float], losses: list[float]) -> float:
    """The chance that the losses outweigh the gains, when each is multiplied by an exponential weight of its own.

    Exponential weights have no memory, so the two sums can be used up against each other one term at a time.
    This is Varsi's recurrence. It only averages chances, so rounding errors do not grow.
    """
    # For each count of losses from 1 up: the chance that they outlast the gains taken so far.
    chances = [1.0] * len(losses)
    for gain in gains:
        chance = 0.0
        for index, loss in enumerate(losses):
            chance = (loss * chances[index] + gain * chance) / (loss + gain)
            chances[index] = chance
    return chances[-1]


def approximate_chance(counts: Mapping[float, float]) -> float:
    """The same for signed values with their counts, by Lugannani and Rice's saddlepoint formula."""
    from scipy.optimize import brentq

    def slope(s: float) -> float:
        return sum(count * value / (1 - s * value) for value, count in counts.items())

    if max(counts) <= 0:
        return 1
    inside = 1 - TINY**1.5
    saddle = brentq(slope, inside / min(counts), inside / max(counts), maxiter=500)
    height = math.fsum(count * math.log1p(-saddle * value) for value, count in counts.items())
    curvature = math.fsum(count * (value / (1 - saddle * value)) ** 2 for value, count in counts.items())
    w = math.copysign(math.sqrt(2 * max(0, height)), saddle)
    u = saddle * math.sqrt(curvature)
    if abs(w) < 1e-4:  # The formula is 0/0 at the centre, which is far from any error rate in use.
        return 0.5
    normal = NormalDist()
    return normal.cdf(w) + normal.pdf(w) * (1 / w - 1 / u)
