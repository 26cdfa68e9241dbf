import csv
import io
import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.formats.case_files import read_cases
from harness.errors import RatchetError

CLEAN = [("Hello, world", "007"), ("Café; 好", "no")]


def pairs(data, name="cases.csv"):
    drafts = read_cases(data.encode() if isinstance(data, str) else data, name)
    return [(draft.input, draft.rubric.expected) for draft in drafts]


@pytest.mark.parametrize(
    "data",
    [
        '\ufeffinput,expected\r\n"Hello, world",007\r\nCafé; 好,no\r\n',
        'INPUT;Expected\nHello, world;007\n"Café; 好";no',
        "input\texpected\nHello, world\t007\nCafé; 好\tno\n".encode("utf-16"),
        'Routing cases, March,\n\ninput,expected,\n,,\n"Hello, world",007,\n\nCafé; 好,no,\n',
        "sep=|\nexpected|input\n007|Hello, world\nno|Café; 好\n",
        'expected, input\n007, "Hello, world"\nno, Café; 好\n',
        'input,expected\r"Hello, world",007\rinput,expected\rCafé; 好,no\r',
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(data):
    assert pairs(data) == CLEAN


@pytest.mark.parametrize(
    ("data", "name", "cause"),
    [
        ('input,expected\n"two\nlines",a\nb,c,d\n', "a.csv", "line 4: there are more fields"),
        ('input,expected\nfine,a\n"never closed,b\n', "a.csv", "line 3: a quoted cell"),
        ("input,expected\nfine,a\nlonely\n", "a.csv", "line 3"),
        ("input,expected,Input\na,b,c\n", "a.csv", "2 columns called"),
        ("input,expected\n", "a.csv", "no cases"),
        ("", "a.csv", "no cases"),
        ("input,expected\ncafé,a".encode("cp1252"), "a.csv", "not UTF-8 text .see line 2"),
        ("input,expected,split\na,b,later\n", "a.csv", "is not a split"),
        ('{"input": "a", "expected": "b"}\n{oops', "a.jsonl", "line 2 is not valid JSON"),
        ("[1]\n", "a.jsonl", "named fields"),
        ("[" * 5000, "a.jsonl", "nested too deeply"),
        ('{"input": "\\ud800", "expected": "b"}', "a.jsonl", "not text"),
        ("input,expected\na,b\n", "a.pdf", "not a kind of file"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(data, name, cause):
    with pytest.raises(RatchetError, match=cause):
        pairs(data, name)


cell = st.text(st.characters(codec="utf-8", exclude_characters="\x00"), min_size=1).filter(str.strip)
rows = st.lists(st.tuples(cell, cell), min_size=1, max_size=6)


@given(rows, st.sampled_from(",;\t|"))
def test_csv_text_is_kept_exactly(cases, separator):
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows([("input", "expected"), *cases])
    assert pairs(file.getvalue()) == cases


@given(rows)
def test_jsonl_text_is_kept_exactly(cases):
    lines = [json.dumps({"input": a, "expected": b}, ensure_ascii=False) for a, b in cases]
    assert pairs("\n".join(lines), "cases.jsonl") == cases


@given(st.text('input,expected;"\n\r {}[]:'), st.sampled_from(["a.csv", "a.jsonl"]))
def test_any_text_gives_cases_or_a_message(text, name):
    with suppress(RatchetError):
        assert pairs(f"input,expected\n{text}" if name == "a.csv" else text, name)
