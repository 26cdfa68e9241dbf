"""The overview, the home page and the list of versions put scores first."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils.html import strip_tags

from agents.files import new_files
from agents.live import trend
from agents.live.scoring import score_waiting
from agents.models import Agent
from benchmarks import start
from benchmarks.reports import standings
from benchmarks.verdicts import hindsight, holdout
from tests.helpers import (
    converse,
    edit,
    evaluate,
    judge_by_number,
    make_benchmark,
    on_trial,
    propose,
    right,
    routing_cases,
    use_models,
)
from tests.stories import a_week_later


def words(response):
    return " ".join(strip_tags(response.text).split())


def test_a_week_later_the_pages_say_what_is_best_and_what_got_worse(owner, model):
    agent = a_week_later(model)
    propose(agent, "Route it.")
    on_trial(agent, "Route it with care.")
    overview = words(owner.get("/agents/support/"))
    down = agent.feedback.filter(name="rating", value=0).count()
    for sentence in [
        "on tickets, below v2",
        "v4 is worse than v2 on tickets: 57% against 100% on 30 holdout cases",
        "Compare Roll back to v2",
        "v2 is highest, at 100%",
        f"{down} replies got a thumbs-down",
        "The live score fell",
        "v4 has no score on escalations",
        "A proposal waits",
        "v6 is on trial against v4",
    ]:
        assert sentence in overview
    [row] = owner.get("/").context["page"]
    assert (row.benchmark, row.previous.label, row.proposals, row.live.direction) == (
        "tickets",
        "v3",
        1,
        "down",
    )
    assert row.has_fallen
    assert row.live.replies_this_week == agent.replies.filter(created_at__date__gte=trend.days_ago(6)).count()
    versions = owner.get("/agents/support/versions/?sort=-on-tickets").context
    assert [benchmark.name for benchmark in versions["benchmarks"]] == ["escalations", "tickets"]
    table = {
        row.version.number: ([bool(cell.evaluation) for cell in row.cells], bool(row.live))
        for row in versions["rows"]
    }
    assert next(iter(table)) == 2
    assert (table[5], table[4], table[3]) == (
        ([True, True], False),
        ([False, True], True),
        ([False, True], False),
    )


def test_the_overview_calls_worse_just_what_the_comparison_does(transactional_db, model):
    agent = a_week_later(model)
    tickets = standings.of(agent.benchmarks.get(name="tickets"))[0].evaluations

    def both_say(record):
        compared = holdout.compare(record)
        return holdout.is_worse(record, compared), holdout.ruling_on(record, compared).verdict

    assert both_say(hindsight.looking_back(tickets[4], tickets[2])) == (False, "proven")
    fall = hindsight.looking_back(tickets[2], tickets[4])
    assert both_say(fall) == (True, "worse")
    fall.holdout = fall.seen = list(tickets[2].series.cases().values_list("fingerprint", flat=True))
    assert both_say(fall) == (False, "unproven")


def test_the_best_version_is_said_to_beat_only_those_that_were_tested(owner, model, monkeypatch):
    a_week_later(model)
    assert "proven better than 3 of the others, but" in words(owner.get("/agents/support/"))
    monkeypatch.setattr(standings, "MOST_VERSIONS", 3)
    assert "proven better than 1 of the 2 others that were tested" in words(owner.get("/agents/support/"))


def test_a_loss_within_the_noise_is_not_called_worse(owner, agent, benchmark, model):
    model.script(
        "agent",
        lambda request: "no" if "Guess" in request.system and "001" in request.last else right(request),
    )
    evaluate(benchmark), evaluate(benchmark, edit(agent, "Guess."))
    overview = words(owner.get("/agents/router/"))
    assert "worse than" not in overview and "not proven better" in overview


def test_the_luckiest_of_many_equal_versions_does_not_make_the_current_one_worse(
    owner, agent, benchmark, model, monkeypatch
):
    monkeypatch.setattr(standings, "MOST_VERSIONS", 3)
    held_out = [case.input for case in benchmark.cases().filter(split="holdout")]

    def reply(request):
        """Each version gets as many holdout cases right as its prompt says, and all the others."""
        return "no" if request.last in held_out[int(request.system.split()[-1]) :] else right(request)

    model.script("agent", reply)
    for number, skill in enumerate([9, 7, 7, 6, 6, 6, 6, 4]):
        evaluate(benchmark, edit(agent, f"Take {number} of skill {skill}"))
    assert owner.get("/agents/router/compare/?old=2&new=9").context["ruling"].verdict == "worse"
    assert "worse than" not in words(owner.get("/agents/router/"))


def test_a_large_loss_on_too_few_cases_only_looks_worse(owner, agent):
    few = make_benchmark(agent, routing_cases(12))
    evaluate(few, edit(agent, "Be careful.")), evaluate(few, edit(agent, "Guess."))
    overview = words(owner.get("/agents/router/"))
    assert "v3 looks worse than v2" in overview and "None can be named the best" in overview


def test_scores_on_another_model_are_no_setback_and_are_marked(owner, agent, benchmark, model):
    evaluate(benchmark, edit(agent, "Be careful."))
    model.script("other", "no")
    use_models(benchmark.agent, model="openai/other")
    evaluate(benchmark, edit(agent, "Be very careful."))
    assert "worse than" not in words(owner.get("/agents/router/"))
    rows = owner.get("/agents/router/versions/").context["rows"]
    assert [row.cells[0].note for row in rows] == ["", "earlier model", ""]
    assert owner.get("/").context["page"][0].previous is None


def test_a_version_that_is_being_measured_is_not_given_its_parents_score(owner, agent, benchmark):
    evaluate(benchmark)
    version = edit(agent, "Be careful.")
    assert "runs v2, which has no score on all of its cases yet" in words(owner.get("/agents/router/"))
    start.evaluate(benchmark, version)
    assert "v2 is being measured" in words(owner.get("/agents/router/"))


def test_the_live_trend_never_pools_two_judges(agent, model):
    for name, score in [("judge", 2), ("other", 8)]:
        model.script(name, judge_by_number)
        use_models(agent, judge_model=f"openai/{name}")
        converse(agent, 1, score)
        score_waiting()
    found = trend.of_each([agent.pk])[agent.pk]
    assert (found.this_week.mean, found.replies_this_week) == (pytest.approx(8), 2)


def test_the_home_page_takes_no_more_queries_for_more_agents(owner, model):
    counts = []
    for name in "abc":
        agent = Agent.create(name, new_files("Route."), "ada", model="openai/agent")
        benchmark = make_benchmark(agent, routing_cases(3))
        evaluate(benchmark), evaluate(benchmark, edit(agent, "Be careful."))
        with CaptureQueriesContext(connection) as queries:
            assert owner.get("/").text.count("v1 had 33%") == len(counts) + 1
        counts.append(len(queries))
    assert counts[1] == counts[2]
