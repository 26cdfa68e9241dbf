"""An edit is tested before it is used, and a rollback shows what it trades."""

import pytest

from agents.live.scoring import score_waiting
from agents.models import Proposal
from harness.accounts.models import Access
from tests.forms import form_on, forms_on, press, signed_in, words
from tests.helpers import (
    converse,
    edit,
    evaluate,
    finish,
    judge_by_number,
    make_benchmark,
    propose,
    routing_cases,
    use_models,
)

EDIT = "/agents/router/v1/edit/"


def test_testing_first_measures_a_proposal_and_leaves_the_current_version(owner, benchmark):
    page = owner.get(EDIT)
    assert '<button name="test" class="primary">Test first' in page.text and "The test takes 40" in words(
        page
    )
    press(page, "Test first", prompt="Be careful.")
    finish()
    proposal = Proposal.objects.get()
    assert proposal.challenges.get().result and proposal.author == "ada"
    assert proposal.candidate.prompt == "Be careful." and benchmark.agent.last_number() == 1


def test_one_edit_that_is_tested_from_two_tabs_is_one_look_at_the_holdout(owner, benchmark):
    for page in [owner.get(EDIT), owner.get(EDIT)]:
        press(page, "Test first", prompt="Be careful.")
        finish()
    assert benchmark.agent.challenges.count() == 1


def test_a_tested_edit_keeps_a_change_that_was_saved_meanwhile(owner, benchmark):
    page = owner.get(EDIT)
    newer = edit(benchmark.agent, "Route the ticket.\nBe kind.")
    press(page, "Test first", prompt="Be careful.\nRoute the ticket.")
    proposal = Proposal.objects.get()
    assert (proposal.parent, proposal.candidate.prompt) == (newer, "Be careful.\nRoute the ticket.\nBe kind.")


def test_the_estimate_is_brought_up_to_date_without_saving(owner, benchmark):
    form_on(owner.get(EDIT), "Test first").send(prompt="Be careful.", review="1")
    assert benchmark.agent.versions.count() == 1


def test_every_form_starts_on_the_benchmark_that_can_prove_most(owner, agent):
    for name, size in (("a-few", 3), ("b-some", 30), ("c-many", 60)):
        make_benchmark(agent, routing_cases(size), name=name)
    edit(agent, "Be kind.")
    pages = {
        "Test first": EDIT,
        "Propose": "/agents/router/propose/",
        "Measure": propose(agent, "Be careful.").get_absolute_url(),
    }
    for button, url in [*pages.items(), ("Measure", "/agents/router/compare/?old=1&new=2")]:
        assert form_on(owner.get(url), button).values["benchmark"] == "c-many", url


def test_an_agent_with_logs_and_too_few_cases_is_tested_by_a_replay(owner, agent):
    use_models(agent, judge_model="openai/judge")
    make_benchmark(agent, routing_cases(3))
    converse(agent, 1, 5)
    page = owner.get(EDIT)
    assert "the same logged requests" in words(page)
    press(page, "Test first", prompt="Be careful.")
    assert agent.jobs().get(kind="replay").params["proposal"] == Proposal.objects.get().pk


def test_a_replay_that_cannot_run_keeps_the_edit_and_makes_no_proposal(owner, agent):
    page = owner.post(EDIT, {"prompt": "Be careful.", "test": "", "benchmark": "(logs)"})
    assert "no judge model" in page.text and "Be careful." in page.text and not Proposal.objects.exists()


def test_with_nothing_to_test_on_the_page_says_so_and_offers_a_proposal(owner, agent):
    page = owner.get(EDIT)
    assert "nothing to test an edit on" in words(page)
    press(page, "Save as a proposal", prompt="Be careful.")
    assert Proposal.objects.get().label == "unmeasured" and agent.last_number() == 1


@pytest.mark.parametrize(("access", "may_test"), [(Access.VIEWER, False), (Access.EDITOR, True)])
def test_only_an_approver_is_offered_to_save_without_testing(benchmark, access, may_test):
    page = signed_in("bo", access).get(EDIT)
    assert not forms_on(page, "Save without testing") and bool(forms_on(page, "Test first")) == may_test


def test_a_rollback_shows_both_scores_and_says_where_there_are_none(owner, benchmark, model):
    agent = benchmark.agent
    make_benchmark(agent, routing_cases(3), name="other")
    use_models(agent, judge_model="openai/judge")
    model.script("judge", judge_by_number)
    old = evaluate(benchmark)
    new = evaluate(benchmark, edit(agent, "Be careful."))
    converse(agent, 2, 3), score_waiting()
    asked = press(owner.get("/agents/router/v1/"), "Make current")
    text = words(asked)
    assert text.index(new.get_absolute_url()) < text.index(old.get_absolute_url()) and "90% interval" in text
    assert "Not measured side by side" in text and "<b>3.0</b>" in text and ">Not measured<" in text
    assert "compare/?old=2&new=1" in text and "<del>" in text
    assert agent.decisions.first().action == "edited"
    press(asked, "Confirm")
    assert agent.decisions.first().action == "rolled back"
