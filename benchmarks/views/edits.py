"""Edit a version, and test the edit or save it."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from agents.forms import VersionForm
from agents.merging import Settlement
from agents.models import Proposal, Version, lineage
from agents.views import changes, versions
from benchmarks import proposing
from benchmarks.comparison_forms import files_so_far
from harness.forms import errors_on
from harness.web import actor, posted


def edit(request: HttpRequest, name: str, number: int) -> HttpResponse:
    parent = versions.find(name, number)
    agent = parent.agent
    form = VersionForm(posted(request), parent)
    choice = request.POST.get("benchmark")
    if form.is_valid() and "review" not in request.POST:
        with errors_on(form):
            if "test" in request.POST:
                return redirect(_propose(request, form, choice))
            return versions.save(request, parent, form.edited_files(), form.cleaned_data["note"])
    context = {"agent": agent, "version": parent, "form": form}
    return render(
        request, "versions/edit.html", context | proposing.outlook(agent, choice, files_so_far(form))
    )


def _propose(request: HttpRequest, form: VersionForm, choice: str | None) -> Proposal:
    """As with saving, an edit that another has overtaken is merged with it."""
    parent: Version = form.version
    agent = parent.agent
    files = form.edited_files()
    if changes.seen_version(request, agent) == parent:
        files = lineage.merged(parent, files, agent.current, Settlement(request.POST))
    return proposing.propose(
        agent, files, form.cleaned_data["note"], choice, author=actor(request), once=True
    )
