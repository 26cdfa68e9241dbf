import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from harness.stats.intervals import paired_interval, share_interval

differences = st.lists(st.integers(-100, 100).map(lambda n: n / 10), min_size=2, max_size=40)


@given(differences.filter(lambda values: len(set(values)) > 1))
def test_the_paired_interval_is_the_t_interval(values):
    expected = stats.ttest_1samp(values, 0).confidence_interval(0.9)
    interval = paired_interval(values, bound=1000)
    assert (interval.low, interval.high) == pytest.approx((expected.low, expected.high), abs=1e-6)


@given(differences)
def test_swapping_the_sides_mirrors_the_interval(values):
    one, other = paired_interval(values, bound=10), paired_interval([-v for v in values], bound=10)
    assert (one.low, one.high) == pytest.approx((-other.high, -other.low))


@given(st.integers(2, 40), st.integers(1, 9))
def test_equal_differences_get_the_exact_sign_test(n, attempt):
    alpha = 0.05 / attempt**2
    significant = stats.binomtest(n, n, alternative="greater").pvalue < alpha
    assert paired_interval([1.0] * n, bound=1, alpha=alpha).verdict == (
        "proven" if significant else "unproven"
    )
    assert paired_interval([-1.0] * n, bound=1, alpha=alpha).verdict == (
        "worse" if significant else "unproven"
    )


def test_no_difference_at_all_is_unproven_and_not_certain():
    interval = paired_interval([0.0] * 20, bound=100)
    assert interval.low < 0 < interval.high


@given(st.lists(st.tuples(st.floats(0, 1), st.integers(1, 100)), min_size=1, max_size=30))
def test_a_share_lies_in_its_interval_and_that_within_bounds(cases):
    interval = share_interval([share * most for share, most in cases], [most for _, most in cases])
    assert 0 <= interval.low <= interval.mean <= interval.high <= 1


def test_the_share_interval_covers_the_truth_nine_times_in_ten():
    # Averaged over truths: with pass-or-fail cases, coverage at any one truth swings by a few points.
    rng, covered = random.Random(1), 0
    for _ in range(3000):
        truth = rng.random()
        interval = share_interval([rng.random() < truth for _ in range(30)], [1] * 30)
        covered += interval.low <= truth <= interval.high
    assert 0.89 <= covered / 3000 <= 0.94
