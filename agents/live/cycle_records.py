"""What each step of a pipeline cycle hands to the next. Versions go by their numbers."""

from dataclasses import dataclass

from agents.live.tallies import Averages
from agents.live.weights import Weights
from agents.skill_calls import SkillParams
from harness.jobs.records import JobResult
from harness.records import Record


@dataclass(frozen=True, kw_only=True)
class CycleParams(SkillParams):
    # Replay this cycle's rewrites, whatever the agent's policy says.
    replay: bool | None = None


@dataclass(frozen=True, kw_only=True)
class LoadedScores(Record):
    judge: str | None
    judge_id: int | None
    scores_by_version: dict[int, int]


@dataclass(frozen=True, kw_only=True)
class TrialStanding(Record):
    trial: int
    version: int
    # The state that its evidence calls for: running, promoted, held, worse or undecided.
    calls_for: str
    doubted: bool
    # The low end of its gain.
    at_least: float | None
    why: str


@dataclass(frozen=True, kw_only=True)
class Statistics(Record):
    versions: dict[str, Averages]
    trials: list[TrialStanding]

    def means(self, active: Weights, fewest: int) -> dict[int, float]:
        """The composite of each active version that has enough scores."""
        return {
            int(number): found.composite
            for number, found in self.versions.items()
            if int(number) in active and found.count >= fewest
        }


@dataclass(frozen=True, kw_only=True)
class Traffic(Record):
    # The plan holds only while this period is in force.
    period: int
    current: int
    weights: Weights


@dataclass(frozen=True, kw_only=True)
class Registry(Traffic):
    # The ids of the trials.
    running: list[int]


@dataclass(frozen=True, kw_only=True)
class TrafficPlan(Traffic):
    leader: int | None
    ending: list[TrialStanding]
    held: list[TrialStanding]
    over_the_cap: list[int] | None = None


@dataclass(frozen=True, kw_only=True)
class Rewritten(Record):
    # What came of each active version, such as "v2", in words.
    rewrites: dict[str, str]
    proposals: list[int]


@dataclass(frozen=True, kw_only=True)
class Summary(Record):
    markdown: str


@dataclass(frozen=True, kw_only=True)
class SavedTraffic(Record):
    outcome: str
    current: int
    weights: Weights


@dataclass(frozen=True, kw_only=True)
class CycleResult(JobResult, Rewritten, SavedTraffic):
    pass
