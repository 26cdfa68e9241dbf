import datetime
import io
import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from hypothesis import given
from openpyxl import Workbook

from agents.files import new_files
from agents.models import Agent
from benchmarks.cases.checks import Check
from benchmarks.cases.drafts import Draft
from benchmarks.cases.rubric import Criterion, Rubric
from benchmarks.formats import exports
from benchmarks.formats.case_files import CaseFile, read_cases
from harness.errors import RatchetError
from tests import strategies
from tests.helpers import evaluate, make_benchmark, undone


def reading(text, name):
    return CaseFile(text.encode(), name).read()


def workbook(**sheets):
    book, file = Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        [sheet.append(row) for row in rows]
        sheet["B5"].number_format = "000"
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.tsv", "Question\tAnswer\nCode?\t007"),
        ("a.csv", "User Message,expected_output,output\nCode?,007,what a model once said"),
        ("a.json", '[{"input": "Code?", "target": "007"}]'),
        ("a.json", '{"cases": [\n{"prompt": "Code?", "ideal": ["007"]}]}'),
        (
            "a.jsonl",
            '{"input": [{"role": "user", "content": [{"type": "text", "text": "Code?"}]}], "ideal": "007"}',
        ),
        ("a.yaml", "- question: Code?\n  answer: 007"),
    ],
)
def test_each_format_and_spelling_gives_the_same_case(name, text):
    assert reading(text, name).drafts == [Draft("Code?", Rubric.expecting("007"))]


def test_earlier_messages_choices_and_several_right_answers():
    rows = [
        {
            "input": [{"role": "system", "content": "Be terse"}, {"role": "user", "content": "Hi"}],
            "target": ["a", "b"],
        },
        {"input": "Pick", "choices": ["red", "blue"], "target": "B", "id": 7},
    ]
    chat, choice = reading("\n".join(map(json.dumps, rows)), "a.jsonl").drafts
    assert (chat.context, chat.input) == ([{"role": "system", "content": "Be terse"}], "Hi")
    assert chat.rubric.checks[0].passes("b")
    assert "B) blue" in choice.input and choice.key == "7"


def test_a_workbook_is_read_as_it_is_shown():
    rows = [
        ["My cases"],
        [],
        ["Input", "Expected"],
        ["Day?", datetime.datetime(2026, 3, 1)],
        ["Code?", 7],
        ["Sum?", 3.0],
    ]
    drafts = read_cases(workbook(Notes=[["Read me"]], Cases=rows), "a.xlsx")
    assert [draft.rubric.expected for draft in drafts] == ["2026-03-01", "007", "3"]


def test_a_workbook_with_two_sheets_of_cases_asks_which():
    data = workbook(One=[["input", "expected"], ["a", "b"]], Two=[["input", "expected"], ["c", "d"]])
    with pytest.raises(RatchetError, match="One, Two"):
        read_cases(data, "a.xlsx")
    assert CaseFile(data, "a.xlsx", "Two").read().drafts[0].input == "c"


def test_promptfoo_cells():
    text = (
        "city,mood,__expected1,__expected2,__metadata:tags[]\n"
        'Oslo,glad,"icontains-any: a, b",grade: Names {{city}},"x,y\\,z"\n'
        "Rome,sad,note: plain,,"
    )
    first, second = reading(text, "a.csv").drafts
    assert (first.input, first.tags) == ("city: Oslo\nmood: glad", ["x", "y,z"])
    assert first.rubric == Rubric(
        [Check("contains", "a", others=["b"], exact=True)], [Criterion("Names Oslo")]
    )
    assert second.rubric.checks == [Check("equals", "note: plain", match_case=True, exact=True)]


def test_a_promptfoo_configuration():
    text = """
    defaultTest: {assert: [{type: not-contains, value: sorry}]}
    tests:
      - vars: {q: Hi}
        assert:
          - {type: contains-all, value: [a.b, c], weight: 2}
          - {type: equals, value: {n: 1}}
    """
    polite, both, exact = reading(text, "a.yaml").drafts[0].rubric.checks
    assert not polite.passes("sorry") and exact.passes('{"n": 1}')
    assert (both.points, both.passes("c\na.b"), both.passes("axb c")) == (2, True, False)


