"""A file's rows with promptfoo's nesting undone, so that each is a set of columns."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from benchmarks.cases.drafts import is_private
from benchmarks.formats import columns, layouts, promptfoo, promptfoo_templates
from benchmarks.formats.columns import OWN
from benchmarks.formats.grids import Row
from benchmarks.formats.limits import LARGEST_FILE, Expansion
from harness.errors import RatchetError
from harness.spreadsheets import undefuse
from harness.text import as_text, storable

# Inspect's and promptfoo's columns that change how a case is run.
UNSUPPORTED_COLUMNS = re.compile(r"files|sandbox|setup|__(prefix|suffix|threshold|providerOutput|config:.*)")
ASSERTING = ("assert", "defaultTest")


@dataclass(frozen=True)
class Record:
    place: str
    values: dict[str, Any]
    assertions: list[Any] = field(default_factory=list)
    unsupported: list[str] = field(default_factory=list)
    unreadable: str = ""
    # Its columns are promptfoo's variables.
    is_promptfoo: bool = False
    # Its columns before any was taken apart, if one was.
    as_typed: dict[str, Any] | None = None

    @cached_property
    def asserted_variables(self) -> dict[str, bool]:
        """Those that its assertions use, each with whether one of them looks for it in the reply."""
        found: dict[str, bool] = {}
        for assertion in self.assertions:
            kind = as_text(assertion.get("type")) if isinstance(assertion, dict) else ""
            is_sought = not (kind.endswith(("rubric", "grade")) or kind.startswith("not-"))
            for name in promptfoo_templates.names_in(as_text(assertion)):
                found[name] = is_sought or found.get(name, False)
        return found


def records_of(
    rows: list[Row], asked: Collection[str], in_prompt: Sequence[str], *, needs_no_answer: bool
) -> list[Record]:
    """`vars` is one more column beside an input or an answer. Alone, or with assertions, it is promptfoo's."""
    names = {column for row in rows for column in row.values}
    asserts = not names.isdisjoint(ASSERTING)
    if asserts:
        names.discard("prompt")  # There it names one of promptfoo's prompts.
    has_own_columns = any(columns.is_input_or_answer(name) or columns.plain(name) in asked for name in names)
    vars_are_ours = has_own_columns or (needs_no_answer and not asserts)
    if vars_are_ours and not asserts and not any(map(columns.is_answer, names)):
        rows = [_with_answer_lifted(row, asked, in_prompt) for row in rows]
    spellings: dict[str, str] = {}
    expansion = Expansion("The file", 2 * LARGEST_FILE)
    records = []
    for row in rows:
        try:
            if row.problem:
                raise RatchetError(row.problem)
            if vars_are_ours or row.values.keys().isdisjoint(("vars", *ASSERTING)):
                records.append(_plain_record(row, spellings))
            else:
                records.append(_promptfoo_record(row))
        except RatchetError as reason:
            expansion.add_refused(reason)
            records.append(
                Record(row.place, {}, unreadable=str(reason), is_promptfoo=asserts and not vars_are_ours)
            )
        if records[-1].is_promptfoo:  # Its variables may have filled each other in.
            expansion.add(records[-1].values)
    return records


def _with_answer_lifted(row: Row, asked: Collection[str], in_prompt: Sequence[str]) -> Row:
    """For a file whose only answers are among its `vars`. They become columns, so the agent never gets them."""
    given = row.values.get("vars")
    if not isinstance(given, dict):
        return row
    lifted = {}
    kept = {}
    for key, value in given.items():
        name = storable(str(key))
        is_answer = columns.is_answer(name) and not columns.variable_for(name, in_prompt)
        if is_answer or is_private(name) or columns.plain(name) in asked:
            lifted[name] = value
        else:
            kept[name] = value
    return Row(row.place, lifted | row.values | {"vars": kept})


def _promptfoo_record(row: Row) -> Record:
    variables, assertions, unsupported = promptfoo.flatten(row.values)
    named = {storable(name): value for name, value in variables.items()}
    return Record(row.place, named, assertions, unsupported, is_promptfoo=True)


def _plain_record(row: Row, spellings: dict[str, str]) -> Record:
    typed = _values(row, spellings)
    values = typed if OWN in typed else layouts.flattened(typed)
    as_typed = None if values is typed else typed
    asserting = [column for column in values if promptfoo.is_assertion_column(column)]
    assertions = promptfoo.assertions_in(values) if asserting else []
    if asserting:
        values |= promptfoo.resolved(
            {name: cell for name, cell in values.items() if not name.startswith("__")}
        )
    unsupported = [
        f"the setting {column}"
        for column, value in values.items()
        if value and UNSUPPORTED_COLUMNS.fullmatch(column)
    ]
    if not values.keys().isdisjoint(ASSERTING):
        test = {key: values.get(key) for key in (*ASSERTING, *promptfoo.UNSUPPORTED_KEYS)}
        defaults, listed, settings = promptfoo.flatten(test)
        assertions += listed
        unsupported += settings
        values = defaults | {column: value for column, value in values.items() if column not in ASSERTING}
    return Record(row.place, values, assertions, unsupported, is_promptfoo=bool(asserting), as_typed=as_typed)


def _values(row: Row, spellings: dict[str, str]) -> dict[str, Any]:
    # Rows of a JSON file may spell one column in several ways.
    values = {spellings.setdefault(column.casefold(), column): value for column, value in row.values.items()}
    if isinstance(values.get(OWN), str):
        for column, value in values.items():
            if isinstance(value, str):
                values[column] = undefuse(value)
    metadata = values.get("metadata")
    if isinstance(metadata, dict):
        for key, value in metadata.items():
            if columns.plain(str(key)) in columns.NAMES["tags"]:
                values[str(key)] = value
    return values
