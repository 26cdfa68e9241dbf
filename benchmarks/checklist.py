"""The first steps with an agent of one's own."""

from typing import NamedTuple

from django.urls import reverse

from agents.models import Agent, LogImport, Proposal
from benchmarks import example
from benchmarks.cases.models import Benchmark
from harness.models import Milestone

MILESTONE = "checklist"


class Step(NamedTuple):
    text: str
    done: bool
    url: str


class Recorded(NamedTuple):
    proposal: Proposal
    can_run: bool


def hide() -> None:
    Milestone.first_time(MILESTONE)


def steps() -> list[Step]:
    """None once they have all been done, even if the agent is deleted later."""
    if Milestone.objects.filter(name=MILESTONE).exists():
        return []
    own = Agent.objects.filter(recorded="").exclude(name=example.NAME)
    proposals = Proposal.objects.filter(agent__in=own)
    if proposals.filter(state__in=[Proposal.State.APPROVED, Proposal.State.REJECTED]).exists():
        hide()
        return []
    agent = own.order_by("pk").last()
    benchmark = Benchmark.objects.filter(agent__in=own, revision__gt=0).order_by("pk").last()
    logs = LogImport.objects.filter(agent__in=own).order_by("pk").last()
    return _steps_so_far(agent, benchmark, logs, proposals.first())


def _steps_so_far(
    agent: Agent | None, benchmark: Benchmark | None, logs: LogImport | None, proposal: Proposal | None
) -> list[Step]:
    """A step has a link once there is something for it to lead to."""
    cases_url = ""
    improve_url = ""
    decide_url = ""
    if agent:
        cases_url = reverse("new_benchmark", args=[agent.name])
    if benchmark:
        improve_url = reverse("improve", args=[benchmark.agent.name, benchmark.name])
    elif logs:
        improve_url = reverse("live", args=[logs.agent.name])
    if proposal:
        decide_url = proposal.get_absolute_url()
    return [
        Step("Add your agent", bool(agent), reverse("new_agent")),
        Step("Add some cases or logs", bool(benchmark or logs), cases_url),
        Step("Improve it", bool(proposal), improve_url),
        Step("Decide on the proposal", False, decide_url),
    ]


def recorded_example() -> Recorded | None:
    """It stands in for a result until there is a proposal of any other agent."""
    proposal = Proposal.for_lists().exclude(agent__recorded="").order_by("pk").first()
    if proposal is None or Proposal.objects.exclude(agent=proposal.agent).exists():
        return None
    return Recorded(proposal, can_run=not Agent.objects.filter(name=example.NAME).exists())
