"""The shapes that several routes share."""

from collections.abc import Callable
from typing import Annotated, Any, Generic, Literal, Self, TypeAlias, TypeVar

from django.db.models import QuerySet
from pydantic import BaseModel, ConfigDict, Field

from agents.models import Proposal
from agents.models.agent import NAME
from harness.jobs.budget import Budget
from harness.jobs.models import Job
from harness.stats.intervals import Interval

T = TypeVar("T")
AgentName = Annotated[str, Field(pattern=f"^{NAME.pattern}$")]
# Not the enums themselves: both are called State, and the description would keep only one.
JobState: TypeAlias = Literal[*Job.State.values]  # type: ignore[valid-type]
ProposalState: TypeAlias = Literal[*Proposal.State.values]  # type: ignore[valid-type]


class Body(BaseModel):
    """Send an empty object, or no body."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, use_attribute_docstrings=True)


class Out(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class Error(Out):
    message: str
    type: str
    param: None
    code: str


class Failure(Out):
    error: Error


class Paging(BaseModel):
    page: int = Field(default=1, ge=1, le=10**9)
    page_size: int = Field(default=50, ge=1, le=200)


class Page(Out, Generic[T]):
    items: list[T]
    count: int
    """Of all pages together."""
    next_page: int | None

    @classmethod
    def of(cls, rows: QuerySet[Any], paging: Paging, describe: Callable[[Any], T]) -> Self:
        end = paging.page * paging.page_size
        items = [describe(row) for row in rows[end - paging.page_size : end]]
        count = rows.count()
        return cls(items=items, count=count, next_page=paging.page + 1 if end < count else None)


class Mean(Out):
    """A mean, with the ends of its interval."""

    mean: float
    low: float
    high: float

    @classmethod
    def of(cls, interval: Interval) -> Self:
        return cls(mean=interval.mean, low=interval.low, high=interval.high)


class Limits(Body):
    """The most that a job may spend. A model with no known price never reaches the limit in dollars."""

    calls: int | None = None
    tokens: int | None = None
    dollars: float | None = None

    def as_budget(self) -> Budget:
        budget = Budget(self.calls, self.tokens, self.dollars)
        budget.validate()
        return budget
