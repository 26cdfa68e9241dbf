import pytest

from agents.files import with_model
from benchmarks import start
from benchmarks.reports import model_grid, scoreboard
from harness.jobs.models import Job
from harness.llm.models import Price
from tests.forms import press, words
from tests.helpers import edit, evaluate, finish, make_benchmark, right, routing_cases
from tests.scripted import Reply

PAGE = "/agents/router/benchmarks/cases/models/"


def table(benchmark):
    return [
        (row.evaluation.label, row.model, round(row.evaluation.percent)) for row in model_grid.rows(benchmark)
    ]


def test_the_page_runs_each_version_on_each_model_once(owner, agent, benchmark, model):
    model.script("big", right)
    Price.objects.create(model="openai/big", input=100, output=500)
    edit(agent, "Be careful.")
    for _ in range(2):
        owner.post(PAGE, {"versions": [1, 2], "models": "openai/agent\r\nopenai/big, openai/big"})
    assert Job.objects.count() == 4
    finish()
    assert table(benchmark) == [
        ("v2", "openai/agent", 100),
        ("v2", "openai/big", 100),
        ("v1", "openai/agent", 33),
        ("v1", "openai/big", 100),
    ]
    page = owner.get(PAGE)
    assert [point["cost_per_thousand"] for point in page.context["plot"][:2]] == [None, pytest.approx(2)]
    assert "propose/?model=openai/big&margin=5" in page.text
    assert "measured on these cases already" in words(press(page, "Evaluate", models="openai/big"))


def test_another_models_score_never_passes_for_the_versions_own(owner, agent, benchmark, model):
    model.script("big", right)
    own = evaluate(benchmark)
    finish(start.evaluate(benchmark, agent.current, model="openai/big"))
    assert scoreboard.latest(benchmark) == own
    assert "100%" not in owner.get("/agents/router/versions/").text


def test_it_overrides_the_model_that_a_version_names(agent, benchmark, model):
    model.script("big", right)
    agent.save_edit(agent.current, with_model(agent.current.files, "openai/big"), "ada")
    evaluate(benchmark), finish(start.evaluate(benchmark, agent.current, model="openai/agent"))
    assert table(benchmark) == [("v2", "openai/agent", 33), ("v2", "openai/big", 100)]


def test_results_on_other_cases_are_left_out(agent, benchmark, model):
    model.script("big", right)
    finish(start.evaluate(benchmark, agent.current, model="openai/big"))
    benchmark = make_benchmark(agent, routing_cases(33))
    evaluate(benchmark)
    assert table(benchmark) == [("v1", "openai/agent", 33)]


def test_a_model_that_fails_is_named_on_the_page(owner, agent, benchmark, model):
    model.script("typo", Reply("No such model", status=404))
    press(owner.get(PAGE), "Evaluate", models="openai/typo"), finish()
    assert "with openai/typo on cases</a> failed" in words(owner.get(PAGE))


def test_a_benchmark_with_no_cases_offers_no_evaluation(owner, agent):
    page = owner.get(f"{make_benchmark(agent, []).get_absolute_url()}models/")
    assert "has no cases yet" in page.text and "Measure more" not in page.text
