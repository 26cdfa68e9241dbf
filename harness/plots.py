"""A small plot of values with their intervals, drawn by `parts/plot.html`. Places are in percent of its size."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from harness.stats.intervals import Interval

# How many characters of labels fit under a plot on a phone, with three between each two.
LABEL_ROOM = 44
GRID = (0, 50, 100)


@dataclass(frozen=True)
class Column:
    label: str
    # What it says when it is pointed at, or read aloud.
    title: str = ""
    url: str = ""
    value: Interval | None = None
    # An amount of something else, drawn as a faint bar behind it.
    amount: float = 0
    style: str = ""


@dataclass(frozen=True)
class Placed:
    column: Column
    x: float
    left: float
    bar_top: float
    has_label: bool
    # The value, and the two ends of its interval.
    y: float | None
    top: float | None
    bottom: float | None


class Plot:
    def __init__(self, name: str, columns: Sequence[Column], highest: float, unit: str = "") -> None:
        self.name = name
        self.highest = highest
        self.width = round(100 / len(columns), 2)
        self.grid = [(100 - share, f"{highest * share / 100:g}{unit}") for share in GRID]
        largest = max(column.amount for column in columns) or 1
        most_labels = LABEL_ROOM / (3 + max(len(column.label) for column in columns))
        step = math.ceil(len(columns) / most_labels)
        self.places = [
            self._place(column, index, largest, has_label=(len(columns) - 1 - index) % step == 0)
            for index, column in enumerate(columns)
        ]
        self.lines = list(pairwise(place for place in self.places if place.y is not None))

    def _place(self, column: Column, index: int, largest: float, *, has_label: bool) -> Placed:
        value = column.value
        return Placed(
            column,
            x=round((index + 0.5) * self.width, 2),
            left=round(index * self.width, 2),
            bar_top=round(100 - 40 * column.amount / largest, 1),
            has_label=has_label,
            y=self._height(value.mean) if value else None,
            top=self._height(value.high) if value else None,
            bottom=self._height(value.low) if value else None,
        )

    def _height(self, value: float) -> float:
        return round(100 - 100 * value / self.highest, 1)
