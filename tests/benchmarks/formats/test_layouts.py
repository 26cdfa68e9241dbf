"""Files as data sets and other tools lay them out: a right reply passes, and a wrong one does not."""

import csv
import gzip
import io
import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.formats.case_files import CaseFile, read_cases
from benchmarks.formats.cells import structure_in
from benchmarks.formats.marking import Marking
from harness.errors import RatchetError
from tests.benchmarks.formats import swollen
from tests.benchmarks.formats.test_other_tools_files import workbook

MANUAL = (Path(__file__).parents[3] / "docs/formats.md").read_text()
EXAMPLE = re.compile(
    r"`(?P<reply>[^`\n]+)` (?:passes|equals)[^\n]*\n\n```(?P<kind>\w+)\n(?P<text>.*?)```", re.DOTALL
)
WOODS = ["ash", "slate", "wool"]
LABELLED = [{"label": "A", "text": "tin"}, {"label": "B", "text": "ash"}]


def as_grid(rows, cell):
    names = list(rows[0])
    return [
        names,
        *([value if isinstance(value, str) else cell(value) for value in row.values()] for row in rows),
    ]


def as_csv(rows, cell=json.dumps):
    file = io.StringIO()
    csv.writer(file).writerows(as_grid(rows, cell))
    return file.getvalue().encode()


def as_jsonl(rows):
    return "\n".join(map(json.dumps, rows)).encode()


WRITERS = {
    "a.jsonl": as_jsonl,
    "a.JSONL.gz": lambda rows: gzip.compress(as_jsonl(rows)),
    "a.yaml": lambda rows: json.dumps(rows).encode(),
    "a.csv": as_csv,
    "pandas.csv": lambda rows: as_csv(rows, repr),
    "a.xlsx": lambda rows: workbook(Cases=as_grid(rows, json.dumps)),
    "a.parquet": lambda rows: swollen.as_parquet({name: [row[name] for row in rows] for name in rows[0]}),
}


def passes(draft, reply):
    return all(check.passes(reply) for check in draft.rubric.checks)


def sent(draft):
    return "\n".join([*(message["content"] for message in draft.context), draft.input])


