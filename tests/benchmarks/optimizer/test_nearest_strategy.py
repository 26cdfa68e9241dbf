from dataclasses import replace

import pytest

from agents import example_bank
from agents.example_bank import Example
from agents.files import with_examples
from agents.models import Proposal, Secret
from agents.proposals import screening
from benchmarks import start
from benchmarks.cases import revisions
from benchmarks.cases.drafts import Draft
from benchmarks.cases.rubric import Rubric
from harness.jobs.budget import Budget
from harness.llm.models import Price
from tests.banks import answers_in, by_queue, copycat, give_bank, ticket, with_bank
from tests.forms import words
from tests.helpers import (
    QUEUES,
    finish,
    judged_cases,
    make_benchmark,
    marks,
    optimize,
    propose,
    race,
    rewrite,
    right,
    routing_cases,
    use_models,
)


@pytest.fixture(autouse=True)
def copying(model, embedder):
    model.script("agent", copycat)


def bank_of(job):
    return example_bank.examples(job.rounds.exclude(candidate=None).first().candidate.files)


def test_it_proves_a_gain_with_no_run_of_a_train_case(benchmark):
    job = optimize(benchmark, strategy="nearest")
    assert (job.result["verdict"], job.result["after"], job.calls) == ("proven", 100, 30 + 10 + 10)
    candidate = Proposal.objects.get().candidate
    assert candidate.nearest == example_bank.Settings("openai/embedder", 3, "nearest last")
    assert [example.output for example in candidate.examples[:3]] != ["refund"] * 3
    assert {example.output for example in candidate.examples[:3]} == set(QUEUES)


def test_the_search_picks_how_many_and_in_what_order(agent, model):
    def is_swayed_by_the_first_of_two(request):
        answers = answers_in(request)
        numbers = [
            int(message["content"].split()[1]) for message in request["messages"] if message["role"] == "user"
        ]
        is_nearest_first = 1 < len(answers) < 9 and abs(numbers[0] - numbers[-1]) <= abs(
            numbers[-2] - numbers[-1]
        )
        return right(request) if is_nearest_first or (len(answers) == 3 and numbers[-1] % 2) else "none"

    model.script("agent", is_swayed_by_the_first_of_two)
    job = race(make_benchmark(agent, routing_cases(90)))
    assert (Proposal.objects.get().candidate.nearest.order, job.result["after"]) == ("nearest first", 100)


