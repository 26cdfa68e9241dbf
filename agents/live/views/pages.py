from django.contrib import messages
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from agents.live import inngest_format, overview, schedule, scoring, summary, traffic, trials
from agents.live.forms import LiveSettingsForm, weights_from
from agents.models import Agent, ApiKey, Judge, Reply, Trial
from harness import archives
from harness.accounts.access import needs
from harness.accounts.models import Access
from harness.text import storable
from harness.web import actor, ask_first, download, posted


def live(request: HttpRequest, name: str) -> HttpResponse:
    agent = get_object_or_404(Agent, name=name)
    deciding, judges = Judge.deciding(agent), list(agent.judges.filter(tallies__isnull=False).distinct())
    shown = next((judge for judge in judges if judge.key == request.GET.get("judge")), deciding)
    running = [(trial, trials.standing(trial, deciding)) for trial in trials.running(agent)]
    context = {
        "agent": agent,
        "judge": shown,
        "judges": judges,
        "rows": overview.rows(agent, shown),
        "chart": overview.chart(agent, shown),
        "idle": overview.why_idle(agent),
        "running": [
            {"trial": t, "standing": found, "sentence": trials.sentence(t, found)} for t, found in running
        ],
        "ended": agent.trials.exclude(state=Trial.State.RUNNING)
        .select_related("version", "control")
        .reverse()[:10],
        "period": agent.periods.last(),
        "cycle": agent.jobs().filter(kind="cycle").first(),
        "unscored": agent.replies.filter(state=Reply.State.UNSCORED).count(),
    }
    return render(request, "live/overview.html", context)


@needs(Access.APPROVER)
@require_POST
def reweight(request: HttpRequest, name: str) -> HttpResponse:
    seen = request.POST.get("period", "")
    agent = get_object_or_404(Agent, name=name)
    traffic.reweight(
        agent, weights_from(request.POST), actor(request), int(seen) if seen.isdecimal() else None
    )
    messages.success(request, f"New conversations go to {traffic.describe(traffic.weights_of(agent))}.")
    return redirect("live", name)


@require_POST
def run_cycle(request: HttpRequest, name: str) -> HttpResponse:
    return redirect(schedule.start_cycle(get_object_or_404(Agent, name=name)))


@require_POST
def score_again(request: HttpRequest, name: str) -> HttpResponse:
    messages.success(
        request, f"Queued {scoring.score_again(get_object_or_404(Agent, name=name)):,} for scoring."
    )
    return redirect("live", name)


@needs(Access.APPROVER)
def settings(request: HttpRequest, name: str) -> HttpResponse:
    agent = get_object_or_404(Agent, name=name)
    form = LiveSettingsForm(posted(request), agent.settings)
    if form.is_valid():
        form.instance.store()
        messages.success(request, "Saved.")
        return redirect("live", name)
    return render(request, "live/settings.html", {"agent": agent, "form": form})


@needs(Access.APPROVER)
@never_cache
def connect(request: HttpRequest, name: str) -> HttpResponse:
    agent = get_object_or_404(Agent, name=name)
    key = (
        ApiKey.issue(agent, storable(request.POST.get("label", "")))[1] if request.method == "POST" else None
    )
    context = {
        "agent": agent,
        "new_key": key,
        "keys": agent.keys.all(),
        "base": request.build_absolute_uri("/"),
    }
    return render(request, "live/connect.html", context)


@needs(Access.APPROVER)
@require_POST
def revoke(request: HttpRequest, name: str, pk: int) -> HttpResponse:
    key = get_object_or_404(ApiKey, agent__name=name, pk=pk)
    ask_first(request, f"Anything that uses the key ending in {key.ending} stops working at once.")
    key.revoke()
    return redirect("connect", name)


def export_summary(request: HttpRequest, name: str) -> FileResponse:
    return download(
        summary.as_it_stands(get_object_or_404(Agent, name=name)).encode(), "performance-summary.md"
    )


def export_workspace(request: HttpRequest, name: str) -> FileResponse:
    tree = inngest_format.export(get_object_or_404(Agent, name=name))
    return download(
        archives.pack({f"workspace/{path}": data for path, data in tree.items()}), f"{name}-workspace.tar.gz"
    )
