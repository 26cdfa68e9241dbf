from contextlib import suppress

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from agents import playground
from agents.forms import PlaygroundForm, VersionForm
from agents.models import Agent, Version
from agents.runtime.prompt import all_variables
from agents.views.versions import find
from harness.errors import RatchetError
from harness.forms import errors_on
from harness.web import posted


def index(request: HttpRequest, name: str) -> HttpResponse:
    """An edit page may post its form here without a message, to carry the edit over."""
    agent = get_object_or_404(Agent, name=name)
    asked = request.POST if "message" in request.POST else None
    form = PlaygroundForm(asked, agent, request.GET.dict())
    left = find(name, form["old"].value())
    edit = VersionForm(posted(request), left)
    form.add_variables(_variables(agent, left, form["new"].value(), edit))
    traces = []
    if form.is_valid() and (form.cleaned_data["new"] != "edit" or edit.is_valid()):
        with errors_on(form):
            right = _right_version(agent, form.cleaned_data["new"], edit)
            traces = playground.answers(
                agent,
                [left, right],
                form.cleaned_data["message"],
                form.typed_variables(),
                form.canned_results(),
            )
    context = {"agent": agent, "form": form, "edit": edit, "traces": traces}
    return render(request, "agents/playground.html", context)


def _variables(agent: Agent, left: Version, choice: str, edit: VersionForm) -> list[str]:
    """Those of either side."""
    names = all_variables(left.files)
    if choice != "edit" or edit.is_valid():
        with suppress(RatchetError, Http404):
            names += all_variables(_right_version(agent, choice, edit).files)
    return names


def _right_version(agent: Agent, choice: str, edit: VersionForm) -> Version:
    if choice == "edit":
        return playground.unsaved(agent, edit.edited_files())
    return find(agent.name, choice)
