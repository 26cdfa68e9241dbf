"""The Reader seam: read a file's rows, whatever its format, without yet knowing what its columns mean."""

from collections.abc import Iterator
from itertools import islice
from pathlib import PurePath
from typing import Any, Protocol

from benchmarks.formats.grids import MOST_COLUMNS, IsKnown, Row, csv_rows, xlsx_rows
from harness import yamls
from harness.errors import RatchetError
from harness.text import check_size, decode, lines_of, parse_json, storable

LARGEST_FILE = 50 * 2**20
MOST_ROWS = 100_000
LIST_KEYS = ("tests", "cases", "samples", "examples", "data", "rows", "items")


class Reader(Protocol):
    def __call__(self, data: bytes, name: str, is_known: IsKnown, sheet: str) -> Iterator[Row]:
        """Yield the rows as they are read, so that a limit can stop it. Raise RatchetError, naming the place.

        `is_known` recognises column names, and `sheet` is the part of the file that the user named, if any.
        """


def _read_csv(data: bytes, name: str, is_known: IsKnown, sheet: str) -> Iterator[Row]:
    return csv_rows(data, name, is_known)


def _read_json(data: bytes, name: str, is_known: IsKnown, sheet: str) -> Iterator[Row]:
    return _json(decode(data, name), name)


def _read_yaml(data: bytes, name: str, is_known: IsKnown, sheet: str) -> Iterator[Row]:
    return _listed(yamls.load(decode(data, name), name, yamls.TextLoader), name)


# By the ending of the file's name.
READERS: dict[str, Reader] = {
    ".csv": _read_csv,
    ".tsv": _read_csv,
    ".txt": _read_csv,
    ".xlsx": xlsx_rows,
    ".json": _read_json,
    ".jsonl": _read_json,
    ".ndjson": _read_json,
    ".yaml": _read_yaml,
    ".yml": _read_yaml,
}
SUFFIXES = tuple(READERS)


def is_case_file(name: str) -> bool:
    return PurePath(name).suffix.lower() in READERS


def is_grid(name: str) -> bool:
    """Then every row has every column, even if it ends early."""
    return READERS.get(PurePath(name).suffix.lower()) in (_read_csv, xlsx_rows)


def read_rows(data: bytes, name: str, is_known: IsKnown, sheet: str = "") -> list[Row]:
    """`is_known` recognises column names, which tells the header from a title above it."""
    check_size(len(data), LARGEST_FILE, name)
    rows = list(islice(_rows(data, name, is_known, sheet), MOST_ROWS + 1))
    if len(rows) > MOST_ROWS:
        raise RatchetError(f"{name} has more than the limit of {MOST_ROWS:,} rows.")
    if not rows:
        raise RatchetError(
            f"{name} has no cases. It needs a header, such as input,expected, and a row for each case."
        )
    if len({column for row in rows for column in row.values}) > MOST_COLUMNS:
        raise RatchetError(f"{name} has more than the limit of {MOST_COLUMNS} columns.")
    return rows


def _rows(data: bytes, name: str, is_known: IsKnown, sheet: str) -> Iterator[Row]:
    reader = READERS.get(PurePath(name).suffix.lower())
    if reader is None:
        raise RatchetError(
            f"{name} is not a kind of file that Ratchet reads. Use one of: {', '.join(READERS)}."
        )
    return reader(data, name, is_known, sheet)


def _json(text: str, name: str) -> Iterator[Row]:
    """One document, or one object to a line. People use either file ending for both."""
    first = [line.strip() for _, line in islice(lines_of(text), 2)]
    if not first:
        return iter(())
    if len(first) == 2 and first[0].startswith("{") and first[0].endswith("}"):
        return _json_lines(text, name)
    return _listed(parse_json(text, name), name)


def _json_lines(text: str, name: str) -> Iterator[Row]:
    for number, line in lines_of(text):
        yield _record(parse_json(line, name, number), name, f"line {number}")


def _listed(document: Any, name: str) -> Iterator[Row]:
    defaults = None
    if isinstance(document, dict):
        defaults = document.get("defaultTest")
        document = _items_in(document, name)
    if not isinstance(document, list | None):
        raise RatchetError(f"{name} must hold a list of cases.")
    for number, item in enumerate(document or [], 1):
        if item is None:
            continue
        row = _record(item, name, f"item {number}")
        if defaults:
            row = Row(row.place, row.values | {"defaultTest": defaults})
        yield row


def _items_in(document: dict[Any, Any], name: str) -> list[Any]:
    for key in LIST_KEYS:
        if isinstance(document.get(key), list):
            return document[key]
    if isinstance(document.get("tests"), str):
        raise RatchetError(f"{name} keeps its tests in {document['tests']}. Import that file instead.")
    return _by_row(document)


def _by_row(document: dict[Any, Any]) -> list[dict[Any, Any]]:
    """One case; or a table stored column by column, as pandas writes it."""
    columns = [_without_row_numbers(column) for column in document.values()]
    if columns and all(isinstance(column, list) and len(column) == len(columns[0]) for column in columns):
        rows = [dict(zip(document, row, strict=True)) for row in zip(*columns, strict=True)]
        # A lone case whose input is a list of messages has this shape too.
        if not any(isinstance(value, dict) and "role" in value for row in rows for value in row.values()):
            return rows
    return [document]


def _without_row_numbers(column: Any) -> Any:
    if isinstance(column, dict) and all(str(key).isdecimal() for key in column):
        return list(column.values())
    return column


def _record(value: Any, name: str, place: str) -> Row:
    if not isinstance(value, dict):
        raise RatchetError(
            f'{name}, {place} must have named fields, such as {{"input": "…", "expected": "…"}}.'
        )
    return Row(place, {storable(str(key)).strip(): item for key, item in value.items()})