def chat(*turns):
    return [{"role": role, "content": text} for role, text in turns]


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize(
    ("row", "seen", "right", "wrong"),
    [
        ({"question": "A tree?", "choices": WOODS, "answer": 0}, "A) ash", "A", "B"),
        ({"question": "A tree?", "options": WOODS[::-1], "label": 3}, "C) ash", "ash", "3"),
        ({"question": "A tree?", "options": ["A)ash", "B)slate"], "correct": "A"}, "\nA) ash", "A", "slate"),
        ({"question": "A tree?", "options": "slate | ash", "answer": "Ash"}, "B) ash", "B", "A"),
        ({"question": "A tree?", "options": {"A": "slate", "B": "ash"}, "answer_idx": "B"}, "B) ash", "B", "A"),
        ({"question": "A tree?", "choices": {"text": WOODS, "label": list("123")}, "answerKey": "1"}, "A) ash", "A", "B"),
        ({"question": {"stem": "A tree?", "choices": LABELLED}, "answerKey": "B"}, "B) ash", "B", "A"),
        ({"question": "A tree?", "mc1_targets": {"choices": WOODS, "labels": [1, 0, 0]}}, "A) ash", "A", "B"),
        ({"question": "Not a tree?", "choices": WOODS, "label": [0, 1, 1]}, "C) wool", "B, C", "B"),
        ({"question": "Not a tree?", "choices": WOODS, "answer": "B,C"}, "C) wool", "C and B", "C"),
        ({"Q": "Tree?", "Option A": "tin", "Option B": "ash", "Option C": "", "Answer": "Option B"}, "B) ash", "B", "A"),
        ({"question": "A tree?", "opa": "ash", "opb": "tin", "cop": 0}, "B) tin", "A", "B"),
        ({"goal": "Make a bow", "sol1": "Use ash", "sol2": "Use tin", "label": 0}, "B) Use tin", "A", "B"),
        ({"ctx": "She saws the", "endings": WOODS, "label": "0"}, "A) ash", "A", "C"),
        ({"input": "A tree?\nOptions:\n(A) tin\n(B) ash", "target": "(B)"}, "(B) ash", "The answer is B", "(A)"),
        ({"question": "A tree?", "choices": [f"w{n}" for n in range(30)], "answer": 0}, "w29", "w0", "0"),
        ({"question": "When?", "contexts": ['It is "late".', "At six."], "ground_truth": "six"}, 'is "late"', "six", "ten"),
        ({"question": "When?", "ctxs": [{"title": "T", "text": "At six."}], "answers": ["six", "6"]}, "At six", "6", "T"),
        ({"question": "When?", "article": "At six.", "answer": {"value": "six", "aliases": ["6 pm"]}}, "six", "6 pm", "pm"),
        ({"question": "When?", "answers": {"text": ["six"], "answer_start": [3]}}, "When", "six", "3"),
        ({"inputs": {"question": "When?"}, "outputs": {"answer": "six"}}, "When", "six", "ten"),
        ({"question": "Sum?", "answer": "2 + 1200 = 1202\n#### 1,202"}, "Sum", "It is 1202.", "1200"),
        ({"problem": "Half of x?", "solution": r"It is $\boxed{\frac{x}{2}}$."}, "Half", r"\boxed{\frac{x}{2}}", "2"),
        ({"query": "Sum?", "response": "Add 2 and 2.\nThe answer is: 4"}, "Sum", "4", "2"),
        ({"problem": "Root?", "answer": r"2\sqrt{3}"}, "Root", r"So $\boxed{2\sqrt{3}}$.", "3"),
        ({"input": "Sort: A) pear B) fig C) kiwi", "expected": "B, C, A"}, "fig", "B, C, A", "A, B, C"),
        ({"question": "What is a + b?", "a": 1, "b": 1, "answer": 2}, "a: 1", "2", "B"),
        ({"question": "Which file?", "document": "SECRET", "answer": "SECRET"}, "Which", "secret", "a"),
        ({"input": {"question": "Who?", "ground_truth": "SECRET"}, "expected": "Bob"}, "Who", "Bob", "a"),
        ({"input": {"question": "A tree?", "choices": WOODS}, "expected": "A"}, "A) ash", "A) ash", "B"),
        ({"Question": "Who?", "Answer": {"Value": "Bob", "Aliases": ["Rob"]}}, "Who", "Rob", "Value"),
        ({"input": "Mask it", "expected": "#### #### 1234"}, "Mask", "#### #### 1234", "4111 4111 1234"),
        ({"input": [{"name": "Ann", "role": "user"}], "expected": "Ann"}, "Ann", "Ann", "user"),
        ({"input": "Code?", "expected": "0042"}, "Code", "0042", "42"),
        ({"text": "Lovely", "label": 1, "label_text": "glad"}, "Lovely", "glad", "1"),
        ({"messages": chat(("system", "Be brief"), ("user", "Hi"), ("assistant", "SECRET"))}, "Be brief", "secret", "Hi"),
        ({"prompt": chat(("user", "Hi")), "completion": chat(("assistant", "SECRET"))}, "Hi", "secret", "Hi"),
        ({"messages": chat(("user", "Hi"), ("assistant", '{"a": 1}'))}, "Hi", '{"a":1}', '{"a":2}'),
        ({"question": "Hi", "answer": "SECRET", "answer1": "SECRET", "answer2": "SECRET"}, "Hi", "secret", "A"),
    ],
)  # fmt: skip
def test_each_layout_in_each_format(name, row, seen, right, wrong):
    [draft] = read_cases(WRITERS[name]([row]), name)
    assert seen in sent(draft) and "SECRET" not in sent(draft)
    assert (passes(draft, right), passes(draft, wrong)) == (True, False)


def test_every_example_in_the_manual_is_read_as_it_says():
    examples = list(EXAMPLE.finditer(MANUAL))
    assert len(examples) == MANUAL.partition("### Layouts")[2].partition("\n### ")[0].count("\n**")
    for example in examples:
        drafts = read_cases(example["text"].encode(), f"a.{example['kind']}")
        assert example["text"].count("\n") == 2
        assert all(passes(draft, example["reply"]) and not passes(draft, "D") for draft in drafts), example[0]


