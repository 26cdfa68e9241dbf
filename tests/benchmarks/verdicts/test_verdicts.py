import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.verdicts.comparison import Comparison, Pair, rule
from tests import simulations


@pytest.mark.parametrize("options", [{}, {"measure": simulations.pass_or_fail, "cases": 30}])
def test_jobs_with_no_true_gain_are_rarely_proven(options):
    kept, proven = simulations.rates(1000, gain=0, **options)
    assert kept > 0.8
    assert proven <= 0.05 + 2 * math.sqrt(0.05 * 0.95 / 1000)


def test_a_true_gain_of_half_a_point_is_usually_proven():
    assert simulations.rates(400, gain=0.5)[1] >= 0.8


scores = st.lists(st.tuples(st.integers(0, 10), st.integers(0, 10)), min_size=1, max_size=30)


@given(scores, st.integers(1, 5))
def test_trying_again_never_turns_unproven_into_proven(pairs, attempt):
    comparison = simulations.compare(*zip(*pairs, strict=True))
    earlier, later = (rule(comparison, "v1", attempt=k) for k in (attempt, attempt + 1))
    assert later.gain.low <= earlier.gain.low
    assert later.verdict in ("unproven", earlier.verdict)
    assert earlier.gain.mean == pytest.approx(comparison.after - comparison.before, abs=1e-9)


@given(scores)
def test_copying_cases_adds_no_certainty(pairs):
    once = simulations.compare(*zip(*pairs, strict=True))
    assert Comparison(once.pairs * 10).gain(0.05).low == pytest.approx(once.gain(0.05).low, abs=1e-6)


def test_rounding_is_not_a_gain():
    assert not simulations.compare([0.3, 0], [0.1, 0.2 + 1e-16]).is_higher


@pytest.mark.parametrize(("unscored", "verdict"), [(1, "proven"), (2, "unproven")])
def test_five_percent_unscored_is_the_most_that_decides(unscored, verdict):
    pairs = [Pair(n, str(n), 10, 7, None if n < unscored else 9) for n in range(20)]
    assert rule(Comparison(pairs), "v1").verdict == verdict
