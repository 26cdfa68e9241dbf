"""The Reader seam: read a file's rows, whatever its format, without yet knowing what its columns mean."""

import gzip
import io
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path, PurePath
from typing import Any, Protocol

from benchmarks.formats import nesting, promptfoo_configs
from benchmarks.formats.grids import IsKnown, Row, csv_rows
from benchmarks.formats.limits import LARGEST_FILE, MOST_LINES, MOST_ROWS, Expansion, TooLarge, check_columns
from benchmarks.formats.parquet import parquet_rows
from benchmarks.formats.promptfoo_files import Folder
from benchmarks.formats.references import References
from benchmarks.formats.workbooks import xlsx_rows
from harness import yamls
from harness.errors import RatchetError
from harness.llm.calls import Message
from harness.text import NotText, check_size, decode, lines_of, parse_json, storable

LIST_KEYS = ("tests", "cases", "samples", "examples", "data", "rows", "items", "questions", "goldens")


class Reader(Protocol):
    def __call__(self, data: bytes, name: str, is_known: IsKnown, sheet: str) -> Iterator[Row]:
        """Yield the rows as they are read, so that a limit can stop it. Raise RatchetError, naming the place.

        `is_known` recognises column names, and `sheet` is the part of the file that the user named, if any.
        """


@dataclass(frozen=True)
class Document(Row):
    """In place of its rows, a reader of JSON or YAML yields all that it parsed."""

    content: Any = None


@dataclass
class Table:
    rows: list[Row] = field(default_factory=list)
    # What the file holds beside its rows and has no use here, by name.
    unused: list[str] = field(default_factory=list)
    # A promptfoo config's, with its {{variables}} unfilled.
    prompt: list[Message] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def _read_csv(data: bytes, name: str, is_known: IsKnown, sheet: str) -> Iterator[Row]:
    return csv_rows(data, name, is_known)


def _read_json(data: bytes, name: str, is_known: IsKnown, sheet: str) -> Iterator[Row]:
    """One document, or one object to a line. People use either file ending for both."""
    text = decode(data, name)
    first = [line.strip() for _, line in islice(lines_of(text), 2)]
    if len(first) == 2 and first[0].startswith("{") and first[0].endswith("}"):
        for number, line in lines_of(text):
            yield _record(parse_json(line, name, number), name, f"line {number}")
    elif first:
        yield Document("", {}, content=parse_json(text, name))


def _read_yaml(data: bytes, name: str, is_known: IsKnown, sheet: str) -> Iterator[Row]:
    yield Document("", {}, content=yamls.load(decode(data, name), name, yamls.TextLoader))


# By the ending of the file's name, before any .gz.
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
    ".parquet": parquet_rows,
}
SUFFIXES = tuple(READERS)


def _reader_of(name: str) -> Reader | None:
    return READERS.get(PurePath(name.lower().removesuffix(".gz")).suffix)


def is_case_file(name: str) -> bool:
    return _reader_of(name) is not None


def is_grid(name: str) -> bool:
    """Then every row has every column, even if it ends early."""
    return _reader_of(name) in (_read_csv, xlsx_rows)


def is_text(name: str) -> bool:
    return _reader_of(name) in (_read_csv, _read_json, _read_yaml)


def read_rows(data: bytes, name: str, is_known: IsKnown, sheet: str = "") -> list[Row]:
    return read_table(data, name, is_known, sheet).rows


def read_table(
    data: bytes, name: str, is_known: IsKnown, sheet: str = "", encoding: str = "", folder: Path | None = None
) -> Table:
    """`is_known` recognises column names, which tells the header from a title above it.

    `folder` is the file's own, if it is on this machine. A promptfoo file may point to others there.
    """
    table = Table()
    files = Folder(folder, name, lambda data, name: _rows_alone(data, name, is_known, encoding), encoding)
    expansion = Expansion(name)
    names: set[str] = set()
    for row in _all_rows(_read(data, name, is_known, sheet, encoding), name, files, table):
        table.rows.append(row)
        if len(table.rows) > MOST_ROWS:
            raise TooLarge(f"{name} has more than the limit of {MOST_ROWS:,} rows.")
        if not names.issuperset(row.values):
            names.update(row.values)
            check_columns(list(names), name)
        expansion.add(list(row.values.values()))
    if not table.rows:
        raise RatchetError(
            f"{name} has no cases. It needs a header, such as input,expected, and a row for each case."
        )
    return table


