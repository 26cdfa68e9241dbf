"""Rows from Excel files."""

import io
import re
import warnings
from collections.abc import Iterator
from datetime import datetime, time
from itertools import islice
from typing import Any

from benchmarks.formats.grids import Row, under_header
from benchmarks.formats.limits import MOST_COLUMNS, TooLarge
from harness import archives
from harness.errors import RatchetError
from harness.grids import HEADER_WITHIN, Cells, IsKnown, find_header

LARGEST_WORKBOOK = 200 * 2**20
LAST_EXCEL_ROW = 2**20
# A cell is two to four XML elements. A style is a far larger object in openpyxl.
MOST_ELEMENTS = 2_500_000
MOST_SETTINGS = 200_000


class WhichSheet(RatchetError):
    def __init__(self, name: str, titles: list[str], wanted: str) -> None:
        problem = f"Name the sheet of {name} that holds the cases (--sheet)."
        if wanted:
            problem = f"{name} has no sheet called {wanted}."
        super().__init__(f"{problem} It has: {', '.join(titles)}.")
        self.titles = titles


def xlsx_rows(data: bytes, name: str, is_known: IsKnown, sheet: str = "") -> Iterator[Row]:
    from openpyxl import load_workbook

    # A workbook is a zip, and can be a bomb like any other.
    _check_elements(archives.read_archive(data, name, LARGEST_WORKBOOK), name)
    try:
        with warnings.catch_warnings(action="ignore"):
            book = load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            tops = {page.title: list(islice(_cells(page), HEADER_WITHIN)) for page in book.worksheets}
            tops = {title: top for title, top in tops.items() if top}
            sheet = _choose_sheet(tops, name, is_known, sheet)
            top = tops[sheet]
            start, _ = top[find_header(top, is_known).position]
            yield from under_header(_cells(book[sheet]), start, name, "row")
    except RatchetError:
        raise
    except Exception:
        # openpyxl has no error class of its own for a damaged file.
        raise RatchetError(
            f"{name} is not a workbook that can be read. Save it again as .xlsx or CSV."
        ) from None


def _check_elements(tree: archives.Tree, name: str) -> None:
    sizes = {
        path: data.count(b"<") - data.count(b"</") for path, data in tree.items() if path.endswith(".xml")
    }
    settings = sizes.get("xl/styles.xml", 0) + sizes.get("xl/workbook.xml", 0)
    if sum(sizes.values()) > MOST_ELEMENTS or settings > MOST_SETTINGS:
        raise TooLarge(
            f"{name} has more cells or styles than the limit for a workbook. Save its cases as CSV."
        )


def _choose_sheet(tops: dict[str, list[tuple[int, Cells]]], name: str, is_known: IsKnown, wanted: str) -> str:
    if not tops:
        raise RatchetError(f"{name} is empty.")
    likely = [title for title, top in tops.items() if find_header(top, is_known).score.known_columns > 1]
    if not likely:
        likely = list(tops)
    if wanted not in tops:
        wanted = next((title for title in tops if title.casefold() == wanted.strip().casefold()), wanted)
    if wanted in tops or (not wanted and len(likely) == 1):
        return wanted or likely[0]
    raise WhichSheet(name, list(tops), wanted)


def _cells(page: Any) -> Iterator[tuple[int, Cells]]:
    from openpyxl.cell.read_only import ReadOnlyCell

    page.reset_dimensions()  # Some programs record a wrong size.
    # openpyxl would pad each row out to its last cell, which may be an empty one in column 16,384.
    page._get_row = lambda stored, *layout: stored
    for number, stored in enumerate(islice(page.iter_rows(), LAST_EXCEL_ROW), 1):
        shown = {
            cell["column"]: _shown(ReadOnlyCell(page, **cell)) for cell in stored if cell["value"] is not None
        }
        last = max((column for column, text in shown.items() if text and not text.isspace()), default=0)
        if last:
            yield number, _in_order(shown, last)


def _in_order(shown: dict[int, str], last: int) -> Cells:
    """One cell past the limit stands for all those beyond it, so that they are refused and not dropped."""
    cells = [shown.get(column, "") for column in range(1, min(last, MOST_COLUMNS + 1))]
    return [*cells, shown[last]]


def _shown(cell: Any) -> str:
    """A cell as the spreadsheet shows it, for the formats that change its meaning."""
    value = cell.value
    if value is None or isinstance(value, str):
        return (value or "").replace("_x000D_", "")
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
