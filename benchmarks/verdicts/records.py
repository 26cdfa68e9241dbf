"""The parameters, steps and result of a job that gives a verdict."""

from dataclasses import dataclass
from typing import Literal

from benchmarks.evaluator.job import SeriesParams
from benchmarks.verdicts.comparison import Comparison, Ruling
from harness.jobs.records import JobResult
from harness.records import Record
from harness.stats.intervals import PASSING, Interval, Verdict


@dataclass(frozen=True, kw_only=True)
class Resumed(Record):
    """What any job that gives a verdict may have among its parameters."""

    # An unfinished challenge to go on with. That is not another look at the holdout.
    challenge: int | None = None


@dataclass(frozen=True, kw_only=True)
class ChallengeParams(SeriesParams):
    proposal: int
    # See `Resumed`.
    challenge: int | None


@dataclass(frozen=True, kw_only=True)
class Opened(Record):
    challenge: int
    attempt: int
    alpha: float


@dataclass(frozen=True, kw_only=True)
class Stopped(Record):
    # Why the comparison was not finished, if it was not.
    stopped: str | None = None


@dataclass(frozen=True, kw_only=True)
class Outcome(Record):
    """As `Challenge.result` stores it. Scores are in percent."""

    verdict: Verdict
    before: float | None
    after: float | None
    gain: Interval | None
    cases: int
    unfinished: bool
    # What `proven` took: the paired t interval, or Gaffke's bound.
    method: Literal["t", "gaffke"] = "t"
    likely: bool = False
    # It had a margin, and met it.
    as_good: bool = False
    all_cases: bool = False
    margin: float | None = None
    more_cases: int | None = None

    @classmethod
    def of(cls, ruling: Ruling, compared: Comparison, margin: float | None) -> "Outcome":
        return cls(
            verdict=ruling.verdict,
            before=compared.before,
            after=compared.after,
            gain=ruling.gain,
            cases=len(compared.counted),
            unfinished=compared.has_missing_runs and ruling.gain is None,
            method="gaffke",
            likely=ruling.likely,
            as_good=bool(margin) and ruling.verdict in PASSING,
            margin=margin,
            more_cases=ruling.more_cases,
        )


@dataclass(frozen=True, kw_only=True)
class ChallengeResult(JobResult, Outcome):
    proposal: int
    state: str
