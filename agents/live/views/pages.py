from typing import Any

from django.contrib import messages
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from agents.live import (
    dimension_drafts,
    inngest_format,
    overview,
    schedule,
    scoring,
    summary,
    traffic,
    trials,
)
from agents.live.backlog import Backlog
from agents.live.forms import LiveSettingsForm, weights_from
from agents.live.verdicts import Standing
from agents.merging import Settlement
from agents.models import Agent, ApiKey, Judge, Reply, Trial, lineage
from harness import archives, once
from harness.accounts.access import needs
from harness.accounts.models import Access
from harness.text import storable
from harness.web import actor, ask_first, download, number_in, posted


def live(request: HttpRequest, name: str) -> HttpResponse:
    agent = get_object_or_404(Agent, name=name)
    deciding = Judge.deciding(agent)
    judges = list(agent.judges.filter(tallies__isnull=False).distinct())
    shown = next((judge for judge in judges if judge.key == request.GET.get("judge")), deciding)
    running = [(trial, trials.standing(trial, deciding)) for trial in trials.running(agent)]
    ended = agent.trials.exclude(state=Trial.State.RUNNING).select_related("version", "control")
    context = {
        "agent": agent,
        "judge": shown,
        "judges": judges,
        "rows": overview.rows(agent, shown),
        "chart": overview.chart(agent, shown),
        "warnings": overview.unfilled_variables(agent)
        + overview.missing_embedder(agent)
        + overview.outages(agent),
        "idle": overview.why_idle(agent),
        "running": [_trial_row(trial, found) for trial, found in running],
        "ended": ended.reverse()[:10],
        "period": agent.periods.last(),
        "cycle": agent.jobs().filter(kind="cycle").first(),
        "backlog": Backlog.of(agent),
        "has_replies": agent.replies.exists(),
        "unscored": agent.replies.filter(state=Reply.State.UNSCORED).count(),
    }
    return render(request, "live/overview.html", context)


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


@needs(Access.APPROVER)
def settings(request: HttpRequest, name: str) -> HttpResponse:
    agent = get_object_or_404(Agent, name=name)
    form = LiveSettingsForm(posted(request), agent.settings)
    if form.is_valid():
        if form.what_would_go():
            ask_first(request, form.what_would_go())
        form.instance.store()
        if form.changes():
            agent.log("changed the live settings", actor(request), form.changes())
        messages.success(request, "Saved.")
        return redirect("live", name)
    draft = dimension_drafts.text_of(agent, number_in(request.GET.get("draft")))
    if draft and not form.is_bound:
        form.offer(draft)
    return render(request, "live/settings.html", {"agent": agent, "form": form, "is_draft": bool(draft)})


@needs(Access.APPROVER)
@require_POST
def draft_dimensions(request: HttpRequest, name: str) -> HttpResponse:
    return redirect(dimension_drafts.start(get_object_or_404(Agent, name=name)))


@needs(Access.APPROVER)
@never_cache
def connect(request: HttpRequest, name: str) -> HttpResponse:
    agent = get_object_or_404(Agent, name=name)
    new_key = None
    if request.method == "POST":
        label = storable(request.POST.get("label", ""))
        key, new_key = ApiKey.issue(agent, label)
        agent.log("made an API key", actor(request), f"Ending in {key.ending}.")
    context = {
        "agent": agent,
        "new_key": new_key,
        "keys": agent.keys.all(),
        "base": request.build_absolute_uri("/"),
    }
    return once.acted(render(request, "live/connect.html", context), request.path)


@needs(Access.APPROVER)
@require_POST
def revoke(request: HttpRequest, name: str, pk: int) -> HttpResponse:
    key = get_object_or_404(ApiKey, agent__name=name, pk=pk)
    ask_first(request, f"Anything that uses the key ending in {key.ending} stops working at once.")
    if not key.revoked_at:
        key.revoke()
        key.agent.log("revoked an API key", actor(request), f"Ending in {key.ending}.")
    return redirect("connect", name)


def export_summary(request: HttpRequest, name: str) -> FileResponse:
    agent = get_object_or_404(Agent, name=name)
    return download(summary.as_it_stands(agent).encode(), "performance-summary.md")


def export_workspace(request: HttpRequest, name: str) -> FileResponse:
    agent = get_object_or_404(Agent, name=name)
    tree = inngest_format.export(agent)
    archive = archives.pack({f"workspace/{path}": data for path, data in tree.items()})
    return download(archive, f"{name}-workspace.tar.gz")
