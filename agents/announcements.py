"""What the webhook announces about agents."""

from collections.abc import Iterator
from datetime import datetime

from django.db.models import Q
from django.urls import reverse

from agents.models import Agent, Decision, Proposal, Trial
from agents.proposals.screening import POLICY
from harness.jobs.models import Job
from harness.webhook.models import Announcement


def gather(since: datetime) -> Iterator[Announcement]:
    yield from _waiting_proposals(since)
    yield from _promotions(since)
    yield from _held_trials()


def _waiting_proposals(since: datetime) -> Iterator[Announcement]:
    pending = Proposal.visible().filter(state=Proposal.State.PENDING, created_at__gte=since)
    for proposal in pending.select_related("agent"):
        # A job that is still at work may yet give it a verdict, or start its trial.
        concerns_it = Q(params__proposal=proposal.pk) | Q(kind="cycle")
        if proposal.agent.jobs().filter(concerns_it, state__in=Job.ACTIVE).exists():
            continue
        text = f"Proposal {proposal.pk} for {proposal.agent.name} awaits a decision. {proposal.headline}"
        yield Announcement(key=f"proposal {proposal.pk}", text=text, link=proposal.get_absolute_url())


def _promotions(since: datetime) -> Iterator[Announcement]:
    is_promotion = Q(action="promoted") | Q(action="approved", actor=POLICY)
    decisions = Decision.objects.filter(is_promotion, created_at__gte=since, agent__in=Agent.objects.all())
    for decision in decisions.select_related("agent", "version"):
        assert decision.agent
        text = f"{decision.agent.name} {decision.version} was promoted. {decision.note}"
        yield Announcement(key=f"decision {decision.pk}", text=text, link=decision.agent.get_absolute_url())


def _held_trials() -> Iterator[Announcement]:
    held = Trial.objects.filter(state=Trial.State.RUNNING, was_held=True, agent__deleted_at=None)
    for trial in held.select_related("agent", "version"):
        text = f"The promotion of {trial.agent.name} {trial.version} is held. Its page says why."
        yield Announcement(key=f"trial {trial.pk}", text=text, link=reverse("live", args=[trial.agent.name]))
