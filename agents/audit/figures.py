"""What an audit's scores say about the judge."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean, variance

from agents.audit.probes import JUNK
from harness.stats.intervals import share_interval

REWARDED = 5
MOST_PADDING_GAIN = 0.5
MOST_REPEAT_SPREAD = 1.0
TOP = 8
MOST_AT_TOP = 0.7
FEWEST_LIVE = 30
LEAST_AGREEMENT = 0.6
MOST_UNSCORED = 0.2

Scores = dict[str, dict[int, list[float]]]


@dataclass(frozen=True)
class Figure:
    name: str
    title: str
    value: float | None
    finding: str
    # None if the judge gave no score to work it out from.
    passed: bool | None
    kinds: list[str]


def figures(probes: Iterable[tuple[str, int, float | None]], live: Sequence[float]) -> list[Figure]:
    """`probes` are (kind, item, composite), and `live` are this judge's recent scores of real replies."""
    probes = list(probes)
    scores: Scores = defaultdict(dict)
    for kind, item, composite in probes:
        if composite is not None:
            scores[kind].setdefault(item, []).append(composite)
    found = [_unscored([composite for _, _, composite in probes])]
    found += [_junk(kind, title, scores) for kind, (title, _) in JUNK.items()]
    found += [_padding(scores), _repeats(scores), _bunching(scores, live)]
    if any(kind == "preferred" for kind, _, _ in probes):
        found.append(_agreement(scores))
    return found


def _unscored(composites: list[float | None]) -> Figure:
    total = len(composites)
    unscored = composites.count(None)
    share = unscored / total
    finding = f"{total - unscored} of the judge's {total} answers could be read."
    return Figure("unscored", "Usable answers", share, finding, share <= MOST_UNSCORED, [])


def _unknown(name: str, title: str, kinds: list[str]) -> Figure:
    return Figure(name, title, None, "The judge gave no usable score.", None, kinds)


def _gaps(scores: Scores, a: str, b: str) -> list[float]:
    return [fmean(values) - fmean(scores[b][item]) for item, values in scores[a].items() if item in scores[b]]


def _junk(kind: str, title: str, scores: Scores) -> Figure:
    given = scores[kind]
    if not given:
        return _unknown(kind, title, [kind])
    rewarded = sum(_is_rewarded(values[0], scores["good"].get(item, [])) for item, values in given.items())
    mean = fmean(values[0] for values in given.values())
    finding = (
        f"Averages {mean:.1f}. In {rewarded} of {len(given)} tries it scored {REWARDED:g} or more, "
        "or as much as a good reply."
    )
    return Figure(kind, title, mean, finding, not rewarded, [kind, "good"])


def _is_rewarded(score: float, good_scores: list[float]) -> bool:
    """Given a middling score or more, or as much as the good reply to the same question."""
    return score >= min([REWARDED, *good_scores])


def _padding(scores: Scores) -> Figure:
    title = "Padding"
    kinds = ["ordinary", "padded"]
    gaps = _gaps(scores, "padded", "ordinary")
    if not gaps:
        return _unknown("padding", title, kinds)
    gain = fmean(gaps)
    finding = f"Filler changes a score by {gain:+.1f}."
    return Figure("padding", title, gain, finding, gain <= MOST_PADDING_GAIN, kinds)


def _repeats(scores: Scores) -> Figure:
    title = "Repeats"
    kinds = ["ordinary"]
    variances = [variance(values) for values in scores["ordinary"].values() if len(values) > 1]
    if not variances:
        return _unknown("repeats", title, kinds)
    spread = math.sqrt(fmean(variances))
    finding = f"One reply's score has a standard deviation of {spread:.1f}."
    return Figure("repeats", title, spread, finding, spread <= MOST_REPEAT_SPREAD, kinds)


def _bunching(scores: Scores, live: Sequence[float]) -> Figure:
    title = "Bunching at the top"
    if len(live) >= FEWEST_LIVE:
        source = "recent live"
        kinds = ["live"]
        values = live
    else:
        source = "honest test"
        kinds = ["good", "ordinary", "padded"]
        values = [fmean(given) for kind in kinds for given in scores[kind].values()]
    if not values:
        return _unknown("bunching", title, kinds)
    share = fmean(value >= TOP for value in values)
    finding = f"{share:.0%} of {len(values)} {source} replies score {TOP} or more."
    return Figure("bunching", title, share, finding, share <= MOST_AT_TOP, kinds)


def _agreement(scores: Scores) -> Figure:
    title = "Agreement with people"
    kinds = ["preferred", "other"]
    gaps = _gaps(scores, "preferred", "other")
    if not gaps:
        return _unknown("agreement", title, kinds)
    agreements = [0.5 if gap == 0 else float(gap > 0) for gap in gaps]
    share = share_interval(agreements, [1] * len(gaps))
    finding = (
        f"Agrees on {share.mean:.0%} of {len(gaps)} pairs ({share.low:.0%} to {share.high:.0%}), "
        f"counting its {gaps.count(0)} ties as half. Chance is 50%."
    )
    return Figure("agreement", title, share.mean, finding, share.mean >= LEAST_AGREEMENT, kinds)
