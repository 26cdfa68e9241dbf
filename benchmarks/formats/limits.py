"""How much a case file may stand for. Shared strings, defaults and compression make a small one large."""

from typing import Any

from benchmarks.cases.drafts import LONGEST_CASE, TooLong
from harness.errors import RatchetError
from harness.grids import MOST_COLUMNS
from harness.text import DEEPEST_JSON, MOST_VALUES

LARGEST_FILE = 50 * 2**20
MOST_ROWS = 100_000
MOST_LINES = 2_000_000
LONGEST_COLUMN_NAME = 500


class TooLarge(RatchetError):
    """It stops the whole import, and not one row."""


class Expansion:
    """Counts what is read, as often as it is repeated, and stops as soon as it is too much."""

    def __init__(self, name: str, most_characters: int = LARGEST_FILE) -> None:
        self.name = name
        self.most_characters = most_characters
        self.characters = 0
        self.values = 0

    def add(self, value: Any, depth: int = 0) -> None:
        if depth > DEEPEST_JSON:
            raise TooLarge(f"{self.name} nests deeper than the limit of {DEEPEST_JSON} levels.")
        if isinstance(value, dict):
            self.count(characters=sum(len(key) for key in value if isinstance(key, str)))
            value = list(value.values())
        if isinstance(value, list):
            self.count(len(value), sum(len(item) for item in value if isinstance(item, str)))
            for item in value:
                if item and isinstance(item, dict | list):
                    self.add(item, depth + 1)

    def count(self, values: int = 0, characters: int = 0) -> None:
        self.values += values
        self.characters += characters
        if self.values > MOST_VALUES:
            raise self.past(f"{MOST_VALUES:,} values")
        if self.characters > self.most_characters:
            raise self.past(f"{self.most_characters / 2**20:g} MB of text")

    def add_refused(self, reason: RatchetError) -> None:
        """A row that was built and found too long has cost as much as one that was kept."""
        if isinstance(reason, TooLong):
            self.count(characters=LONGEST_CASE)

    def past(self, limit: str) -> TooLarge:
        return TooLarge(f"{self.name} expands to more than the limit of {limit}. Import it in parts.")


def check_columns(names: list[str], name: str) -> None:
    if len(names) > MOST_COLUMNS:
        raise TooLarge(f"{name} has more than the limit of {MOST_COLUMNS} columns.")
    if max(map(len, names), default=0) > LONGEST_COLUMN_NAME:
        raise TooLarge(
            f"{name} has a column name of more than {LONGEST_COLUMN_NAME} characters. "
            "If it has no header, add one, such as input,expected."
        )