@pytest.mark.parametrize(
    "cell",
    [
        "fn:output.length",
        "python: len(output)",
        "file://check.py",
        "similar(0.8):Hi",
        "is-json:{}",
        "not-is-xml",
        "equals: {{absent}}",
    ],
)
def test_an_unsupported_assertion_is_listed_by_row_and_stops_the_import(cell):
    found = reading(f"q,__expected1,__expected2\nfine,a,\nodd,a,{cell}", "a.csv")
    assert len(found.problems) == 1 and found.problems[0].startswith("line 3: the ")
    with pytest.raises(RatchetError, match="line 3"):
        found.accepted("a.csv")
    assert len(found.accepted("a.csv", skip_unsupported=True)) == 2


def test_vars_in_other_files_and_tests_with_no_assertion_are_named():
    problems = reading("- vars: more_*.yaml\n- vars: {q: Hi}", "a.yaml").problems
    assert "item 1" in problems[0] and "more_*.yaml" in problems[0] and "item 2" in problems[1]


def test_unknown_or_ambiguous_columns_are_chosen_by_the_user(command, agent, tmp_path):
    (path := tmp_path / "odd.csv").write_text("Frage;answer;label\nWo?;Hier;Ort")
    assert "--input" in command("import_benchmark", "router", path)["error"]
    assert "--expected" in command("import_benchmark", "router", path, "--input", "frage")["error"]
    assert (
        command("import_benchmark", "router", path, "--input", "frage", "--expected", "label")["cases"] == 1
    )
    assert agent.benchmarks.get().cases().get().expected == "Ort"


def test_the_browser_previews_and_maps_columns(owner, agent):
    url = owner.post(
        "/agents/router/new-benchmark/", {"file": SimpleUploadedFile("odd.csv", b"Frage,Antwort\nWo?,Hier")}
    ).url
    assert "Say which columns" in owner.get(url).text
    mapping = {"input": "Frage", "expected": "Antwort", "runs": 2}
    assert "Equals “Hier”" in owner.post(url, mapping).text and not agent.benchmarks.exists()
    owner.post(url, mapping | {"import": ""})
    assert (agent.benchmarks.get().runs, agent.benchmarks.get().cases().get().input) == (2, "Wo?")


def test_exported_cells_never_run_as_formulas(owner, agent, model):
    model.script("agent", "@SUM(A1)")
    benchmark = make_benchmark(agent, [Draft("=1+1", Rubric.expecting("-3"))])
    assert (
        "'=1+1,-3,'@SUM(A1),scored,0"
        in owner.get(f"/evaluations/{evaluate(benchmark).pk}/results.csv").getvalue().decode()
    )
    assert b"'=1+1" in exports.cases(benchmark, "csv")


@pytest.mark.django_db
@pytest.mark.parametrize("kind", ["csv", "jsonl"])
@given(drafts=strategies.drafts)
def test_exported_cases_import_unchanged(kind, drafts):
    with undone():
        benchmark = make_benchmark(Agent.create("a", new_files("Hi"), "ada"), drafts)
        assert read_cases(exports.cases(benchmark, kind), f"a.{kind}") == [
            case.draft() for case in benchmark.cases()
        ]


def test_a_variable_that_holds_the_answer_is_kept_from_the_agent():
    (draft,) = reading("question,answer,__expected\nCapital?,Paris,contains: {{answer}}", "a.csv").drafts
    assert (draft.input, draft.rubric.checks[0].kind, draft.rubric.checks[0].value) == (
        "Capital?",
        "contains",
        "Paris",
    )


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "text,label\nhi,greet\nquestion,answer"),
        ("a.csv", "Exported:,2026-03-01\ntext,label\nhi,greet\nquestion,answer"),
        ("a.json", '{"text": {"0": "hi", "1": "question"}, "label": {"0": "greet", "1": "answer"}}'),
    ],
)
def test_no_row_is_lost_to_a_title_a_lookalike_header_or_a_table_stored_by_column(name, text):
    assert [draft.input for draft in reading(text, name).drafts] == ["hi", "question"]
