"""What the webhook announces about agents."""

from collections.abc import Iterator
from datetime import datetime

from django.db.models import Q
from django.urls import reverse

from agents.models import Decision, Proposal, Trial
from agents.proposals.screening import POLICY
from harness.jobs.models import Job
from harness.webhook.models import Announcement


def gather(since: datetime) -> Iterator[Announcement]:
    for proposal in Proposal.objects.filter(
        state=Proposal.State.PENDING, created_at__gte=since
    ).select_related("agent"):
        # A job that is still at work may yet give it a verdict, or start its trial.
        if (
            not proposal.agent.jobs()
            .filter(Q(params__proposal=proposal.pk) | Q(kind="cycle"), state__in=Job.ACTIVE)
            .exists()
        ):
            text = f"Proposal {proposal.pk} for {proposal.agent.name} awaits a decision. {proposal.headline}"
            yield Announcement(key=f"proposal {proposal.pk}", text=text, link=proposal.get_absolute_url())
    promotions = Q(action="promoted") | Q(action="approved", actor=POLICY)
    for decision in Decision.objects.filter(promotions, created_at__gte=since).select_related(
        "agent", "version"
    ):
        text = f"{decision.agent.name} {decision.version} was promoted. {decision.note}"
        yield Announcement(key=f"decision {decision.pk}", text=text, link=decision.agent.get_absolute_url())
    for trial in Trial.objects.filter(state=Trial.State.RUNNING, was_held=True).select_related(
        "agent", "version"
    ):
        text = f"The promotion of {trial.agent.name} {trial.version} is held. Its page says why."
        yield Announcement(key=f"trial {trial.pk}", text=text, link=reverse("live", args=[trial.agent.name]))
