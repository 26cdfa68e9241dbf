"""Turn a file's rows into cases."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from string import ascii_uppercase
from typing import Any

from benchmarks.cases.checks import Check
from benchmarks.cases.drafts import Draft
from benchmarks.cases.rubric import Criterion, Rubric
from benchmarks.formats import columns, promptfoo, prose
from benchmarks.formats.columns import OWN, Mapping
from benchmarks.formats.grids import Row
from benchmarks.formats.tables import read_rows
from harness.errors import RatchetError
from harness.llm.calls import Message
from harness.spreadsheets import undefuse
from harness.text import as_text, count, parse_json, storable, trim

SPLIT_NAMES = {
    "training": "train",
    "val": "validation",
    "valid": "validation",
    "dev": "validation",
    "test": "holdout",
}
ROLES = {"system": "system", "developer": "system", "user": "user", "assistant": "assistant"}
# OpenAI evals writes worked examples as named system messages.
_EXAMPLE_ROLES = {"example_user": "user", "example_assistant": "assistant"}
# Inspect's and promptfoo's columns that change how a case is run.
UNSUPPORTED_COLUMNS = re.compile(r"files|sandbox|setup|__(prefix|suffix|threshold|providerOutput|config:.*)")
PROBLEMS_SHOWN = 50


class UnmappedColumns(RatchetError):
    pass


@dataclass(frozen=True)
class Record:
    place: str
    values: dict[str, Any]
    assertions: list[Any] = field(default_factory=list)
    unsupported: list[str] = field(default_factory=list)
    unreadable: str = ""


@dataclass
class Reading:
    """The cases that can be taken, and by row all that cannot."""

    drafts: list[Draft] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def listed(self) -> str:
        lines = self.problems[:PROBLEMS_SHOWN]
        more = len(self.problems) - PROBLEMS_SHOWN
        if more > 0:
            lines.append(f"… and {more:,} more.")
        return "\n".join(lines)

    def accepted(self, name: str, *, skip_unsupported: bool = False) -> list[Draft]:
        if not self.problems or (skip_unsupported and self.drafts):
            return self.drafts
        if self.drafts:
            cases = count(len(self.drafts), "case")
            way_out = f"Fix them, or use --skip-unsupported to import {cases} without them."
        else:
            way_out = "No case would be left without them."
        raise RatchetError(
            f"Nothing was imported from {name}, because of these rows:\n{self.listed()}\n{way_out}"
        )


class CaseFile:
    def __init__(self, data: bytes, name: str, sheet: str = "", named: Sequence[str] = ()) -> None:
        """`named` are columns that the user has asked for, which helps to find the header."""
        self.name = name
        asked = {columns.plain(column) for column in named}

        def is_known(cell: str) -> bool:
            return columns.is_known(cell) or columns.plain(cell[:200]) in asked

        rows = read_rows(data, name, is_known, sheet)
        self.from_promptfoo = any(
            column in ("vars", "assert") or promptfoo.is_assertion_column(column)
            for row in rows
            for column in row.values
        )
        spellings: dict[str, str] = {}
        self.records = [_record(row, spellings) for row in rows]
        names = dict.fromkeys(column for record in self.records for column in record.values)
        self.is_ours = OWN in names
        self.columns = [c for c in names if c != OWN and not promptfoo.is_assertion_column(c)]
        self.guess = columns.guess(self.columns, variables=self.from_promptfoo)

    def unused(self, mapping: Mapping) -> list[str]:
        return [column for column in self.columns if column not in mapping.used]

    def read(self, mapping: Mapping | None = None) -> Reading:
        mapping = mapping or self.guess
        found = f"The columns of {self.name} are: {trim(', '.join(self.columns), 500)}."
        if not mapping.input and self.columns:
            raise UnmappedColumns(f"Say which column is the input (--input COLUMN). {found}")
        if not (mapping.expected or mapping.rubric or self.from_promptfoo or self.is_ours):
            raise UnmappedColumns(
                f"Say which column is the expected answer or the rubric (--expected, --rubric). {found}"
            )
        reading = Reading()
        for record in self.records:
            problems = list(record.unsupported)
            try:
                reading.drafts.append(self._draft(record, mapping, problems))
            except RatchetError as error:
                problems.append(f"this row cannot be a case. {error}")
            reading.problems += [storable(f"{record.place}: {problem.rstrip('.')}.") for problem in problems]
        return reading

    def _draft(self, record: Record, mapping: Mapping, problems: list[str]) -> Draft:
        if record.unreadable:
            raise RatchetError(record.unreadable[0].upper() + record.unreadable[1:])
        values = record.values
        asserted = promptfoo.Assertions()
        for assertion in record.assertions:
            asserted.add(assertion, values)
        problems += asserted.unsupported
        *context, last = _statement({column: values.get(column) for column in mapping.input})
        rubric = _rubric(values, mapping, asserted)
        split = as_text(values.get(mapping.split)).strip().casefold()
        tags = [tag for column in mapping.tags for tag in _tags(values.get(column))]
        draft = Draft(
            input=last["content"],
            rubric=rubric,
            context=context,
            tags=list(dict.fromkeys(tags)),
            split=SPLIT_NAMES.get(split, split),
            key=as_text(values.get(mapping.key)).strip(),
        )
        if values.get(OWN):
            draft = _with_own(draft, values[OWN])
        draft.validate()
        return draft


def read_cases(data: bytes, name: str) -> list[Draft]:
    return CaseFile(data, name).read().accepted(name)


def _record(row: Row, spellings: dict[str, str]) -> Record:
    if not row.values.keys().isdisjoint(("vars", "assert", "defaultTest")):
        try:
            variables, assertions, unsupported = promptfoo.flatten(row.values)
        except RatchetError as reason:
            return Record(row.place, {}, unreadable=str(reason))
        named = {storable(name): value for name, value in variables.items()}
        return Record(row.place, named, assertions, unsupported)
    values = _values(row, spellings)
    cells = [as_text(value) for column, value in values.items() if promptfoo.is_assertion_column(column)]
    assertions = [promptfoo.from_cell(cell) for cell in cells if cell.strip()]
    unsupported = [
        f"the setting {column}"
        for column, value in values.items()
        if value and UNSUPPORTED_COLUMNS.fullmatch(column)
    ]
    return Record(row.place, values, assertions, unsupported)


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


def _statement(parts: dict[str, Any]) -> list[Message]:
    """One column is the message. Several become lines that each start with the column's name."""
    parts = {column: value for column, value in parts.items() if as_text(value).strip()}
    chat = _first_chat(parts)
    messages = [_message(item) for item in chat]
    lines = []
    for column, value in parts.items():
        if value is chat:
            continue
        line = _part(column, value)
        if len(parts) > 1:
            line = f"{column}: {line}"
        lines.append(line)
    text = "\n".join(lines)
    if not messages:
        return [{"role": "user", "content": text}]

    *context, last = messages
    if last["role"] == "assistant":
        raise RatchetError("Its messages end with the assistant's, so there is nothing to answer.")
    content = "\n".join(filter(None, [last["content"], text]))
    return [*context, {"role": "user", "content": content}]


