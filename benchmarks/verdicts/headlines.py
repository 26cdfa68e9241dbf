"""A verdict in words."""

from dataclasses import dataclass

from harness.stats import margins
from harness.stats.intervals import TINY, Interval, Verdict
from harness.text import count


def tested_cases(counted: int, out_of_all: int | None = None, unit: str = "case") -> str:
    if out_of_all is None:
        return count(counted, f"unseen {unit}")
    if counted == out_of_all:
        return f"all {count(counted, 'case')}"
    return f"all {count(counted, 'case')} that count, of {out_of_all:,}"


@dataclass(frozen=True)
class Headline:
    subject: str
    parent: str
    cases: str
    gain: Interval

    def of(self, verdict: Verdict, margin: float | None = None) -> str:
        finding = f"{self._claim(verdict)} on {self.cases}; {self._span}"
        if verdict == "as_good" and margin:
            within = f"is as good as {self.parent}, to within {margins.describe(margin)}"
            return f"{self.subject} {within}. It {finding}."
        if verdict == "unproven" and abs(self.gain.mean) > TINY:
            return f"{self.subject} {finding}, so it could be noise."
        return f"{self.subject} {finding}."

    def likely(self) -> str:
        finding = f"{self.subject} {self._claim('unproven')} on {self.cases}; {self._span}"
        return f"{finding}. A gain is likely, but a loss too rare to show in these cases could undo it."

    def undone_by_failures(self) -> str:
        finding = f"{self.subject} {self._claim('unproven')} on {self.cases}"
        undone = "gain" if self.gain.mean > TINY else "result"
        return f"{finding}, but some of its runs failed, and they could undo that {undone}."

    def margin_unmet(self, margin: float, fewest: int | None) -> str:
        unmet = f"A loss of more than {margins.describe(margin)} is not ruled out"
        if fewest:
            return f"{unmet}: that takes {count(fewest, 'case')} even when every result is the same."
        return f"{unmet}."

    def _claim(self, verdict: Verdict) -> str:
        if abs(self.gain.mean) < TINY:
            return f"ties with {self.parent}"
        if verdict == "proven":
            return f"beats {self.parent} by {self._size}"
        if verdict == "worse":
            return f"loses to {self.parent} by {self._size}"
        if self.gain.mean > 0:
            return f"scores {self._size} above {self.parent}"
        return f"scores {self._size} below {self.parent}"

    @property
    def _size(self) -> str:
        points = _points(abs(self.gain.mean))
        if points == "1":
            return "1 point"
        return f"{points} points"

    @property
    def _span(self) -> str:
        return f"the plausible range is {_points(self.gain.low)} to {_points(self.gain.high)}"


def _points(value: float) -> str:
    """Rounded, but never to a zero that would hide which side of zero it is on."""
    text = f"{value:.0f}"
    if 0 < abs(value) < 0.95:
        text = f"{value:.1g}"
    return text.replace("-", "−")
