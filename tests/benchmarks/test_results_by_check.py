"""Fields, schemas, and the tables that add results up by check, field, tag and label."""

import json
import re
from dataclasses import replace
from html import unescape

import pytest
from django.urls import reverse
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.cases.checks import Check
from benchmarks.cases.drafts import Draft
from benchmarks.cases.rubric import Rubric, fields_check
from benchmarks.formats.case_files import read_cases
from benchmarks.models import Benchmark, Case
from benchmarks.reports.breakdown import Breakdown
from harness.errors import RatchetError
from harness.stats.intervals import share_interval
from tests.forms import press, words
from tests.helpers import edit, evaluate, make_benchmark, propose, routing_cases

INVOICE = {
    "total": 1200.5,
    "paid": True,
    "code": "007",
    "note": None,
    "vendor": {"name": "Kiln"},
    "items": [{"n": 1}, {"n": 2}],
}
LEAVES = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text("aB 1.")
)
OBJECTS = st.dictionaries(
    st.text("xyz", min_size=1),
    st.recursive(LEAVES, lambda inner: st.lists(inner) | st.dictionaries(st.text("xy"), inner), max_leaves=6),
    min_size=1,
)


def wrong_fields(reply, expected=INVOICE):
    mark = fields_check(json.dumps(expected)).mark(
        reply if isinstance(reply, str) else json.dumps(reply), {}, (), "[]"
    )
    wrong = [name for name, is_right in mark["fields"].items() if not is_right]
    assert mark["points"] == len(mark["fields"]) - len(wrong)
    return wrong


@pytest.mark.parametrize(
    ("changes", "wrong"),
    [
        (
            {"total": "1,200.50", "vendor": {"name": " kiln", "more": 1}, "items": [{"n": 1.0}, {"n": "2"}]},
            [],
        ),
        ({"total": 1200.51}, ["total"]),
        ({"paid": 1}, ["paid"]),
        ({"code": 7}, ["code"]),
        ({"note": ""}, ["note"]),
        ({"vendor": "Kiln"}, ["vendor.name"]),
        ({"items": [{"n": 1}]}, ["items[1].n"]),
    ],
)
def test_each_expected_field_is_one_point(changes, wrong):
    assert wrong_fields(INVOICE | changes) == wrong


@given(OBJECTS)
def test_an_answer_earns_all_its_own_points_and_no_answer_earns_none(expected):
    assert wrong_fields(f"```json\n{json.dumps(expected)}\n```", expected) == []
    points = fields_check(json.dumps(expected)).points
    assert len(wrong_fields({}, expected)) == len(wrong_fields("Sorry.", expected)) == points


def test_a_schema_check_says_what_does_not_fit():
    check = Check("schema", '{"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}')
    assert check.passes('{"n": 1}') and not check.passes("n is 1")
    assert check.mark('{"n": "x"}', {}, (), "[]") == {
        "points": 0,
        "reason": "$.n: 'x' is not of type 'integer'",
    }


@pytest.mark.parametrize(
    "schema", ['{"type": "text"}', "[]", '{"total": 12}', '{"$ref": "other.json"}', '{"pattern": "("}']
)
def test_a_schema_that_cannot_work_or_would_be_fetched_is_refused(schema):
    with pytest.raises(RatchetError, match="The schema"):
        Check("schema", schema).validate()


def test_fields_are_imported_and_stay_one_point_each_through_edits(agent, command, tmp_path, owner):
    path = tmp_path / "c.csv"
    path.write_text("input,expected\nA,plain")
    assert "has no fields" in command("import_benchmark", "router", path, "--match", "fields")["error"]
    path.write_text('input,expected\nA,"{""a"": 1, ""b"": 2}"')
    command("import_benchmark", "router", path, "--match", "fields")
    path.write_text('input,expected\nA,"{""a"": 1, ""b"": 2, ""c"": 3}"\nB,"{""a"": 1, ""b"": 2}"')
    command("import_benchmark", "router", path)
    assert [case.points for case in Benchmark.objects.get().cases()] == [3, 2]
    press(
        owner.get(reverse("case", args=[Case.objects.latest("pk").pk])),
        "Save",
        **{"checks-0-value": '{"a": 1}'},
    )
    assert Case.objects.latest("pk").points == 1


