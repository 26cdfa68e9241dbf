"""Editing cases keeps the history, and a version with the same files as another shares its results."""

from dataclasses import replace

import pytest

from agents.files import with_model
from agents.models import Trace
from benchmarks.cases import revisions
from benchmarks.cases.rubric import Rubric
from benchmarks.reports import estimates, pairs, scoreboard, setups
from benchmarks.verdicts import pairing
from harness.llm.models import Price
from tests.forms import press
from tests.helpers import (
    edit,
    evaluate,
    finish,
    judged_cases,
    make_benchmark,
    marks,
    propose,
    routing_cases,
    use_models,
)

COMPARE = "/agents/router/compare/?old=1&new=2"


@pytest.fixture
def benchmark(agent):
    return make_benchmark(agent, routing_cases(), runs=2)


def reword(benchmark, split="train"):
    case = benchmark.cases().filter(split=split).first()
    edited = revisions.edit(case, replace(case.draft(), input=f"Hello. {case.input}"))
    benchmark.refresh_from_db()
    return edited


def test_versions_measured_before_and_after_an_edit_are_compared_on_the_unchanged_cases(
    owner, agent, benchmark
):
    evaluate(benchmark)
    reword(benchmark, "holdout")
    evaluate(benchmark, edit(agent, "Be careful."))
    page = owner.get(COMPARE)
    assert "v2 beats v1" in page.text and "the 29 cases that both were run on" in page.text
    assert (len(page.context["held_out"].counted), page.context["estimate"].calls) == (9, 2)


def test_the_scoreboard_keeps_its_line_its_leader_and_its_heat_map(owner, agent, benchmark):
    evaluate(benchmark)
    edited = reword(benchmark, "holdout")
    evaluate(benchmark, edit(agent, "Be careful."))
    shown = owner.get(benchmark.get_absolute_url()).context
    [line] = shown["chart"]["lines"]
    assert [point.get("earlier") for point in line["points"]] == [True, None]
    lead = shown["mapped"].lead
    assert (lead["best"], lead["rivals"], lead["cases"]) == (2, [], 9)
    gaps = {pk for pk, shares in shown["mapped"].heat() if None in shares}
    assert gaps == {edited.pk}


def test_only_the_changed_cases_are_run_and_the_estimate_says_so(owner, agent, benchmark, model):
    evaluate(benchmark), evaluate(benchmark, edit(agent, "Be careful."))
    reword(benchmark)
    revisions.revise(benchmark, routing_cases(2, first=50))
    page = owner.get(benchmark.get_absolute_url())
    assert "3 cases were added or edited" in page.text and page.context["changes"].estimate.calls == 12
    model.requests.clear()
    for _ in range(2):
        owner.post(f"{benchmark.get_absolute_url()}changed-cases/", {"version": [1, 2]})
    finish()
    assert len(model.requests) == 12
    assert owner.get(benchmark.get_absolute_url()).context["changes"] is None
    assert "changed" not in owner.get(COMPARE).context


def test_evaluating_after_an_edit_runs_the_changed_case_and_evaluating_again_runs_them_all(benchmark, model):
    evaluate(benchmark)
    reword(benchmark)
    calls = []
    for _ in range(2):
        model.requests.clear()
        evaluate(benchmark)
        calls.append(len(model.requests))
    assert calls == [2, 60]


@pytest.mark.parametrize("cause", ["pruned", "{{DATE}}", "{{AGENT_ID}}", "{{VAULT_KEYS}}", "model"])
def test_the_estimate_counts_what_cannot_be_reused(agent, benchmark, cause):
    version = edit(agent, f"Mind {cause}.")
    evaluate(benchmark, version)
    reword(benchmark)
    if cause == "pruned":
        Trace.objects.all().delete()
    if cause == "model":
        use_models(benchmark.agent, model="openai/other")
    assert estimates.missing(benchmark, [version]).calls == 60


def test_the_estimate_prices_each_version_on_its_own_model(agent, benchmark):
    for name, price in {"agent": 1, "big": 100}.items():
        Price.objects.create(model=f"openai/{name}", input=price, output=price)
    cheap = agent.current
    dear = agent.save_edit(cheap, with_model(cheap.files, "openai/big"), "ada")
    each = [estimates.missing(benchmark, [version]).dollars for version in (cheap, dear)]
    assert each[1] == pytest.approx(100 * each[0])
    assert estimates.missing(benchmark, [cheap, dear]).dollars == pytest.approx(sum(each))


