"""A result with too many runs missing decides nothing, on every page, and no version gains by failing."""

import re
from collections import Counter

import pytest

from tests.forms import words
from tests.helpers import edit, evaluate, make_benchmark, propose, right, routing_cases, use_models
from tests.scripted import Reply

REFUSED = Reply("Refused", status=400)
PLOT = re.compile('<div class="plot-frame">.*?</div>')


def refusing(should_refuse, otherwise=right):
    def answer(request):
        if request.last == "Say OK.":
            return "OK"
        return REFUSED if should_refuse(request) else otherwise(request)

    return answer


@pytest.mark.parametrize("how", ["whole cases", "two runs of each case"])
def test_no_page_gives_a_score_when_most_runs_are_unscored(owner, agent, model, how):
    benchmark = make_benchmark(agent, routing_cases(), runs=3)
    model.script("agent", lambda request: "refund")
    evaluate(benchmark)
    tries = Counter()

    def is_refused(request):
        tries[request.last] += 1
        return right(request) != "refund" if how == "whole cases" else tries[request.last] > 1

    model.script("agent", refusing(is_refused))
    evaluation = evaluate(benchmark, edit(agent, "Second."), concurrency=1)
    assert (evaluation.percent, evaluation.runs_scored) == (100, 30)
    job = benchmark.jobs().first()
    for url in ("", "versions/", "v2/", "benchmarks/cases/", "compare/?old=1&new=2"):
        page = PLOT.sub("", words(owner.get(f"/agents/router/{url}")))  # Without the axes.
        assert "100%" not in page, url
    assert "v2: 100%" not in owner.get("/agents/router/").text
    for thing in (agent, benchmark, evaluation, job):
        page = words(owner.get(thing.get_absolute_url()))
        assert "60 of 90 runs have no score" in page and "scores 100" not in page
    assert owner.get(benchmark.get_absolute_url()).context["chart"]["labels"] == ["v1"]


def test_a_candidate_whose_wrong_runs_fail_is_not_proven(agent, model):
    benchmark = make_benchmark(agent, routing_cases(), runs=2)
    tries = Counter()

    def is_refused(request):
        tries[request.text] += 1
        return "careful" in request.system and tries[request.text] == 1

    model.script("agent", refusing(is_refused, lambda r: right(r) if "careful" in r.system else "refund"))
    proposal = propose(agent, "Be careful.", benchmark)
    assert proposal.verdict == "unproven" and "50% of the runs could not be scored" in proposal.headline


def test_a_few_failures_do_not_buy_a_proof(agent, model):
    benchmark = make_benchmark(agent, routing_cases(300))
    held_out = list(benchmark.cases().filter(split="holdout").values_list("input", flat=True))
    won, failed = held_out[:5], held_out[5 : 5 + len(held_out) // 20]

    def answer(request):
        return "wrong" if request.last in won and "careful" not in request.system else right(request)

    model.script("agent", refusing(lambda r: "careful" in r.system and r.last in failed, answer))
    proposal = propose(agent, "Be careful.", benchmark)
    assert proposal.verdict == "unproven" and "could undo that gain" in proposal.headline
    assert proposal.challenges.get().is_unfinished


def test_a_score_from_another_model_is_not_given_as_todays(owner, benchmark):
    evaluate(benchmark)
    use_models(benchmark.agent, model="openai/other")
    assert "which scores" not in words(owner.get("/agents/router/"))
    assert "now runs on openai/other" in words(owner.get(benchmark.get_absolute_url()))
