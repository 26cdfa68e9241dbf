"""Caps on spending. Whatever calls a model for a job, or to score a reply, asks here first."""

from agents.models import Agent, Spending
from harness.errors import RatchetError
from harness.jobs.budget import Budget, OverBudget, Spend
from harness.jobs.models import Job


class DayIsSpent(RatchetError):
    pass


class Caps:
    """What has been spent so far, against what may be. A job's own budget can only lower the agent's cap."""

    def __init__(self, agent: Agent, job: Job | None = None) -> None:
        settings = agent.settings
        self.name = agent.name
        self.daily = Budget(settings.day_calls, settings.day_tokens, settings.day_dollars)
        self.budget = Budget()
        if job:
            usual = Budget(settings.job_calls, settings.job_tokens, settings.job_dollars)
            self.budget = job.budget.within(usual)

        self.by_job = Spend(0, 0, 0)
        if job and (self.budget or self.daily):
            self.by_job = job.spend()
        self.today = Spend(0, 0, 0)
        if self.daily:
            self.today = Spending.today(agent)

    def __bool__(self) -> bool:
        return bool(self.budget or self.daily)

    def refusal(self, calls: int = 1) -> RatchetError | None:
        """Why this many more calls may not be made, if they may not."""
        limit = self.budget.passed_by(self.by_job.after(calls))
        if limit:
            return OverBudget(f"Reached the budget of {limit}.")
        limit = self.daily.passed_by(self.today.after(calls))
        if limit:
            return DayIsSpent(
                f"{self.name} has reached its daily cap of {limit}. What was done is kept. "
                "Raise the cap on its Policy tab, or retry after midnight UTC."
            )
        return None

    def check(self, calls: int = 1) -> None:
        refusal = self.refusal(calls)
        if refusal:
            raise refusal