def test_a_test_of_a_proposal_counts_a_baseline_whose_replies_were_pruned(agent, benchmark, model):
    evaluate(benchmark)
    Trace.objects.all().delete()
    model.requests.clear()
    estimate = estimates.proposal(benchmark, "", all_cases=False)
    propose(agent, "Be careful.", benchmark)
    assert estimate.calls == len(model.requests) == 80


def test_a_case_whose_answer_was_edited_is_not_compared(agent, benchmark):
    before = evaluate(benchmark)
    case = benchmark.cases().first()
    revisions.edit(case, replace(case.draft(), rubric=Rubric.expecting("other")))
    benchmark.refresh_from_db()
    compared = pairing.compare(before, evaluate(benchmark, edit(agent, "Be careful.")), "")
    assert len(compared.pairs) == 29 and case.fingerprint not in {pair.fingerprint for pair in compared.pairs}


def test_a_first_judged_case_does_not_part_the_history_but_another_judge_does(agent, benchmark, model):
    first = evaluate(benchmark)
    model.script("judge", marks(10)), model.script("other", marks(10))
    use_models(benchmark.agent, judge_model="openai/judge")
    revisions.revise(benchmark, judged_cases())
    second = evaluate(benchmark, edit(agent, "Be careful."))
    assert pairs.in_common(first.version, second.version) == [(first, second)]
    use_models(benchmark.agent, judge_model="openai/other")
    third = evaluate(benchmark, edit(agent, "Be very careful."))
    assert pairs.in_common(second.version, third.version) == []
    with pytest.raises(ValueError, match="one setup"):
        pairing.compare(second, third, "")


def test_a_version_that_lacks_most_of_the_cases_is_not_ranked_but_can_be_compared(owner, agent, benchmark):
    evaluate(benchmark)
    revisions.revise(benchmark, routing_cases(40, first=50))
    evaluate(benchmark, edit(agent, "Be careful."))
    assert [setup.name for setup in setups.of(benchmark)] == ["openai/agent", "openai/agent, earlier cases"]
    assert "the 30 cases that both were run on" in owner.get(COMPARE).text


def test_an_edit_of_the_cases_does_not_loosen_the_verdict_of_a_second_try(owner, agent, benchmark):
    propose(agent, "Guess.", benchmark)
    propose(agent, "Be careful.", benchmark).approve("ada", confirmed=True)
    finish()
    reword(benchmark)
    owner.post(COMPARE, {"benchmark": "cases"})
    finish()
    assert owner.get(COMPARE).context["challenge"].attempt == 2


def test_a_version_with_the_same_files_has_its_twins_results_at_no_cost(owner, agent, benchmark, model):
    prompt = agent.current.files["AGENTS.md"]
    first = evaluate(benchmark)
    evaluate(benchmark, edit(agent, "Be careful."))
    twin = edit(agent, prompt)
    benchmark.agent.refresh_from_db()
    assert scoreboard.latest(benchmark) == first
    assert "same files as v1" in owner.get("/agents/router/versions/").text
    assert owner.get("/agents/router/compare/?old=2&new=3").context["ruling"].verdict == "worse"
    assert "have the same files" in owner.get("/agents/router/compare/?old=1&new=3").text
    case = benchmark.cases().first()
    assert f"v3 gets {case.key} right" in owner.get(case.get_absolute_url()).text
    assert (
        owner.get(f"{benchmark.get_absolute_url()}cases/?result=right").context["page"].paginator.count == 10
    )
    model.requests.clear()
    assert (evaluate(benchmark, twin).percent, model.requests) == (first.percent, [])


def test_other_spacing_is_not_the_same_files(agent, benchmark):
    evaluate(benchmark, edit(agent, "Be careful."))
    edit(agent, "Guess."), edit(agent, "Be\ncareful.")
    benchmark.agent.refresh_from_db()
    assert scoreboard.latest(benchmark) is None


def test_scores_from_before_cases_were_deleted_are_marked_until_a_free_recount(
    owner, agent, benchmark, model
):
    evaluate(benchmark), evaluate(benchmark, edit(agent, "Other."))
    pages = ["/agents/router/", "/agents/router/versions/", benchmark.get_absolute_url()]

    def marked():
        shown = [owner.get(url).text.partition("Evaluations</h2>")[0] for url in pages]
        return ["earlier cases" in text for text in shown]

    assert marked() == [False] * 3
    revisions.revise(benchmark, [], list(benchmark.cases()[:3]))
    assert marked() == [True] * 3
    calls = len(model.received("agent"))
    press(owner.get(pages[0]), "Recount the scores", version=[1, 2])
    for job in agent.jobs().filter(state="queued"):
        finish(job)
    assert marked() == [False] * 3 and len(model.received("agent")) == calls
