"""What each step of a live cycle hands to the next. Versions go by their numbers."""

from dataclasses import dataclass

from agents.live.tallies import Averages, mean_without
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
    # As `tallies.unassigned` gives them.
    unassigned: dict[int, tuple[int, float]] | None = None

    def means(self, active: Weights, fewest: int) -> dict[int, float]:
        """The composite of each active version that has enough scores, without those from logs and traces."""
        means = {}
        for number in active:
            found = self.versions.get(str(number))
            left_out = (self.unassigned or {}).get(number)
            if found:
                means[number] = mean_without(found.count, found.count * found.composite, left_out, fewest)
        return {number: mean for number, mean in means.items() if mean is not None}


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
