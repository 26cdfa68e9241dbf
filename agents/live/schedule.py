"""Start live cycles, by the clock or on demand."""

from django.db import IntegrityError, transaction
from django.utils.timezone import now

from agents.live.cycle_records import CycleParams
from agents.models import Agent, AgentSettings, Trial
from harness.errors import logged_alone
from harness.jobs.budget import Budget
from harness.jobs.models import Job
from harness.skills.models import skill_text


def start_cycle(agent: Agent, budget: Budget | None = None, *, replay: bool = False) -> Job:
    """Return the agent's cycle that is at work, starting one if there is none. The database allows only one."""
    params = CycleParams(
        optimizer_model=agent.model_for("optimizer"),
        skill=skill_text("agent-optimization"),
        budget=budget or Budget(),
        replay=replay or None,
    )
    try:
        with transaction.atomic():
            return agent.start_job("cycle", f"Live cycle for {agent.name}", params)
    except IntegrityError:
        return agent.jobs().filter(kind="cycle", state__in=Job.ACTIVE).first() or agent.jobs().latest("pk")


def start_due_cycles() -> None:
    """Slots that were missed while Ratchet was off become one cycle. With several clusters, one wins each slot."""
    due = AgentSettings.objects.filter(next_cycle_at__lte=now(), agent__deleted_at=None)
    for settings in due.select_related("agent"):
        with logged_alone(f"Starting a cycle for {settings.agent.name}"), transaction.atomic():
            slot = AgentSettings.objects.filter(pk=settings.pk, next_cycle_at=settings.next_cycle_at)
            agent = settings.agent
            has_work = agent.judges.exists() or agent.trials.filter(state=Trial.State.RUNNING).exists()
            if slot.update(next_cycle_at=settings.next_slot()) and has_work:
                start_cycle(agent)
