"""Whether a search can afford more runs, and still have enough left for its verdict."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from django.db.models import Avg, Count, F

from agents.caps import Caps
from benchmarks.cases.splits import HOLDOUT
from benchmarks.evaluator.models import Evaluation, Run
from harness.jobs.budget import Spend
from harness.jobs.models import Job

# Runs differ in length, in their turns and in how often the judge is asked again.
SLACK = 1.1
# Until a candidate has been run, it is taken to need this many times the baseline's tokens.
UNKNOWN = 3


class Reserve:
    def __init__(self, job: Job, first: Evaluation, deciding: str) -> None:
        self.job = job
        self.first = first
        cases = first.series.cases()
        self.verdict_split = HOLDOUT if cases.filter(split=HOLDOUT).exists() else deciding
        self.verdict_cases = cases.filter(split=self.verdict_split)

    @property
    def has_budget(self) -> bool:
        return bool(Caps(self.first.subject.agent, self.job).budget)

    def limit_passed(
        self, evaluations: Sequence[Evaluation], cases: Sequence[int], *, new: int = 0, calls: int = 0
    ) -> str:
        """The limit, if any, that these versions and `new` others would pass on these cases, with `calls` more."""
        caps = Caps(self.first.subject.agent, self.job)
        if not caps.budget:
            return ""
        total = caps.by_job.after(calls).plus(self.needed(evaluations, cases, new))
        return caps.budget.passed_by(total) or ""

    def needed(self, evaluations: Sequence[Evaluation], cases: Sequence[int], new: int) -> Spend:
        """With the verdict, on whichever of them costs most."""
        runs = self.first.runs_per_case
        prices = [self._price(evaluation) for evaluation in evaluations]
        total = self._price(None).times(new * len(cases) * runs)
        for evaluation, price in zip(evaluations, prices, strict=True):
            total = total.plus(price.times(len(cases) * runs - _made(evaluation, cases)))
        held = self.verdict_cases.count() * runs
        baseline = self._price(self.first)
        dearest = _highest([baseline, *prices])
        total = total.plus(baseline.times(held - _made(self.first, self.verdict_cases)))
        total = total.plus(dearest.times(held))
        series = self.first.series
        is_exact = not (series.judge_model or series.tools or series.programs)
        calls = total.calls if is_exact else total.calls * SLACK
        return Spend(math.ceil(calls - 1e-6), total.tokens * SLACK, total.dollars * SLACK)

    def _price(self, evaluation: Evaluation | None) -> Spend:
        """Of one run, with its judging."""
        measured = _mean_run(evaluation) if evaluation else None
        if measured:
            return measured
        usual = _mean_run(self.first)
        if usual is None:
            return Spend(2 if self.first.series.judge_model else 1, 0, 0)
        return Spend(usual.calls, usual.tokens * UNKNOWN, usual.dollars * UNKNOWN)


def _highest(prices: list[Spend]) -> Spend:
    return Spend(
        calls=max(price.calls for price in prices),
        tokens=max(price.tokens for price in prices),
        dollars=max(price.dollars for price in prices),
    )


def _made(evaluation: Evaluation, cases: Iterable[Any]) -> int:
    return evaluation.runs.filter(case__in=cases, state=Run.State.SCORED).count()


def _mean_run(evaluation: Evaluation) -> Spend | None:
    means = evaluation.runs.filter(state=Run.State.SCORED).aggregate(
        runs=Count("pk"),
        judged=Count("judge_trace"),
        turns=Avg("trace__turns"),
        agent_tokens=Avg("tokens"),
        agent_cost=Avg("cost"),
        judge_tokens=Avg(F("judge_trace__input_tokens") + F("judge_trace__output_tokens")),
        judge_cost=Avg("judge_trace__cost"),
    )
    if not means["runs"]:
        return None
    known = {name: float(mean or 0) for name, mean in means.items()}
    judged = known["judged"] / known["runs"]
    return Spend(
        calls=(known["turns"] or 1) + judged,
        tokens=known["agent_tokens"] + judged * known["judge_tokens"],
        dollars=known["agent_cost"] + judged * known["judge_cost"],
    )