def test_checks_fields_and_tags_each_get_a_rate_with_its_interval(agent, model):
    rubric = Rubric([fields_check('{"a": 1, "items": [1, 2]}'), Check("contains", "a", name="Has a")])
    replies = {
        "one": '{"a": 1, "items": [1, 2]}',
        "two": '{"a": 0, "items": [1, 0]}',
        "three": "",
        "four": '{"a": 1}',
    }
    model.script("agent", lambda request: replies[request.last])
    drafts = [Draft(text, rubric, tags=["short" if len(text) == 3 else "long"]) for text in replies]
    found = Breakdown([evaluate(make_benchmark(agent, drafts, runs=2))]).as_json()
    rates = {
        group: {name: row["percent"] for name, row in found[group].items()}
        for group in ("checks", "fields", "tags")
    }
    assert rates == {
        "checks": {"Has the fields": pytest.approx(500 / 12), "Has a": 75},
        "fields": {"a": 50, "items[]": 37.5},
        "tags": {"short": 75, "long": 25},
    }
    interval = share_interval([1, 0, 0, 1], [1] * 4).scaled(100)
    assert found["fields"]["a"] == {"percent": 50, "interval": [interval.low, interval.high], "cases": 4}


def test_confused_labels_are_counted_and_each_figure_opens_its_runs(agent, model, owner):
    model.script(
        "agent",
        lambda request: {"lost": "Refund.", "close": "No idea"}.get(request.last.split()[-1], "refund"),
    )
    evaluation = evaluate(
        make_benchmark(agent, [replace(draft, tags=["a&b <i>"]) for draft in routing_cases(12)])
    )
    assert Breakdown([evaluation]).as_json()["confusions"] == [
        {"expected": "close", "replied": "(none of the labels)", "runs": 4},
        {"expected": "lost", "replied": "refund", "runs": 4},
    ]
    page = owner.get(evaluation.get_absolute_url()).text
    links = re.findall(r'<a href="([^"]+)#cases">\s*(\d+) runs', page)
    assert len(links) == 5 and "<i>" not in page
    for url, runs in links:
        assert sum(len(row["runs"]) for row in owner.get(unescape(url)).context["rows"]) == int(runs)


def test_a_comparison_and_a_proposal_show_both_sides_on_the_cases_that_count(agent, benchmark, owner):
    proposal = propose(agent, "Be careful.", benchmark)
    page = owner.get(proposal.get_absolute_url())
    rows = page.context["breakdown"].groups["label"]
    assert [(row.part.name, row.change) for row in rows] == [("close", 100), ("lost", 100), ("refund", 0)]
    assert sum(row.cells[1].cases for row in rows) == 10 and "Confused with" in words(page)
    evaluate(benchmark, edit(agent, "Be careful. Ticket 001 is about lost."))
    rows = owner.get("/agents/router/compare/?old=1&new=2").context["breakdown"].groups["label"]
    assert sum(row.cells[0].cases for row in rows) == 29


def test_one_cases_schema_does_not_spread_when_its_file_is_imported_again(agent, command, tmp_path):
    path = tmp_path / "c.yaml"
    path.write_text(
        "- {vars: {q: a}, assert: [{type: is-json, value: {type: object}}]}\n"
        "- {vars: {q: b}, assert: [{type: equals, value: x}]}"
    )
    for _ in range(2):
        command("import_benchmark", "router", path)
    assert [[check.kind for check in case.rubric.checks] for case in Case.objects.all()] == [
        ["schema"],
        ["equals"],
    ]


def test_a_column_for_each_field_is_scored_by_field_and_the_summary_names_the_worst(agent, model):
    text = b"Bookings\ninput;Expected.nights;expected.guest.name;tags\nOne;3;Kim;web\nTwo;2;;web"
    model.script("agent", {"nights": 3, "guest": {"name": "Kim"}})
    evaluation = evaluate(make_benchmark(agent, read_cases(text, "c.csv")))
    assert (evaluation.score, evaluation.max_score) == (2, 3) and "the field “nights”" in evaluation.summary


def test_the_tables_take_the_same_few_queries_however_many_cases_there_are(
    benchmark, django_assert_max_num_queries
):
    evaluation = evaluate(benchmark)
    with django_assert_max_num_queries(6):
        assert len(Breakdown([evaluation]).groups["label"]) == 3
