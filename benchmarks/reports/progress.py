"""An improvement job's scores against the calls that it had spent, laid out for a plot."""

from dataclasses import dataclass
from itertools import groupby

from django.urls import reverse

from benchmarks.optimizer.models import Round
from benchmarks.optimizer.records import Standing
from benchmarks.verdicts import holdout
from benchmarks.verdicts.models import Challenge
from harness.jobs.models import Job
from harness.stats.intervals import share_interval
from harness.text import count

# In percent of the width: how far apart to set candidates that were decided at the same moment.
NUDGE = 1.2


@dataclass
class Point:
    calls: int
    percent: float
    low: float
    high: float
    kind: str
    label: str
    url: str
    # In percent of the plot's width.
    x: float = 0

    @property
    def y(self) -> float:
        return 100 - self.percent

    @property
    def top(self) -> float:
        return 100 - self.high

    @property
    def bottom(self) -> float:
        return 100 - self.low


@dataclass(frozen=True)
class Plot:
    points: list[Point]
    # The best so far, as x1, y1, x2, y2.
    steps: list[tuple[float, float, float, float]]
    # Each is its x, and its number of calls.
    ticks: list[tuple[float, int]]

    @property
    def has_verdict(self) -> bool:
        return self.points[-1].kind == "verdict"


def of(job: Job, rounds: list[Round]) -> Plot | None:
    decided = [
        (record, Standing.read(record.standing)) for record in rounds if record.standing and record.evaluation
    ]
    if not decided:
        return None
    decided.sort(key=lambda pair: (pair[1].calls, pair[1].percent))
    points = [*_baseline(decided), *(_candidate(*pair) for pair in decided), *_verdict(job)]
    most = max(job.calls, *(point.calls for point in points), 1)
    for calls, together in groupby(points, key=lambda point: point.calls):
        for behind, point in enumerate(reversed(list(together))):
            point.x = max(0, 100 * calls / most - NUDGE * behind)
    kept = [point for point in points if point.kind == "kept"]
    end = max(point.x for point in points if point.kind != "verdict")
    steps = []
    for point, following in zip(kept, [*kept[1:], None], strict=False):
        steps.append((point.x, point.y, following.x if following else end, point.y))
        if following:
            steps.append((following.x, point.y, following.x, following.y))
    return Plot(points, steps, [(100 * calls / most, calls) for calls in _round_numbers(most)])


def _baseline(decided: list[tuple[Round, Standing]]) -> list[Point]:
    rival = decided[0][1].rival
    series = decided[0][0].series
    first = series.evaluations.filter(pk=rival).first()
    share = first.by_split.get(holdout.deciding_split(series)) if first else None
    if first is None or share is None:
        return []
    label = f"{first.label}: {share['percent']:.0f}% on {count(share['cases'], 'case')}"
    low, high = share["range"]
    return [Point(0, share["percent"], low, high, "kept", label, first.get_absolute_url())]


def _candidate(record: Round, standing: Standing) -> Point:
    name = ", ".join(filter(None, [f"Round {record.shown_number}", record.strategy]))
    score = f"{standing.percent:.0f}% on {count(standing.cases, 'case')}"
    label = f"{name}: {score}, after {count(standing.calls, 'call')}"
    kind = "kept" if record.outcome == Round.Outcome.KEPT else "dropped"
    url = reverse("evaluation", args=[record.evaluation_id])
    return Point(standing.calls, standing.percent, standing.low, standing.high, kind, label, url)


def _verdict(job: Job) -> list[Point]:
    record = Challenge.objects.filter(job=job, split="holdout").exclude(result={}).last()
    if not (record and record.before and record.after and record.result.get("gain")):
        return []
    counted = holdout.compare(record).counted
    if not counted:
        return []
    share = share_interval([pair.after or 0 for pair in counted], [pair.points for pair in counted]).scaled(
        100
    )
    label = f"On the holdout: {share.mean:.0f}% on {count(len(counted), 'case')}"
    url = f"{record.after.get_absolute_url()}?split=holdout"
    return [Point(job.calls, share.mean, share.low, share.high, "verdict", label, url)]


def _round_numbers(most: int) -> range:
    steps = (digit * 10**power for power in range(15) for digit in (1, 2, 5))
    return range(0, most + 1, next(step for step in steps if most <= 5 * step))
