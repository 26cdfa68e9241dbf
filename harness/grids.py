"""Find the header of a grid of cells, and the separator of a CSV file."""

import csv
import io
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from harness.errors import RatchetError

SEPARATORS = ",;\t|"
# How far down a header may be, under titles and notes.
HEADER_WITHIN = 30
MOST_FULL_TITLES = 3
MOST_COLUMNS = 200

Cells = list[str]
IsKnown = Callable[[str], bool]


class Layout(NamedTuple):
    separator: str
    header_line: int
    # "input, expected" was typed with a space after each comma, and so were its rows.
    spaced: bool


class _Score(NamedTuple):
    """How much a row looks like a header. Scores compare in the order of these fields."""

    known_columns: int
    regular_rows: int


class _Header(NamedTuple):
    score: _Score
    position: int


def find_layout(text: str, name: str, is_known: IsKnown) -> Layout | None:
    """The start of the file is enough. None if it is blank."""
    tops = {separator: list(islice(split(text, separator, name), HEADER_WITHIN)) for separator in SEPARATORS}
    separator = max(tops, key=lambda separator: find_header(tops[separator], is_known).score)
    top = tops[separator]
    if not top:
        return None
    line, header = top[find_header(top, is_known).position]
    spaced = len(header) > 1 and all(cell.startswith(" ") for cell in header[1:])
    return Layout(separator, line, spaced)


def split(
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
