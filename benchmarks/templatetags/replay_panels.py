"""A replay's part of a proposal's page."""

from typing import Any

from django import template
from django.db.models import prefetch_related_objects
from django.template import RequestContext

from agents.models import Proposal
from benchmarks.replay import start
from benchmarks.replay.evidence import Evidence
from benchmarks.replay.models import Replay
from harness.jobs.models import Job
from harness.web import number_in, page_of

register = template.Library()
ROWS = 20


@register.simple_tag(takes_context=True)
def replayed(context: RequestContext, proposal: Proposal) -> dict[str, Any]:
    """The job while there is one to show, the offer to start one, and the evidence of the last."""
    agent = proposal.agent
    job = agent.jobs().filter(params__proposal=proposal.pk).first()
    panel: dict[str, Any] = {}
    if job and job.kind == "replay" and job.state != Job.State.DONE and proposal.is_pending:
        panel["job"] = job
    if proposal.is_pending and not (job and job.is_active) and not start.is_measured(proposal):
        sample = number_in(context.request.GET.get("sample")) or start.USUAL_SAMPLE
        candidate = proposal.candidate
        panel["offer"] = {
            "sample": start.USUAL_SAMPLE,
            "most": start.LARGEST_SAMPLE,
            "has_replies": agent.replies.exists(),
            "has_judge": bool(agent.model_for("judge")),
            "is_resumed": proposal.replays.exists(),
            "estimate": start.estimate(
                agent, candidate.files, candidate.model, min(sample, start.LARGEST_SAMPLE)
            ),
        }
    replay = Replay.last_with_a_result(proposal)
    if replay:
        panel |= {"replay": replay} | _table(context, Evidence(replay))
    return panel


def _table(context: RequestContext, evidence: Evidence) -> dict[str, Any]:
    groups = evidence.groups
    show = context.request.GET.get("cases", "")
    if show not in groups:
        show = ""
    page = page_of(context.request, groups[show] if show else groups["lost"] + groups["won"], ROWS)
    prefetch_related_objects([meeting.before for meeting in page], "reply")
    prefetch_related_objects([run for meeting in page for run in (meeting.before, meeting.after)], "trace")
    return {"evidence": evidence, "show": show, "page": page}
