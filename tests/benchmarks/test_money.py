from datetime import timedelta

import pytest
from django.utils.timezone import now

from agents.live.scoring import score_waiting
from agents.models import Spending, Trace
from benchmarks import start
from benchmarks.models import Run
from benchmarks.reports import estimates
from harness.jobs.budget import Budget
from harness.llm.prices import price_of
from tests.helpers import converse, edit, evaluate, finish, judge_by_number, optimize, set_policy, use_models

# A scripted call takes 10 tokens in and 2 out, so it costs 2 cents.
PRICE = {"model": "openai/agent", "input": 1000, "output": 5000}


def test_a_price_gives_costs_and_estimates(benchmark, owner, command, model):
    assert command("evaluate", "router", "cases", "--estimate") == {"calls": 30, "dollars": None}
    assert not model.requests and price_of("openai/gpt-4o-mini").input == pytest.approx(0.15)
    owner.post("/settings/prices/", PRICE)
    assert evaluate(benchmark).cost == pytest.approx(0.6)
    assert "30 calls, for roughly $0.60" in owner.get(benchmark.get_absolute_url()).text
    assert (
        "up to 50 calls"
        in owner.get(f"{benchmark.get_absolute_url()}improve/?rounds=2&strategy=examples").text
    )
    assert estimates.optimization(benchmark, 2, "examples").calls >= optimize(benchmark, rounds=2).calls > 0


@pytest.mark.parametrize("budget", [Budget(calls=20), Budget(tokens=245), Budget(dollars=0.41)])
def test_a_jobs_cap_stops_it_and_a_retry_goes_on(benchmark, owner, model, budget):
    owner.post("/settings/prices/", PRICE)
    job = finish(start.evaluate(benchmark, benchmark.agent.current, budget=budget))
    assert "Reached the budget" in job.error
    assert len(model.requests) == Run.objects.filter(state="scored").count() == 20
    job.retry()
    assert (finish(job).state, len(model.requests)) == ("done", 30)


def test_the_agents_own_cap_holds_for_a_job_without_one(benchmark, model):
    set_policy(benchmark.agent, job_calls=7)
    assert "7 calls" in optimize(benchmark).result["summary"] and len(model.requests) == 7


def test_a_daily_cap_spans_jobs_and_scoring_and_ends_with_the_day(agent, benchmark, model):
    use_models(agent, judge_model="openai/judge")
    model.script("judge", judge_by_number)
    set_policy(agent, day_calls=40)
    evaluate(benchmark)
    job = finish(start.evaluate(benchmark, agent.current))
    converse(agent, 1, 5)
    score_waiting()
    assert "daily cap of 40 calls" in job.error and "daily cap" in agent.replies.get().note
    assert len(model.requests) == 40
    Spending.objects.update(day=now().date() - timedelta(days=1))
    job.retry()
    assert (finish(job).state, len(model.requests)) == ("done", 60)


def test_pruning_keeps_scores_and_what_the_optimizer_needs(agent, benchmark, owner, command):
    old = evaluate(benchmark)
    evaluate(benchmark, edit(agent, "Route it."))
    assert command("prune_traces", "--older-than", 30) == {"pruned": 0}
    Trace.objects.update(created_at=now() - timedelta(days=31))
    results = old.results()
    assert command("prune_traces", "--older-than", 30) == {"pruned": 30}
    assert old.results() == results and "scores 33%" in owner.get(old.get_absolute_url()).text
    assert optimize(benchmark).result["verdict"] == "proven"


def test_a_jobs_own_budget_cannot_lift_the_agents_cap(benchmark, model):
    set_policy(benchmark.agent, job_calls=7)
    job = finish(start.evaluate(benchmark, benchmark.agent.current, budget=Budget(calls=99, tokens=9999)))
    assert "7 calls" in job.error and len(model.requests) == 7


def test_a_version_whose_traces_were_pruned_is_measured_again_to_learn_from(benchmark):
    evaluate(benchmark)
    Trace.objects.all().delete()
    assert optimize(benchmark).result["verdict"] == "proven"


def test_a_model_that_cannot_be_used_has_no_price(benchmark, owner):
    use_models(benchmark.agent, model="openai/http://example.invalid")
    assert "unknown price" in owner.get(benchmark.get_absolute_url()).text
