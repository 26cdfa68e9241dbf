"""Rows that hold several cases, such as a passage with its questions."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from benchmarks.formats import columns
from benchmarks.formats.grids import Row
from harness.text import storable

DEEPEST = 4


def cases_in(row: Row, depth: int = 0) -> Iterator[Row]:
    """Each inner case gets the columns of the rows around it. Any other row is one case."""
    nested = [
        key for key, value in row.values.items() if isinstance(value, list) and _holds_cases(value, depth)
    ]
    if len(nested) != 1 or any(map(columns.is_answer, row.values)):
        yield row
        return
    key = nested[0]
    around = {column: value for column, value in row.values.items() if column != key}
    for number, item in enumerate(row.values[key], 1):
        own = {storable(str(column)).strip(): value for column, value in item.items()}
        inner = replace(row, place=f"{row.place}, {key} {number}", values=around | own)
        yield from cases_in(inner, depth + 1)


def _holds_cases(items: Any, depth: int) -> bool:
    if depth >= DEEPEST or not (isinstance(items, list) and items):
        return False
    if not all(isinstance(item, dict) for item in items):
        return False
    return any(
        _is_case(item) or any(_holds_cases(value, depth + 1) for value in item.values()) for item in items
    )


def _is_case(item: dict[Any, Any]) -> bool:
    names = [columns.plain(key) for key in item if isinstance(key, str) and len(key) < 100]
    has_question = any(name in columns.NAMES["input"] for name in names)
    return has_question and any(name in columns.NAMES["expected"] for name in names)
