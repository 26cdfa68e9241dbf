"""Two evaluations side by side, for a proposal's page and the comparison page."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, median
from typing import Any

from django.db.models import Avg, Count, QuerySet

from benchmarks.cases.models import Case
from benchmarks.evaluator.models import Evaluation, Run
from benchmarks.verdicts import guards
from benchmarks.verdicts.comparison import Comparison, Pair
from harness.prepared import prepared
from harness.stats.intervals import TINY
from harness.text import money

SMALL_GAIN_PER_DOUBLING = 5
LEFT_OUT = {
    "quoted": "quoted in one of the two versions",
    "seen": "in view when this was written",
    "unscored": "not scored on one side",
}
# One side's figures by measure: the mean of each case that counts, or None where it is unknown.
Spent = dict[str, list[Any]]
_MEASURES: dict[str, tuple[str, Callable[[float], str]]] = {
    "tokens": ("Tokens per reply", "{:,.0f}".format),
    "cost": ("Cost per reply", money),
    "duration_ms": ("Duration per reply", "{:,.0f} ms".format),
}


@dataclass(frozen=True)
class Change:
    """The mean of something over the cases that count, on each side."""

    name: str
    before: float | None
    after: float | None

    @property
    def relative(self) -> str:
        if self.before is None or self.after is None:
            return ""
        if self.before == self.after:
            return "same"
        if not self.before:
            return "more"
        ratio = self.after / self.before
        if abs(ratio - 1) < 0.005:
            return "about the same"
        if ratio >= 2:
            return f"{ratio:.1f}×"
        return f"{ratio - 1:+.0%}".replace("-", "−")

    def __str__(self) -> str:
        label, show = _MEASURES[self.name]
        if self.before is None or self.after is None:
            return f"{label}: unknown"
        return f"{label}: {show(self.before)} → {show(self.after)} ({self.relative})"

    def as_json(self) -> dict[str, float | None]:
        return {"before": self.before, "after": self.after}


@dataclass(frozen=True)
class SideBySide:
    pair: Pair
    case: Case
    before: Run | None
    after: Run | None

    @property
    def why_left_out(self) -> str:
        return LEFT_OUT.get(self.pair.left_out, "")


class Evidence:
    def __init__(
        self, before: Evaluation, after: Evaluation, comparison: Comparison, *, median_duration: bool = False
    ) -> None:
        self.median_duration = median_duration
        self.sides = (before, after)
        self.comparison = comparison
        counted = comparison.counted
        self.groups = {
            "lost": sorted((pair for pair in counted if pair.change < -TINY), key=lambda pair: pair.change),
            "won": sorted((pair for pair in counted if pair.change > TINY), key=lambda pair: -pair.change),
            "unchanged": [pair for pair in counted if abs(pair.change) <= TINY],
            "left out": [pair for pair in self.comparison.pairs if pair.left_out],
        }

    @cached_property
    def _spent(self) -> list[Spent]:
        counted = {pair.case_id for pair in self.comparison.counted}
        ids = [side.pk for side in self.sides]
        spent: dict[int, Spent] = {pk: defaultdict(list) for pk in ids}
        for side, case, tokens, duration, cost, priced, runs in _spending(*ids):
            if case in counted:
                spent[side]["tokens"].append(tokens)
                spent[side]["duration_ms"].append(duration)
                spent[side]["cost"].append(cost if priced == runs else None)
        return [spent[pk] for pk in ids]

    def changes(self) -> list[Change]:
        before, after = self._spent
        return [Change(name, self._mean(before, name), self._mean(after, name)) for name in _MEASURES]

    def _mean(self, spent: Spent, name: str) -> float | None:
        values = spent[name]
        if not values or None in values:
            return None
        if name == "duration_ms" and self.median_duration:
            return float(median(values))
        return fmean(values)

    @property
    def cost_warning(self) -> str:
        old, new = (sum(tokens or 0 for tokens in spent["tokens"]) for spent in self._spent)
        ratio = new / old if old else 0
        if ratio < 1.5 or not guards.too_costly(self.comparison, ratio, SMALL_GAIN_PER_DOUBLING):
            return ""
        gain = (self.comparison.after or 0) - (self.comparison.before or 0)
        return f"It takes {ratio:.1f} times the tokens on every call, for a change of {gain:+.1f} points."

    def side_by_side(self, pairs: list[Pair]) -> list[SideBySide]:
        cases = Case.objects.in_bulk([pair.case_id for pair in pairs])
        runs = _runs(self.sides, list(cases))
        before, after = (runs[side.pk] for side in self.sides)
        return [
            SideBySide(
                pair,
                cases[pair.case_id],
                _typical(before.get(pair.case_id, []), pair.before),
                _typical(after.get(pair.case_id, []), pair.after),
            )
            for pair in pairs
        ]


@prepared
def _spending(*evaluation_ids: int) -> QuerySet[Any, Any]:
    scored = Run.objects.filter(evaluation__in=evaluation_ids, state=Run.State.SCORED)
    means = (Avg("tokens"), Avg("duration_ms"), Avg("cost"))
    return scored.values_list("evaluation", "case").annotate(*means, Count("cost"), Count("pk"))


def _runs(sides: tuple[Evaluation, Evaluation], case_ids: list[int]) -> dict[int, dict[int, list[Run]]]:
    """By the id of the evaluation, and then of the case."""
    found: dict[int, dict[int, list[Run]]] = {side.pk: {} for side in sides}
    runs = Run.objects.filter(evaluation__in=sides, case__in=case_ids).order_by("case_id", "number")
    for run in runs.select_related("trace").defer("trace__messages"):
        found[run.evaluation_id].setdefault(run.case_id, []).append(run)
    return found


def _typical(runs: list[Run], mean: float | None) -> Run | None:
    """The run whose score is nearest to its case's mean."""

    def distance(run: Run) -> tuple[bool, float]:
        is_unscored = run.score is None
        return is_unscored, abs((run.score or 0) - (mean or 0))

    return min(runs, key=distance, default=None)
