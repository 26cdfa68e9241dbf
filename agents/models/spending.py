from collections.abc import Sequence

from django.db import models
from django.utils.timezone import now

from agents.models.agent import Agent
from harness import fast_sql
from harness.jobs.budget import Spend
from harness.llm.calls import Call


class Spending(models.Model):
    """What an agent's jobs and scoring spent on one day, in UTC. Replies to its users are not in it."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+")
    day = models.DateField()
    calls = models.PositiveBigIntegerField(default=0)
    tokens = models.PositiveBigIntegerField(default=0)
    dollars = models.FloatField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["agent", "day"], name="one_spending_per_day")]

    @classmethod
    def today(cls, agent: Agent) -> Spend:
        rows = cls.objects.filter(agent=agent, day=now().date())
        totals = rows.values_list("calls", "tokens", "dollars").first()
        if totals is None:
            return Spend(0, 0, 0)
        return Spend(*totals)

    @classmethod
    def add(cls, agent: Agent, calls: Sequence[Call]) -> None:
        spend = Spend.of(calls)
        if spend.calls or spend.dollars:
            fast_sql.add_up(cls, {"agent_id": agent.pk, "day": now().date()}, vars(spend))
