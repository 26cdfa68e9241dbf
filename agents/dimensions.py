"""What the live judge scores."""

import math
import re
from dataclasses import asdict, dataclass
from typing import Any

from harness.errors import RatchetError

MOST_DIMENSIONS = 12
RESERVED = ("rationale", "composite")
# Such as: tool efficiency | 1.5 | Tool calls were needed and well aimed.
_LINE = re.compile(
    r"""
    (?P<name> [A-Za-z] [A-Za-z0-9_ -]{0,40} )
    \| \s* (?P<weight> \d{0,4} [.,]? \d{1,4} ) \s*
    \| \s* (?P<description> \S .* )
    """,
    re.VERBOSE,
)


@dataclass(frozen=True)
class Dimension:
    name: str
    weight: float
    description: str

    @property
    def label(self) -> str:
        return self.name.replace("_", " ")


DEFAULTS = [
    Dimension("relevance", 1, "Responds to what this user asked for."),
    Dimension("completeness", 1, "Has all that the request calls for, in the form that it needs."),
    Dimension("tool_efficiency", 1, "Tool calls were needed and well aimed. 5 if none were made or needed."),
    Dimension("tone", 1, "Clear, and suited to the user and the situation."),
]


def default_dimensions() -> list[dict[str, Any]]:
    return [asdict(dimension) for dimension in DEFAULTS]


def composite(values: dict[str, float], dimensions: list[Dimension]) -> float:
    return math.fsum(values[d.name] * d.weight for d in dimensions) / math.fsum(d.weight for d in dimensions)


def to_text(dimensions: list[dict[str, Any]]) -> str:
    return "\n".join(f"{d['name']} | {d['weight']:g} | {d['description']}" for d in dimensions)


def from_text(text: str) -> list[dict[str, Any]]:
    found = [_from_line(line) for line in text.split("\n") if line.strip()]
    names = {dimension.name for dimension in found}
    if not 1 <= len(found) <= MOST_DIMENSIONS or len(names) < len(found):
        raise RatchetError(f"Give 1 to {MOST_DIMENSIONS} dimensions, each with its own name.")
    if not any(dimension.weight for dimension in found):
        raise RatchetError("At least one weight must be above 0.")
    return [asdict(dimension) for dimension in found]


def _from_line(line: str) -> Dimension:
    parts = _LINE.fullmatch(line.strip())
    if not parts or _name(parts["name"]) in RESERVED:
        raise RatchetError(f"“{line[:60]}” is not a dimension. Write: name | weight | what it means")
    return Dimension(_name(parts["name"]), _weight(parts["weight"]), parts["description"])


def _name(text: str) -> str:
    return re.sub(r"[ -]+", "_", text.strip().lower())


def _weight(text: str) -> float:
    weight = float(text.replace(",", "."))
    if weight.is_integer():
        return int(weight)
    return weight
