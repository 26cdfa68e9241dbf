"""The first steps with an agent of one's own."""

from typing import NamedTuple

from django.urls import reverse

from agents.models import Agent, Proposal
from benchmarks import example
from benchmarks.cases.models import Benchmark
from harness.models import Milestone

MILESTONE = "checklist"


class Step(NamedTuple):
    text: str
    done: bool
    url: str


def hide() -> None:
    Milestone.first_time(MILESTONE)


def steps() -> list[Step]:
    """None once they have all been done, even if the agent is deleted later."""
    if Milestone.objects.filter(name=MILESTONE).exists():
        return []
    own = Agent.objects.filter(recorded="").exclude(name=example.NAME)
    agent = own.order_by("pk").last()
    benchmark = Benchmark.objects.filter(agent__in=own, revision__gt=0).order_by("pk").last()
    proposals = Proposal.objects.filter(agent__in=own)
    if proposals.filter(state__in=[Proposal.State.APPROVED, Proposal.State.REJECTED]).exists():
        hide()
        return []
    return _steps_so_far(agent, benchmark, proposals.first())


def _steps_so_far(agent: Agent | None, benchmark: Benchmark | None, proposal: Proposal | None) -> list[Step]:
    """A step has a link once there is something for it to lead to."""
    cases_url = ""
    improve_url = ""
    decide_url = ""
    if agent:
        cases_url = reverse("new_benchmark", args=[agent.name])
    if benchmark:
        improve_url = reverse("improve", args=[benchmark.agent.name, benchmark.name])
    if proposal:
        decide_url = proposal.get_absolute_url()
    return [
        Step("Bring your prompt", bool(agent), reverse("new_agent")),
        Step("Add some cases", bool(benchmark), cases_url),
        Step("Improve it", bool(proposal), improve_url),
        Step("Decide on the proposal", False, decide_url),
    ]
