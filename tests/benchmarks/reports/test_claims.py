"""The overview and the home page claim no more than the comparison of two versions does."""

from dataclasses import replace

import pytest

from agents.files import PROMPT
from agents.models import Secret, Version
from agents.proposals import learned
from benchmarks import start
from benchmarks.cases import revisions, seen
from benchmarks.cases.drafts import Draft
from benchmarks.cases.rubric import Rubric
from tests.benchmarks.reports.test_overview import words
from tests.helpers import (
    edit,
    evaluate,
    finish,
    make_benchmark,
    optimize,
    propose,
    right,
    routing_cases,
    use_models,
)

OVERVIEW = "/agents/router/"
COMPARE = "/agents/router/compare/?old=1&new=2"


def hard_cases(count):
    return [Draft(f"Hard {n}", Rubric.expecting("never said")) for n in range(count)]


def test_harder_cases_do_not_make_a_version_look_worse(owner, agent, benchmark, model):
    model.script("agent", right)
    evaluate(benchmark)
    revisions.revise(benchmark, hard_cases(30))
    assert evaluate(benchmark, edit(agent, "Other.")).percent == 50
    assert "worse than" not in words(owner.get(OVERVIEW))
    assert "Compare with v1" in words(owner.get("/"))


def test_home_draws_no_trend_through_other_cases_and_marks_a_score_from_another_model(
    owner, agent, benchmark
):
    evaluate(benchmark)
    revisions.revise(benchmark, hard_cases(15), list(benchmark.cases()))
    evaluate(benchmark, edit(agent, "Other."))
    page = owner.get("/")
    assert page.context["page"][0].plot is None and "outdated" not in page.text
    revisions.revise(benchmark, routing_cases(1))
    page = owner.get("/")
    assert "earlier cases" in page.text and "outdated" not in page.text
    use_models(agent, model="openai/other")
    assert "outdated" in owner.get("/").text


def test_an_edit_made_with_the_holdout_in_view_is_not_called_proven(owner, agent, benchmark):
    edited = start.try_again(
        propose(agent, "Guess.", benchmark), "ada", agent.current.files | {PROMPT: "Be careful."}
    )
    finish()
    edited.refresh_from_db()
    edited.approve("ada", confirmed=True)
    finish()
    assert "cannot count as proof" in owner.get(COMPARE).text
    assert "It is not proven better than v1" in words(owner.get(OVERVIEW))


@pytest.mark.parametrize("was_read", [False, True])
def test_cases_that_a_live_rewriter_read_prove_nothing(owner, agent, benchmark, was_read):
    evaluate(benchmark)
    version = edit(agent, "Be careful.")
    if was_read:
        keys = [learned.key_of(case.input) for case in benchmark.cases()]
        Version.objects.filter(pk=version.pk).update(learned_from=keys)
    evaluate(benchmark, version)
    assert (owner.get(COMPARE).context["ruling"].verdict == "proven") != was_read
    assert ("It is proven better" in words(owner.get(OVERVIEW))) != was_read


def test_a_case_that_was_seen_after_rewording_was_seen_in_its_first_wording_too(agent):
    other = make_benchmark(agent, routing_cases(), name="other")
    case = other.cases().filter(split="holdout").first()
    revisions.edit(case, replace(case.draft(), input=f"Hi. {case.input}", split="train"))
    optimize(other)
    assert case.fingerprint in seen.by_searches(agent)


def test_a_link_to_a_renamed_benchmarks_comparison_still_shows_that_one(owner, agent, benchmark):
    versions = [agent.current, edit(agent, "Be careful.")]
    for measured in (benchmark, make_benchmark(agent, hard_cases(15), name="other")):
        for version in versions:
            evaluate(measured, version)
    benchmark.rename("tickets", "ada")
    assert owner.get(f"{COMPARE}&benchmark=cases").context["series"].benchmark == benchmark


def test_a_label_shows_no_secret(owner, agent):
    agent.current.set_label("a-value-of-sorts", "ada")
    pages = (OVERVIEW, f"{OVERVIEW}versions/", "/activity/")

    def shown():
        return ["a-value-of-sorts" in owner.get(url).text for url in pages]

    assert shown() == [True, True, True]
    Secret.store(agent, "KEY", "a-value-of-sorts")
    assert shown() == [False, False, False]
