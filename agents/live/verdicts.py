"""Whether a trial is decided. No database is involved."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from statistics import fmean
from typing import NamedTuple

from harness.stats.betting import Bets, Stretch
from harness.stats.intervals import ALPHA, Interval, Verdict
from harness.stats.sequences import stratified_difference
from harness.text import count

FEWEST_FOR_A_SIGNAL = 5

# The means of one period's conversations: the control's, then the challenger's.
_Arms = tuple[list[float], list[float]]


class Observation(NamedTuple):
    """One conversation."""

    period: int
    is_challenger: bool
    mean: float


@dataclass(frozen=True)
class Rules:
    error_rate: float = 0.05
    attempt: int = 1
    fewest: int = 10
    most: int = 2000
    # In points of 100. A challenger that is shown to lose less than this is promoted.
    margin: float | None = None

    @property
    def alpha(self) -> float:
        """Half of this is the chance of a false promotion, so all trials against one control stay under 4.2%."""
        return self.error_rate / self.attempt**2


@dataclass(frozen=True)
class Standing:
    # running, promoted, held, worse or undecided: what the evidence calls for.
    state: str
    control_count: int
    challenger_count: int
    gain: Interval | None = None
    still_needed: int | None = None
    # Reasons not to believe that the challenger is better.
    doubts: tuple[str, ...] = ()
    # Why failures, and not its gain, settle its state.
    overruled: str = ""
    # What its gain must be shown to be above: 0, or its margin as a loss on the trial's scale.
    floor: float = 0

    @property
    def verdict(self) -> Verdict:
        """What its gain alone shows."""
        if self.gain is None:
            return "unproven"
        if self.floor < self.gain.low <= 0:
            return "as_good"
        return self.gain.verdict

    def sentence(self, challenger: str, control: str, rules: Rules) -> str:
        gain = self.gain
        if self.overruled:
            return self.overruled
        if gain is None:
            need = f"{challenger} and {control} need {rules.fewest} scored conversations each."
            counts = f"{self.challenger_count:,} for {challenger} and {self.control_count:,} for {control}"
            return " ".join([f"{need} So far: {counts}.", *self.doubts])
        conversations = count(self.control_count + self.challenger_count, "conversation")
        span = f"the plausible range is {gain.low:+.2f} to {gain.high:+.2f}".replace("-", "−")
        claim = f"{challenger} {self._verb(gain)} {control}"
        fact = f"{claim} by {abs(gain.mean):.2f} over {conversations}; {span}."
        if self.verdict == "as_good":
            fact += f" So it is as good, to within its margin of {-self.floor:.2f}."
        elif self.floor and self.verdict != "proven":
            fact += f" A loss beyond its margin of {-self.floor:.2f} is not ruled out."
        if self.state == "held":
            return f"{fact} Its promotion is held. {' '.join(self.doubts)}"
        return " ".join(filter(None, [fact, self._outlook(rules), *self.doubts]))

    def _verb(self, gain: Interval) -> str:
        if self.state in ("promoted", "held") and self.verdict != "as_good":
            return "beats"
        if self.state == "worse":
            return "loses to"
        if gain.mean >= 0:
            return "is ahead of"
        return "is behind"

    def _outlook(self, rules: Rules) -> str:
        if self.state == "undecided":
            return f"That is still undecided at the limit of {rules.most:,}."
        if self.state != "running":
            return ""
        if self.still_needed is None:
            return f"That is not enough evidence, and so small a gap will not be decided by {rules.most:,} conversations."
        return f"That is not enough evidence yet: roughly {self.still_needed:,} more would decide it."


def _by_period(observations: Iterable[Observation]) -> list[_Arms]:
    periods: dict[int, _Arms] = defaultdict(lambda: ([], []))
    for period, is_challenger, mean in observations:
        control, challenger = periods[period]
        if is_challenger:
            challenger.append(mean)
        else:
            control.append(mean)
    return list(periods.values())


def _counts(periods: list[_Arms]) -> tuple[int, int]:
    control_count = sum(len(control) for control, _ in periods)
    challenger_count = sum(len(challenger) for _, challenger in periods)
    return control_count, challenger_count


def is_worse(observations: Iterable[Observation]) -> bool:
    """Whether a signal has the challenger behind beyond noise.

    This is an ordinary one-sided test, which is quicker than a trial's own. A false alarm only delays a promotion.
    """
    periods = _by_period(observations)
    difference = stratified_difference(periods)
    enough = min(_counts(periods)) >= FEWEST_FOR_A_SIGNAL
    return enough and difference is not None and difference.is_below_zero(ALPHA)


def doubted(found: Standing, doubts: list[str], rules: Rules) -> Standing:
    state = found.state
    if doubts and state == "promoted":
        at_limit = found.control_count + found.challenger_count >= rules.most
        state = "undecided" if at_limit else "held"
    return replace(found, state=state, doubts=tuple(doubts))


# The last is all of the others together.
_SHORTFALLS = {
    "failed": "fail",
    "abandoned": "are abandoned",
    "unscored": "cannot be scored",
    "missing": "get no score",
}


def with_shortfalls(
    found: Standing,
    shortfalls: dict[str, list[Observation]],
    rules: Rules,
    names: tuple[str, str],
    bound: float = 10,
) -> Standing:
    """A version's scores leave out the replies that fell short, so they flatter one that has clearly more of those.

    Only a difference between the two counts, so an outage that hits both alike decides nothing.
    `names` are the challenger's and the control's, and `bound` is the most that one reply can be worth.
    """
    challenger, control = names
    failed = shortfalls["failed"]
    if _is_proven_worse(failed, rules):
        return replace(found, state="worse", overruled=_falls_short("failed", failed, challenger, control))
    flattered = _why_control_is_flattered(found, shortfalls, names, bound)
    if flattered:
        at_limit = found.control_count + found.challenger_count >= rules.most
        overruled = f"{challenger} scores lower than {control}, but that decides nothing. {flattered}"
        return replace(found, state="undecided" if at_limit else "running", overruled=overruled)
    for kind, observed in shortfalls.items():
        if is_worse(observed):
            return doubted(found, [*found.doubts, _falls_short(kind, observed, challenger, control)], rules)
    return found


def _why_control_is_flattered(
    found: Standing, shortfalls: dict[str, list[Observation]], names: tuple[str, str], bound: float
) -> str:
    """Blank unless the control is ahead, and its own missing replies could explain its lead."""
    if found.state != "worse" or not found.gain:
        return ""
    challenger, control = names
    for kind, observed in shortfalls.items():
        swapped = [one._replace(is_challenger=not one.is_challenger) for one in observed]
        if is_worse(swapped) and found.gain.high + bound * _excess(swapped) >= 0:
            return _falls_short(kind, swapped, control, challenger)
    return ""


def _excess(observed: list[Observation]) -> float:
    """How much more of the challenger's replies fall short."""
    difference = stratified_difference(_by_period(observed))
    return -difference.estimate if difference else 0


