import re
from contextlib import suppress
from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from agents import snapshots
from agents.files import CONFIG
from agents.live import inngest_format
from agents.models import Agent
from agents.runtime.prompt import all_variables
from benchmarks.cases import revisions
from benchmarks.cases.models import name_from
from benchmarks.formats import agent_archive, folder_import
from benchmarks.formats.case_files import CaseFile
from benchmarks.formats.tables import LARGEST_FILE, is_case_file
from benchmarks.formats.workbooks import WhichSheet
from benchmarks.forms import ImportAgentForm, NewBenchmarkForm
from benchmarks.views.case_preview import announce
from harness import archives
from harness.accounts.access import needs
from harness.accounts.models import Access
from harness.forms import errors_on
from harness.names import called
from harness.text import NotText, check_size
from harness.uploads import Upload
from harness.web import actor, posted

# The end of a snapshot's name, such as "-v3" or "-v3-2".
_VERSION_SUFFIX = re.compile(r"-v\d+(-\d+)?$")


def _tree(file: Any) -> archives.Tree:
    check_size(file.size, archives.LARGEST_ARCHIVE, file.name)
    return archives.read_archive(file.read(), file.name)


@needs(Access.APPROVER)
def agent(request: HttpRequest) -> HttpResponse:
    form = ImportAgentForm(posted(request), request.FILES or None, initial=request.GET.dict())
    if form.is_valid():
        with errors_on(form):
            return _import_agent(request, form.cleaned_data["file"], form.cleaned_data["name"])
    return render(request, "agents/import.html", {"form": form})


def _import_agent(request: HttpRequest, file: Any, name: str) -> HttpResponse:
    tree = _tree(file)
    if agent_archive.holds_agent(tree):
        restored = agent_archive.take_in(tree, file.name, actor(request), name)
        left_behind = (
            "Its vault and provider keys did not travel, and its shell and any code that it names are off."
        )
        messages.success(request, f"Restored {restored.name}. {left_behind}")
        return redirect(restored)
    if inngest_format.holds_workspace(tree) and not archives.folders_holding(tree, CONFIG):
        name = name or _agent_named_like(name_from(file.name).removesuffix("-workspace"))
        imported = inngest_format.take_in(name, tree, file.name, actor(request))
        messages.success(request, str(imported))
        return redirect("live", name)
    snapshots.read(tree, file.name)
    name = name or _agent_named_like(_VERSION_SUFFIX.sub("", name_from(file.name)))
    return redirect("preview_snapshot", name, Upload.keep(file).pk)


def _agent_named_like(guess: str) -> str:
    """A name that is taken from a file has lost its capitals."""
    return Agent.objects.filter(name__iexact=guess).values_list("name", flat=True).last() or guess


def new_benchmark(request: HttpRequest, name: str) -> HttpResponse:
    agent = get_object_or_404(Agent, name=name)
    form = NewBenchmarkForm(posted(request), request.FILES or None, initial=request.GET.dict())
    if form.is_valid():
        with errors_on(form):
            return import_benchmark(request, agent, **form.cleaned_data)
    into = called(agent.benchmarks.all(), request.GET.get("name", ""))
    return render(request, "benchmarks/new.html", {"agent": agent, "form": form, "into": into})


def import_benchmark(
    request: HttpRequest, agent: Agent, file: Any, name: str = "", sheet: str = "", *, evaluate: bool = False
) -> HttpResponse:
    """With `evaluate`, the current version is run on the cases once they are in."""
    if not file:
        benchmark = revisions.merge(agent, name, []).benchmark
        return redirect("new_case", agent.name, benchmark.name)
    if is_case_file(file.name):
        check_size(file.size, LARGEST_FILE, file.name)
        with suppress(NotText, WhichSheet):  # The preview asks.
            CaseFile(file.read(), file.name, sheet, in_prompt=all_variables(agent.current.files))
        query = {"name": name or name_from(file.name), "sheet": sheet}
        if evaluate:
            query["evaluate"] = "1"
        preview = reverse("preview_cases", args=[agent.name, Upload.keep(file).pk])
        return redirect(f"{preview}?{urlencode(query)}")
    folder = folder_import.read(_tree(file), file.name, name)
    merge = folder_import.take_in(agent, folder, name)
    return announce(request, merge, evaluate=evaluate)
