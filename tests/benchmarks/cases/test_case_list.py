from dataclasses import replace

import pytest

from benchmarks import start
from benchmarks.cases import revisions
from benchmarks.cases.drafts import Draft
from benchmarks.cases.rubric import Rubric
from benchmarks.models import Run
from harness.accounts.models import Access
from tests.forms import form_on, signed_in, words
from tests.helpers import edit, evaluate, finish, make_benchmark, routing_cases
from tests.scripted import Reply

LIST = "/agents/router/benchmarks/cases/cases/"


def listed(client, **query):
    return [case.input for case, _ in client.get(LIST, query).context["rows"]]


def results(client, **query):
    return [result and result.label for _, result in client.get(LIST, query).context["rows"]]


def test_tags_are_found_by_the_filter_and_by_search(agent, owner):
    tags = {"a": ["Größe"], "b": ["返金", 'x"vip'], "c": ["vip", "50%"], "d": ["vips"]}
    drafts = [Draft(text, Rubric.expecting("y"), tags=own) for text, own in tags.items()]
    make_benchmark(agent, [*drafts, Draft("e", Rubric.expecting("y"), vars={"city": "Köln"})])
    searches = {"größe": "a", "返": "b", "VIP": "bcd", "%": "c", "köln": "e", "[": ""}
    assert {text: "".join(listed(owner, q=text)) for text in searches} == searches
    filters = {"vip": "c", "返金": "b", 'x"vip': "b", "Grö": ""}
    assert {tag: "".join(listed(owner, tag=tag)) for tag in filters} == filters
    assert 'href="?sort=input&amp;tag=vip"' in owner.get(LIST, {"sort": "input"}).text


def test_cases_filter_and_sort_by_the_current_versions_newest_result(agent, owner, model):
    benchmark = make_benchmark(agent, routing_cases(4))
    model.script("agent", lambda r: Reply("Oops", status=400) if "002" in r.last else "refund")
    evaluate(benchmark)
    last = benchmark.cases().last()
    revisions.edit(last, replace(last.draft(), input="Reworded"))
    assert results(owner) == ["right", "wrong", "error", None]
    assert results(owner, sort="result") == ["wrong", "error", None, "right"]
    found = [results(owner, result=name) for name in ("right", "wrong", "errors", "not-run", "nonsense")]
    assert found == [["right"], ["wrong"], ["error"], [None], []]
    assert (
        f'href="/traces/{Run.objects.get(score=1, case__key="CASE-001").trace_id}/"' in owner.get(LIST).text
    )

    model.script("agent", "close")
    finish(start.evaluate(benchmark, agent.current, fresh=True))
    assert results(owner, q="Ticket 002") == results(owner, result="right") == ["right"]
    edit(agent, "Be careful.")
    assert results(owner) == [None] * 4


def test_one_bad_run_of_several_makes_a_case_partly_wrong(agent, owner):
    evaluate(make_benchmark(agent, routing_cases(1), runs=3))
    Run.objects.filter(number=2).update(score=0)
    assert results(owner, result="wrong") == ["partly wrong"] and not results(owner, result="right")


def test_the_list_sorts_within_its_filter(benchmark, owner):
    train = sorted(benchmark.cases().filter(split="train").values_list("input", flat=True), reverse=True)
    assert listed(owner, sort="-input", split="train") == train
    assert form_on(owner.get(LIST, {"sort": "-input"}), "Filter").values["sort"] == "-input"


@pytest.mark.parametrize("name", ["q", "tag", "split", "result", "sort", "page"])
def test_nonsense_in_the_address_is_no_error(benchmark, owner, name):
    assert owner.get(LIST, {name: "9" * 60_000}).status_code == 200


def test_a_viewer_is_offered_nothing_that_would_be_refused(benchmark):
    page = words(signed_in("vi", Access.VIEWER).get(LIST))
    assert "CASE-001" in page and not any(word in page for word in ("checkbox", "Apply", "Add a case"))
