"""Rows from a grid of cells, such as a CSV file, where the header has to be found first."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from benchmarks.formats.limits import Expansion, check_columns
from harness.errors import RatchetError
from harness.grids import SEPARATORS, Cells, IsKnown, find_layout, split
from harness.text import decode, trim

EMPTY_CELLS_TO_A_VALUE = 5


@dataclass(frozen=True)
class Row:
    # Where a person will find it, such as "line 7".
    place: str
    values: dict[str, Any]
    # Why it cannot be a case, where that is known already.
    problem: str = ""


def csv_rows(data: bytes, name: str, is_known: IsKnown) -> Iterator[Row]:
    text = decode(data, name)
    for separator in SEPARATORS:
        # Excel pads rows with empty cells, which cost little.
        filled = text.count(separator) - 2 * text.count(separator * 2)
        Expansion(name).count(max(filled, text.count(separator) // EMPTY_CELLS_TO_A_VALUE))
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    layout = find_layout(text, name, is_known)
    if layout is None:
        return
    rows = split(text, layout.separator, name, spaced=layout.spaced, strict_from=layout.header_line)
    yield from under_header(rows, layout.header_line, name, "line")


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
