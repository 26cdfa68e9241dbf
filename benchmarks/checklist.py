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
    proposal = proposals.first()
    improve = reverse("improve", args=[benchmark.agent.name, benchmark.name]) if benchmark else ""
    return [
        Step("Bring your prompt", bool(agent), reverse("new_agent")),
        Step("Add some cases", bool(benchmark), reverse("new_benchmark", args=[agent.name]) if agent else ""),
        Step("Improve it", bool(proposal), improve),
        Step("Decide on the proposal", False, proposal.get_absolute_url() if proposal else ""),
    ]
