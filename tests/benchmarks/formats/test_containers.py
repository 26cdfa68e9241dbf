"""Encodings, compression and Parquet, and the limits on what a file expands to."""

import datetime
import gzip
import json
from decimal import Decimal

import pyarrow
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from benchmarks.formats.case_files import CaseFile, read_cases
from harness.errors import RatchetError
from tests.benchmarks.formats import swollen
from tests.benchmarks.formats.test_other_tools_files import workbook
from tests.forms import press, words

GERMAN = "input;expected\nGröße?;5 €\n"


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le"])
def test_another_encoding_is_refused_until_it_is_named(command, agent, tmp_path, encoding):
    (path := tmp_path / "a.csv").write_bytes(GERMAN.encode(encoding))
    assert "--encoding" in command("import_benchmark", "router", path)["error"]
    command("import_benchmark", "router", path, "--encoding", encoding)
    assert agent.benchmarks.get().cases().get().input == "Größe?"


@pytest.mark.parametrize("encoding", ["klingon", "zip", "a\0"])
def test_an_unknown_encoding_is_named(encoding):
    with pytest.raises(RatchetError, match="no encoding called"):
        CaseFile(b"input,expected\na,b", "a.csv", encoding=encoding)


def test_a_byte_order_mark_outranks_the_option():
    assert CaseFile(GERMAN.encode("utf-8-sig"), "a.csv", encoding="cp1252").read().drafts[0].input == "Größe?"


def test_the_preview_has_a_menu_of_encodings(owner, agent):
    upload = SimpleUploadedFile("a.csv", GERMAN.encode("cp1252"))
    url = owner.post("/agents/router/new-benchmark/", {"file": upload}).url
    assert "is not UTF-8 text" in words(owner.get(url)) and 'value="cp1252"' in owner.get(url).text
    press(owner.get(url + "&encoding=cp1252"), "Import")
    assert agent.benchmarks.get().cases().get().input == "Größe?"


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.csv.gz", gzip.compress(GERMAN.encode())[:-6], "truncated or damaged"),
        ("a.parquet", b"input,expected", "not a Parquet file"),
        ("a.parquet", swollen.as_parquet({"input": [b"\xff\xd8"], "expected": ["cat"]}), "row 1.*not text"),
        (
            "a.xlsx",
            swollen.workbook([swollen.shared(0) + swollen.shared(0) + '<c r="ZZ2"><v>1</v></c>']),
            "more fields",
        ),
    ],
    ids=range(4),
)
def test_a_file_that_cannot_be_read_says_why(name, data, cause):
    with pytest.raises(RatchetError, match=cause):
        read_cases(data, name)


def test_parquets_own_types_are_read_as_a_person_would_type_them():
    columns = {"input": [datetime.date(2026, 3, 1)], "context": [float("nan")], "expected": [Decimal("3.50")]}
    [draft] = read_cases(swollen.as_parquet(columns), "a.parquet")
    assert (draft.input, draft.rubric.expected) == ("2026-03-01", "3.50")


def test_a_32_bit_float_keeps_its_digits():
    columns = {"input": ["Pi?"], "expected": pyarrow.array([3.14], "float32")}
    assert read_cases(swollen.as_parquet(columns), "a.parquet")[0].rubric.expected == "3.14"


def test_the_preview_asks_which_sheet(owner, agent):
    sheets = {title: [["input", "expected"], [title, "a"]] for title in ("One", "Q & A")}
    upload = SimpleUploadedFile("a.xlsx", workbook(**sheets))
    url = owner.post("/agents/router/new-benchmark/", {"file": upload}).url
    assert "sheet=Q+%26+A" in owner.get(url).text
    press(owner.get(url + "q+%26+a"), "Import")
    assert agent.benchmarks.get().cases().get().input == "Q & A"


def test_a_hugging_face_class_is_known_by_its_name():
    features = {"text": {"_type": "Value"}, "label": {"_type": "ClassLabel", "names": ["sad", "glad"]}}
    table = pyarrow.table({"text": ["Lovely"], "label": [1]})
    described = table.replace_schema_metadata({"huggingface": json.dumps({"info": {"features": features}})})
    assert read_cases(swollen.as_parquet(described), "a.parquet")[0].rubric.expected == "glad"


def test_empty_cells_far_to_the_right_cost_nothing():
    assert len(read_cases(swollen.FILES["last_column.xlsx"](), "a.xlsx")) == 1


@pytest.mark.parametrize("name", sorted(swollen.FILES.keys() - {"last_column.xlsx"}))
def test_a_file_that_stands_for_too_much_is_refused_by_a_limit(name):
    with pytest.raises(RatchetError, match=r"^[^\n]* than the limit"):
        read_cases(swollen.FILES[name](), name)
