"""What a benchmark could prove, said before a job spends anything on it."""

import math
from bisect import bisect_left
from dataclasses import dataclass

from django.db.models import Max, Sum

from benchmarks.cases.models import Benchmark
from benchmarks.cases.splits import HOLDOUT
from benchmarks.reports import scoreboard
from benchmarks.verdicts import attempts
from benchmarks.verdicts.comparison import alpha_for, strictness
from harness.stats import gaffke, margins
from harness.stats.intervals import ALPHA, TINY
from harness.text import count

# Few changes help and never hurt. A usual one is taken to lose this share of the cases.
USUALLY_LOST = 1 / 20
# A benchmark that proves gains of this many points needs no advice.
SENSITIVE = 10
# How many cases are read to learn how they are marked.
SAMPLE = 50


@dataclass(frozen=True)
class Reach:
    """Gains are in percentage points, and None where no gain could be proven."""

    # Duplicates count once.
    cases: int
    all_cases: bool
    attempt: int
    # If no case gets worse.
    least_gain: float | None
    usual_gain: float | None
    # The points that the current version has left to win, if it has been measured.
    room: float | None
    margin: float | None = None
    cases_for_margin: int | None = None
    models_compared: int = 1

    @property
    def needs_more_cases(self) -> bool:
        if self.cases_for_margin:
            return self.cases < self.cases_for_margin
        return self.usual_gain is None or self.usual_gain > min(SENSITIVE, self.room or SENSITIVE)

    @property
    def _why_stricter(self) -> str:
        if strictness(self.attempt, self.models_compared) > self.attempt:
            return f"with {self.models_compared} other models compared"
        if self.attempt > 1:
            return (
                f"judged more strictly after {count(self.attempt - 1, 'earlier test')} against this version"
            )
        return ""

    def __str__(self) -> str:
        if not self.cases:
            return "There is no holdout to prove anything on. Add cases, or test on all of them."
        tested = count(self.cases, "case" if self.all_cases else "holdout case")
        if self._why_stricter:
            tested += f", {self._why_stricter},"
        if self.margin and self.cases_for_margin:
            return self._about_the_margin(self.margin, self.cases_for_margin)
        if self.least_gain is None:
            return f"{tested} cannot prove any gain."
        text = f"{tested} can prove a gain of {_points(self.least_gain)} at best"
        if self.usual_gain:
            text += f", or of about {_points(self.usual_gain)} if one case in twenty gets worse"
        if self.room is not None and self.room + TINY < self.least_gain:
            return (
                f"{tested} cannot prove a gain under {_points(self.least_gain)}. The current version already scores "
                f"{100 - self.room:.0f}% there, which leaves no room for one."
            )
        return f"{text}."

    def _about_the_margin(self, margin: float, needed: int) -> str:
        takes = f"A margin of {margins.describe(margin)} takes {count(needed, 'case')} {self._why_stricter}".rstrip()
        there_are = f"This test has {self.cases:,}"
        if self.cases < needed:
            return f"{takes}, even if every result is the same. {there_are}, so only a gain could meet it."
        return f"{takes} if every result is the same, and more if some differ. {there_are}."


def _points(gain: float) -> str:
    return count(math.ceil(gain - TINY), "point")


def of(
    benchmark: Benchmark, *, all_cases: bool = False, margin: float | None = None, model: str = ""
) -> Reach:
    """For the next challenge to the current version, by a candidate on its model or on this one."""
    cases = benchmark.cases().order_by()
    held = dict(cases.filter(split=HOLDOUT).values_list("fingerprint").annotate(Sum("points")))
    tested = held
    if all_cases:
        tested = dict(cases.values_list("fingerprint").annotate(Sum("points")))
    elif benchmark.why_unprovable():
        tested = {}
    current = benchmark.agent.current
    attempt = attempts.earlier_attempts(current, held, tested) + 1
    models = attempts.models_compared(current, benchmark, model or current.model)
    alpha = alpha_for(strictness(attempt, models))
    heaviest = 1.0
    if tested:
        most = max(cases.aggregate(most=Max("points"))["most"], *tested.values())
        heaviest = most * len(tested) / sum(tested.values())
    room, quoted = _measured(benchmark, all_cases)
    size = max(0, len(tested) - quoted)
    least = gain_by_whole_cases(size, 0, alpha, heaviest)
    if least and _gives_part_marks(benchmark):
        least = even_gain(size, alpha, heaviest)
    usual = gain_by_whole_cases(size, math.ceil(size * USUALLY_LOST), alpha, heaviest)
    needed = gaffke.fewest_to_clear(margin / 100, alpha, heaviest) if margin else None
    return Reach(size, all_cases, attempt, least, usual, room, margin, needed, models)


def _gives_part_marks(benchmark: Benchmark) -> bool:
    if benchmark.runs > 1:
        return True
    return any(
        case.judged or case.needs_scorer or len(case.rubric.items) > 1 for case in benchmark.cases()[:SAMPLE]
    )


def _measured(benchmark: Benchmark, all_cases: bool) -> tuple[float | None, int]:
    """The points that the current version has left to win, and how many of the tested cases it quotes."""
    latest = scoreboard.latest(benchmark)
    if not latest or not latest.is_reliable or latest.series.why_outdated():
        return None, 0
    if all_cases:
        return 100 - (latest.percent or 0), latest.cases_quoted
    if HOLDOUT not in latest.by_split:
        return None, 0
    return 100 - latest.by_split[HOLDOUT]["percent"], 0


def even_gain(cases: int, alpha: float = ALPHA, heaviest: float = 1) -> float:
    """The smallest gain that is proven when every case has it. `heaviest` is in mean cases."""
    return 100 * heaviest * math.expm1(-math.log(alpha) / cases)


def gain_by_whole_cases(cases: int, lost: int, alpha: float = ALPHA, heaviest: float = 1) -> float | None:
    """The smallest gain that is proven when cases pass or fail, and this many are lost."""

    def is_proven(won: int) -> bool:
        changes = [(1.0, 1.0)] * won + [(-1.0, 1.0)] * lost
        return won > lost and gaffke.Sample(changes, heaviest).is_above(0, alpha)

    won = bisect_left(range(cases - lost + 1), True, key=is_proven)
    if won + lost > cases:
        return None
    return 100 * (won - lost) / cases
