from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from agents.models import Agent, Proposal, Spending, Version
from agents.runtime import prompt
from agents.settings_forms import PolicyForm, SettingsForm
from harness.accounts.access import needs
from harness.accounts.models import Access
from harness.jobs.models import Job
from harness.llm.views import test_result
from harness.trash import views as trash
from harness.web import actor, page_of, posted


def home(request: HttpRequest) -> HttpResponse:
    heavy = ["current_version__files", "current_version__blobs"]
    agents = Agent.objects.select_related("current_version").defer(*heavy)
    agents = agents.annotate(own_model=Version.own_model_in("current_version__files"))
    waiting = Proposal.for_lists().filter(state=Proposal.State.PENDING)
    context = {
        "page": page_of(request, agents.filter(name__icontains=request.GET.get("q", ""))),
        "waiting": waiting[:10],
        "waiting_count": waiting.count(),
        "jobs": Job.objects.needing_attention()[:5],
    }
    return render(request, "agents/home.html", context)


def detail(request: HttpRequest, name: str) -> HttpResponse:
    agent = get_object_or_404(Agent, name=name)
    context = {
        "agent": agent,
        "waiting": Proposal.for_lists().filter(agent=agent, state=Proposal.State.PENDING)[:10],
        "jobs": Job.objects.needing_attention().filter(agent=agent)[:5],
    }
    return render(request, "agents/detail.html", context)


@needs(Access.APPROVER)
def settings(request: HttpRequest, name: str) -> HttpResponse:
    agent = get_object_or_404(Agent, name=name)
    had_shell = "shell" in agent.tools
    form = SettingsForm(posted(request), instance=agent)
    if form.is_valid():
        with transaction.atomic():
            form.save()
            if form.changes():
                agent.log("changed the settings", actor(request), form.changes())
            if had_shell != ("shell" in agent.tools):
                agent.log(f"switched the shell {'off' if had_shell else 'on'}", actor(request), "")
        messages.success(request, "Saved.")
        return redirect("agent_settings", name)
    return render(request, "agents/settings.html", {"agent": agent, "form": form})


@require_POST
def test_model(request: HttpRequest, name: str) -> HttpResponse:
    """The agent's own model is tried with the current version's settings."""
    agent = get_object_or_404(Agent, name=name)
    opening = None
    if request.POST.get("field") == "model" and not agent.target:
        opening = prompt.opening(agent.current, agent.current.model)
    return test_result(request, opening)


@needs(Access.APPROVER)
def policy(request: HttpRequest, name: str) -> HttpResponse:
    agent = get_object_or_404(Agent, name=name)
    form = PolicyForm(posted(request), instance=agent.settings)
    if form.is_valid():
        form.store(actor(request))
        messages.success(request, "Saved.")
        return redirect("policy", name)
    context = {"agent": agent, "form": form, "today": Spending.today(agent)}
    return render(request, "agents/policy.html", context)


@needs(Access.APPROVER)
@require_POST
def delete(request: HttpRequest, name: str) -> HttpResponse:
    agent = get_object_or_404(Agent, name=name)
    trash.delete(request, agent, "its versions, benchmarks, scores and traces, stops its API keys")
    return redirect("home")
