import random

from hypothesis import given
from hypothesis import strategies as st

from agents.models import Reply, Spending
from benchmarks import checklist
from benchmarks.verdicts.leaders import lead
from tests.helpers import (
    edit,
    evaluate,
    finish,
    make_benchmark,
    propose,
    right,
    routing_cases,
    set_policy,
    use_models,
)
from tests.scripted import Reply as Answer

COMPARE, PLAYGROUND = "/agents/router/compare/?old=1&new=2", "/agents/router/playground/"
CASES = [(n, str(n), 1) for n in range(30)]


def test_unmeasured_versions_can_be_measured_from_their_comparison(owner, agent, benchmark):
    edit(agent, "Be careful.")
    assert "have not been measured" in owner.get(COMPARE).text
    for _ in range(2):
        owner.post(COMPARE, {"benchmark": "cases"})
    assert agent.jobs().count() == 2
    finish()
    assert "v2 beats v1" in owner.get(COMPARE).text


def test_losses_come_first_from_every_split(owner, agent, benchmark, model):
    evaluate(benchmark)
    model.script("agent", lambda request: "no" if "003" in request.last else right(request))
    evaluate(benchmark, edit(agent, "Be careful."))
    rows = owner.get(COMPARE).context["rows"]
    assert (len(rows), rows[0].case.input, rows[0].after.trace.reply) == (
        21,
        "Ticket 003 is about refund",
        "no",
    )
    first, cells = owner.get(benchmark.get_absolute_url()).context["cells"][0]
    assert (first, [text for _, text, _ in cells]) == (rows[0].case, ["100", "0"])
    assert [row["case"] for row in owner.get(cells[1][2]).context["rows"]] == [first]


def test_versions_on_different_models_get_no_verdict(owner, agent, benchmark, model):
    evaluate(benchmark)
    model.script("other", right)
    use_models(benchmark.agent, model="openai/other")
    evaluate(benchmark, edit(agent, "Be careful."))
    assert "have not been measured" in owner.get(COMPARE).text


def test_a_comparison_is_as_strict_as_the_challenge_was(owner, agent, benchmark):
    propose(agent, "Guess.", benchmark)
    (proposal := propose(agent, "Be careful.", benchmark)).approve("ada", confirmed=True)
    finish()
    assert owner.get(COMPARE).context["ruling"].headline == proposal.headline.replace("The candidate", "v2")


def test_a_small_benchmark_proves_nothing_in_a_comparison(owner, agent):
    small = make_benchmark(agent, routing_cases(12))
    evaluate(small), evaluate(small, edit(agent, "Be careful."))
    assert "cannot count as proof" in owner.get(COMPARE).text


def test_the_truly_best_of_many_close_versions_is_nearly_always_named():
    rng, named = random.Random(1), 0
    for _ in range(200):
        scores = {
            v: {n: float(rng.random() < 0.5 + 0.01 * (v == 3)) for n in range(30)} for v in range(1, 11)
        }
        found = lead(CASES, scores, 10)
        named += 3 in (found.best, *found.rivals)
    assert named >= 190


@given(st.lists(st.lists(st.sampled_from([0, 0.5, 1]), min_size=30, max_size=30), min_size=2, max_size=4))
def test_the_best_has_the_highest_total_and_every_tie_is_a_rival(columns):
    found = lead(CASES, {n: dict(enumerate(column)) for n, column in enumerate(columns)}, len(columns))
    top = max(map(sum, columns))
    assert sum(columns[found.best]) == top
    assert {n for n, column in enumerate(columns) if sum(column) == top} <= {found.best, *found.rivals}


def test_the_playground_saves_no_version_and_is_no_traffic(owner, agent):
    asked = {"message": "It is lost", "old": 1, "new": "edit", "prompt": "Be careful."}
    assert [trace.reply for trace in owner.post(PLAYGROUND, asked).context["traces"]] == ["refund", "lost"]
    assert (agent.versions.count(), Reply.objects.count(), Spending.today(agent).calls) == (1, 0, 2)
    set_policy(agent, day_calls=3)
    assert "daily cap" in owner.post(PLAYGROUND, asked).text


def test_one_side_of_the_playground_may_fail(owner, agent, model):
    edit(agent, "Be careful.")
    model.script("agent", lambda request: "fine" if "careful" in request.system else Answer("No", status=400))
    left, right = owner.post(PLAYGROUND, {"message": "Hi", "old": 1, "new": 2}).context["traces"]
    assert "refused the request" in left.error and right.reply == "fine"


def test_an_edit_travels_to_the_playground_and_back_unsaved(owner, agent, model):
    assert "Be bold." in owner.post(PLAYGROUND, {"prompt": "Be bold."}).text
    assert "Be bold." in owner.post("/agents/router/propose/", {"prompt": "Be bold.", "review": ""}).text
    assert (agent.versions.count(), model.requests) == (1, [])


def test_the_checklist_follows_the_work_and_stays_away(owner, agent, benchmark):
    assert [step.done for step in checklist.steps()] == [True, True, False, False]
    propose(agent, "Be careful.").reject("ada")
    assert "First steps" not in owner.get("/").text
    agent.remove()
    assert checklist.steps() == []
