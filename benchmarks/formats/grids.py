"""Rows from a grid of cells, such as a CSV file, where the header has to be found first."""

import csv
import io
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from benchmarks.formats.limits import MOST_COLUMNS, Expansion, check_columns
from harness.errors import RatchetError
from harness.text import decode, trim

SEPARATORS = ",;\t|"
# How far down a header may be, under titles and notes.
HEADER_WITHIN = 30
MOST_FULL_TITLES = 3
EMPTY_CELLS_TO_A_VALUE = 5

Cells = list[str]
IsKnown = Callable[[str], bool]


@dataclass(frozen=True)
class Row:
    # Where a person will find it, such as "line 7".
    place: str
    values: dict[str, Any]
    # Why it cannot be a case, where that is known already.
    problem: str = ""


class _Score(NamedTuple):
    """How much a row looks like a header. Scores compare in the order of these fields."""

    known_columns: int
    regular_rows: int


class _Header(NamedTuple):
    score: _Score
    position: int


def csv_rows(data: bytes, name: str, is_known: IsKnown) -> Iterator[Row]:
    text = decode(data, name)
    for separator in SEPARATORS:
        # Excel pads rows with empty cells, which cost little.
        filled = text.count(separator) - 2 * text.count(separator * 2)
        Expansion(name).count(max(filled, text.count(separator) // EMPTY_CELLS_TO_A_VALUE))
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    tops = {separator: list(islice(_split(text, separator, name), HEADER_WITHIN)) for separator in SEPARATORS}
    separator = max(tops, key=lambda separator: find_header(tops[separator], is_known).score)
    top = tops[separator]
    if not top:
        return
    line, header = top[find_header(top, is_known).position]
    # "input, expected" was typed with a space after each comma, and so were its rows.
    spaced = len(header) > 1 and all(cell.startswith(" ") for cell in header[1:])
    rows = _split(text, separator, name, spaced=spaced, strict_from=line)
    yield from under_header(rows, line, name, "line")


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
            if any(map(str.strip, cells)):
                yield line, cells
            line = skipped + reader.line_num + 1
    except csv.Error:
        raise RatchetError(
            f'{name}, line {line}: a quoted cell is not closed properly. Inside quotes, write " as "".'
        ) from None


def find_header(top: list[tuple[int, Cells]], is_known: IsKnown) -> _Header:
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


def under_header(rows: Iterable[tuple[int, Cells]], start: int, name: str, unit: str) -> Iterator[Row]:
    header: Cells = []
    for line, cells in rows:
        if line < start:
            continue
        if not header:
            header = _column_names(cells, name)
            width = max(position for position, column in enumerate(header, 1) if column)
            header = header[:width]
        elif [cell.strip() for cell in cells[:width]] != header:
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
    check_columns([column for column in header if column], name)
    for column, times in Counter(column.casefold() for column in header if column).items():
        if times > 1:
            raise RatchetError(
                f"{name} has {times} columns called “{trim(column, 60)}”. Give each its own name, "
                "or if it has no header, add one, such as input,expected."
            )
    return header
