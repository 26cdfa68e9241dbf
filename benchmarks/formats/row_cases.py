"""Make a case of each row, once it is known what the columns mean."""

import re
from collections.abc import Sequence
from dataclasses import replace
from string import ascii_uppercase as LETTERS
from typing import Any

from agents.variables import Vars
from benchmarks.cases import answers
from benchmarks.cases.checks import Check
from benchmarks.cases.drafts import Draft, is_private
from benchmarks.cases.rubric import MOST_ITEMS, Criterion, Rubric
from benchmarks.formats import (
    columns,
    expected,
    options,
    other_readings,
    promptfoo,
    promptfoo_templates,
    prose,
    structured_cells,
)
from benchmarks.formats.columns import OWN, Mapping
from benchmarks.formats.marking import Marking
from benchmarks.formats.records import Record
from benchmarks.formats.statements import lettered, statement
from harness.errors import RatchetError
from harness.llm.calls import Message
from harness.text import as_text, parse_json

SPLIT_NAMES = {
    "training": "train",
    "val": "validation",
    "valid": "validation",
    "dev": "validation",
    "test": "holdout",
}


class CaseMaker:
    def __init__(
        self,
        records: list[Record],
        mapping: Mapping,
        marking: Marking,
        in_prompt: Sequence[str],
        prompt: list[Message],
        *,
        fills_prompt: bool,
        is_grid: bool,
    ) -> None:
        """`in_prompt` are the agent's variables. With `fills_prompt`, the file's own makes each case's messages."""
        self.mapping = mapping
        self.marking = marking
        self.in_prompt = in_prompt
        self.prompt = prompt
        self.fills_prompt = fills_prompt
        self.is_grid = is_grid
        self.withheld: set[str] = set()
        sent = list(dict.fromkeys([*mapping.input, *mapping.variables]))
        self.listed = [column for column in sent if columns.plain(column) in columns.CHOICES]
        self.lettered = columns.choice_columns(sent)
        self.answer_key = options.AnswerKey(map(self._readings, records), marking.choice_by)
        if self.lettered and not self.listed and not self.answer_key.fits_columns(self.lettered):
            self.answer_key = options.AnswerKey([], marking.choice_by)

    @property
    def has_stray_answers(self) -> bool:
        """The rows have choices, but no answer is one of them."""
        return bool(
            (self.listed or self.lettered) and self.mapping.expected and not self.answer_key.notations
        )

    def draft(self, record: Record, problems: list[str]) -> Draft:
        if record.unreadable:
            raise RatchetError(record.unreadable[0].upper() + record.unreadable[1:])
        mapping = self.mapping
        values = record.values
        variables, private = self._vars(record)
        self.withheld.update(private)
        asserted = _asserted(record, private | variables | values)
        problems += asserted.unsupported
        choices = self._options(record) if self.answer_key.notations else None
        *context, last = self._messages(values, choices)
        split = as_text(values.get(mapping.split)).strip().casefold()
        tags = [tag for column in mapping.tags for tag in _tags(values.get(column))]
        draft = Draft(
            input=last["content"],
            rubric=self._rubric(record, choices, asserted),
            context=context,
            tags=list(dict.fromkeys(tags)),
            split=SPLIT_NAMES.get(split, split),
            key=as_text(values.get(mapping.key)).strip(),
            vars=variables,
            tool_results=structured_cells.tool_results(values.get(mapping.tool_results)),
            other_readings=self._other_readings(record, last["content"]),
            is_check_chosen=bool(self.marking.match or self.marking.criterion),
        )
        if values.get(OWN):
            draft = _with_own(draft, values[OWN])
        is_guessed = OWN not in values or bool(self.marking.usual and not values[OWN])
        draft = replace(draft, rubric=self.marking.applied(draft.rubric, draft.input, is_guessed=is_guessed))
        draft.validate()
        return draft

    def _vars(self, record: Record) -> tuple[Vars, Vars]:
        """The case's variables, and those of its `vars` that hold the answer, which only its assertions may use."""
        values = record.values
        given = structured_cells.variables(values.get(self.mapping.vars_object))
        found = {}
        private = {}
        for key, value in given.items():
            name = columns.variable_for(str(key), self.in_prompt) or str(key)
            if self._holds_the_answer(str(key), value, record):
                private[str(key)] = value
            elif value is not None:
                found[name] = value
        for column in self.mapping.variables:
            value = values.get(column, "" if self.is_grid else None)
            if value is not None:
                found[columns.variable_for(column, self.in_prompt) or column] = value
        return found, private

    def _holds_the_answer(self, name: str, value: Any, record: Record) -> bool:
        is_asserted = name in record.asserted_variables
        if columns.is_answer(name):
            return is_asserted or as_text(value) == as_text(record.values.get(self.mapping.expected))
        return is_asserted and not columns.variable_for(name, self.in_prompt)

    def _options(self, record: Record) -> options.Options | None:
        if not (self.listed or self.lettered) or not self.mapping.expected:
            return None
        return options.in_row(record.values, self.listed, self.lettered)

    def _readings(self, record: Record) -> dict[str, options.Positions]:
        try:
            choices = self._options(record)
            return choices.readings(self._answer(record)) if choices else {}
        except RatchetError:
            return {}  # The row says why when it is made a case.

    def _answer(self, record: Record) -> Any:
        return expected.unwrapped(record.values.get(self.mapping.expected), self.mapping.expected)

    def _messages(self, values: dict[str, Any], choices: options.Options | None) -> list[Message]:
        if self.fills_prompt:
            _refuse_private_variables(self.prompt)
            return _filled(self.prompt, values)
        parts = {column: values.get(column) for column in self.mapping.input}
        if OWN in values and list(parts) == ["input"] and isinstance(parts["input"], str):
            return [{"role": "user", "content": parts["input"]}]
        if choices is None or len(choices.texts) > len(LETTERS) or not set(choices.columns) <= parts.keys():
            return statement(parts)
        others = {column: value for column, value in parts.items() if column not in choices.columns}
        if others and not any(as_text(value).strip() for value in others.values()):
            raise RatchetError("It has choices, but no question.")
        name = choices.columns[0] if len(choices.columns) == 1 else "choices"
        return statement(others | {name: lettered(choices.texts)})

    def _other_readings(self, record: Record, question: str) -> list[list[Message]]:
        readings = other_readings.of(record, self.mapping, question)
        if self.prompt:
            readings += [[{"role": "user", "content": ""}], _filled(self.prompt, record.values)]
        return readings

    def _rubric(
        self, record: Record, choices: options.Options | None, asserted: promptfoo.Assertions
    ) -> Rubric:
        mapping = self.mapping
        values = record.values
        criteria = []
        text = as_text(values.get(mapping.rubric))
        if text.strip():
            criteria.append(Criterion(text, prose.maximum(text)))
        calls = structured_cells.calls_checks(values.get(mapping.expected_calls), values.get(mapping.ordered))
        return Rubric(
            self._answer_checks(record, choices) + calls + asserted.checks, criteria + asserted.criteria
        )

    def _answer_checks(self, record: Record, choices: options.Options | None) -> list[Check]:
        cell = record.values.get(self.mapping.expected)
        if OWN in record.values and isinstance(cell, str):
            return [Check("equals", cell)] if cell.strip() else []
        if choices is None or not as_text(cell).strip() or self.marking.match == "equals":
            return expected.checks_for(
                cell, self.mapping.expected, match=self.marking.match or self.marking.usual
            )
        answer = self._answer(record)
        positions = self.answer_key.positions(choices.readings(answer), answer)
        if len(choices.texts) <= len(LETTERS):
            return [
                answers.choice_check(frozenset(LETTERS[position] for position in positions), choices.texts)
            ]
        if len(positions) > 1:
            raise RatchetError(f"It has several right choices, among more than {len(LETTERS)}.")
        return [Check("equals", choices.texts[min(positions)])]


def _asserted(record: Record, variables: Vars) -> promptfoo.Assertions:
    if len(record.assertions) > MOST_ITEMS:
        raise RatchetError(f"A rubric may have at most {MOST_ITEMS} checks and criteria.")
    asserted = promptfoo.Assertions()
    for assertion in record.assertions:
        asserted.add(assertion, variables)
    return asserted


def _refuse_private_variables(prompt: list[Message]) -> None:
    for message in prompt:
        for name in filter(is_private, promptfoo_templates.names_in(message["content"])):
            raise RatchetError(f"The file's prompt uses “{name}”, and the agent must never see the answer.")


def _filled(prompt: list[Message], values: dict[str, Any]) -> list[Message]:
    return [
        turn | {"content": promptfoo_templates.fill(turn["content"], values, absent="")} for turn in prompt
    ]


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
