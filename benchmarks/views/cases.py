from django.contrib import messages
from django.db import transaction
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from agents.models import Reply
from benchmarks.case_forms import CaseForm
from benchmarks.cases import live_cases, revisions
from benchmarks.cases.models import Case
from benchmarks.views.benchmarks import find
from harness.forms import errors_on
from harness.web import actor, ask_first, page_of, posted


def index(request: HttpRequest, name: str, slug: str) -> HttpResponse:
    benchmark = find(name, slug)
    cases = benchmark.cases().defer("attachments")
    split = request.GET.get("split")
    if split:
        cases = cases.filter(split=split)
    text = request.GET.get("q")
    if text:
        cases = cases.filter(
            Q(input__icontains=text)
            | Q(vars__icontains=text)
            | Q(expected__icontains=text)
            | Q(key__icontains=text)
        )
    sizes = benchmark.split_sizes()
    context = {
        "agent": benchmark.agent,
        "benchmark": benchmark,
        "sizes": sizes,
        "unanswered": live_cases.unanswered(benchmark).count(),
        "total": sum(sizes.values()),
        "page": page_of(request, cases),
    }
    return render(request, "cases/index.html", context)


def new(request: HttpRequest, name: str, slug: str) -> HttpResponse:
    benchmark = find(name, slug)
    form = CaseForm(posted(request), None, request.FILES.getlist("files"), benchmark)
    if form.is_valid():
        with errors_on(form):
            case = revisions.add(benchmark, form.draft())
            messages.success(request, f"Added {case.key} to {case.split}.")
            if "another" in request.POST:
                return redirect("new_case", name, slug)
            return redirect("cases", name, slug)
    context = {"agent": benchmark.agent, "benchmark": benchmark, "form": form}
    return render(request, "cases/edit.html", context)


def edit(request: HttpRequest, pk: int) -> HttpResponse:
    case = get_object_or_404(Case.visible(), pk=pk)
    benchmark = case.benchmark
    form = CaseForm(posted(request), case.draft(), request.FILES.getlist("files"), benchmark)
    if form.is_valid():
        with errors_on(form):
            if revisions.edit(case, form.draft()) != case:
                messages.success(request, f"Saved {case.key}. This is revision {benchmark.revision}.")
            return redirect("cases", benchmark.agent.name, benchmark.name)
    context = {"agent": benchmark.agent, "benchmark": benchmark, "case": case, "form": form}
    if case.removed_in is None or form.is_bound:
        return render(request, "cases/edit.html", context)
    return redirect(f"{case.get_absolute_url()}?earlier={case.pk}#earlier")


@require_POST
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    case = get_object_or_404(Case.visible(), pk=pk)
    ask_first(request, f"Removing {case.key} makes a new revision. Old evaluations keep the case.")
    revisions.revise(case.benchmark, remove=[case])
    case.benchmark.log("removed a case", actor(request), f"{case.key} of {case.benchmark.name}")
    return redirect("cases", case.benchmark.agent.name, case.benchmark.name)


@require_POST
def deal_again(request: HttpRequest, name: str, slug: str) -> HttpResponse:
    ask_first(
        request,
        "Dealing again can put cases that the optimizer has learnt from into the holdout. "
        "It is best done before the first improvement job.",
    )
    benchmark = find(name, slug)
    with transaction.atomic():
        revisions.deal_again(benchmark)
        benchmark.log("dealt the cases again", actor(request), slug)
    return redirect("cases", name, slug)


@require_POST
def from_reply(request: HttpRequest, pk: int) -> HttpResponse:
    case = live_cases.from_reply(get_object_or_404(Reply, pk=pk, agent__deleted_at=None))
    messages.success(request, f"This is {case.key} of {case.benchmark.name}. Sharpen its rubric if you like.")
    return redirect("case", case.pk)
