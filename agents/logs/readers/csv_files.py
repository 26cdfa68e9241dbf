"""Records from a CSV file of any size."""

import csv
from collections import Counter, deque
from collections.abc import Iterator
from typing import TextIO

from agents.logs.past_replies import Unreadable
from agents.logs.readers.records import LONGEST_RECORD, NOT_TEXT, Record, problem_in
from agents.logs.readers.streams import BAD_BYTES, next_line
from harness.errors import RatchetError
from harness.grids import Cells, IsKnown, Layout, find_layout
from harness.text import storable, trim

MOST_COLUMNS = 1000
NOT_CLOSED = 'a quoted cell is not closed properly. Inside quotes, write " as "".'
TOO_WIDE = "it has more cells than the header. If a cell contains the separator, put it in double quotes."
LEFT_OVER = "it seems to be part of the broken row above."


class _Lines:
    """Feeds the csv module, and remembers the lines of the row at hand."""

    def __init__(self, text: TextIO) -> None:
        self.text = text
        self.number = 0
        self.of_row: list[str] = []
        self.size = 0
        self.given_back: deque[str] = deque()

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        line = self.given_back.popleft() if self.given_back else next_line(self.text, LONGEST_RECORD)
        if not line:
            raise StopIteration
        self.number += 1
        self.of_row.append(line)
        self.size += len(line)
        if self.size > LONGEST_RECORD:
            raise csv.Error
        return line.lstrip("\ufeff")

    def start_row(self) -> None:
        self.of_row = []
        self.size = 0

    def give_back_all_but_one(self) -> None:
        self.given_back.extend(self.of_row[1:])
        self.number -= len(self.of_row) - 1


def by_row(text: TextIO, start: str, name: str, is_known: IsKnown) -> Iterator[Record | Unreadable]:
    """`start` is the start of the same text, in which the header is looked for."""
    csv.field_size_limit(max(LONGEST_RECORD, csv.field_size_limit()))
    layout = find_layout(start, name, is_known)
    rows = _rows(text, layout) if layout else iter([])
    first = next(rows, None)
    if first is None:
        return
    header = _header(first, name)
    for row in rows:
        if isinstance(row, Unreadable):
            yield row
            continue
        place, cells = row
        if any(cell.strip() for cell in cells[len(header) :]):
            yield Unreadable(place, TOO_WIDE)
        elif [cell.strip() for cell in cells[: len(header)]] != header:
            yield Record(place, _by_column(header, cells))


def _rows(text: TextIO, layout: Layout) -> Iterator[tuple[str, Cells] | Unreadable]:
    lines = _Lines(text)
    for _ in range(layout.header_line - 1):
        next(lines)
    reader = csv.reader(lines, delimiter=layout.separator, skipinitialspace=layout.spaced, strict=True)
    width = 0
    while True:
        lines.start_row()
        place = f"line {lines.number + 1}"
        is_second_try = bool(lines.given_back)
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            yield _broken(lines, place, is_second_try)
            continue
        width = width or len(cells)
        if any(BAD_BYTES in line for line in lines.of_row):
            yield Unreadable(place, NOT_TEXT)
        elif not any(map(str.strip, cells)):
            continue
        elif is_second_try and len(cells) < width:
            yield Unreadable(place, LEFT_OVER)
        else:
            yield place, cells


def _broken(lines: _Lines, place: str, is_second_try: bool) -> Unreadable:
    """An open quote swallows the rows below it. They get one more try, and no more, which keeps the time linear."""
    problem = problem_in(lines.of_row[0]) or NOT_CLOSED
    if not is_second_try:
        lines.give_back_all_but_one()
    elif len(lines.of_row) > 1:
        place = f"{place} to line {lines.number}"
    return Unreadable(place, problem)


def _header(row: tuple[str, Cells] | Unreadable, name: str) -> Cells:
    if isinstance(row, Unreadable):
        raise RatchetError(f"The header of {name} cannot be read. {row}")
    header = [cell.strip() for cell in row[1]]
    while not header[-1]:
        header.pop()
    if len(header) > MOST_COLUMNS:
        raise RatchetError(f"{name} has more than the limit of {MOST_COLUMNS:,} columns.")
    column, times = Counter(filter(None, header)).most_common(1)[0]
    if times > 1:
        raise RatchetError(
            f"{name} has {times} columns called “{trim(column, 60)}”. Give each its own name, "
            "or if it has no header, add one, such as message,reply."
        )
    return header


def _by_column(header: Cells, cells: Cells) -> dict[str, str]:
    padded = cells + [""] * (len(header) - len(cells))
    names = (storable(column) or f"column {number}" for number, column in enumerate(header, 1))
    return dict(zip(names, map(storable, padded), strict=False))
