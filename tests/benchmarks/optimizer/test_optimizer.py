import pytest

from agents.models import Proposal, Trace
from benchmarks import start
from benchmarks.models import Challenge, Evaluation, Run
from harness.errors import RatchetError
from harness.jobs.budget import Budget
from tests.helpers import (
    evaluate,
    finish,
    make_benchmark,
    optimize,
    rewrite,
    right,
    router,
    routing_cases,
    use_models,
)
from tests.scripted import Reply


@pytest.fixture
def rewriter(agent, model):
    use_models(agent, optimizer_model="openai/optimizer")
    return lambda *replies: model.script("optimizer", *replies)


def outcomes(job):
    return [round.outcome for round in job.rounds.all()]


def test_examples_from_train_cases_are_sent_as_chat_turns_and_prove_a_gain(benchmark, model):
    job = optimize(benchmark)
    assert (job.result["verdict"], job.result["after"]) == ("proven", 100)
    assert job.result["stop_reason"] == "Reached the target of 100% on validation cases."
    train = set(benchmark.cases().filter(split="train").values_list("input", "expected"))
    assert {(e.input, e.output) for e in Proposal.objects.get().candidate.examples} <= train
    assert [message["role"] for message in model.requests[-1]["messages"][:3]] == [
        "system",
        "user",
        "assistant",
    ]
    assert benchmark.agent.current.number == 1


def test_a_complete_baseline_in_the_series_is_reused(benchmark, model):
    evaluate(benchmark)
    assert optimize(benchmark).calls == 20


def test_a_baseline_from_another_series_is_not(benchmark, model):
    evaluate(benchmark)
    use_models(benchmark.agent, model="openai/other")
    model.script("other", router)
    assert optimize(benchmark).calls == 50


def test_a_tie_leaves_the_current_version_and_the_holdout_alone(benchmark, model):
    model.script("agent", "refund")
    job = optimize(benchmark, rounds=2)
    assert job.result["stop_reason"] == "Reached the limit of 2 rounds. No candidate scored higher than v1."
    assert not Proposal.objects.exists() and not Challenge.objects.exists()


def test_a_failed_idea_is_rolled_back_remembered_and_not_paid_for_again(benchmark, model, rewriter):
    rewriter(rewrite("Shout.", "Louder helps."), rewrite("Shout. "), rewrite("Be careful."))
    job = optimize(benchmark)
    assert outcomes(job) == ["rolled back", "no candidate", "kept"]
    last = model.received("optimizer")[-1].material
    assert (last["prompt"], last["already_tried"]) == ("Route the ticket.", ["Louder helps."])
    assert "Next hypothesis" in job.rounds.first().evaluation.summary


def test_a_round_starts_from_the_best_so_far(benchmark, model, rewriter):
    model.script("agent", lambda r: right(r) if right(r) in r.system else "refund")
    rewriter(rewrite("Know lost.", "First."), rewrite("Know lost and close.", "Second."))
    job = optimize(benchmark)
    assert outcomes(job) == ["kept", "kept"]
    assert model.received("optimizer")[1].material["prompt"] == "Know lost."
    proposal = Proposal.objects.get()
    assert (proposal.candidate.parent.number, proposal.hypothesis) == (1, "First.\nSecond.")


def test_a_rejected_change_is_not_offered_again(benchmark, rewriter):
    rewriter(rewrite("Be careful."))
    optimize(benchmark)
    Proposal.objects.get().reject("ada", "No.")
    assert outcomes(optimize(benchmark, rounds=1)) == ["no candidate"]


def test_a_candidate_that_can_no_longer_win_is_stopped(benchmark, model, rewriter):
    model.script("agent", lambda r: "wrong" if "Bad" in r.system or right(r) == "lost" else right(r))
    rewriter(rewrite("Bad."))
    trial = optimize(benchmark, rounds=1, concurrency=1).rounds.get().evaluation
    lost_by_v1 = benchmark.cases().filter(split="validation", expected="lost").count()
    assert trial.runs_scored == lost_by_v1
    assert set(trial.runs.values_list("state", flat=True)) == {"scored", "skipped"}


