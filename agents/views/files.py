"""The current version's skills and other files, and the agent's reference documents."""

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from agents.example_bank import BANK, NEAREST
from agents.files import EXAMPLES, PROMPT, skill_file, without_file
from agents.forms import FileForm
from agents.model_options import MODEL_OPTIONS
from agents.models import Agent, Reference, Version, reference
from agents.runtime import template
from agents.views import changes, versions
from harness.forms import errors_on
from harness.web import actor, ask_first, posted

STARTS = {"skill": skill_file("my-skill", "When to use it", "1. "), "memory": {"memory/notes.md": ""}}
PURPOSES = {
    MODEL_OPTIONS: "In the body of every call",
    BANK: "Each message gets the nearest of these. A search takes them from the train cases again, so correct those",
    NEAREST: "How many of the bank's examples a message gets, and how they are chosen",
}


def index(request: HttpRequest, name: str) -> HttpResponse:
    agent = get_object_or_404(Agent, name=name)
    files = agent.current.shown_files
    about = {f"skills/{skill}/SKILL.md": text for skill, text in template.skills(files).items()}
    rows = {
        path: about.get(path) or PURPOSES.get(path, "")
        for path in sorted(files)
        if path not in (PROMPT, EXAMPLES)
    }
    context = {
        "agent": agent,
        "files": rows,
        "skills": len(about),
        "references": agent.references.defer("text"),
    }
    return render(request, "agents/files.html", context)


def edit(request: HttpRequest, name: str) -> HttpResponse:
    agent = get_object_or_404(Agent, name=name)
    path = request.GET.get("path", "")
    parent = changes.seen_version(request, agent) or agent.current
    initial = _initial_file(parent, path, request.GET.get("new", ""))
    form = FileForm(posted(request), initial=initial)
    if "remove" in request.POST:
        return versions.save(request, parent, without_file(parent.files, path), f"Removed {path}.")
    if form.is_valid():
        with errors_on(form):
            files = form.edited(parent.files, path, agent.secret_values)
            return versions.save(request, parent, files, f"Edited {form.cleaned_data['path']}.")
    return render(request, "agents/file.html", {"agent": agent, "form": form, "path": path})


def _initial_file(parent: Version, path: str, kind: str) -> dict[str, str]:
    if path in parent.files:
        return {"path": path, "text": parent.shown_files[path]}
    if kind in STARTS:
        [(new_path, text)] = STARTS[kind].items()
        return {"path": new_path, "text": text}
    return {"path": "", "text": ""}


@require_POST
def attach(request: HttpRequest, name: str) -> HttpResponse:
    agent = get_object_or_404(Agent, name=name)
    known = set(agent.references.values_list("name", flat=True))
    files = request.FILES.getlist("documents")
    with transaction.atomic():
        for file in files:
            Reference.attach(agent, file.name or "document", file.read(reference.LARGEST + 1))
    for file in files:
        if file.name and file.name in known:
            messages.warning(request, f"{file.name} replaces the document of the same name.")
            agent.log("replaced a document", actor(request), file.name)
        known.add(file.name or "")
    return redirect("files", name)


@require_POST
def detach(request: HttpRequest, name: str, pk: int) -> HttpResponse:
    document = get_object_or_404(Reference, agent__name=name, pk=pk)
    ask_first(request, f"Removing {document.name} forgets its text.")
    with transaction.atomic():
        document.agent.decisions.create(action="removed a document", actor=actor(request), note=document.name)
        document.delete()
    return redirect("files", name)
