"""Finding runs on an evaluation's page, and that page while the evaluation runs."""

import pytest

from benchmarks import start
from benchmarks.cases.drafts import Draft
from benchmarks.cases.rubric import Rubric
from benchmarks.models import Evaluation, Run
from tests.forms import press, words
from tests.helpers import evaluate, finish, make_benchmark


@pytest.fixture
def evaluation(agent):
    """The agent always says refund, so only b is right."""
    drafts = [
        Draft("One", Rubric.expecting("lost"), tags=["été", 'x"vip'], key="c"),
        Draft("Two", Rubric.expecting("refund"), tags=["vip"], key="b", vars={"city": ["Zürich"]}),
        Draft("Three", Rubric.expecting("close"), tags=["vip-2", "日本"], key="a"),
    ]
    return evaluate(make_benchmark(agent, drafts))


def keys(client, evaluation, **query):
    rows = client.get(evaluation.get_absolute_url(), query).context["rows"]
    return "".join(row["case"].key for row in rows)


def test_runs_sort_with_the_unknown_last(evaluation, owner):
    Run.objects.filter(case__key="a").update(cost=2, duration_ms=9000)
    Run.objects.filter(case__key="b").update(cost=1, duration_ms=8000)
    orders = {"": "cba", "case": "abc", "score": "cab", "-score": "bca", "cost": "bac", "-duration": "abc"}
    assert {sort: keys(owner, evaluation, sort=sort) for sort in orders} == orders


def test_a_tag_matches_whole_and_in_any_script(evaluation, owner):
    found = {"vip": "b", "été": "c", "日本": "a", "VIP": "", "%": ""}
    assert {tag: keys(owner, evaluation, tag=tag) for tag in found} == found


def test_a_search_finds_text_tags_and_variables(evaluation, owner):
    found = {
        "THREE": "a",
        "vip": "cba",
        "ÉTÉ": "c",
        "zür": "b",
        "u00e9": "",
        "[": "",
        "é(": "",
        "x" * 60_000: "",
    }
    assert {text: keys(owner, evaluation, q=text) for text in found} == found


def test_filters_combine_and_keep_the_order(evaluation, owner):
    Run.objects.filter(case__key="a").update(state="failed", score=None)
    found = {"right": "b", "lost": "c", "failed": "a"}
    assert {show: keys(owner, evaluation, show=show, q="vip", split="train") for show in found} == found
    assert 'name="sort" value="-cost"' in owner.get(evaluation.get_absolute_url(), {"sort": "-cost"}).text


def test_a_running_evaluation_shows_its_progress_until_it_ends(benchmark, owner):
    start.evaluate(benchmark, benchmark.agent.current)
    evaluation = Evaluation.objects.get()
    url = evaluation.get_absolute_url()
    assert "v1 is still being evaluated" in words(owner.get(url))
    evaluation.cover(["train"])
    assert "0 of 10 runs are done" in words(owner.get(url, {"progress": 1}))
    finish()
    assert owner.get(url, {"progress": 1})["HX-Refresh"] == "true"
    assert "v1 scores 33%" in words(owner.get(url))


def test_a_cancelled_evaluation_can_be_finished(benchmark, owner):
    start.evaluate(benchmark, benchmark.agent.current).cancel()
    page = owner.get(Evaluation.objects.get().get_absolute_url())
    assert "was stopped before its first run" in words(page)
    press(page, "Finish it")
    finish()
    assert Evaluation.objects.get().is_full
