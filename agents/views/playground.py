from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from agents import playground
from agents.forms import PlaygroundForm, VersionForm
from agents.models import Agent, Version
from agents.views.versions import find
from harness.forms import errors_on
from harness.web import posted


def index(request: HttpRequest, name: str) -> HttpResponse:
    """An edit page may post its form here without a message, to carry the edit over."""
    agent = get_object_or_404(Agent, name=name)
    asked = request.POST if "message" in request.POST else None
    form = PlaygroundForm(asked, agent, request.GET.dict())
    left = find(name, form["old"].value())
    edit = VersionForm(posted(request), left)
    traces = []
    if form.is_valid() and (form.cleaned_data["new"] != "edit" or edit.is_valid()):
        with errors_on(form):
            right = _right_version(agent, form.cleaned_data["new"], edit)
            traces = playground.answers(agent, [left, right], form.cleaned_data["message"])
    context = {"agent": agent, "form": form, "edit": edit, "traces": traces}
    return render(request, "agents/playground.html", context)


def _right_version(agent: Agent, choice: str, edit: VersionForm) -> Version:
    if choice == "edit":
        return playground.unsaved(agent, edit.edited_files())
    return find(agent.name, choice)
