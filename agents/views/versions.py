from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from agents.files import Files
from agents.forms import EditForm
from agents.models import Agent, Version
from agents.proposals import screening
from harness.accounts.access import needs
from harness.accounts.models import Access
from harness.forms import errors_on
from harness.web import actor, page_of, posted


def find(name: str, number: int | str) -> Version:
    if not str(number).isdecimal():
        raise Http404
    return get_object_or_404(Version.objects.select_related("agent"), agent__name=name, number=number)


def index(request: HttpRequest, name: str) -> HttpResponse:
    agent = get_object_or_404(Agent, name=name)
    heavy = ["files", "blobs", "parent__files", "parent__blobs"]
    context = {
        "agent": agent,
        "page": page_of(request, agent.numbered.select_related("parent").defer(*heavy)),
        "numbers": list(agent.numbered.values_list("number", flat=True)),
        "decisions": agent.decisions.select_related("version").defer("version__files", "version__blobs")[:20],
    }
    return render(request, "versions/index.html", context)


def detail(request: HttpRequest, name: str, number: int) -> HttpResponse:
    version = find(name, number)
    return render(request, "versions/detail.html", {"agent": version.agent, "version": version})


def candidate(request: HttpRequest, name: str, pk: int) -> HttpResponse:
    version = get_object_or_404(Version, agent__name=name, pk=pk)
    return render(request, "versions/detail.html", {"agent": version.agent, "version": version})


def save(request: HttpRequest, parent: Version, files: Files, note: str) -> HttpResponse:
    saved = screening.save_or_propose(parent, files, note, request.user)
    if isinstance(saved, Version):
        messages.success(request, f"Saved as {saved}, which is now current.")
    else:
        messages.success(request, "Your edit is saved as a proposal, for an approver to decide on.")
    return redirect(saved)


def edit(request: HttpRequest, name: str, number: int) -> HttpResponse:
    parent = find(name, number)
    agent = parent.agent
    form = EditForm(posted(request), parent)
    if form.is_valid():
        with errors_on(form):
            return save(request, parent, form.edited_files(), form.cleaned_data["note"])
    return render(request, "versions/edit.html", {"agent": agent, "version": parent, "form": form})


@needs(Access.APPROVER)
@require_POST
def roll_back(request: HttpRequest, name: str, number: int) -> HttpResponse:
    version = find(name, number)
    version.agent.roll_back(version, actor(request))
    messages.success(request, f"{version} is now current.")
    return redirect("versions", name)
