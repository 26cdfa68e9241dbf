"""A record's fields, found however their names are spelt. It knows which of them nothing has taken."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

from agents.logs.readers.records import structure_in

LONGEST_NAME = 100
LARGEST_NUMBER = 1e20
# What databases and spreadsheets write in a cell that has no value.
NO_VALUE = {"", "null", "none", "nan", "nat", "n/a", "na", "#n/a", "\\n", "-", "undefined"}
# Such as "1 200", or "1,200", which is no fraction.
_THOUSANDS = re.compile(r"-? [1-9]\d{0,2} ([, ]\d{3}){1,6} (\.\d{1,20})?", re.VERBOSE)


def plain(name: str) -> str:
    """session_id, sessionId and "Session ID" are all "sessionid"."""
    return _plain(name[:LONGEST_NAME])


@lru_cache(maxsize=4096)
def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))


def names(text: str) -> tuple[str, ...]:
    return tuple(map(plain, text.split()))


def is_blank(value: Any) -> bool:
    if isinstance(value, str):
        return not value or value.isspace()
    return value is None or value == [] or value == {}


def as_object(value: Any) -> dict[str, Any]:
    value = structure_in(value)
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    value = structure_in(value)
    return value if isinstance(value, list) else []


def as_label(value: Any) -> str | None:
    """A name or an id. 17, 17.0 and "17" are the same one."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if type(value) not in (str, int, float):
        return None
    text = str(value).strip()
    if text.endswith(".0") and text[:-2].isdecimal():
        return text[:-2]
    return None if text.casefold() in NO_VALUE else text


def as_number(value: Any) -> float | None:
    if isinstance(value, str):
        value = unicodedata.normalize("NFKC", value).strip().removeprefix("$").replace("\u2212", "-")
        if _THOUSANDS.fullmatch(value):
            value = value.replace(",", "").replace(" ", "")
        value = value.replace(",", ".")
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if abs(number) < LARGEST_NUMBER else None


def _as_it_is(value: Any) -> Any:
    return value


class Fields:
    """Its methods are given names in their plain form, the likeliest first. A field can be taken only once."""

    def __init__(self, values: dict[str, Any], path: str = "") -> None:
        self.values = values
        self.path = path
        self.spelt = {plain(name): name for name in reversed(values)}
        self.taken: set[str] = set()
        self.parts: list[Fields] = []

    def has(self, *wanted: str) -> bool:
        """Whether any of them is there, even with no value."""
        return not self.spelt.keys().isdisjoint(wanted)

    def peek(self, *wanted: str) -> Any:
        return self._first(wanted, _as_it_is)[1]

    def take(self, *wanted: str, read: Callable[[Any], Any] = _as_it_is) -> Any:
        """The first value that `read` makes something of, or None."""
        name, value = self._first(wanted, read)
        if value is not None:
            self.taken.add(name)
        return value

    def find(self, *wanted: str, read: Callable[[Any], Any] = _as_it_is) -> Any:
        """Take it from here, or else from one of the parts."""
        value = self.take(*wanted, read=read)
        for part in self.parts:
            if value is None:
                value = part.find(*wanted, read=read)
        return value

    def label(self, *wanted: str) -> str:
        return self.take(*wanted, read=as_label) or ""

    def part(self, *wanted: str) -> "Fields":
        """An object inside this one, whose fields count as the record's. Empty if there is none."""
        name, values = self._first(wanted, lambda value: as_object(value) or None)
        if values is None:
            return Fields({})
        self.taken.add(name)
        self.parts.append(Fields(values, f"{self.path}{name[:LONGEST_NAME]}."))
        return self.parts[-1]

    def every_part(self) -> list["Fields"]:
        return [found for part in self.parts for found in (part, *part.every_part())]

    def left(self) -> dict[str, Any]:
        values = self.values.items()
        return {name: value for name, value in values if name not in self.taken and not is_blank(value)}

    def holding(self, label: str) -> dict[str, Any]:
        """The fields with this value, taken or not."""
        return {name: value for name, value in self.values.items() if label and as_label(value) == label}

    def unused(self) -> Iterator[str]:
        for name, value in self.left().items():
            if not isinstance(value, str) or as_label(value):
                yield self.path + name[:LONGEST_NAME]
        for part in self.parts:
            yield from part.unused()

    def _first(self, wanted: tuple[str, ...], read: Callable[[Any], Any]) -> tuple[str, Any]:
        if self.spelt.keys().isdisjoint(wanted):
            return "", None
        for name in filter(None, map(self.spelt.get, wanted)):
            if name not in self.taken and not is_blank(self.values[name]):
                value = read(self.values[name])
                if value is not None:
                    return name, value
        return "", None
