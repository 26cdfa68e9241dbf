from dataclasses import dataclass

from django.db.models import Avg, Count, Exists, OuterRef
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from agents.example_bank import likeness
from agents.live import feedback_metrics
from agents.live.requests import main_message
from agents.logs import sampling
from agents.models import Agent, Reply, Theme
from agents.themes import job
from harness.jobs.models import Job

EXAMPLES = 3
# The examples are the first among this many that differ.
CANDIDATES = 12


@dataclass(frozen=True)
class Summary:
    theme: Theme
    replies: int
    composite: float | None
    thumbs_down: int
    examples: list[tuple[Reply, str]]


def index(request: HttpRequest, name: str) -> HttpResponse:
    agent = get_object_or_404(Agent, name=name)
    summaries = [summary for theme in agent.themes.all() if (summary := _summary(agent, theme)).replies]
    last_job = agent.jobs().filter(kind="themes").first()
    context = {
        "agent": agent,
        "summaries": sorted(summaries, key=lambda summary: -summary.replies),
        "grouped": sum(summary.replies for summary in summaries),
        "poor": job.poor_replies(agent).count(),
        "most": job.MOST_REPLIES,
        "has_unscored_logs": sampling.unsampled(agent).exists(),
        "job": last_job if last_job and last_job.state != Job.State.DONE else None,
    }
    return render(request, "live/themes.html", context)


def _summary(agent: Agent, theme: Theme) -> Summary:
    figures = theme.members.aggregate(replies=Count("pk"), composite=Avg("reply__composite"))
    thumbed_down = feedback_metrics.rated(agent, is_up=False).filter(reply=OuterRef("reply"))
    examples: dict[str, tuple[Reply, str]] = {}
    for member in theme.members.prefetch_related("reply__scores")[:CANDIDATES]:
        message = main_message(member.reply)
        examples.setdefault(likeness(message), (member.reply, message))
    thumbs_down = theme.members.filter(Exists(thumbed_down)).count()
    return Summary(theme, thumbs_down=thumbs_down, examples=list(examples.values())[:EXAMPLES], **figures)


@require_POST
def find(request: HttpRequest, name: str) -> HttpResponse:
    job.start(get_object_or_404(Agent, name=name))
    return redirect("themes", name)
