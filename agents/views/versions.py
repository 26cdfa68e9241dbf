from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from agents.files import Files
from agents.merging import Settlement
from agents.models import Version, lineage
from agents.models.version import LONGEST_LABEL
from agents.proposals import screening
from agents.views import changes
from harness.accounts.access import access_of, needs
from harness.accounts.models import Access
from harness.forms import SharedForm
from harness.web import actor, number_in, posted


class LabelForm(SharedForm, forms.Form):
    label = forms.CharField(max_length=LONGEST_LABEL, required=False)


def find(name: str, number: int | str) -> Version:
    if number_in(number) is None:
        raise Http404
    return get_object_or_404(Version.objects.select_related("agent"), agent__name=name, number=number)


def detail(request: HttpRequest, name: str, number: int) -> HttpResponse:
    """A POST sets its label."""
    version = find(name, number)
    form = LabelForm(posted(request), initial={"label": version.shown_label})
    if "label" in request.POST and form.is_valid():
        version.set_label(" ".join(form.cleaned_data["label"].split()), actor(request))
        return redirect(version)
    return render(request, "versions/detail.html", {"agent": version.agent, "version": version, "form": form})


def candidate(request: HttpRequest, name: str, pk: int) -> HttpResponse:
    version = get_object_or_404(Version, agent__name=name, pk=pk)
    return render(request, "versions/detail.html", {"agent": version.agent, "version": version})


def save(request: HttpRequest, parent: Version, files: Files, note: str) -> HttpResponse:
    if access_of(request.user) < Access.APPROVER:
        proposal = screening.propose(parent, files, note, actor(request))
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


@needs(Access.APPROVER)
@require_POST
def roll_back(request: HttpRequest, name: str, number: int) -> HttpResponse:
    version = find(name, number)
    agent = version.agent
    try:
        with transaction.atomic():
            agent.lock()
            if "ask" in request.POST and version != agent.current:
                question = f"{version} will replace {agent.current}."
                changes.ask_to_replace(request, agent, question, version.files, version.blobs)
            agent.roll_back(version, actor(request))
    except lineage.Replacing as asked:
        context = {"agent": agent, "version": version, "question": asked}
        return render(request, "versions/rollback.html", context)
    messages.success(request, f"{version} is now current.")
    changes.warn_of_held_trials(request, agent)
    return redirect("versions", name)
