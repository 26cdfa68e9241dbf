"""The arithmetic of traffic. Weights go by version number, and add up to 1."""

import math
import random
from collections.abc import Collection

Weights = dict[int, float]


def scaled(weights: Weights, total: float = 1) -> Weights:
    present = math.fsum(weights.values())
    if not present:
        return dict.fromkeys(weights, 0.0)
    return {number: total * weight / present for number, weight in weights.items()}


def draw(weights: Weights, rng: random.Random) -> int:
    serving = {number: weight for number, weight in weights.items() if weight > 0}
    return rng.choices(list(serving), list(serving.values()))[0]


def without(weights: Weights, retired: Collection[int], current: int) -> Weights:
    left = {n: weight for n, weight in weights.items() if n not in retired or n == current}
    if not any(left.values()):
        left[current] = 1
    return scaled(left)


def with_share(weights: Weights, number: int, share: float, current: int, floor: float) -> Weights:
    """Give one version this share. The others shrink in proportion, but the current one not below its floor."""
    others = {n: weight for n, weight in weights.items() if n != number}
    if not any(others.values()) and number == current:
        return others | {number: 1.0}
    others = scaled(others, 1 - share)
    if number != current and others[current] < floor:
        rest = scaled({n: weight for n, weight in others.items() if n != current}, 1 - share - floor)
        others = rest | {current: 1 - share - math.fsum(rest.values())}
    return dict(sorted((others | {number: share}).items()))


def rebalanced(
    weights: Weights, leader: int | None, current: int, leader_share: float, floor: float
) -> Weights:
    """Raise the leader, and keep the control at its floor. A version that a person paused at 0 stays there."""
    if weights[current] < floor:
        weights = with_share(weights, current, floor, current, floor)
    if leader is not None and 0 < weights[leader] < leader_share:
        weights = with_share(weights, leader, leader_share, current, floor)
    return weights


def over_cap(weights: Weights, means: dict[int, float], current: int, cap: int) -> list[int]:
    """The versions to retire: the lowest weight × score first. One with no score yet is taken to be the best."""
    best = max(means.values(), default=1)

    def rank(number: int) -> tuple[float, float, int]:
        mean = means.get(number, best)
        return weights[number] * mean, mean, number

    ranked = sorted(weights.keys() - {current}, key=rank)
    excess = max(0, len(weights) - cap)
    return ranked[:excess]


def same(a: Weights, b: Weights) -> bool:
    return a.keys() == b.keys() and all(math.isclose(a[number], b[number], abs_tol=1e-9) for number in a)
