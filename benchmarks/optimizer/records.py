"""The parameters, steps and result of an improvement job."""

from dataclasses import dataclass, field

from agents.skill_calls import Pinned
from benchmarks.evaluator.job import SeriesParams
from benchmarks.verdicts.records import ChallengeResult
from harness.jobs.records import JobResult
from harness.records import Record

# The strategy of a job that names none, and races them all.
AUTO = "auto"


@dataclass(frozen=True, kw_only=True)
class OptimizeParams(SeriesParams, Pinned):
    # The id of the version to beat.
    version: int
    rounds: int
    strategy: str
    # The percentage at which to stop.
    target: float
    # With no default, so that it is stored even when it is None.
    concurrency: int | None = field()
    embedder: str | None = None
    share_feedback: bool | None = None
    # Only when the goal is cost: the loss to accept, and other models to try, the cheapest first.
    margin: float | None = None
    models: list[str] | None = None


@dataclass(frozen=True, kw_only=True)
class RoundStep(Record):
    """What any step of a round may tell the loop."""

    # Why there are no more rounds.
    stop: str | None = None
    # The id of the evaluation that is now the best.
    kept: int | None = None


@dataclass(frozen=True, kw_only=True)
class Started(RoundStep):
    """The version that a round starts from, and its score on the split that decides."""

    version: int
    digest: str
    validation_percent: float | None = None
    train_percent: float | None = None


@dataclass(frozen=True, kw_only=True)
class Formed(RoundStep):
    hypothesis: str | None = None
    # Why there is none.
    no_candidate: str | None = None


@dataclass(frozen=True, kw_only=True)
class Tested(RoundStep):
    result: str | None = None
    # For GEPA: each case's share of its points, by its id.
    scores: dict[int, float] | None = None


@dataclass(frozen=True, kw_only=True)
class Offered(RoundStep):
    """What one strategy brings to a race."""

    hypotheses: list[str] | None = None
    # Why it cannot run in this job at all.
    unavailable: str | None = None


@dataclass(frozen=True, kw_only=True)
class Lap(RoundStep):
    """Where a race stands."""

    # How many cases to run next. With none, it is over.
    cases: int | None = None
    # The best so far has clearly been beaten, and needs no more runs.
    best_is_out: bool | None = None


@dataclass(frozen=True, kw_only=True)
class Standing(Record):
    """A candidate's score on the cases that decided about it, and the calls that the job had made by then."""

    calls: int
    cases: int
    percent: float
    low: float
    high: float
    # The id of the evaluation that it had to beat, and whether it did on the cases that both ran.
    rival: int
    is_ahead: bool


@dataclass(frozen=True, kw_only=True)
class Proposed(ChallengeResult):
    stop_reason: str
    # What else the user should know of the search.
    notes: list[str] | None = None


@dataclass(frozen=True, kw_only=True)
class NothingProposed(JobResult):
    """It has the keys that a script looks for in `Proposed`."""

    stop_reason: str
    proposal: None
    verdict: None
    before: None
    after: None
    likely: bool = False
    notes: list[str] | None = None

    @classmethod
    def because(cls, reason: str, notes: list[str] | None = None) -> "NothingProposed":
        return cls(
            summary=reason,
            stop_reason=reason,
            proposal=None,
            verdict=None,
            before=None,
            after=None,
            notes=notes,
        )
