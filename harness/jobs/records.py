"""What every job is given and gives back. Each kind of job adds its own fields."""

from dataclasses import dataclass, field

from harness.jobs.budget import Budget
from harness.records import Record


@dataclass(frozen=True, kw_only=True)
class JobParams(Record):
    budget: Budget = field(default_factory=Budget)
    concurrency: int | None = None
    # In words, as it was shown before the job started.
    estimate: str | None = None
    # The person who asked for it, for a job that makes a proposal.
    started_by: str | None = None
    # The calls, tokens and dollars spent when the budget last ran out.
    spent_before: tuple[int, int, float] | None = None


@dataclass(frozen=True, kw_only=True)
class JobResult(Record):
    summary: str
    # The page that shows what came of it.
    link: str | None = None
