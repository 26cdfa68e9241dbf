"""Whether a benchmark can tell versions apart."""

import math
from collections import defaultdict
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from django.db.models import Avg, Count, F, Max, Min

from benchmarks.cases.models import Benchmark
from benchmarks.cases.splits import HOLDOUT
from benchmarks.evaluator.models import Evaluation, Run
from harness.stats.intervals import ALPHA, TINY, paired_interval, t_quantile
from harness.text import TOKEN, digest, fold


@dataclass(frozen=True)
class Spread:
    """One case's runs, as shares of its points."""

    case_id: int
    key: str
    split: str
    runs: int
    low: float
    high: float
    mean: float
    variance: float

    @property
    def flaw(self) -> str:
        if self.low > 1 - TINY:
            return "ceiling"
        return "floor" if self.high < TINY else "unstable" if self.high - self.low >= 0.5 else ""


def spreads(evaluation: Evaluation) -> list[Spread]:
    share = F("score") / F("case__points")
    runs: Any = evaluation.runs.filter(state=Run.State.SCORED).values_list("case", "case__key", "case__split")
    rows = runs.annotate(
        n=Count("pk"), low=Min(share), high=Max(share), mean=Avg(share), square=Avg(share * share)
    )
    return [
        Spread(pk, key, split, n, low, high, mean, max(0, square - mean**2) * n / max(1, n - 1))
        for pk, key, split, n, low, high, mean, square in rows.order_by("case")
    ]


def smallest_provable_gain(holdout: list[Spread]) -> float | None:
    """In percentage points, at a first challenge and at best. None if no gain could be proven."""
    if (n := len(holdout)) < 2:
        return None
    gain = t_quantile(ALPHA, n - 1) * math.sqrt(2 * fmean(case.variance / case.runs for case in holdout) / n)
    if all({case.low, case.high} <= {0, 1} for case in holdout):
        # Cases that pass or fail move in whole steps, and it takes a few of those with none lost.
        wins = (
            k
            for k in range(1, min(n, 6) + 1)
            if paired_interval([1] * k + [0] * (n - k), bound=1).verdict == "proven"
        )
        gain = max(gain, next(wins, math.inf) / n)
    return 100 * max(gain, 0.01) if gain <= 1 - fmean(case.mean for case in holdout) + TINY else None


def duplicates_across_splits(benchmark: Benchmark) -> list[list[tuple[int, str]]]:
    """Cases with the same words, in any order and whatever the punctuation, that lie in different splits."""
    groups: dict[str, list[tuple[int, str, str]]] = defaultdict(list)
    for pk, key, split, text, context in (
        benchmark.cases().values_list("pk", "key", "split", "input", "context").iterator()
    ):
        groups[
            digest([context, sorted({word for word in TOKEN.findall(fold(text)) if word.isalnum()})])
        ].append((pk, key, split))
    return [
        [(pk, key) for pk, key, _ in group]
        for group in groups.values()
        if len({split for *_, split in group}) > 1
    ]


def panel(benchmark: Benchmark, evaluation: Evaluation | None) -> dict[str, Any]:
    found = spreads(evaluation) if evaluation else []
    return {
        "evaluation": evaluation,
        "flaws": {
            flaw: [case for case in found if case.flaw == flaw] for flaw in ("ceiling", "floor", "unstable")
        },
        "duplicates": duplicates_across_splits(benchmark),
        "smallest_gain": smallest_provable_gain([case for case in found if case.split == HOLDOUT]),
        "files_unread": not benchmark.agent.tools and benchmark.cases().exclude(attachments={}).exists(),
    }
