"""Rows as CSV or JSONL."""

import csv
import io
import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

from harness.text import storable

# A spreadsheet runs a cell that starts like this, such as "=A1+1". An apostrophe in front keeps it text.
FORMULA = re.compile(
    r"""
    (?! -\d+ (\.\d+)? \Z )  # not a negative number
    '* \s*
    [=+\-@\t\r＝＋－＠]
    """,
    re.VERBOSE,
)


def defuse(text: str) -> str:
    if FORMULA.match(text):
        return f"'{text}"
    return text


def undefuse(text: str) -> str:
    if text.startswith("'") and FORMULA.match(text[1:]):
        return text[1:]
    return text


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return defuse(value)
    return value


def to_csv(columns: Sequence[str], rows: Iterable[dict[str, Any]]) -> bytes:
    file = io.StringIO()
    writer = csv.writer(file)
    writer.writerow(columns)
    for row in rows:
        writer.writerow([_cell(row[column]) for column in columns])
    # Without the byte-order mark, Excel does not read it as UTF-8.
    return storable(file.getvalue()).encode("utf-8-sig")


def to_jsonl(rows: Iterable[dict[str, Any]]) -> bytes:
    return b"".join(storable(json.dumps(row, ensure_ascii=False)).encode() + b"\n" for row in rows)
