"""The parameters, steps and result of a replay's job."""

from dataclasses import asdict, dataclass

from agents.runtime.tasks import TargetConfig
from benchmarks.verdicts.records import Outcome
from harness.jobs.records import JobParams, JobResult
from harness.records import Record
from harness.text import digest


@dataclass(frozen=True, kw_only=True)
class ReplayParams(JobParams):
    proposal: int
    judge: int
    sample: int
    config: TargetConfig
    # An unfinished replay to go on with. That is not another try.
    replay: int | None = None
    # The pipeline asked for it, and acts on its verdict.
    for_pipeline: bool = False


@dataclass(frozen=True, kw_only=True)
class Drawn(Record):
    # By fingerprint: the id of the reply whose request it is.
    requests: dict[str, int]
    conversations: list[str]
    left_out: dict[str, int]


@dataclass(frozen=True, kw_only=True)
class Counted(Record):
    replay: int
    attempt: int


@dataclass(frozen=True, kw_only=True)
class ReplayResult(JobResult, Outcome):
    proposal: int
    state: str
    # Conversations that both versions have a score for.
    compared: int
    attempt: int
    left_out: dict[str, int]


def setup_of(config: TargetConfig) -> str:
    return digest(asdict(config))
