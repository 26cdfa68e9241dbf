"""Files under the limit of size that stand for far more than they hold."""

import gzip
import io
import json
import zipfile

import pyarrow
from openpyxl import Workbook
from pyarrow import parquet

MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
SHARED_STRINGS = (
    '<Override PartName="/xl/sharedStrings.xml" '
    'ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"/></Types>'
)


def workbook(rows, *texts):
    """Each row is XML, in which `shared(n)` is a cell with the nth of input, expected and `texts`."""
    blank = io.BytesIO()
    Workbook().save(blank)
    strings = "".join(f"<si><t>{text}</t></si>" for text in ("input", "expected", *texts))
    cells = "".join(f"<row>{row}</row>" for row in (shared(0) + shared(1), *rows))
    with zipfile.ZipFile(blank) as old:
        parts = {name: old.read(name).decode() for name in old.namelist()}
    parts["xl/sharedStrings.xml"] = f'<sst xmlns="{MAIN}">{strings}</sst>'
    parts["xl/worksheets/sheet1.xml"] = (
        f'<worksheet xmlns="{MAIN}"><sheetData>{cells}</sheetData></worksheet>'
    )
    if "sharedStrings" not in parts["[Content_Types].xml"]:
        parts["[Content_Types].xml"] = parts["[Content_Types].xml"].replace("</Types>", SHARED_STRINGS)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as new:
        for name, text in parts.items():
            new.writestr(name, text)
    return file.getvalue()


def shared(number):
    return f'<c t="s"><v>{number}</v></c>'


def as_parquet(columns, **options):
    file = io.BytesIO()
    parquet.write_table(pyarrow.table(columns), file, compression="zstd", **options)
    return file.getvalue()


def repeated(text, times):
    return pyarrow.DictionaryArray.from_arrays([0] * times, [text])


def default_assertions(assertions, tests):
    asserting = "  - {type: contains, value: a}\n" * assertions
    return f"defaultTest:\n  assert:\n{asserting}tests:\n".encode() + b"- vars: {q: a}\n" * tests


def doubling_references():
    parts = {f"p{n}": [{"$ref": f"#/parts/p{n - 1}"}] * 10 for n in range(1, 15)}
    test = {"vars": {"q": {"$ref": "#/parts/p14"}}, "assert": [{"type": "is-json"}]}
    return json.dumps({"parts": {"p0": "a"} | parts, "tests": [test]}).encode()


def promptfoo(**config):
    return json.dumps({"defaultTest": {"assert": [{"type": "is-json"}]}, "tests": []} | config).encode()


FILES = {
    "shared_string.xlsx": lambda: workbook([shared(2) + shared(1)] * 4000, "word " * 6000),
    "last_column.xlsx": lambda: workbook(
        [shared(2) * 2, *(f'<c r="XFD{n}"/>' for n in range(3, 20_003))], "a"
    ),
    "one_row.xlsx": lambda: workbook(["<c/>" * 3_000_000]),
    "default_assertions.yaml": lambda: default_assertions(2000, 2000),
    "long_list.yaml": lambda: b"[" + b"1," * 3_000_000 + b"]",
    "empty_objects.json": lambda: b"[" + b"{}," * 15_000_000 + b"{}]",
    "empty_objects.jsonl": lambda: b"{}\n" * 15_000_000,
    "commas.csv": lambda: b"input,expected\n" + b"," * 45_000_000,
    "cells.csv": lambda: b"input,expected\n" + b"ab," * 15_000_000,
    "zeros.jsonl.gz": lambda: gzip.compress(b" " * 2**20) * 2000,
    "shared_string.parquet": lambda: as_parquet(
        {"input": repeated("word " * 200_000, 90_000), "expected": ["a"] * 90_000}, store_schema=False
    ),
    "shared_in_a_list.parquet": lambda: as_parquet(
        {"input": pyarrow.ListArray.from_arrays([0, 90_000], repeated("word " * 200_000, 90_000))},
        store_schema=False,
    ),
    "shared_prefix.parquet": lambda: as_parquet(
        {"input": ["word " * 20_000] * 1000}, use_dictionary=False, column_encoding="DELTA_BYTE_ARRAY"
    ),
    "nulls.parquet": lambda: as_parquet(
        {"input": pyarrow.ListArray.from_arrays([0, 20_000_000], pyarrow.nulls(20_000_000))}
    ),
    "references.json": doubling_references,
    "scenarios.json": lambda: promptfoo(
        scenarios=[{"config": [{}] * 3000, "tests": [{"vars": {"q": "a"}}] * 3000}]
    ),
    "combinations.json": lambda: promptfoo(tests=[{"vars": {f"v{n}": list("abcdefghij") for n in range(9)}}]),
    "long_prompt.json": lambda: promptfoo(
        prompts=["word " * 30_000 + "{{q}}"], tests=[{"vars": {"q": "a"}}] * 9000
    ),
    "filled_variables.json": lambda: promptfoo(
        tests=[{"vars": {"a": "{{b}}" * 400, "b": "word " * 90}}] * 5000
    ),
    "overfilled.json": lambda: promptfoo(
        prompts=["{{q}}" * 4000], tests=[{"vars": {"q": "word " * 20}}] * 50_000
    ),
    "shared_passage.json": lambda: json.dumps(
        [{"context": "word " * 30_000, "qas": [{"question": "a", "answer": "b"}] * 9000}]
    ).encode(),
}
