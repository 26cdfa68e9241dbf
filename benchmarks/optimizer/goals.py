"""Who stays in a race after each lap, for a higher score or for a lower cost. No database is involved.

These tests are loose, and are made again and again on the same cases. They only steer the search: proof is the holdout's.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from benchmarks.verdicts.comparison import Comparison
from harness.stats.intervals import TINY

# The error rates for calling a candidate behind, and for calling one ahead.
BEHIND = 0.05
AHEAD = 0.025
# In points of 100. A candidate that cannot be this much better is not worth more runs.
WORTHWHILE = 2
# From a sample of this size on, the lower half is dropped even if it is close.
HALVING_FROM = 48
LEAST_SAVING = 0.02
TOO_LOW = "It lost too much for the margin."


@dataclass(frozen=True)
class Entrant:
    """A version, with the means of its runs on the lap's cases."""

    key: int
    model: str = ""
    tokens: float | None = None
    cost: float | None = None


@dataclass(frozen=True)
class Field:
    """A race after one lap."""

    first: Entrant
    best: Entrant
    candidates: Sequence[Entrant]
    compare: Callable[[Entrant, Entrant], Comparison]
    cases: int
    best_is_out: bool = False


@dataclass
class Outcome:
    # Those that go on, the most promising first.
    staying: list[Entrant]
    # Why each of the others does not, by its key.
    dropped: dict[int, str] = field(default_factory=dict)
    best_is_out: bool = False
    # More cases would not change the winner.
    is_settled: bool = False

    def drop(self, entrants: Sequence[Entrant], reason: str) -> None:
        for entrant in list(entrants):
            self.staying.remove(entrant)
            self.dropped[entrant.key] = reason


class Goal(Protocol):
    # It must beat the job's own baseline in every round, not only the best so far.
    needs_baseline: bool

    def after_lap(self, race: Field) -> Outcome: ...

    def why_not_kept(self, race: Field, entrant: Entrant) -> str:
        """When the laps are over."""


def _gain(compared: Comparison) -> float:
    """In points of 100, with a run that failed as 0."""
    worst = compared.at_worst()
    if not worst.counted:
        return -math.inf
    return (worst.after or 0) - (worst.before or 0)


def _is_below(compared: Comparison, points: float) -> bool:
    worst = compared.at_worst()
    return bool(worst.counted) and worst.t_interval(BEHIND).high < points


def _is_above(compared: Comparison, points: float) -> bool:
    return not compared.why_undecided and compared.at_worst().t_interval(AHEAD).low > points


class Score:
    needs_baseline = False

    def after_lap(self, race: Field) -> Outcome:
        rival = race.candidates[0] if race.best_is_out else race.best
        against = {entrant: race.compare(rival, entrant) for entrant in race.candidates}
        ranked = sorted(
            race.candidates, key=lambda entrant: (-round(_gain(against[entrant]), 6), entrant.tokens or 0)
        )
        outcome = Outcome(ranked, best_is_out=race.best_is_out)
        if not race.best_is_out:
            outcome.best_is_out = _is_above(against[ranked[0]], 0)
            if outcome.best_is_out:
                losers = [entrant for entrant in ranked if not against[entrant].is_higher]
            else:
                losers = [entrant for entrant in ranked if _is_hopeless(against[entrant])]
            outcome.drop(losers, "It was no better than the best so far.")
        if outcome.staying:
            leader, *others = outcome.staying
            behind = [entrant for entrant in others if _is_hopeless(race.compare(leader, entrant))]
            outcome.drop(behind, "Another candidate did better.")
        if race.cases >= HALVING_FROM:
            outcome.drop(
                outcome.staying[math.ceil(len(ranked) / 2) :], "Another candidate did as well or better."
            )
        outcome.is_settled = outcome.best_is_out and len(outcome.staying) == 1
        return outcome

    def why_not_kept(self, race: Field, entrant: Entrant) -> str:
        compared = race.compare(entrant if race.best_is_out else race.best, entrant)
        if compared.why_undecided:
            return f"Undecided: {compared.why_undecided}."
        if race.best_is_out or compared.is_higher:
            return ""
        if (compared.after or 0) > (compared.before or 0) + TINY:
            return "Some of its runs failed, and they could undo that gain."
        return "It was no better than the best so far."


def _is_hopeless(compared: Comparison) -> bool:
    """Behind, or too alike to gain anything. The t interval is too narrow while only a case or two differ."""
    differing = sum(abs(pair.change) > TINY for pair in compared.at_worst().counted)
    if differing == 1:
        return _is_below(compared, WORTHWHILE) and len(compared.counted) >= 100 / WORTHWHILE
    return _is_below(compared, WORTHWHILE if len(compared.counted) >= HALVING_FROM else 0)


@dataclass(frozen=True)
class Cost:
    """A candidate may lose half of the margin here, since the holdout must bound its loss by the whole."""

    margin: float
    # The cheapest first. Where prices are unknown or all 0, this order is all that tells models apart.
    models: Sequence[str] = ()
    needs_baseline = True

    def after_lap(self, race: Field) -> Outcome:
        outcome = Outcome(list(race.candidates))
        dearer = [entrant for entrant in race.candidates if not self._is_cheaper(entrant, race.best)]
        outcome.drop(dearer, "It was no cheaper than the best so far.")
        outcome.staying.sort(key=self._pricing(outcome.staying))
        against = {entrant: race.compare(race.first, entrant) for entrant in outcome.staying}
        outcome.drop(
            [entrant for entrant in against if _is_below(against[entrant], -self.margin / 2)], TOO_LOW
        )
        outcome.is_settled = bool(outcome.staying) and _is_above(
            against[outcome.staying[0]], -self.margin / 2
        )
        return outcome

    def why_not_kept(self, race: Field, entrant: Entrant) -> str:
        compared = race.compare(race.first, entrant)
        if compared.why_undecided:
            return f"Undecided: {compared.why_undecided}."
        return TOO_LOW if _gain(compared) < -self.margin / 2 - TINY else ""

    def _is_cheaper(self, entrant: Entrant, best: Entrant) -> bool:
        price = self._pricing([entrant, best])
        rank, amount = price(best)
        return price(entrant) < (rank, amount * (1 - LEAST_SAVING))

    def _pricing(self, entrants: list[Entrant]) -> Callable[[Entrant], tuple[int, float]]:
        costs = [entrant.cost for entrant in entrants]
        if None not in costs and any(costs):
            return lambda entrant: (0, entrant.cost or 0)
        ranks = {model: rank for rank, model in enumerate(self.models)}
        return lambda entrant: (ranks.get(entrant.model, len(ranks)), entrant.tokens or math.inf)
