from django.contrib import messages
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from agents.files import Files
from agents.forms import VersionForm
from agents.merging import Settlement
from agents.models import Version, lineage
from agents.proposals import screening
from agents.views import changes
from harness.accounts.access import access_of, needs
from harness.accounts.models import Access
from harness.forms import errors_on
from harness.web import actor, number_in, posted


def find(name: str, number: int | str) -> Version:
    if number_in(number) is None:
        raise Http404
    return get_object_or_404(Version.objects.select_related("agent"), agent__name=name, number=number)


def detail(request: HttpRequest, name: str, number: int) -> HttpResponse:
    version = find(name, number)
    return render(request, "versions/detail.html", {"agent": version.agent, "version": version})


def candidate(request: HttpRequest, name: str, pk: int) -> HttpResponse:
    version = get_object_or_404(Version, agent__name=name, pk=pk)
    return render(request, "versions/detail.html", {"agent": version.agent, "version": version})


def save(request: HttpRequest, parent: Version, files: Files, note: str) -> HttpResponse:
    if access_of(request.user) < Access.APPROVER:
        proposal = screening.propose(parent, files, note)
        messages.success(request, "Your edit is saved as a proposal, for an approver to decide on.")
        return redirect(proposal)
    agent = parent.agent
    with transaction.atomic():
        agent.lock()
        saved = _save_over_current(request, parent, files, note)
    changes.warn_of_held_trials(request, agent)
    return redirect(saved)


def _save_over_current(request: HttpRequest, parent: Version, files: Files, note: str) -> Version:
    """An edit that another has overtaken is merged with it. One of a version that was old already replaces it."""
    agent = parent.agent
    current = agent.current
    seen = changes.seen_version(request, agent)
    outcome = "which is now current."
    if parent != current and files not in (parent.files, current.files):
        if seen == parent:
            files = lineage.merged(parent, files, current, Settlement(request.POST))
            parent = current
            outcome = f"which is now current. It keeps the changes of {current}, which was saved meanwhile."
        elif seen:
            question = f"You edited {parent}, so saving it replaces {current}, which is current."
            changes.ask_to_replace(request, agent, question, files, parent.blobs)
        if files == current.files:
            messages.success(request, f"{current} has that already, so there is no new version.")
            return current
    saved = agent.save_edit(parent, files, actor(request), note)
    messages.success(request, f"Saved as {saved}, {outcome}")
    return saved


def edit(request: HttpRequest, name: str, number: int) -> HttpResponse:
    parent = find(name, number)
    agent = parent.agent
    form = VersionForm(posted(request), parent)
    if form.is_valid():
        with errors_on(form):
            return save(request, parent, form.edited_files(), form.cleaned_data["note"])
    return render(request, "versions/edit.html", {"agent": agent, "version": parent, "form": form})


@needs(Access.APPROVER)
@require_POST
def roll_back(request: HttpRequest, name: str, number: int) -> HttpResponse:
    version = find(name, number)
    agent = version.agent
    with transaction.atomic():
        agent.lock()
        if "ask" in request.POST and version != agent.current:
            question = f"{version} will replace {agent.current}."
            changes.ask_to_replace(request, agent, question, version.files, version.blobs)
        agent.roll_back(version, actor(request))
    messages.success(request, f"{version} is now current.")
    changes.warn_of_held_trials(request, agent)
    return redirect("versions", name)
