"""A race in which something fails, or is done twice."""

import pytest

from agents.models import Proposal
from benchmarks.models import Challenge, Evaluation, Run
from tests.banks import answers_in, better_with_few_examples, copycat
from tests.forms import words
from tests.helpers import finish, make_benchmark, race, router, routing_cases, use_models
from tests.scripted import Reply


@pytest.fixture
def benchmark(agent):
    return make_benchmark(agent, routing_cases(150))


def test_with_no_embedder_it_says_so_once_and_goes_on(benchmark, model, owner):
    job = race(benchmark)
    assert job.result["verdict"] == "proven" and Proposal.objects.get().candidate.examples
    [note] = job.result["notes"]
    assert note.startswith("Nearest examples were not tried") and "no model called openai/embedder" in note
    assert note in words(owner.get(job.get_absolute_url())) and len(model.embedded) == 1


def test_a_candidate_whose_runs_fail_loses_and_the_job_goes_on(benchmark, model, embedder):
    model.script("agent", lambda r: Reply("Too long", status=400) if len(answers_in(r)) > 1 else copycat(r))
    assert race(benchmark).result["verdict"] == "proven"
    assert Proposal.objects.get().candidate.nearest.count == 1


def test_a_rewriter_that_cannot_take_the_evidence_costs_only_its_own_candidate(benchmark, model):
    use_models(benchmark.agent, optimizer_model="openai/optimizer")
    model.script("optimizer", Reply("Too long", status=400))
    job = race(benchmark)
    assert (
        job.result["verdict"] == "proven"
        and "refused the request" in job.rounds.get(strategy="rewrite").detail
    )


def test_doing_every_step_twice_changes_nothing(benchmark, model, embedder):
    """As if the worker were killed each time between a step's work and its record."""
    model.script("agent", better_with_few_examples)

    def state(job):
        return len(model.requests), Evaluation.objects.count(), list(job.rounds.values()), job.result

    job = race(benchmark)
    before = state(job)
    job.steps.filter(name__regex=r": run \d|Compare|nearest answer").update(finished_at=None)
    job.row().update(state="queued")
    assert state(finish(job)) == before


def test_an_outage_in_mid_race_loses_nothing(benchmark, model, embedder):
    model.script(
        "agent",
        lambda r: Reply("Busy", status=429) if len(model.requests) > 30 else better_with_few_examples(r),
    )
    job = race(benchmark, concurrency=1)
    assert job.state == "paused"
    model.script("agent", better_with_few_examples)
    job.retry()
    assert finish(job).result["verdict"] == "proven"
    assert job.calls == Run.objects.filter(state="scored").count()


def test_it_also_goes_on_if_the_embedder_is_gone_and_the_vectors_are_stored(benchmark, model, embedder):
    race(benchmark, rounds=1)
    model.script("embedder", Reply("Gone", status=404))
    job = race(benchmark, rounds=1)
    assert job.state == "done" and "Nearest examples were not tried" in job.result["notes"][0]


def test_a_retry_makes_the_baselines_failed_runs_again(benchmark, model):
    model.script("agent", lambda r: Reply("Refused", status=400) if "Ticket" in r.last else "OK")
    job = race(benchmark)
    assert "No run could be scored" in job.error
    model.script("agent", router)
    job.retry()
    assert finish(job).result["verdict"] == "proven"


def test_a_baseline_that_fails_on_the_holdout_uses_up_no_challenge(benchmark, model):
    held = set(benchmark.cases().filter(split="holdout").values_list("input", flat=True)[:5])
    model.script("agent", lambda r: Reply("Refused", status=400) if r.last in held else router(r))
    job = race(benchmark)
    assert "There is no baseline to compare with" in job.error and not Challenge.objects.exists()
    model.script("agent", router)
    job.retry()
    assert (finish(job).result["verdict"], Challenge.objects.get().attempt) == ("proven", 1)