def test_a_candidate_with_many_unscored_cases_is_not_kept(benchmark, model, rewriter):
    broken = lambda r: "careful" in r.system and right(r) == "refund"  # noqa: E731
    model.script("agent", lambda r: Reply("Too long", status=400) if broken(r) else router(r))
    rewriter(rewrite("Be careful."))
    round = optimize(benchmark, rounds=1).rounds.get()
    assert round.outcome == "rolled back" and "of 10 cases could not be scored" in round.detail


@pytest.mark.parametrize(
    "reply",
    [
        Reply("<think>Maybe the rule about", "length"),
        Reply("<think>Maybe the rule about"),
        Reply(None, "length"),
        rewrite("<think>Maybe the rule about"),
        rewrite(" "),
    ],
)
def test_an_unfinished_rewrite_is_no_candidate_but_is_paid_for(benchmark, rewriter, reply):
    rewriter(reply)
    job = optimize(benchmark, rounds=1)
    assert outcomes(job) == ["no candidate"]
    assert job.calls == 30 + Trace.objects.filter(role="optimizer").count() > 30


def test_a_prompt_with_a_code_block_survives_whole(benchmark, rewriter):
    rewriter(rewrite(prompt := "Be careful.\n```json\n{}\n```\nThat is all."))
    optimize(benchmark)
    assert Proposal.objects.get().candidate.prompt == prompt


def test_a_huge_reply_is_trimmed_in_the_evidence(benchmark, model, rewriter):
    model.script("agent", "x" * 200_000)
    rewriter(rewrite("Be brief."))
    optimize(benchmark, rounds=1)
    assert len(model.received("optimizer")[0].text) < 30_000


def test_a_round_that_meets_an_outage_resumes_and_earlier_rounds_are_kept(benchmark, model, rewriter):
    rewriter(rewrite("Shout."), Reply("Busy", status=429))
    job = optimize(benchmark)
    assert (job.state, outcomes(job)) == ("paused", ["rolled back"])
    rewriter(rewrite("Be careful."))
    job.retry()
    assert (finish(job).result["verdict"], outcomes(job)) == ("proven", ["rolled back", "kept"])


@pytest.mark.parametrize("budget", [Budget(calls=55), Budget(tokens=55 * 12, dollars=1)])
def test_the_budget_ends_the_rounds_with_enough_left_for_the_verdict(benchmark, model, budget):
    model.script("agent", lambda r: "wrong" if right(r) == "lost" else router(r))
    job = optimize(benchmark, budget=budget)
    assert "budget" in job.result["stop_reason"] and job.result["proposal"]
    assert job.calls == len(model.requests) <= 55


def test_a_budget_smaller_than_the_baseline_is_still_kept_and_the_runs_are_too(benchmark, model):
    job = optimize(benchmark, budget=Budget(calls=7))
    assert job.result["stop_reason"].startswith("Reached the budget of 7 calls.")
    assert len(model.requests) == Run.objects.filter(state="scored").count() == 7
    assert optimize(benchmark).calls == 43


def test_a_small_benchmark_decides_on_train_cases_and_proves_nothing(agent):
    job = optimize(make_benchmark(agent, routing_cases(12)))
    assert (job.result["verdict"], job.result["after"], job.result["cases"]) == ("unproven", 100, 6)
    assert "it takes 15" in job.result["summary"]


def test_rewriting_needs_an_optimizer_model(benchmark):
    with pytest.raises(RatchetError, match="RATCHET_OPTIMIZER_MODEL"):
        optimize(benchmark, strategy="rewrite")


def test_one_benchmark_has_one_improvement_job_at_a_time(benchmark):
    start.optimize(benchmark, start.Plan())
    with pytest.raises(RatchetError, match="already improving"):
        start.optimize(benchmark, start.Plan())


def test_doing_every_step_twice_changes_nothing(benchmark, model, rewriter):
    """As if the worker were killed each time between a step's work and its record."""
    rewriter(rewrite("Shout."), rewrite("Be careful."))
    job = optimize(benchmark)
    before = (len(model.requests), Evaluation.objects.count(), outcomes(job), job.result)
    job.steps.filter(name__regex="Measure|idea|test it|Compare").update(finished_at=None)
    job.row().update(state="queued")
    finish(job)
    assert (len(model.requests), Evaluation.objects.count(), outcomes(job), job.result) == before
