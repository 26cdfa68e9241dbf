"""Another model or a shorter prompt, tested with a margin and on all the cases."""

import pytest

from agents.files import PROMPT, with_model
from agents.models import Proposal
from benchmarks import start
from benchmarks.cases import revisions
from benchmarks.formats import agent_archive
from benchmarks.models import Challenge
from harness import archives
from harness.errors import RatchetError
from tests.forms import press, words
from tests.helpers import (
    edit,
    evaluate,
    finish,
    make_benchmark,
    optimize,
    propose,
    rewrite,
    right,
    routing_cases,
    set_policy,
    use_models,
)

LONG = " ".join(f"Rule {n} is to read the ticket with care." for n in range(40))


@pytest.fixture
def models(model):
    model.script("agent", right)
    model.script("same", right)
    model.script("weak", lambda r: right(r) if int(r.last.split()[1]) % 4 else "no")
    return model


def measured(agent, files, **terms):
    proposal, job = start.propose(agent, files, "", "cases", **terms)
    finish(job)
    return Proposal.objects.get(pk=proposal.pk)


def on(agent, name):
    return with_model(agent.current.files, f"openai/{name}")


def test_a_model_with_the_same_results_is_as_good_and_one_that_fails_a_quarter_is_not(owner, agent, models):
    make_benchmark(agent, routing_cases(150))
    set_policy(agent, unattended=True)
    same = measured(agent, on(agent, "same"), margin=5)
    assert (same.verdict, same.state) == ("as_good", "pending") and len(models.received("same")) == 150
    assert same.headline.startswith(
        "The candidate is as good as v1, to within 5 points. It ties with v1 on all 150"
    )
    page = owner.get(same.get_absolute_url())
    assert all(
        text in words(page)
        for text in (">as good<", "Cost per reply", "Latency", "not written from the cases")
    )
    weak = measured(agent, on(agent, "weak"), margin=5)
    result = weak.challenges.get().result
    assert (weak.verdict, result["as_good"], weak.challenges.get().attempt) == ("worse", False, 2)
    press(page, "Approve"), finish()
    agent.refresh_from_db()
    assert agent.current.model == "openai/same" and len(models.received("same")) == 150
    assert "to within 5 points" in words(owner.get("/agents/router/compare/?old=1&new=2"))
    for url in ("/", "/agents/router/", "/agents/router/v2/", "/agents/router/benchmarks/cases/?panel=1"):
        assert "openai/same" in owner.get(url).text
    assert "2 versions on each version's model" in words(owner.get("/agents/router/benchmarks/cases/"))


def test_too_few_cases_for_the_margin_is_said_before_and_after(owner, agent, benchmark, models):
    page = owner.get("/agents/router/propose/?model=openai/same&margin=5")
    assert "A margin of 5 points takes 59 cases" in words(page) and "This test has 30" in words(page)
    press(page, "Propose"), finish()
    proposal = Proposal.objects.get()
    assert proposal.verdict == "unproven" and "that takes 59 cases" in proposal.headline
    assert "import a file" in words(owner.get(proposal.get_absolute_url()))


def test_holdout_and_all_case_tests_count_as_challenges_to_each_other(agent, benchmark, models):
    propose(agent, "One.", benchmark), measured(agent, on(agent, "same")), propose(agent, "Two.", benchmark)
    assert [(found.attempt, found.result["cases"]) for found in Challenge.objects.all()] == [
        (1, 10),
        (2, 30),
        (3, 10),
    ]


def test_a_model_that_is_proposed_again_gets_no_reply_of_its_twin(agent, benchmark, models):
    measured(agent, on(agent, "same")), measured(agent, on(agent, "same"))
    assert len(models.received("same")) == 60


def test_a_prompt_takes_all_cases_only_when_its_author_says_so_and_never_those_it_quotes(agent, benchmark):
    files = agent.current.files | {PROMPT: "Be careful. Ticket 001 is about lost."}
    set_policy(agent, guards=False)
    assert "unseen cases" in measured(agent, with_model(files, "openai/agent")).headline
    proposal = measured(agent, files, all_cases=True)
    assert proposal.verdict == "proven" and "on all 29 cases that count, of 30" in proposal.headline


def test_all_cases_need_no_holdout(agent):
    make_benchmark(agent, routing_cases(12))
    files = agent.current.files | {PROMPT: "Be careful."}
    assert measured(agent, files, all_cases=True).verdict == "proven"
    assert measured(agent, files, all_cases=True).challenges.get().attempt == 2


def test_what_the_optimizer_wrote_cannot_be_passed_off_as_not_written_from_the_cases(agent, benchmark, model):
    use_models(agent, optimizer_model="openai/optimizer")
    model.script("optimizer", rewrite("Be careful."))
    optimize(benchmark, rounds=1)
    written = Proposal.objects.get().approve_for_trial("ada").files
    for files in (written, with_model(written, "openai/same")):
        with pytest.raises(RatchetError, match="only on the holdout"):
            measured(agent, files, all_cases=True)


