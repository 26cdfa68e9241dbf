"""A multiple-choice row: its choices, and which of them its answer means."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from string import ascii_uppercase as LETTERS
from typing import Any

from benchmarks.cases import answers, choices, numbers
from benchmarks.formats import columns
from benchmarks.formats.cells import structure_in
from harness.errors import RatchetError
from harness.text import as_text, trim

Positions = frozenset[int]

# How an answer can name a choice.
NOTATIONS = {
    "letter": "its letter",
    "text": "its text",
    "from-0": "its position, counted from 0",
    "from-1": "its position, counted from 1",
}
_SEPARATORS = ("\n", "|", ";", ",")
# pandas writes 2.0 in a column that has a blank, and a spreadsheet may write 2.00E+00.
_POSITION = re.compile(r"\d{1,4}(?:\.\d{1,20})?(?:[eE]\+?\d{1,2})?")
_BETWEEN_ANSWERS = re.compile(r"[,;|]")


@dataclass(frozen=True)
class Options:
    texts: list[str]
    # The columns that they are in.
    columns: list[str]
    # Each choice's position, by the names that the file itself gives it.
    labels: dict[str, int] = field(default_factory=dict)

    def readings(self, answer: Any) -> dict[str, Positions]:
        """The choices that the answer means, in each notation that it fits."""
        items = answer if isinstance(answer, list) else [answer]
        if len(items) > max(len(self.texts), len(LETTERS)):
            return {}
        found = self._readings([as_text(item).strip() for item in items])
        if isinstance(answer, str) and 0 < len(_BETWEEN_ANSWERS.findall(answer)) < len(self.texts):
            found = self._readings([part.strip() for part in _BETWEEN_ANSWERS.split(as_text(answer))]) | found
        elif (
            isinstance(answer, list)
            and len(items) == len(self.texts)
            and all(item in (0, 1) for item in items)
            and any(items)
        ):
            flagged = frozenset(position for position, item in enumerate(items) if item)
            found = {"flags": flagged} | (found if len(set(items)) == len(items) else {})
        return found

    def _readings(self, items: list[str]) -> dict[str, Positions]:
        each = [self._positions(item, self._with_text(item)) for item in items]
        shared = (
            [notation for notation in each[0] if all(notation in found for found in each)] if each else []
        )
        return {notation: frozenset().union(*(found[notation] for found in each)) for notation in shared}

    def _with_text(self, item: str) -> int | None:
        """As it is typed, before any that differs only in letter case."""
        if item in self.texts:
            return self.texts.index(item)
        wanted = choices.comparable(item)
        return self.comparable.index(wanted) if wanted in self.comparable else None

    @cached_property
    def comparable(self) -> list[str]:
        return [choices.comparable(text) for text in self.texts]

    def _positions(self, item: str, by_text: int | None) -> dict[str, Positions]:
        found: dict[str, Iterable[int]] = {}
        if by_text is not None and item:
            found["text"] = [by_text]
        if item.casefold() in self.labels:
            found["label"] = [self.labels[item.casefold()]]
        letters = choices.letters_in(item)
        if not letters and by_text is None and choices.LABEL.match(item):
            letters = choices.given_as(item, self.texts)
        if letters:
            found["letter"] = map(LETTERS.index, letters)
        number = numbers.value_of(item) if _POSITION.fullmatch(item) else None
        if number is not None and number == int(number):
            found["from-0"] = [int(number)]
            found["from-1"] = [int(number) - 1]
        fitting = {notation: frozenset(positions) for notation, positions in found.items()}
        valid = range(len(self.texts))
        return {
            notation: positions
            for notation, positions in fitting.items()
            if all(n in valid for n in positions)
        }


def in_row(values: dict[str, Any], listed: Sequence[str], lettered: Sequence[str]) -> Options | None:
    """From the first of the `listed` columns that holds them all, or else from a column for each."""
    for column in listed:
        texts, labels = _in_cell(structure_in(values.get(column)))
        if len(texts) > 1:
            return Options(
                texts, [column], {label.casefold(): position for position, label in enumerate(labels)}
            )
    texts = [as_text(values.get(column)).strip() for column in lettered]
    while texts and not texts[-1]:
        texts.pop()
    if len(texts) < 2:
        return None
    names = {}
    for position, column in enumerate(lettered):
        named = columns.CHOICE_COLUMN.fullmatch(columns.plain(column))
        names[column.casefold()] = position
        names[named["mark"] if named else column] = position
    return Options(texts, list(lettered), names)


def _in_cell(value: Any) -> tuple[list[str], list[str]]:
    """The texts, and the labels that the file gives them, if any."""
    if isinstance(value, dict) and isinstance(value.get("text"), list):
        labels = value.get("label")
        return [*map(as_text, value["text"])], [*map(as_text, labels)] if isinstance(labels, list) else []
    if isinstance(value, dict):
        given = {key: text for key, text in value.items() if text is not None}
        return [*map(as_text, given.values())], [*map(as_text, given)]
    if isinstance(value, list) and all(isinstance(item, dict) for item in value):
        pairs = [
            (_first(item, "text", "value", "content"), _first(item, "label", "key", "id")) for item in value
        ]
        if all(text for text, _ in pairs):
            return [text for text, _ in pairs], [label for _, label in pairs if label]
    if isinstance(value, list):
        texts = [*map(as_text, value)]
        if not (texts and choices.LABEL.match(texts[0])):
            return texts, []
        unlettered = answers.listed_choices("\n".join(texts))
        is_lettered = len(unlettered) == len(texts) and all(choices.LABEL.match(text) for text in texts)
        return (unlettered if is_lettered and not any("\n" in text for text in texts) else texts), []
    text = as_text(value)
    separator = next((separator for separator in _SEPARATORS if separator in text), "\n")
    return answers.listed_choices(text) or [
        part.strip() for part in text.split(separator) if part.strip()
    ], []


def _first(item: dict[str, Any], *keys: str) -> str:
    return next((as_text(item[key]) for key in keys if key in item), "")


class AnswerKey:
    """A file names its answers in one notation, so the rows that fit only one decide for those that fit several."""

    def __init__(self, readings: Iterable[dict[str, Positions]], chosen: str = "") -> None:
        votes: Counter[str] = Counter()
        self.rows = 0
        for fitting in readings:
            votes.update(list(fitting))
            self.rows += 1
        self.votes = votes
        self.is_chosen = bool(chosen)
        most = max(votes.values(), default=0)
        self.notations = [notation for notation in votes if votes[notation] == most]
        if chosen:
            self.notations = [chosen]
        elif "label" in self.notations:
            self.notations = [notation for notation in self.notations if notation in ("label", "text")]

    def fits_columns(self, lettered: Sequence[str]) -> bool:
        """Columns called a and b may be the terms of a sum, which an answer fits only by chance."""
        if self.votes["letter"] or self.votes["label"]:
            return True
        return list(lettered) != ["a", "b"] and 2 * max(self.votes.values(), default=0) > self.rows

    def positions(self, readings: dict[str, Positions], answer: Any) -> Positions:
        fitting = {notation: found for notation, found in readings.items() if notation in self.notations}
        if not (fitting or self.is_chosen):
            fitting = {
                notation: found for notation, found in readings.items() if not notation.startswith("from")
            }
        shown = trim(as_text(answer), 60)
        if not fitting:
            raise RatchetError(f"Its answer “{shown}” is not one of its choices.")
        if len(set(fitting.values())) > 1:
            ways = " or ".join(NOTATIONS.get(notation, "its label") for notation in fitting)
            raise RatchetError(
                f"Its answer “{shown}” may name a choice by {ways}. "
                f"Say which with --choice-by {'|'.join(NOTATIONS)}, or in the preview's menu."
            )
        return next(iter(fitting.values()))
