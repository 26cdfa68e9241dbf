"""What the live judge scores."""

import math
import re
from dataclasses import asdict, dataclass
from typing import Any

from harness.errors import RatchetError

MOST_DIMENSIONS = 12
RESERVED = ("rationale", "composite")


@dataclass(frozen=True)
class Dimension:
    name: str
    weight: float
    description: str

    @property
    def label(self) -> str:
        return self.name.replace("_", " ")


DEFAULTS = [
    Dimension("relevance", 1, "Answers this specific question."),
    Dimension("completeness", 1, "Gives concrete commands, settings and steps."),
    Dimension("tool_efficiency", 1, "Tool calls were needed and well aimed. 5 if none were made or needed."),
    Dimension("tone", 1, "Direct, with no filler."),
]


def default_dimensions() -> list[dict[str, Any]]:
    return [asdict(dimension) for dimension in DEFAULTS]


def composite(values: dict[str, float], dimensions: list[Dimension]) -> float:
    return math.fsum(values[d.name] * d.weight for d in dimensions) / math.fsum(d.weight for d in dimensions)


def to_text(dimensions: list[dict[str, Any]]) -> str:
    return "\n".join(f"{d['name']} | {d['weight']:g} | {d['description']}" for d in dimensions)


def from_text(text: str) -> list[dict[str, Any]]:
    found = [_from_line(line) for line in text.split("\n") if line.strip()]
    if not 1 <= len(found) <= MOST_DIMENSIONS or len({d.name for d in found}) < len(found):
        raise RatchetError(f"Give 1 to {MOST_DIMENSIONS} dimensions, each with its own name.")
    if not any(dimension.weight for dimension in found):
        raise RatchetError("At least one weight must be above 0.")
    return [asdict(dimension) for dimension in found]


def _from_line(line: str) -> Dimension:
    parts = re.fullmatch(
        r"([A-Za-z][A-Za-z0-9_ -]{0,40})\|\s*(\d{0,4}[.,]?\d{1,4})\s*\|\s*(\S.*)", line.strip()
    )
    name = re.sub(r"[ -]+", "_", parts[1].strip().lower()) if parts else ""
    if not parts or name in RESERVED:
        raise RatchetError(f"“{line[:60]}” is not a dimension. Write: name | weight | what it means")
    weight = float(parts[2].replace(",", "."))
    return Dimension(name, int(weight) if weight.is_integer() else weight, parts[3])
