"""The rules of a race, on scores alone."""

import random

from hypothesis import given
from hypothesis import strategies as st

from benchmarks.optimizer.goals import Cost, Entrant, Field, Score
from benchmarks.verdicts.comparison import Comparison, Pair

tables = st.integers(3, 60).flatmap(
    lambda cases: st.lists(
        st.lists(st.sampled_from([0, 0.5, 1]), min_size=cases, max_size=cases), min_size=2, max_size=6
    )
)


def field_of(table, **more):
    """The first row is the best so far. Each later one takes fewer tokens."""

    def compare(before, after):
        scores = zip(table[before.key], table[after.key], strict=True)
        return Comparison([Pair(case, str(case), 1, old, new) for case, (old, new) in enumerate(scores)])

    best, *others = [Entrant(key, tokens=100 - 10 * key) for key in range(len(table))]
    return Field(best, best, others, compare, len(table[0]), **more)


@given(tables)
def test_each_candidate_either_stays_or_is_told_why_not(table):
    race = field_of(table)
    for goal in (Score(), Cost(5)):
        outcome = goal.after_lap(race)
        assert sorted([*outcome.dropped, *(entrant.key for entrant in outcome.staying)]) == list(
            range(1, len(table))
        )


@given(tables)
def test_a_leader_that_is_ahead_stays_and_only_such_a_one_can_put_the_best_out(table):
    outcome = Score().after_lap(field_of(table))
    top = max(map(sum, table[1:]))
    if top >= sum(table[0]) + 0.02 * len(table[0]):
        assert sum(table[outcome.staying[0].key]) == top
    if outcome.best_is_out:
        assert all(sum(table[entrant.key]) > sum(table[0]) for entrant in outcome.staying)


@given(tables)
def test_nothing_is_kept_that_ties_or_loses_more_than_half_the_margin(table):
    race = field_of(table)
    for entrant in race.candidates:
        gain = 100 * (sum(table[entrant.key]) - sum(table[0])) / race.cases
        assert (not Score().why_not_kept(race, entrant)) == (gain > 0)
        assert (not Cost(10).why_not_kept(race, entrant)) == (gain >= -5)


def test_one_lost_case_of_twelve_drops_nobody():
    assert not Score().after_lap(field_of([[1] * 6 + [0] * 6, [1] * 5 + [0] * 7])).dropped


def test_a_candidate_that_is_ten_points_better_seldom_falls_in_the_first_lap():
    rng = random.Random(0)
    fell = 0
    for _ in range(500):
        table = [[float(rng.random() < chance) for _ in range(12)] for chance in (0.6, 0.7)]
        fell += bool(Score().after_lap(field_of(table)).dropped)
    assert fell < 0.06 * 500
