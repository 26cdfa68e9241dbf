"""Seeded simulations of whole jobs. Scores are drawn at random; every decision is made by the real code."""

import random
from statistics import fmean

from benchmarks.verdicts.comparison import Comparison, Pair, rule


def noisy(rng, truth):
    return fmean(rng.gauss(truth, 1.5) for _ in range(3))


def pass_or_fail(rng, truth):
    return float(rng.random() < truth / 10) * 10


def compare(before, after):
    return Comparison([Pair(n, str(n), 10, a, b) for n, (a, b) in enumerate(zip(before, after, strict=True))])


def job(rng, gain, measure=noisy, cases=50, rounds=10):
    """Return whether any candidate was kept, and the verdict. Every candidate is truly better by `gain`."""
    validation, holdout = ([rng.uniform(3, 7) for _ in range(cases)] for _ in range(2))
    first = best = [measure(rng, truth) for truth in validation]
    for _ in range(rounds):
        candidate = [measure(rng, truth + gain) for truth in validation]
        if compare(best, candidate).is_higher:
            best = candidate
    if best is first:
        return False, None
    before, after = ([measure(rng, truth + shift) for truth in holdout] for shift in (0, gain))
    return True, rule(compare(before, after), "v1").verdict


def rates(trials, gain, **options):
    rng = random.Random(2026)
    jobs = [job(rng, gain, **options) for _ in range(trials)]
    return fmean(kept for kept, _ in jobs), fmean(verdict == "proven" for _, verdict in jobs)


if __name__ == "__main__":
    for title, gain, options in [
        ("No true gain", 0, {}),
        ("No true gain, pass or fail, 30 cases", 0, {"measure": pass_or_fail, "cases": 30}),
        ("True gain of 0.5", 0.5, {}),
    ]:
        kept, proven = rates(10_000, gain, **options)
        print(f"{title}: a candidate kept in {kept:.1%} of jobs, proven in {proven:.1%}")
