import json

import pytest

from benchmarks.cases.drafts import Draft
from benchmarks.cases.rubric import Rubric
from benchmarks.formats import agent_archive, exports, folder_export, folder_import
from benchmarks.formats.case_files import CaseFile, read_cases
from benchmarks.formats.marking import Marking
from benchmarks.models import Benchmark
from harness import archives
from harness.errors import RatchetError
from tests.benchmarks.variables.drafts import SERVE, case
from tests.helpers import (
    edit,
    make_benchmark,
)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("c.csv", "Export of May\n\nQuestion;Customer Name;Expected\nHello;Kim;refund"),
        ("c.jsonl", '{"input": "Hello", "vars": {"customer_name": "Kim"}, "expected": "refund"}'),
        ("c.json", '[{"input": "Hello", "customerName": "Kim", "expected": "refund"}]'),
        ("c.csv", 'input,vars,expected\nHello,"{""customer_name"": ""Kim""}",refund'),
    ],
)
def test_variables_come_from_an_object_or_from_columns(name, text):
    assert CaseFile(text.encode(), name, in_prompt=["customer_name"]).read().drafts == [
        case(customer_name="Kim")
    ]


def test_a_promptfoo_variable_that_the_prompt_names_leaves_the_input():
    text = "- {vars: {question: Hello, customer: Kim, answer: x}, assert: [{type: contains, value: x, metric: Short}]}"
    [draft] = CaseFile(text.encode(), "t.yaml", in_prompt=["customer", "answer"]).read().drafts
    assert (draft.input, draft.vars, draft.rubric.checks[0].name) == ("Hello", {"customer": "Kim"}, "Short")


@pytest.mark.parametrize("column", ["expected", "answer", "rubric"])
def test_an_answer_or_a_rubric_never_fills_a_variable(column):
    file = CaseFile(f"input,{column}\nHello,PRIVATE".encode(), "c.csv", in_prompt=[column])
    drafts = file.read().drafts
    assert drafts[0].vars == {} and "fills no variable" in file.notes(file.guess, drafts)[0]


def test_an_answer_inside_vars_is_refused():
    with pytest.raises(RatchetError, match="“Expected_Output” cannot be a variable"):
        read_cases(b'{"input": "Hi", "vars": {"Expected_Output": "It is x"}, "expected": "x"}', "c.json")


def test_they_are_part_of_a_cases_identity_and_other_cases_keep_theirs():
    assert case().fingerprint == "6083580e5818502da9331429d4c6311a"
    assert (
        len({case().fingerprint, case(a="x").fingerprint, case(a="y").fingerprint, case(b="x").fingerprint})
        == 4
    )
    assert case(a="Kim ", b="x").fingerprint == case(b="x", a="kim").fingerprint


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("c.csv", "input,customer,context,expected\nHello,Kim,Note: late,refund"),
        (
            "c.yaml",
            "- {vars: {customer: Kim, ticket: Hello, context: 'Note: late'}, assert: [{type: equals, value: x}]}",
        ),
    ],
)
def test_importing_a_file_again_gives_its_cases_their_variables(agent, command, tmp_path, name, text):
    (tmp_path / name).write_text(text)
    command("import_benchmark", "router", tmp_path / name)
    edit(agent, SERVE + " {{context}}")
    command("import_benchmark", "router", tmp_path / name)
    assert Benchmark.objects.get().cases().get().vars == {"customer": "Kim", "context": "Note: late"}


@pytest.mark.parametrize(
    "row",
    [
        {"vars": {"topic": "sums", "answer": "4"}},
        {"input": "Hi", "vars": {"topic": "sums", "gold": "4"}, "expected": "4"},
        {
            "input": "Hi",
            "vars": {"topic": "sums", "answer": "4"},
            "assert": [{"type": "equals", "value": "{{answer}}"}],
        },
    ],
)
def test_an_answer_among_the_vars_marks_the_case_and_is_kept_from_the_agent(row):
    [draft] = CaseFile(json.dumps(row).encode(), "c.json", marking=Marking(has_scorer=True)).read().drafts
    assert (draft.vars, draft.rubric.expected) == ({"topic": "sums"}, "4")


def test_every_export_brings_them_back(agent):
    draft = Draft(
        "",
        Rubric.expecting("x"),
        split="train",
        key="CASE-001",
        vars={"n": [1]},
        tool_results=[{"name": "a", "arguments": {}, "result": 1}],
    )
    benchmark = make_benchmark(agent, [draft])
    for kind in ("csv", "jsonl"):
        assert read_cases(exports.cases(benchmark, kind), f"c.{kind}") == [draft]
    folder = folder_import.read(folder_export.export(benchmark), "f", "f")
    assert folder_import.take_in(agent, folder, "again").cases[0].draft() == draft
    copy = agent_archive.take_in(archives.read_archive(agent_archive.export(agent), "a"), "a", "ada", "copy")
    assert copy.benchmarks.get(name="cases").cases().get().draft() == draft
