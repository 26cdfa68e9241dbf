"""Turn a file's rows into cases."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from agents.variables import Vars, braced, missing, names_in
from benchmarks.cases import json_checks
from benchmarks.cases.checks import Check
from benchmarks.cases.drafts import Draft
from benchmarks.cases.rubric import Criterion, Rubric
from benchmarks.formats import columns, promptfoo, prose, structured_cells
from benchmarks.formats.columns import OWN, Mapping
from benchmarks.formats.marking import Marking
from benchmarks.formats.records import Record, records_of
from benchmarks.formats.statements import statement
from benchmarks.formats.tables import is_grid, read_rows
from harness.errors import RatchetError
from harness.text import as_text, count, parse_json, storable, trim

SPLIT_NAMES = {
    "training": "train",
    "val": "validation",
    "valid": "validation",
    "dev": "validation",
    "test": "holdout",
}
PROBLEMS_SHOWN = 50


class UnmappedColumns(RatchetError):
    pass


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
    def __init__(
        self,
        data: bytes,
        name: str,
        sheet: str = "",
        named: Sequence[str] = (),
        in_prompt: Sequence[str] = (),
        marking: Marking | None = None,
    ) -> None:
        """`named` are columns that the user has asked for, and `in_prompt` the agent's variables.

        Both help to find the header.
        """
        self.name = name
        self.in_prompt = in_prompt
        self.marking = marking or Marking()
        asked = {columns.plain(column) for column in named}

        def is_known(cell: str) -> bool:
            is_wanted = columns.plain(cell[:200]) in asked or columns.variable_for(cell[:200], in_prompt)
            return columns.is_known(cell) or bool(is_wanted or structured_cells.FIELD_COLUMN.fullmatch(cell))

        rows = read_rows(data, name, is_known, sheet)
        if structured_cells.has_field_columns(rows, asked):
            rows = [structured_cells.with_fields_gathered(row) for row in rows]
            self.marking = replace(self.marking, match="fields")
        self.records = records_of(rows, asked, in_prompt, needs_no_answer=self.marking.needs_no_answer)
        self.from_promptfoo = any(record.is_promptfoo for record in self.records)
        names = dict.fromkeys(column for record in self.records for column in record.values)
        self.is_ours = OWN in names
        self.columns = [c for c in names if c != OWN and not promptfoo.is_assertion_column(c)]
        guess = columns.guess(self.columns, variables=self.from_promptfoo, in_prompt=in_prompt)
        self.guess = structured_cells.without_lookalikes(guess, self.records)
        self.withheld: set[str] = set()

    def unused(self, mapping: Mapping) -> list[str]:
        return [column for column in self.columns if column not in mapping.used]

    def read(self, mapping: Mapping | None = None) -> Reading:
        mapping = mapping or self.guess
        found = f"The columns of {self.name} are: {trim(', '.join(self.columns), 500)}."
        if self.columns and not (mapping.input or mapping.variables or mapping.vars_object):
            raise UnmappedColumns(f"Say which column is the input (--input COLUMN). {found}")
        is_marked = self.from_promptfoo or self.is_ours or self.marking.needs_no_answer
        has_answer = mapping.expected or mapping.rubric or mapping.expected_calls
        if not (has_answer or is_marked or any(record.assertions for record in self.records)):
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

    def notes(self, mapping: Mapping, drafts: list[Draft]) -> list[str]:
        """What a person should know before they rely on these cases."""
        notes = [
            f"“{name}” in vars holds the answer, so the agent does not get it."
            for name in sorted(self.withheld)
        ]
        for column in mapping.vars:
            if column not in mapping.variables:
                notes.append(f"The column {column} holds the answer or the rubric, so it fills no variable.")
        for name in self.in_prompt:
            lacking = sum(bool(missing([name], draft.vars)) for draft in drafts)
            blank = sum(not as_text(draft.vars.get(name, "-")).strip() for draft in drafts)
            if lacking:
                notes.append(f"{count(lacking, 'case has', 'cases have')} no value for {braced(name)}.")
            if blank:
                notes.append(
                    f"{braced(name)} is blank in {count(blank, 'case')}, and is filled with nothing."
                )
        plain = [
            draft.rubric.expected
            for draft in drafts
            if draft.rubric == Rubric.expecting(draft.rubric.expected)
        ]
        if any(
            isinstance(json_checks.parsed(answer), dict)
            for answer in plain
            if answer.lstrip().startswith("{")
        ):
            notes.append(
                "The answers look like JSON, and are compared as text. To score each field, use --match fields."
            )
        return notes

    def _vars(self, record: Record, mapping: Mapping) -> tuple[Vars, Vars]:
        """The case's variables, and those of its `vars` that hold the answer, which only its assertions may use."""
        values = record.values
        given = structured_cells.variables(values.get(mapping.vars_object))
        found = {}
        answers = {}
        for key, value in given.items():
            name = columns.variable_for(str(key), self.in_prompt) or str(key)
            if _holds_the_answer(str(key), value, record, mapping):
                answers[str(key)] = value
            elif value is not None:
                found[name] = value
        for column in mapping.variables:
            value = values.get(column, "" if is_grid(self.name) else None)
            if value is not None:
                found[columns.variable_for(column, self.in_prompt) or column] = value
        return found, answers

    def _draft(self, record: Record, mapping: Mapping, problems: list[str]) -> Draft:
        if record.unreadable:
            raise RatchetError(record.unreadable[0].upper() + record.unreadable[1:])
        values = record.values
        variables, answers = self._vars(record, mapping)
        self.withheld.update(answers)
        asserted = promptfoo.Assertions()
        for assertion in record.assertions:
            asserted.add(assertion, answers | variables | values)
        problems += asserted.unsupported
        *context, last = statement({column: values.get(column) for column in mapping.input})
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
            vars=variables,
            tool_results=structured_cells.tool_results(values.get(mapping.tool_results)),
        )
        if values.get(OWN):
            draft = _with_own(draft, values[OWN])
        draft = replace(draft, rubric=self.marking.applied(draft.rubric))
        draft.validate()
        return draft


def read_cases(data: bytes, name: str) -> list[Draft]:
    return CaseFile(data, name).read().accepted(name)


def _rubric(values: dict[str, Any], mapping: Mapping, asserted: promptfoo.Assertions) -> Rubric:
    expected = values.get(mapping.expected)
    if type(expected) is int and isinstance(values.get("choices"), list):
        raise RatchetError("Its answer is a position, which may count from 0 or 1. Give the choice's letter.")
    criteria = []
    text = as_text(values.get(mapping.rubric))
    if text.strip():
        criteria.append(Criterion(text, prose.maximum(text)))
    calls = structured_cells.calls_checks(values.get(mapping.expected_calls), values.get(mapping.ordered))
    return Rubric(_expected(expected) + calls + asserted.checks, criteria + asserted.criteria)


def _holds_the_answer(name: str, value: Any, record: Record, mapping: Mapping) -> bool:
    if not columns.is_answer(name):
        return False
    is_asserted = name in names_in(as_text(record.assertions))
    return is_asserted or as_text(value) == as_text(record.values.get(mapping.expected))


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
