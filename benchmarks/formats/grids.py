"""Rows from CSV and Excel files, where the header has to be found first."""

import csv
import io
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, time
from itertools import islice
from typing import Any, NamedTuple

from harness import archives
from harness.errors import RatchetError
from harness.text import decode

MOST_COLUMNS = 200
LARGEST_WORKBOOK = 200 * 2**20
LAST_EXCEL_ROW = 2**20
SEPARATORS = ",;\t|"
# How far down a header may be, under titles and notes.
HEADER_WITHIN = 30
MOST_FULL_TITLES = 3

Cells = list[str]
IsKnown = Callable[[str], bool]


@dataclass(frozen=True)
class Row:
    # Where a person will find it, such as "line 7".
    place: str
    values: dict[str, Any]


class _Score(NamedTuple):
    """How much a row looks like a header. Scores compare in the order of these fields."""

    known_columns: int
    regular_rows: int


class _Header(NamedTuple):
    score: _Score
    position: int


def csv_rows(data: bytes, name: str, is_known: IsKnown) -> Iterator[Row]:
    text = decode(data, name)
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    tops = {separator: list(islice(_split(text, separator, name), HEADER_WITHIN)) for separator in SEPARATORS}
    separator = max(tops, key=lambda separator: _find_header(tops[separator], is_known).score)
    top = tops[separator]
    if not top:
        return
    line, header = top[_find_header(top, is_known).position]
    # "input, expected" was typed with a space after each comma, and so were its rows.
    spaced = len(header) > 1 and all(cell.startswith(" ") for cell in header[1:])
    rows = _split(text, separator, name, spaced=spaced, strict_from=line)
    yield from _under_header(rows, line, name, "line")


def _split(
    text: str, separator: str, name: str, *, spaced: bool = False, strict_from: int | None = None
) -> Iterator[tuple[int, Cells]]:
    """Yield each row that is not blank, with the line that it starts on."""
    lines = io.StringIO(text, newline="")
    skipped = (strict_from or 1) - 1
    reader = csv.reader(
        islice(lines, skipped, None),
        delimiter=separator,
        skipinitialspace=spaced,
        strict=strict_from is not None,
    )
    line = skipped + 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield line, cells
            line = skipped + reader.line_num + 1
    except csv.Error:
        raise RatchetError(
            f'{name}, line {line}: a quoted cell is not closed properly. Inside quotes, write " as "".'
        ) from None


def _find_header(top: list[tuple[int, Cells]], is_known: IsKnown) -> _Header:
    if not top:
        return _Header(_Score(0, 0), 0)
    widths = [sum(bool(cell.strip()) for cell in cells) for _, cells in top]
    rows_of_width = Counter(widths)
    usual = max(rows_of_width, key=lambda width: (width > 1, rows_of_width[width], width))
    regular_rows = rows_of_width[usual] if usual > 1 else 0
    # The header is the first row that names a known column, or else the first of full width. Only a few
    # full rows may be taken for titles, or a case that reads like a header would hide those above it.
    known = [len({cell for cell in cells[:MOST_COLUMNS] if is_known(cell)}) for _, cells in top]
    full = [position for position, width in enumerate(widths) if width >= min(usual, 2)]
    first_full = next(position for position, width in enumerate(widths) if width >= usual)
    within = first_full + MOST_FULL_TITLES
    position = next((position for position in full if known[position] and position <= within), first_full)
    return _Header(_Score(known[position], regular_rows), position)


def _under_header(rows: Iterable[tuple[int, Cells]], start: int, name: str, unit: str) -> Iterator[Row]:
    header: Cells = []
    for line, cells in rows:
        if line < start:
            continue
        if not header:
            header = _column_names(cells, name)
            width = max(position for position, column in enumerate(header, 1) if column)
        elif [cell.strip() for cell in cells] != header:
            if any(cell.strip() for cell in cells[width:]):
                raise RatchetError(
                    f"{name}, {unit} {line}: there are more fields than the header has columns. "
                    "If a cell contains the separator, put it in double quotes."
                )
            yield Row(f"{unit} {line}", _by_column(header, cells))


def _by_column(header: Cells, cells: Cells) -> dict[str, str]:
    values = {}
    for number, (column, cell) in enumerate(zip(header, cells, strict=False), 1):
        if column:
            values[column] = cell
        elif cell.strip():
            values[f"column {number}"] = cell
    return values


def _column_names(cells: Cells, name: str) -> Cells:
    header = [cell.strip() for cell in cells]
    if sum(map(bool, header)) > MOST_COLUMNS:
        raise RatchetError(f"{name} has more than the limit of {MOST_COLUMNS} columns.")
    for column, times in Counter(column.casefold() for column in header if column).items():
        if times > 1:
            raise RatchetError(f"{name} has {times} columns called “{column}”. Give each its own name.")
    return header


def xlsx_rows(data: bytes, name: str, is_known: IsKnown, sheet: str = "") -> Iterator[Row]:
    from openpyxl import load_workbook

    # A workbook is a zip, and can be a bomb like any other.
    archives.read_archive(data, name, LARGEST_WORKBOOK)
    try:
        with warnings.catch_warnings(action="ignore"):
            book = load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            tops = {page.title: list(islice(_cells(page), HEADER_WITHIN)) for page in book.worksheets}
            tops = {title: top for title, top in tops.items() if top}
            sheet = _choose_sheet(tops, name, is_known, sheet)
            top = tops[sheet]
            start, _ = top[_find_header(top, is_known).position]
            yield from _under_header(_cells(book[sheet]), start, name, "row")
    except RatchetError:
        raise
    except Exception:
        # openpyxl has no error class of its own for a damaged file.
        raise RatchetError(
            f"{name} is not a workbook that can be read. Save it again as .xlsx or CSV."
        ) from None


def _choose_sheet(tops: dict[str, list[tuple[int, Cells]]], name: str, is_known: IsKnown, wanted: str) -> str:
    if not tops:
        raise RatchetError(f"{name} is empty.")
    likely = [title for title, top in tops.items() if _find_header(top, is_known).score.known_columns > 1]
    if not likely:
        likely = list(tops)
    if wanted in tops or (not wanted and len(likely) == 1):
        return wanted or likely[0]
    raise RatchetError(f"Name the sheet of {name} that holds the cases (--sheet). It has: {', '.join(tops)}.")


def _cells(page: Any) -> Iterator[tuple[int, Cells]]:
    page.reset_dimensions()  # Some programs record a wrong size.
    for number, row in enumerate(islice(page.iter_rows(), LAST_EXCEL_ROW), 1):
        cells = [_shown(cell) for cell in row[: MOST_COLUMNS + 1]]
        if any(cell.strip() for cell in cells):
            yield number, cells


def _shown(cell: Any) -> str:
    """A cell as the spreadsheet shows it, for the formats that change its meaning."""
    value = cell.value
    if value is None or isinstance(value, str):
        return re.sub("_x000D_", "", value or "")
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime):
        return str(value.date() if value.time() == time() else value)
    if not isinstance(value, int | float):
        return str(value)
    return _shown_number(value, cell.number_format)


def _shown_number(value: float, number_format: str) -> str:
    # Such as 000, 0.00 or 0.0%.
    fixed = re.fullmatch(r"(0+)(?:\.(0+))?(%?)", number_format)
    if not fixed:
        return f"{value:.15g}"
    whole, decimals, percent = fixed.groups(default="")
    if percent:
        value *= 100
    return f"{value:0{len(whole)}.{len(decimals)}f}{percent}"
