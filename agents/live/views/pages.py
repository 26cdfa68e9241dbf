"""The live page, and what its buttons do."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from agents.live import feedback_metrics, figures, overview, schedule, scoring, traffic, trials
from agents.live.backlog import Backlog
from agents.live.date_range import PRESETS, DateRangeForm
from agents.live.forms import weights_from
from agents.live.verdicts import Standing
from agents.merging import Settlement
from agents.models import Agent, Judge, Reply, Trial, lineage
from harness.accounts.access import needs
from harness.accounts.models import Access
from harness.sorting import sort_list
from harness.web import actor, number_in

SORTS: dict[str, Callable[[figures.Row], Any]] = {
    "version": lambda row: row.number or None,
    "traffic": lambda row: row.weight,
    "score": lambda row: row.main.score and row.main.score.mean,
    "replies": lambda row: row.main.replies,
    "thumbs": lambda row: row.main.thumbs.down,
    "errors": lambda row: sum(row.main.shortfalls.values()),
    "cost": lambda row: row.usage.cost if row.usage else None,
    "latency": lambda row: row.usage.duration_ms if row.usage else None,
}


def live(request: HttpRequest, name: str) -> HttpResponse:
    agent = get_object_or_404(Agent, name=name)
    deciding = Judge.deciding(agent)
    judges = list(agent.judges.filter(tallies__isnull=False).distinct())
    shown = next((judge for judge in judges if judge.key == request.GET.get("judge")), deciding)
    dates = DateRangeForm(request.GET)
    found = figures.Figures(agent, shown, dates.chosen() or figures.usual_range(shown))
    if "details" in request.GET:
        return _details(request, found)
    context = {
        "agent": agent,
        "judge": shown,
        "judges": judges,
        "dates": dates,
        "presets": PRESETS,
        "figures": found,
        "rows": sort_list(request, found.rows(signals={}), SORTS),
        "chart": found.chart(),
        "has_history": bool(judges or found.served) or agent.replies.exists(),
        "has_served": figures.has_served(agent),
    }
    return render(request, "live/overview.html", context | _problems(agent) | _traffic(agent, deciding))


def _details(request: HttpRequest, found: figures.Figures) -> HttpResponse:
    """Fetched when it is unfolded, since signals are worked out from thousands of rows."""
    signals = feedback_metrics.by_version(found.agent, found.days, with_ratings=False)
    rows = sort_list(request, found.rows(signals), SORTS)
    return render(
        request, "live/version_details.html", {"agent": found.agent, "judge": found.judge, "rows": rows}
    )


def _problems(agent: Agent) -> dict[str, Any]:
    backlog = Backlog.of(agent)
    serious = {
        "warnings": overview.outages(agent) + overview.missing_embedder(agent),
        "why_unscored": overview.why_unscored(agent),
        "unfilled": overview.unfilled_variables(agent),
    }
    return serious | {
        "needs_attention": any(serious.values()) or backlog.is_late,
        "backlog": backlog,
        "unscored": agent.replies.filter(state=Reply.State.UNSCORED).count(),
    }


def _traffic(agent: Agent, judge: Judge | None) -> dict[str, Any]:
    ended = agent.trials.exclude(state=Trial.State.RUNNING).select_related("version", "control")
    return {
        "running": [_trial_row(trial, trials.standing(trial, judge)) for trial in trials.running(agent)],
        "ended": ended.reverse()[:10],
        "period": agent.periods.last(),
        "cycle": agent.jobs().filter(kind="cycle").first(),
        "idle": overview.why_cycle_idles(agent),
    }


def _trial_row(trial: Trial, found: Standing) -> dict[str, Any]:
    return {
        "trial": trial,
        "standing": found,
        "sentence": trials.sentence(trial, found),
        "is_behind": bool(lineage.why_held(trial.version, trial.control)),
        "can_merge": lineage.base_of(trial.version) != trial.version,
    }


@needs(Access.APPROVER)
@require_POST
def reweight(request: HttpRequest, name: str) -> HttpResponse:
    agent = get_object_or_404(Agent, name=name)
    wanted = weights_from(request.POST)
    traffic.reweight(agent, wanted, actor(request), number_in(request.POST.get("period")))
    messages.success(request, f"New conversations go to {traffic.describe(traffic.weights_of(agent))}.")
    return redirect("live", name)


@needs(Access.APPROVER)
@require_POST
def merge_trial(request: HttpRequest, name: str, number: int) -> HttpResponse:
    agent = get_object_or_404(Agent, name=name)
    merged = traffic.merge_trial(agent, agent.version(number), actor(request), Settlement(request.POST))
    messages.success(request, f"{merged} has the changes of both, and takes the place of v{number} on trial.")
    return redirect("live", name)


@require_POST
def run_cycle(request: HttpRequest, name: str) -> HttpResponse:
    agent = get_object_or_404(Agent, name=name)
    return redirect(schedule.start_cycle(agent))


@require_POST
def score_again(request: HttpRequest, name: str) -> HttpResponse:
    agent = get_object_or_404(Agent, name=name)
    queued = scoring.score_again(agent)
    messages.success(request, f"Queued {queued:,} for scoring.")
    return redirect("live", name)
