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
from agents.models import Agent, Judge, Period, Reply, Trial, lineage
from harness import fast_sql, panels
from harness.accounts.access import needs
from harness.accounts.models import Access
from harness.jobs.models import Job
from harness.sorting import sort_list
from harness.web import actor, number_in

# Thumbs have no running totals, so over more replies than this they are counted after the rest is shown.
MOST_REPLIES_AT_ONCE = 200_000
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
    context: dict[str, Any] = {
        "agent": agent,
        "judge": shown,
        "judges": judges,
        "figures": found,
        "has_served": figures.has_served(agent),
        "period": fast_sql.first(Period, agent_id=agent.pk),
    }
    if panels.pop_flag(request):
        context |= {"rows": _rows(request, found), "running": trials.running(agent)}
        return render(request, "live/versions_and_thumbs.html", context)
    if found.replies.total() > MOST_REPLIES_AT_ONCE:
        found.thumbs = {}  # So that nothing on this page counts them.
        context["thumbs_come_later"] = True
    else:
        context["rows"] = _rows(request, found)
    context |= {
        "dates": dates,
        "presets": PRESETS,
        "chart": found.chart(),
        "has_history": bool(judges or found.served) or agent.replies.exists(),
    }
    return render(request, "live/overview.html", context | _problems(agent) | _traffic(agent, deciding))


def _rows(request: HttpRequest, found: figures.Figures) -> list[figures.Row]:
    return sort_list(request, found.rows(signals={}), SORTS)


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
        "unscored": fast_sql.count(Reply, agent_id=agent.pk, state=Reply.State.UNSCORED),
    }


def _traffic(agent: Agent, judge: Judge | None) -> dict[str, Any]:
    ended = agent.trials.exclude(state=Trial.State.RUNNING).select_related("version", "control")
    return {
        "running": [_trial_row(trial, trials.standing(trial, judge)) for trial in trials.running(agent)],
        "ended": ended.reverse()[:10],
        "cycle": fast_sql.first(Job, agent_id=agent.pk, kind="cycle"),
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
