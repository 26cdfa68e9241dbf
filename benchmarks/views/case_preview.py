"""The page between uploading a case file and importing it."""

from typing import Any

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from agents.models import Agent
from agents.runtime.prompt import all_variables
from benchmarks import start
from benchmarks.cases import revisions, scoring
from benchmarks.cases.splits import THIRDS
from benchmarks.formats import previews, prompt_import
from benchmarks.formats.case_files import CaseFile, MissingHeader, Reading, UnmappedColumns
from benchmarks.formats.marking import Marking
from benchmarks.formats.tables import is_text
from benchmarks.formats.workbooks import WhichSheet
from benchmarks.forms import EncodingForm, MappingForm, MarkingForm
from harness.accounts.access import access_of
from harness.accounts.models import Access
from harness.errors import RatchetError
from harness.forms import errors_on
from harness.names import called
from harness.programs.program import Program
from harness.uploads import Upload
from harness.web import actor, posted

CASES_PREVIEWED = 6


def preview_cases(request: HttpRequest, name: str, pk: int) -> HttpResponse:
    agent = get_object_or_404(Agent, name=name)
    upload = Upload.find(pk)
    slug = request.GET.get("name", "cases")
    if request.POST.get("scorer") and access_of(request.user) < Access.OWNER:
        raise PermissionDenied
    existing = called(agent.benchmarks.all(), slug)
    marking = MarkingForm(posted(request), Marking.like(existing))
    encoding = EncodingForm(request.GET)
    context: dict[str, Any] = {
        "agent": agent,
        "upload": upload,
        "slug": slug,
        "existing": existing,
        "marking": marking,
        "encoding": encoding if is_text(upload.name) else None,
    }
    try:
        file = _read(request, agent, upload, marking.marking(), encoding.chosen())
    except WhichSheet as error:
        return render(request, "cases/sheets.html", context | {"sheets": error.titles})
    except RatchetError as error:
        return render(request, "cases/unreadable.html", context | {"problem": str(error)})
    runs = existing.runs if existing else 3
    form = MappingForm(posted(request), file, runs, existing.shares if existing else THIRDS)
    context |= {
        "form": form,
        "file": file,
        "takes_variables": bool(file.in_prompt or agent.target or file.guess.vars),
    }
    try:
        reading = file.read(form.mapping())
        context |= _shown(agent, file, form, reading)
    except RatchetError as error:
        if isinstance(error, MissingHeader) or not isinstance(error, UnmappedColumns):
            context["warnings"] = [str(error)]
        return render(request, "cases/preview.html", context)
    if "import" in request.POST and form.is_valid() and marking.is_valid():
        with errors_on(form), transaction.atomic():
            upload.use_up()
            return _import(request, agent, slug, file, reading, form.cleaned_data | marking.cleaned_data)
    if existing:
        context["replaced"] = revisions.would_replace(existing, reading.drafts, by_key=file.is_ours)
    return render(request, "cases/preview.html", context)


def _read(request: HttpRequest, agent: Agent, upload: Upload, marking: Marking, encoding: str) -> CaseFile:
    return CaseFile(
        upload.read(),
        upload.name,
        request.GET.get("sheet", ""),
        in_prompt=all_variables(agent.current.files),
        marking=marking,
        encoding=encoding,
        takes_prompt="take_prompt" in request.POST,
    )


def _shown(agent: Agent, file: CaseFile, form: MappingForm, reading: Reading) -> dict[str, Any]:
    mapping = form.mapping()
    return {
        "reading": reading,
        "shown": previews.of(prompt_import.version_for(agent, file), reading.drafts[:CASES_PREVIEWED]),
        "has_choices": bool(file.maker and (file.maker.listed or file.maker.lettered)),
        "also_read": mapping.structured,
        "unused": file.unused(mapping),
        "warnings": file.notes(mapping, reading.drafts),
    }


def _import(
    request: HttpRequest, agent: Agent, slug: str, file: CaseFile, reading: Reading, chosen: dict[str, Any]
) -> HttpResponse:
    drafts = reading.accepted(file.name, skip_unsupported="skip" in request.POST)
    taken = prompt_import.take(agent, file, actor(request))
    merge = revisions.merge(agent, slug, drafts, chosen["runs"], by_key=file.is_ours, shares=chosen["shares"])
    if chosen["scorer"]:
        scorer = scoring.as_scorer(Program(address=chosen["scorer"]), agent)
        scoring.set_scorer(merge.benchmark, scorer, actor(request))
    return announce(request, merge, taken, evaluate="evaluate" in request.GET)


def announce(
    request: HttpRequest, merge: revisions.Merge, more: str = "", *, evaluate: bool = False
) -> HttpResponse:
    merge.log(actor(request))
    messages.success(request, f"{merge} {more}".strip())
    if evaluate:
        try:
            return redirect(start.evaluate(merge.benchmark, merge.benchmark.agent.current))
        except RatchetError as error:
            messages.warning(request, f"They could not be run yet. {error}")
    return redirect(merge.benchmark)