def test_the_bank_holds_no_validation_or_holdout_case_even_if_train_repeats_one(agent, model):
    drafts = [
        replace(draft, split=("train", "validation", "holdout")[n // 12])
        for n, draft in enumerate(routing_cases(36))
    ]
    copies = [
        replace(drafts[n], input=drafts[n].input.replace(" is", ", is"), split="train") for n in (12, 24)
    ]
    job = race(make_benchmark(agent, drafts + copies))
    assert {example.input for example in bank_of(job)} == {draft.input for draft in drafts[:12]}
    assert "2 train cases are not in the bank" in job.rounds.first().hypothesis
    shown = {message["content"] for request in model.requests for message in request["messages"][1:-1:2]}
    assert shown.isdisjoint(draft.input for draft in drafts[12:])


def test_a_new_bank_keeps_a_persons_examples_and_drops_cases_that_are_now_held_out(agent, benchmark):
    held = benchmark.cases().filter(split="holdout").first()
    mine = Example("Where is my parcel?", "lost")
    files = with_bank(agent.current.files, [Example(held.input, held.expected), ticket(500)], count=1)
    agent.save_edit(agent.current, with_examples(files, [mine, Example(held.input, held.expected)]), "ada")
    job = optimize(benchmark, strategy="nearest", rounds=1)
    candidate = job.rounds.get().candidate
    assert {mine, ticket(500)} <= set(bank_of(job)) and candidate.examples[0] == mine
    assert held.input not in str(candidate.files)


def test_a_case_with_a_secret_stays_out_of_the_bank_and_away_from_the_embedder(agent, benchmark, embedder):
    Secret.store(agent, "CRM", "crm-8f3k2j9d")
    revisions.merge(
        agent, "cases", [Draft("My key crm-8f3k2j9d is lost", Rubric.expecting("lost"), split="train")], 1
    )
    benchmark.refresh_from_db()
    proposal = Proposal.objects.get(pk=race(benchmark).result["proposal"])
    assert proposal.verdict == "proven" and "crm-8f3k2j9d" not in str([proposal.candidate.files, embedder])


def test_with_no_expected_answers_the_bank_is_made_of_replies_with_full_marks(agent, model):
    use_models(agent, judge_model="openai/judge")
    model.script("agent", lambda r: "Good" if int(r.last.split()[1]) % 2 or answers_in(r) else "Bad")
    model.script("judge", lambda r: marks(10 * (r.material["reply"] == "Good")))
    job = race(make_benchmark(agent, judged_cases(60)))
    assert {example.output for example in bank_of(job)} == {"Good"} and job.result["after"] == 100
    assert "notes" not in job.result


def test_on_a_small_benchmark_half_of_the_cases_are_left_to_decide(agent):
    job = race(make_benchmark(agent, routing_cases(12)))
    assert (len(bank_of(job)), job.result["cases"], job.result["verdict"]) == (6, 6, "unproven")


def test_the_user_is_told_when_the_nearest_label_alone_does_as_well(benchmark, owner):
    job = race(benchmark)
    note = "the answer of the nearest example scores 100% on these 10 holdout cases, where the candidate scores 100%"
    for page in (job, Proposal.objects.get()):
        assert note in words(owner.get(page.get_absolute_url()))


def test_and_is_not_when_the_agent_does_better(benchmark, model):
    model.script("embedder", lambda text: [1.0, 10 * by_queue(text)[3]])
    model.script("agent", lambda r: right(r) if answers_in(r) else "refund")
    job = race(benchmark)
    assert job.steps.get(key="nearest-label").output["percent"] < 100 and "notes" not in job.result


def test_the_proposal_shows_samples_and_sums_the_bank_up(benchmark, owner):
    race(benchmark)
    shown = words(owner.get(Proposal.objects.get().get_absolute_url()))
    assert (
        "What it would get, in order" in shown and "example_bank.jsonl: 10 examples added, 0 removed" in shown
    )


def test_by_name_it_fails_before_any_call_if_there_is_no_embedder(benchmark, model):
    job = optimize(benchmark, strategy="nearest", embedder="openai/absent")
    assert "no model called openai/absent" in job.error and not model.requests


def test_fixed_examples_take_the_place_of_a_bank(agent, benchmark, model):
    give_bank(agent)
    model.script("agent", "refund")
    assert optimize(benchmark, strategy="examples", rounds=1).rounds.get().candidate.nearest is None


def test_a_persons_bank_that_holds_a_holdout_case_is_blocked_and_the_case_left_out(agent, benchmark):
    held = benchmark.cases().filter(split="holdout").first()
    statement = "Please find out why my yellow parcel from Rotterdam never came"
    revisions.merge(agent, "cases", [Draft(statement, Rubric.expecting("lost"), split="holdout")], 1)
    benchmark.refresh_from_db()
    files = with_bank(agent.current.files, [Example(statement, "lost"), Example(held.input, held.expected)])
    proposal = screening.propose(agent.current, files, "")
    assert proposal.is_blocked and proposal.candidate.findings[0]["guard"] == "memorised case"
    assert proposal.candidate.findings[0]["text"] in statement
    proposal.unblock("ada", "I know.")
    assert finish(start.challenge(proposal, benchmark)).result["cases"] == 11 - 2


def test_a_prompt_that_quotes_a_case_of_the_bank_has_still_memorised_it(agent):
    statement = "Please find out why my yellow parcel from Rotterdam never came"
    make_benchmark(agent, [Draft(statement, Rubric.expecting("lost"))])
    give_bank(agent, [Example(statement, "lost")])
    assert propose(agent, f"Route the ticket. “{statement}” is lost.").is_blocked


def test_the_bank_holds_no_case_that_another_benchmark_holds_out(agent, benchmark):
    case = benchmark.cases().filter(split="train").first()
    make_benchmark(agent, [replace(case.draft(), split="holdout")], name="other")
    assert case.input not in {example.input for example in bank_of(race(benchmark))}


def test_a_rewrite_does_not_carry_on_a_bank_with_cases_that_are_now_held_out(agent, benchmark, model):
    held = benchmark.cases().filter(split="holdout").first()
    give_bank(agent, [Example(held.input, held.expected), ticket(500)])
    use_models(agent, optimizer_model="openai/optimizer")
    model.script("optimizer", rewrite("Shout."))
    assert list(bank_of(optimize(benchmark, rounds=1))) == [ticket(500)]


def test_embedding_a_bank_stops_at_the_cap_on_dollars(agent, embedder):
    Price.objects.create(model="openai/embedder", input=1000, output=0)
    job = race(make_benchmark(agent, routing_cases(900)), budget=Budget(dollars=0.5))
    assert "Reached the budget" in job.result["summary"] and len(embedder) == 1 + 2


def test_a_model_that_follows_only_examples_that_agree_gets_such(agent, model):
    model.script(
        "agent", lambda r: copycat(r) if len(answers_in(r)) > 3 and len(set(answers_in(r))) == 1 else "none"
    )
    assert race(make_benchmark(agent, routing_cases(45))).result["verdict"] == "proven"
    assert Proposal.objects.get().candidate.nearest.agreeing


def test_the_proposal_says_when_a_correction_in_the_bank_is_undone(agent, benchmark):
    case = benchmark.cases().filter(split="train").first()
    give_bank(agent, [Example(case.input, "corrected")])
    assert "In 1 example, the train case's answer replaces" in race(benchmark).rounds.first().hypothesis