def _falls_short(kind: str, observed: list[Observation], name: str, other: str) -> str:
    own = fmean(abs(one.mean) for one in observed if one.is_challenger)
    others = fmean(abs(one.mean) for one in observed if not one.is_challenger)
    rates = f"{own:.0%} of {name}'s replies {_SHORTFALLS[kind]}, against {others:.0%} of {other}'s"
    return f"{rates}, which is beyond noise."


def _is_proven_worse(observations: list[Observation], rules: Rules) -> bool:
    periods = _by_period(observations)
    difference = stratified_difference(periods)
    if difference is None or min(_counts(periods)) < rules.fewest:
        return False
    return difference.interval(rules.alpha, math.inf).high < 0


def standing(
    observations: Iterable[Observation],
    rules: Rules,
    bound: float = 10,
    *,
    lowest: float = 0,
    chances: Mapping[int, float] | None = None,
) -> Standing:
    """A conversation scores from `lowest` to `lowest + bound`.

    `chances` gives, by period, the challenger's share of the two versions' weight. With it, the observations must
    be in the order in which the conversations began.
    """
    observations = list(observations)
    periods = _by_period(observations)
    control, challenger = _counts(periods)
    total = control + challenger
    difference = stratified_difference(periods)
    waiting = "undecided" if total >= rules.most else "running"
    floor = -bound * (rules.margin or 0) / 100
    found = Standing(waiting, control, challenger, floor=floor)
    if difference is None or min(control, challenger) < rules.fewest:
        return found
    means = [observation.mean for observation in observations]
    bets = Bets(_stretches(observations, chances), min(lowest, *means), max(lowest + bound, *means))
    # A gain must survive the bets. Harm is found by the mixture t test, which is quicker when scores vary little.
    gain = difference.interval(rules.alpha, bound)
    gain = replace(gain, low=min(gain.mean, bets.lower_bound(rules.alpha / 2)))
    if gain.low > floor and bets.is_above(floor, rules.alpha / 2):
        return replace(found, state="promoted", gain=gain)
    if gain.high < 0 and gain.mean < floor:
        return replace(found, state="worse", gain=gain)
    if gain.mean > floor:
        growth = bets.growth_to_clear(floor, rules.alpha / 2, rules.most / total)
    else:
        growth = difference.growth_to_decide(rules.alpha, rules.most / total)
    if growth is None:
        return replace(found, gain=gain)
    return replace(found, gain=gain, still_needed=max(10, int(round((growth - 1) * total, -1))))


def _stretches(observations: list[Observation], chances: Mapping[int, float] | None) -> list[Stretch]:
    if chances is None:
        return [_evenly_drawn(*arms) for arms in _by_period(observations) if all(arms)]
    periods = defaultdict(list)
    for period, is_challenger, mean in observations:
        periods[period].append((is_challenger, mean))
    return [Stretch(chances[period], scores) for period, scores in periods.items()]


def _evenly_drawn(control: list[float], challenger: list[float]) -> Stretch:
    """For a caller that kept neither the weights nor the order between the two sides."""
    placed = []
    for is_challenger, means in ((False, control), (True, challenger)):
        placed += [((rank + 0.5) / len(means), is_challenger, mean) for rank, mean in enumerate(means)]
    scores = [(is_challenger, mean) for _, is_challenger, mean in sorted(placed)]
    return Stretch(len(challenger) / len(placed), scores)