def test_dealing_again_does_not_make_the_optimizers_own_cases_unseen(agent, benchmark, model):
    use_models(agent, optimizer_model="openai/optimizer")
    model.script("optimizer", rewrite("Be careful."))
    optimize(benchmark, rounds=1)
    benchmark.set_shares("0/0/1"), revisions.deal_again(benchmark)
    again = start.try_again(Proposal.objects.get(), "ada")
    finish()
    challenge = again.challenges.get()
    assert (challenge.attempt, challenge.result["cases"], len(challenge.seen)) == (2, 10, 0)
    assert benchmark.split_sizes()["holdout"] == 10


def test_a_model_that_was_picked_from_several_is_tested_more_strictly(owner, agent, models):
    benchmark = make_benchmark(agent, routing_cases(60))
    finish(*start.measure_missing(benchmark, [agent.current], ["openai/same", "openai/weak"])[:1])
    proposal = measured(agent, on(agent, "same"), margin=5)
    assert proposal.verdict == "unproven" and "takes 86 cases" in proposal.headline
    assert "2 other models were compared" in words(owner.get(proposal.get_absolute_url()))


def test_a_better_model_never_becomes_current_unattended(agent, benchmark, model):
    model.script("same", right)
    set_policy(agent, unattended=True)
    proposal = measured(agent, on(agent, "same"))
    assert (proposal.verdict, proposal.state) == ("proven", "pending")


def test_an_edit_keeps_the_margin_but_has_seen_every_case(agent, benchmark):
    first = measured(agent, agent.current.files | {PROMPT: "Short."}, margin=20, all_cases=True)
    second = start.try_again(first, "ada", first.candidate.files | {PROMPT: "Be careful."})
    finish(), second.refresh_from_db()
    assert (first.verdict, second.margin, second.verdict) == ("as_good", 20, "unproven")
    assert "needs fresh holdout cases" in second.headline


def test_with_a_margin_shrinkage_only_warns_and_other_findings_still_block(agent, benchmark, models):
    edit(agent, LONG)
    short = agent.current.files | {PROMPT: "Read the ticket."}
    assert measured(agent, short).is_blocked
    proposal = measured(agent, short, margin=20, all_cases=True)
    assert (proposal.state, proposal.verdict) == ("pending", "as_good")
    assert [finding["guard"] for finding in proposal.candidate.findings] == ["shrinkage"]
    assert measured(agent, short | {PROMPT: "Read {{nothing}}."}, margin=20).is_blocked


def test_a_likely_gain_is_shown_as_that_and_still_needs_confirming(owner, agent, model):
    benchmark = make_benchmark(agent, routing_cases(60))
    hard = list(benchmark.cases().filter(split="holdout").values_list("input", flat=True))[:4]
    model.script("agent", lambda r: "no" if r.last in hard and "careful" not in r.system else right(r))
    proposal = propose(agent, "Be careful.", benchmark)
    result = proposal.challenges.get().result
    assert (result["verdict"], result["likely"], result["method"]) == ("unproven", True, "gaffke")
    assert not proposal.is_safe and "more holdout cases would settle it" in proposal.headline
    for url in ("/", "/proposals/", proposal.get_absolute_url()):
        assert ">likely<" in owner.get(url).text


def test_a_stored_verdict_keeps_its_value_and_names_its_method(owner, agent, model):
    benchmark = make_benchmark(agent, routing_cases(15))
    proposal = propose(agent, "Be careful.", benchmark)
    assert proposal.verdict == "unproven"
    stored = {"verdict": "proven", "before": 40, "after": 100, "cases": 5, "unfinished": False}
    Challenge.objects.update(result=stored | {"gain": {"mean": 60, "low": 8, "high": 100}})
    Proposal.objects.update(verdict="proven", likely=False)
    Proposal.objects.get().approve("ada"), finish()
    for url in (proposal.get_absolute_url(), "/agents/router/compare/?old=1&new=2"):
        page = words(owner.get(url))
        assert ">proven<" in page and "made with the paired t interval alone" in page


def test_margins_models_and_shares_travel_in_an_archive(agent, benchmark, models):
    benchmark.set_shares("2/1/2")
    measured(agent, on(agent, "same"), margin=20).approve("ada"), finish()
    finish(start.evaluate(benchmark, agent.version(2), model="openai/weak"))
    copy = agent_archive.take_in(
        archives.read_archive(agent_archive.export(agent), "file"), "file", "ada", "copy"
    )
    challenge = copy.challenges.get()
    assert (challenge.margin, challenge.all_cases, copy.proposals.get().verdict) == (20, True, "as_good")
    assert (copy.current.model, copy.benchmarks.get().shares) == ("openai/same", "2/1/2")
    assert evaluate(copy.benchmarks.get()).model == "openai/same"


@pytest.mark.parametrize("name", ["two models", "openai/http://host/v1", "x" * 301])
def test_a_version_names_one_model_and_no_url(agent, command, name):
    assert "Name one model" in command("propose", "router", "--model", name)["error"]


@pytest.mark.parametrize("margin", ["0", "-5", "nan", "inf", "51"])
def test_a_margin_out_of_range_is_refused(agent, benchmark, command, margin):
    arguments = ("--model", "openai/same", "--benchmark", "cases", f"--no-worse-than={margin}")
    assert "from 0.1 to 50" in command("propose", "router", *arguments)["error"]
    assert not Proposal.objects.exists()
