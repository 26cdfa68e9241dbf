"""The pace and the width together, against simulated providers on a simulated clock."""

import heapq
import random
from collections import deque
from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.evaluator.width import FIRST, MOST, Width
from harness.llm.pace import Pace


def bucket(rate, burst):
    state = {"tokens": burst, "at": 0}

    def admit(now):
        tokens = min(burst, state["tokens"] + (now - state["at"]) * rate)
        state.update(tokens=tokens - (tokens >= 1), at=now)
        return tokens >= 1

    return admit


def sliding(rate, seconds=1):
    accepted = deque()

    def admit(now):
        while accepted and accepted[0] <= now - seconds:
            accepted.popleft()
        return len(accepted) < rate * seconds and not accepted.append(now)

    return admit


def fixed(rate, phase=0.3):
    used = {}

    def admit(now):
        second = int(now + phase)
        used[second] = used.get(second, 0) + 1
        return used[second] <= rate

    return admit


def simulate(admit, latency, calls=2000, wait=0):
    """Return the calls a second that were accepted, the share that was refused, and the last width."""
    rng, order = random.Random(1), count()
    pace, width = Pace(), Width(0)
    now, answers, waiting, begun, done, refused, last_start = 0.0, [], deque(), 0, 0, 0, 0
    while done < calls:
        while begun < calls and begun - done < width.runs:
            begun += 1
            waiting.append(now)
        while waiting and pace.wait(now) < 1e-9:
            start, is_accepted = pace.start(now), admit(now)
            taken = latency * rng.uniform(0.9, 1.1) if is_accepted else 0.003
            heapq.heappush(answers, (now + taken, next(order), is_accepted, start, waiting.popleft()))
            last_start = now
        next_start = now + pace.wait(now) if waiting else float("inf")
        if not answers or next_start < answers[0][0]:
            now = next_start
            continue
        now, _, is_accepted, start, began_at = heapq.heappop(answers)
        if is_accepted:
            done += 1
            width.finished(now - began_at, now)
        elif start:
            refused += 1
            pace.refused(start, now, wait)
            heapq.heappush(answers, (now + max(wait, 0.5), next(order), False, None, began_at))
        else:
            waiting.append(began_at)
    return calls / last_start, refused / (calls + refused), width.runs


LIMITS = {
    "a bucket": lambda rate: bucket(rate, rate),
    "a small bucket": lambda rate: bucket(rate, rate / 5),
    "a sliding second": sliding,
    "each second": fixed,
}


@pytest.mark.parametrize("wait", [0, 1])
@pytest.mark.parametrize("latency", [0.005, 0.1, 0.5, 1])
@pytest.mark.parametrize("limit", LIMITS.values(), ids=LIMITS)
def test_it_reaches_nine_tenths_of_fifty_a_second_with_few_refused(limit, latency, wait):
    rate, refused, _ = simulate(limit(50), latency, wait=wait)
    assert rate >= 45 and refused < 0.05


@given(st.integers(10, 100), st.floats(0.01, 0.5), st.sampled_from(list(LIMITS)))
def test_and_nearly_that_at_any_rate(allowed, latency, kind):
    rate, refused, _ = simulate(LIMITS[kind](allowed), latency, calls=60 * allowed)
    assert rate >= 0.85 * allowed and refused < 0.05


def test_a_limit_for_the_minute_is_found_after_its_burst():
    rate, refused, _ = simulate(bucket(500 / 60, 500), 2, calls=5000, wait=0.12)
    assert rate >= 0.95 * 500 / 60 and refused < 0.05


@pytest.mark.parametrize("share", [0.01, 0.03, 0.1])
def test_refusals_that_have_nothing_to_do_with_the_rate_do_not_wear_it_down(share):
    rng = random.Random(2)
    rate, _, _ = simulate(lambda now: rng.random() > share, 1, calls=5000)
    assert rate > 2 * FIRST


def test_it_recovers_from_a_spell_in_which_everything_is_refused():
    limited = bucket(50, 50)
    rate, _, _ = simulate(lambda now: not 10 < now < 20 and limited(now), 0.2, calls=5000)
    assert rate >= 0.9 * 5000 / (5000 / 50 + 10)


def test_one_long_wait_at_the_start_does_not_set_a_crawl():
    numbers = count()
    rate, _, _ = simulate(lambda now: next(numbers) != 2, 0.005, calls=450, wait=10)
    assert 450 / rate < 10 + 15


def test_with_no_limit_the_width_grows_to_its_most():
    assert simulate(lambda now: True, 2)[2] == MOST


def test_a_server_that_queues_is_not_given_ever_more():
    width, widest = Width(0), 0
    for now in range(1, 2000):
        width.finished(width.runs, now)
        widest = max(widest, width.runs)
    assert widest == 2 * FIRST