def _read(data: bytes, name: str, is_known: IsKnown, sheet: str, encoding: str) -> Iterator[Row]:
    reader = _reader_of(name)
    if reader is None:
        raise RatchetError(
            f"{name} is not a kind of file that Ratchet reads. Use one of: {', '.join(READERS)}, packed as .gz or not."
        )
    check_size(len(data), LARGEST_FILE, name)
    # A browser may unpack a download and keep its name.
    if data.startswith(b"\x1f\x8b"):
        data = _unpacked(data, name)
    if is_text(name):
        data = _as_utf8(data, name, encoding)
        if max(data.count(b"\n"), data.count(b"\r")) > MOST_LINES:
            raise TooLarge(f"{name} has more than the limit of {MOST_LINES:,} lines.")
    return reader(data, name, is_known, sheet)


def _unpacked(data: bytes, name: str) -> bytes:
    try:
        unpacked = gzip.GzipFile(fileobj=io.BytesIO(data)).read(LARGEST_FILE + 1)
    except (OSError, EOFError, zlib.error):
        raise RatchetError(f"{name} is truncated or damaged. Pack it again.") from None
    check_size(len(unpacked), LARGEST_FILE, f"Unpacked, {name}")
    return unpacked


def _as_utf8(data: bytes, name: str, encoding: str) -> bytes:
    way_out = (
        "Or name its encoding with --encoding, or in the preview's menu. Excel on Windows often saves cp1252."
    )
    try:
        text = decode(data, name, encoding or "UTF-8")
    except NotText as error:
        raise NotText(f"{error} {way_out}") from None
    if "\0" in text[:2]:
        raise NotText(f"{name} is not {encoding or 'UTF-8'} text (see line 1). Save it as UTF-8. {way_out}")
    return text.encode(errors="replace")


def _all_rows(read: Iterator[Row], name: str, files: Folder, table: Table) -> Iterator[Row]:
    for item in read:
        if not isinstance(item, Document):
            yield from _cases_in(item, files)
        elif promptfoo_configs.is_config(item.content):
            config = promptfoo_configs.Config(item.content, name, files)
            table.unused = config.unused()
            table.prompt, table.notes = config.prompt()
            yield from config.rows()
        else:
            items, table.unused = _items_in(item.content, name)
            for row in _numbered(items, name):
                yield from _cases_in(row, files)


def _cases_in(row: Row, files: Folder) -> Iterator[Row]:
    if promptfoo_configs.is_test(row.values):
        return promptfoo_configs.cases_in(row, files)
    return nesting.cases_in(row)


def _rows_alone(data: bytes, name: str, is_known: IsKnown, encoding: str) -> Iterator[Row]:
    """For a file of tests that a promptfoo config points to."""
    for item in _read(data, name, is_known, "", encoding):
        if isinstance(item, Document):
            yield from _numbered(_items_in(References(item.content, name).followed(), name)[0], name)
        else:
            yield item


def _numbered(items: list[Any], name: str) -> Iterator[Row]:
    for number, item in enumerate(items, 1):
        if item is not None:
            yield _record(item, name, f"item {number}")


def _items_in(document: Any, name: str) -> tuple[list[Any], list[str]]:
    """The cases, and the keys that stand beside them."""
    if isinstance(document, list | None):
        return document or [], []
    if not isinstance(document, dict):
        raise RatchetError(f"{name} must hold a list of cases.")
    for key in LIST_KEYS:
        listed = document.get(key)
        if isinstance(listed, list) and (
            key != "questions" or all(isinstance(item, dict) for item in listed)
        ):
            return listed, [storable(str(other)) for other in document if other != key]
    return _by_row(document), []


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
