"""A job that names no strategy."""

import pytest

from agents.models import Proposal
from benchmarks import start
from benchmarks.models import Evaluation, Run
from benchmarks.reports import estimates
from harness.jobs.budget import Budget
from tests.banks import answers_in, better_with_few_examples, copycat, luck
from tests.forms import form_on
from tests.helpers import (
    finish,
    judged_cases,
    make_benchmark,
    marks,
    race,
    rewrite,
    right,
    routing_cases,
    use_models,
)
from tests.scripted import Reply


@pytest.fixture
def benchmark(agent):
    return make_benchmark(agent, routing_cases(150))


def runs_by_split(evaluation):
    return {split: share["cases"] for split, share in evaluation.by_split.items()}


def test_losers_are_dropped_early_and_the_baseline_is_run_only_as_far_as_it_is_needed(
    benchmark, model, embedder
):
    model.script("agent", better_with_few_examples)
    job = race(benchmark)
    proposal = Proposal.objects.get()
    assert (proposal.verdict, proposal.candidate.nearest.count) == ("proven", 1)
    assert job.rounds.get(strategy="examples").evaluation.runs_total == 12
    assert runs_by_split(proposal.challenges.get().before) == {"validation": 12, "holdout": 50}
    assert job.calls == len(model.requests) <= estimates.of_plan(benchmark, start.Plan()).calls


def test_it_combines_a_rewrite_with_nearest_examples(benchmark, model, embedder):
    def needs_both(request):
        is_helped = "careful" in request.system if luck(request) < 35 else copycat(request) == right(request)
        return right(request) if is_helped else "none"

    use_models(benchmark.agent, optimizer_model="openai/optimizer")
    model.script("agent", needs_both)
    model.script(
        "optimizer", rewrite("Route the ticket, and be careful."), rewrite("Shout."), rewrite("Whisper.")
    )
    job = race(benchmark)
    candidate = Proposal.objects.get().candidate
    assert job.result["after"] == 100 and "careful" in candidate.prompt and candidate.nearest
    assert {"nearest", "examples", "rewrite", "combined"} <= set(
        job.rounds.values_list("strategy", flat=True)
    )
    assert job.rounds.filter(outcome="kept").last().strategy == "combined"


def test_gepa_builds_on_a_candidate_that_won_cases_which_the_best_lost(benchmark, model):
    use_models(benchmark.agent, optimizer_model="openai/optimizer")
    model.script(
        "agent",
        lambda r: right(r) if right(r) in r.system or (answers_in(r) and right(r) != "lost") else "none",
    )
    model.script("optimizer", rewrite("Know lost."), rewrite("Shout."), rewrite("Know lost, close."))
    job = race(benchmark, rounds=2)
    assert job.rounds.get(strategy="gepa").start.prompt == "Know lost."


@pytest.mark.parametrize("calls", [124, 130, 160, 200, 260])
def test_enough_is_always_left_for_the_verdict(benchmark, model, embedder, calls):
    model.script("agent", better_with_few_examples)
    job = race(benchmark, budget=Budget(calls=calls))
    assert (job.result["verdict"], job.result["cases"]) == ("proven", 50)
    assert job.calls == len(model.requests) <= calls


def test_it_is_left_in_tokens_too_though_examples_make_a_call_longer(benchmark, model, embedder):
    def counted(request):
        usage = {"prompt_tokens": 10 * len(request["messages"]), "completion_tokens": 0, "total_tokens": 0}
        return Reply(better_with_few_examples(request), usage=usage)

    model.script("agent", counted)
    job = race(benchmark, budget=Budget(tokens=8000))
    assert job.result["verdict"] == "proven" and job.tokens <= 8000


def test_and_for_a_judge_and_several_runs(agent, model, embedder):
    use_models(agent, judge_model="openai/judge", optimizer_model="openai/optimizer")
    model.script("agent", lambda r: "Good" if "careful" in r.system else "Bad")
    model.script("judge", lambda r: marks(10 * (r.material["reply"] == "Good")))
    model.script("optimizer", rewrite("Be careful."))
    job = race(make_benchmark(agent, judged_cases(45), runs=2), budget=Budget(calls=330))
    assert job.result["verdict"] == "proven" and job.calls <= 330


def test_a_budget_that_cannot_reach_a_verdict_is_not_spent(benchmark, model):
    job = race(benchmark, budget=Budget(calls=123))
    assert "which take about 124 calls" in job.result["summary"] and not model.requests


def test_stored_runs_are_reused_and_runs_that_were_left_open_are_not_all_made(benchmark, model, embedder):
    model.script("agent", better_with_few_examples)
    finish(start.evaluate(benchmark, benchmark.agent.current, budget=Budget(calls=75)))
    race(benchmark, rounds=1)
    asked = [request.last for request in model.requests if not answers_in(request)]
    assert len(set(asked)) == len(asked)
    assert "train" not in Proposal.objects.get().challenges.get().before.by_split


def test_a_second_job_gets_the_first_ones_candidates_for_free(benchmark, model, embedder):
    model.script("agent", "refund")
    first = race(benchmark, rounds=1)
    second = race(benchmark, rounds=1)
    assert first.calls > second.calls
    assert not second.traces.filter(
        version__in=second.rounds.filter(strategy="nearest").values("candidate")
    ).exists()


def test_it_stops_when_nothing_gains_and_leaves_the_holdout_alone(benchmark, model, embedder):
    model.script("agent", "refund")
    job = race(benchmark, rounds=20)
    assert (
        job.result["stop_reason"]
        == "Nothing was gained in 2 rounds in a row. No candidate scored higher than v1."
    )
    assert not Run.objects.filter(case__split="holdout").exists()


def test_a_full_score_on_the_first_sample_is_checked_before_it_ends_the_job(benchmark, model):
    model.script("agent", right)
    job = race(benchmark)
    assert (job.result["summary"], job.calls) == ("Reached the target of 100% on validation cases.", 50)


def test_approval_puts_both_versions_on_the_scoreboard(benchmark, embedder):
    Proposal.objects.get(pk=race(benchmark).result["proposal"]).approve("ada")
    finish()
    assert sorted(Evaluation.objects.filter(is_full=True).values_list("version__number", flat=True)) == [1, 2]


def test_the_form_starts_a_race_whose_page_plots_score_against_calls(benchmark, model, embedder, owner):
    model.script("agent", better_with_few_examples)
    form_on(owner.get(f"{benchmark.get_absolute_url()}improve/"), "Start").send(margin=3)
    job = finish(benchmark.jobs().get())
    page = owner.get(job.get_absolute_url())
    points = page.context["plot"].points
    assert (points[0].calls, points[-1].calls, points[-1].percent) == (0, job.calls, job.result["after"])
    assert len(points) == 2 + job.rounds.exclude(evaluation=None).count()
    assert all(
        owner.get(point.url).status_code == 200 and point.low <= point.percent <= point.high
        for point in points
    )
