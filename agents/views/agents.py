from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from agents.models import Agent, Spending
from agents.runtime import prompt
from agents.settings_forms import PolicyForm, SettingsForm
from harness.accounts.access import needs
from harness.accounts.models import Access
from harness.llm.views import test_result
from harness.trash import views as trash
from harness.web import actor, posted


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
