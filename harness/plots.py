"""A small plot of values with their intervals, drawn by `parts/plot.html`. Places are in percent of its size."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from harness.stats.intervals import Interval

# How many characters of labels fit under a plot on a phone, with three between each two.
LABEL_ROOM = 44
GRID = (0, 50, 100)
# The largest amount's bar is this high, and the others are in proportion.
BAR_HEIGHT = 40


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
        self.places = [self._place(column, index) for index, column in enumerate(columns)]

    @property
    def labelled(self) -> list[Placed]:
        """The last, and as many of the others as there is room for."""
        most_labels = LABEL_ROOM / (3 + max(len(place.column.label) for place in self.places))
        step = math.ceil(len(self.places) / most_labels)
        first = (len(self.places) - 1) % step
        return self.places[first::step]

    @property
    def line(self) -> str:
        """Through the values, as the points of a polyline."""
        return " ".join(f"{place.x},{place.y}" for place in self.places if place.y is not None)

    @property
    def bars(self) -> str:
        """The amounts, as a path."""
        amounts = {place.x: place.column.amount for place in self.places if place.column.amount}
        largest = max(amounts.values(), default=0)
        return " ".join(f"M{x},100 v-{BAR_HEIGHT * amount / largest:.1f}" for x, amount in amounts.items())

    def _place(self, column: Column, index: int) -> Placed:
        value = column.value
        return Placed(
            column,
            x=round((index + 0.5) * self.width, 2),
            left=round(index * self.width, 2),
            y=self._height(value.mean) if value else None,
            top=self._height(value.high) if value else None,
            bottom=self._height(value.low) if value else None,
        )

    def _height(self, value: float) -> float:
        return round(100 - 100 * value / self.highest, 1)
