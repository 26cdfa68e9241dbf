"""Rate limits as providers announce them, and the pace that processes share."""

import time
from collections import Counter
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest
from django.db import connection
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import start
from benchmarks.cases.splits import SPLITS
from benchmarks.evaluator import width
from benchmarks.evaluator.dispatcher import Dispatcher
from benchmarks.models import Evaluation, Run
from harness.jobs.work import Work
from harness.llm import pace, pacing, rate_limits
from harness.llm.endpoints import resolve
from harness.llm.models import Habits
from tests.helpers import evaluate, finish, make_benchmark, right, routing_cases
from tests.providers import call, error
from tests.scripted import Reply


def in_a_minute():
    return datetime.now(UTC) + timedelta(minutes=1)


@pytest.mark.parametrize(
    "headers",
    [
        lambda: {"x-ratelimit-remaining-requests": "3", "x-ratelimit-reset-requests": "1m0s"},
        lambda: {"x-ratelimit-remaining-tokens": "399", "x-ratelimit-reset-tokens": "59.5s500ms"},
        lambda: {
            "anthropic-ratelimit-requests-remaining": "0",
            "anthropic-ratelimit-requests-reset": in_a_minute().isoformat(),
        },
        lambda: {
            "x-ratelimit-remaining": "0",
            "x-ratelimit-reset": str(round(in_a_minute().timestamp() * 1000)),
        },
    ],
)
def test_a_quota_that_calls_in_flight_will_use_up_is_waited_for(headers):
    assert rate_limits.wait_for_quota(headers(), calls_since=3, tokens_each=100) == pytest.approx(60, abs=5)


@pytest.mark.parametrize("left", ["4", "-1", "", "lots"])
def test_one_with_room_or_with_no_meaning_is_not(left):
    headers = {"x-ratelimit-remaining-requests": left, "x-ratelimit-reset-requests": "60s"}
    assert rate_limits.wait_for_quota(headers, calls_since=3, tokens_each=100) == 0


def test_retry_after_may_be_a_date():
    assert rate_limits.wait_asked({"retry-after": format_datetime(in_a_minute())}) == pytest.approx(60, abs=5)


@given(st.text() | st.text("0123456789.-:smhT+ "), st.sampled_from(["retry-after", "retry-after-ms"]))
def test_any_header_gives_a_wait_that_can_be_slept(value, name):
    assert 0 <= rate_limits.wait_asked({name: value}, f"retry in {value}") < float("inf")


def test_a_job_starts_nothing_until_a_spent_quota_is_back(agent, model, transport):
    times = []
    headers = {"x-ratelimit-remaining-requests": "0", "x-ratelimit-reset-requests": "2s"}
    model.script("agent", lambda request: times.append(time.time()) or Reply(right(request), headers=headers))
    benchmark, began = make_benchmark(agent, routing_cases(2)), time.time()
    assert evaluate(benchmark, concurrency=1).percent == 100
    assert times[1] - began > 2


def test_a_live_call_does_not_wait_behind_jobs(transactional_db, model):
    model.script("m", "Hello")
    pacing.gate(resolve("openai/m")).pace.held_until = float("inf")
    assert call().reply == "Hello"


def test_a_refusal_sets_a_rate_that_the_next_job_finds(benchmark, model, transport, monkeypatch):
    monkeypatch.setattr(pace, "WINDOW", 1)
    model.script("agent", *[right] * 20, error(429, "Slow down", {"retry-after-ms": "700"}), right)
    assert evaluate(benchmark).percent == 100
    monkeypatch.setattr(pacing, "_gates", {})
    pacing.join(resolve("openai/agent"))
    assert pacing.gate(resolve("openai/agent")).pace.rate == Habits.objects.get().rate > 0


def test_processes_split_the_rate_and_share_what_each_gains_and_every_hold(db, monkeypatch):
    gates = {name: pacing.Gate("key") for name in "ab"}

    def share(*names):
        for name in names:
            monkeypatch.setattr(pacing, "_name", lambda process, name=name: name)
            gates[name].share()
        return [gate.pace.rate for gate in gates.values()]

    monkeypatch.setattr(pacing, "CALLER_SECONDS", 600)
    assert share("a", "b") == [None, None] and not Habits.objects.exists()
    gates["a"].pace.rate = 50
    assert share("a", "b", "a") == [25, 25]
    gates["b"].pace.rate += 10
    gates["b"].pace.hold(time.time(), 30)
    assert share("b", "a") == [30, 30] and gates["a"].pace.held_until == gates["b"].pace.held_until
    Habits.objects.update(callers={})
    assert share("a")[0] == 60


def test_an_old_rate_is_forgotten(db):
    Habits.objects.create(key="key", rate=1, rate_seen_at=time.time() - 3600)
    gate = pacing.Gate("key")
    gate.share()
    assert gate.pace.rate is None


@pytest.mark.parametrize(("asked", "grows"), [(None, True), (8, False)])
def test_without_a_number_more_calls_go_at_once(agent, model, monkeypatch, asked, grows):
    monkeypatch.setattr(width, "SHORTEST_ROUND", 0)
    model.script("agent", lambda request: time.sleep(0.3) or right(request))
    evaluate(make_benchmark(agent, routing_cases(32)), concurrency=asked)
    assert (model.most_in_flight > 8) == grows


def test_a_cancelled_job_does_not_send_the_calls_that_wait_for_their_turn(benchmark, model):
    job = start.evaluate(benchmark, benchmark.agent.current, 30)
    pacing.gate(resolve("openai/agent")).pace.rate = 0.05

    def cancel(request):
        job.cancel()
        connection.close()
        return right(request)

    model.script("agent", cancel)
    assert (finish(job).state, len(model.requests)) == ("cancelled", 1)
    assert Counter(Run.objects.values_list("state", flat=True)) == {"scored": 1, "pending": 29}


def test_a_worker_that_joins_gets_runs_although_the_first_has_many(benchmark):
    job = start.evaluate(benchmark, benchmark.agent.current)
    evaluation = Evaluation.objects.get()
    evaluation.cover(SPLITS)
    evaluation.runs.filter(pk__in=list(evaluation.runs.values_list("pk", flat=True)[:20])).update(
        state="running"
    )
    joining = Dispatcher(Work(job, ""), evaluation, "", None)
    joining.run_queue.hands = 2
    assert joining._room() == width.FIRST