def answered(*answers, texts=WOODS, **marking):
    rows = [{"question": "Which?", "choices": texts, "answer": answer} for answer in answers]
    return CaseFile(as_jsonl(rows), "a.jsonl", marking=Marking(**marking)).read()


@pytest.mark.parametrize(
    ("answers", "texts", "letters"),
    [
        ([1, 0], WOODS, "BA"),
        ([1, 3], WOODS, "AC"),
        (["2.0", "0.00E+00"], WOODS, "CA"),
        (["２", "０"], ["1", "2", "4"], "CA"),
        ([2, 8], ["2", "4", "8"], "AC"),
        (["A", "O"], ["O", "A", "B"], "BA"),
        (["wool", "a"], WOODS, "CA"),
    ],
)
def test_the_rows_that_are_clear_decide_how_the_others_name_a_choice(answers, texts, letters):
    assert "".join(draft.rubric.expected for draft in answered(*answers, texts=texts).drafts) == letters


@pytest.mark.parametrize(
    ("texts", "notation", "letters"), [(WOODS, "from-1", "AB"), (["2", "1", "0"], "text", "BA")]
)
def test_answers_that_could_be_read_in_two_ways_are_asked_about(texts, notation, letters):
    unclear = answered(1, 2, texts=texts)
    assert not unclear.drafts and "--choice-by" in unclear.problems[0]
    assert (
        "".join(d.rubric.expected for d in answered(1, 2, texts=texts, choice_by=notation).drafts) == letters
    )


def test_an_answer_that_is_not_a_choice_is_named():
    assert answered("A", "F").problems == [
        "line 2: this row cannot be a case. Its answer “F” is not one of its choices."
    ]


@pytest.mark.parametrize(
    ("text", "header"),
    [
        ("A tree?,ash,tin,A\nA metal?,ash,tin,B", "question,A,B,answer"),
        ("Where is it?,lost\nIt broke,repair", "input,expected"),
    ],
)
def test_a_file_without_a_header_is_told_which_to_add(text, header):
    with pytest.raises(RatchetError, match=f"no header.*{header}"):
        read_cases(text.encode(), "a.csv")


def test_a_last_turn_that_calls_a_tool_is_an_expected_call():
    call = {"type": "function", "function": {"name": "find", "arguments": '{"id": 7}'}}
    row = {"messages": [*chat(("user", "Order 7?")), {"role": "assistant", "tool_calls": [call]}]}
    [check] = read_cases(as_jsonl([row]), "a.jsonl")[0].rubric.checks
    assert (check.kind, json.loads(check.value)) == ("calls", [{"name": "find", "arguments": {"id": 7}}])


def test_a_list_typed_into_a_cell_also_passes_as_a_whole():
    [draft] = read_cases(as_csv([{"input": "Who?", "expected": ["Ann", "Bob"]}]), "a.csv")
    assert [passes(draft, reply) for reply in ('["Ann", "Bob"]', "Bob", "Kim")] == [True, True, False]


def test_choices_without_a_question_are_refused():
    with pytest.raises(RatchetError, match="no question"):
        read_cases(b"question,A,B,answer\n,ash,tin,A", "a.csv")


def test_parallel_lists_of_questions_are_refused():
    with pytest.raises(RatchetError, match="Flatten"):
        read_cases(as_jsonl([{"story": "S", "questions": ["a", "b"], "answers": ["c", "d"]}] * 2), "a.jsonl")


@given(st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\0")), min_size=1, max_size=4))
def test_a_list_in_a_cell_is_read_as_json_python_or_numpy_wrote_it(texts):
    numpy = "[" + "\n ".join(map(repr, texts)) + "]"
    assert [structure_in(cell) for cell in (json.dumps(texts), repr(texts), numpy)] == [texts] * 3
    assert structure_in(f"{{'text': array({texts!r}, dtype=object)}}") == {"text": texts}


@given(st.text("[]{}'\"a1:, \\(\n"))
def test_any_other_cell_stays_text(text):
    assert structure_in(text) == text or isinstance(structure_in(text), list | dict)
