"""The columns that hold more than text: variables, tool results, expected calls and expected fields."""

import re
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from typing import Any

from benchmarks.cases import json_checks
from benchmarks.cases.checks import Check
from benchmarks.cases.drafts import canned_results
from benchmarks.formats import columns
from benchmarks.formats.columns import Mapping
from benchmarks.formats.grids import Row
from benchmarks.formats.records import Record
from harness.errors import RatchetError
from harness.text import as_text, parse_json

YES = ("true", "yes", "y", "1", "x")
NO = ("", "false", "no", "n", "0")
NO_CALLS = ("none", "no calls", "-")
TOOL_NAME = re.compile(r"[A-Za-z_][\w.-]*")
# Such as "expected.vendor.name".
FIELD_COLUMN = re.compile(r"\s*expected\.(?P<path>[^.]+(\.[^.]+){0,20})", re.IGNORECASE)


def variables(cell: Any) -> dict[Any, Any]:
    given = _parsed(cell, "Its vars") or {}
    if not isinstance(given, dict):
        raise RatchetError('Its vars must be an object, such as {"customer": "Kim"}.')
    return given


def tool_results(cell: Any) -> list[dict[str, Any]]:
    return canned_results(_parsed(cell, "Its tool results") or [])


def calls_checks(cell: Any, in_order: Any = None) -> list[Check]:
    """The cell holds the calls, the tools' names, or an object with `calls` and `ordered`. A blank one checks nothing."""
    given = _listed_calls(cell)
    if given is None:
        return []
    if isinstance(given, dict) and "calls" in given:
        if given.keys() - {"calls", "ordered", "in_order"}:
            raise RatchetError("Beside `calls`, the expected calls may have only `ordered`.")
        in_order = given.get("ordered", given.get("in_order", in_order))
        given = given["calls"]
    answer = as_text(in_order).strip().casefold()
    if answer not in YES + NO:
        raise RatchetError("Say whether the calls must come in order with true or false.")
    kind = "calls_in_order" if answer in YES else "calls"
    return [Check(kind, as_text(json_checks.expected_calls(given)))]


def _listed_calls(cell: Any) -> Any:
    if not isinstance(cell, str) or cell.lstrip().startswith(("[", "{")):
        return _parsed(cell, "Its expected calls")
    if cell.strip().casefold() in NO_CALLS:
        return []
    names = [name.strip() for name in re.split(r"[,;\n]", cell) if name.strip()]
    if not all(map(TOOL_NAME.fullmatch, names)):
        raise RatchetError("Give its expected calls as names of tools, or as JSON with their arguments.")
    return names or None


def _parsed(cell: Any, name: str) -> Any:
    """A spreadsheet's cell holds a list or an object as JSON. A blank one is None."""
    if not isinstance(cell, str):
        return cell
    return parse_json(cell, name) if cell.strip() else None


def without_lookalikes(guess: Mapping, records: list[Record]) -> Mapping:
    """A column that has one of these names, but no cell of that form, means something else and is left unused."""
    readers: dict[str, Callable[[Any], Any]] = {
        "vars_object": variables,
        "tool_results": tool_results,
        "expected_calls": calls_checks,
    }
    unused: dict[str, Any] = {}
    for role, read in readers.items():
        column = getattr(guess, role)
        if (
            column
            and column != "vars"
            and not any(_fits(read, record.values.get(column)) for record in records)
        ):
            unused[role] = ""
    if "expected_calls" in unused:
        unused["ordered"] = ""
    return replace(guess, **unused)


def _fits(read: Callable[[Any], Any], cell: Any) -> bool:
    with suppress(RatchetError):
        return bool(read(cell))
    return False


def has_field_columns(rows: list[Row], asked: Collection[str]) -> bool:
    """Whether the expected answer is spread over a column for each field."""
    names = {column for row in rows for column in row.values}
    fields = [name for name in names if FIELD_COLUMN.fullmatch(name)]
    is_asked_for = any(columns.plain(name) in asked for name in fields)
    return bool(fields) and not is_asked_for and not any(map(columns.is_answer, names))


def with_fields_gathered(row: Row) -> Row:
    """A blank cell expects nothing."""
    values = {}
    expected: dict[str, Any] = {}
    for column, cell in row.values.items():
        field = FIELD_COLUMN.fullmatch(column)
        if not field:
            values[column] = cell
        elif as_text(cell).strip():
            _place(expected, field["path"].strip().split("."), cell, row.place)
    return Row(row.place, values | {"expected": expected or None})


def _place(expected: dict[str, Any], path: list[str], cell: Any, where: str) -> None:
    inner: Any = expected
    for key in path[:-1]:
        inner = inner.setdefault(key, {}) if isinstance(inner, dict) else None
    if not isinstance(inner, dict) or path[-1] in inner:
        raise RatchetError(
            f"At {where}, expected.{'.'.join(path)} clashes with another column. Keep one of them."
        )
    inner[path[-1]] = cell