def _first_chat(parts: dict[str, Any]) -> list[Any]:
    for value in parts.values():
        if isinstance(value, list) and value and isinstance(value[0], dict):
            return value
    return []


def _part(column: str, value: Any) -> str:
    if isinstance(value, list) and columns.plain(column) in ("choices", "options") and len(value) <= 26:
        lettered = zip(ascii_uppercase, value, strict=False)
        return "".join(f"\n{letter}) {as_text(item)}" for letter, item in lettered)
    return as_text(value)


def _message(item: Any) -> Message:
    role = None
    if isinstance(item, dict):
        role = ROLES.get(as_text(item.get("role")).lower())
    if role is None:
        raise RatchetError("Each of its messages needs the role system, user or assistant.")
    content = item.get("content")
    if isinstance(content, list):
        if not all(isinstance(part, dict) and "text" in part for part in content):
            raise RatchetError("One of its messages holds something other than text.")
        content = "\n".join(as_text(part["text"]) for part in content)
    name = as_text(item.get("name"))
    return {"role": _EXAMPLE_ROLES.get(name, role), "content": as_text(content)}


def _rubric(values: dict[str, Any], mapping: Mapping, asserted: promptfoo.Assertions) -> Rubric:
    expected = values.get(mapping.expected)
    if type(expected) is int and isinstance(values.get("choices"), list):
        raise RatchetError("Its answer is a position, which may count from 0 or 1. Give the choice's letter.")
    criteria = []
    text = as_text(values.get(mapping.rubric))
    if text.strip():
        criteria.append(Criterion(text, prose.maximum(text)))
    return Rubric(_expected(expected) + asserted.checks, criteria + asserted.criteria)


def _expected(value: Any) -> list[Check]:
    items = value if isinstance(value, list) else [value]
    if any(isinstance(item, dict | list) for item in items):
        return [Check("json", as_text(value))]
    # A list gives answers that are each right.
    answers = [text for text in map(as_text, items) if text.strip()]
    if not answers:
        return []
    return [Check("equals", answers[0], others=answers[1:])]


def _tags(value: Any) -> list[str]:
    if not isinstance(value, list):
        value = re.split(r"(?<!\\)[,;]", as_text(value))
    parts = map(as_text, value)
    return [part.strip().replace("\\,", ",") for part in parts if part.strip()]


def _with_own(draft: Draft, own: Any) -> Draft:
    """Restore what our export kept aside. An expected answer that was edited in the spreadsheet wins."""
    if isinstance(own, str):
        own = parse_json(own, "The ratchet column")
    whole = Draft.from_json(own, draft)
    return replace(whole, rubric=whole.rubric.with_expected(draft.rubric.expected))
