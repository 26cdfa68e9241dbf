from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from agents.models import Reply
from benchmarks.case_forms import CaseForm, chosen_benchmark
from benchmarks.cases import live_cases, revisions, seen
from benchmarks.cases.drafts import Draft
from benchmarks.cases.models import Case
from benchmarks.cases.splits import HOLDOUT
from benchmarks.views import case_list
from benchmarks.views.benchmarks import find
from harness.errors import RatchetError
from harness.forms import errors_on
from harness.web import actor, ask_first, posted


def index(request: HttpRequest, name: str, slug: str) -> HttpResponse:
    benchmark = find(name, slug)
    form = case_list.ChangeForm(posted(request))
    if form.is_valid():
        with errors_on(form):
            case_list.change(request, benchmark, form)
            return redirect(request.get_full_path())
    return render(request, "cases/index.html", case_list.shown(request, benchmark) | {"form": form})


def new(request: HttpRequest, name: str, slug: str) -> HttpResponse:
    benchmark = find(name, slug)
    form = CaseForm(posted(request), None, request.FILES.getlist("files"), benchmark)
    if form.is_valid():
        with errors_on(form):
            case = revisions.add(benchmark, form.draft())
            messages.success(request, f"Added {case.key} to {case.split}.")
            if form.cleaned_data["split"] == HOLDOUT and case.split != HOLDOUT:
                messages.warning(request, seen.note(1))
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
            draft = form.draft()
            _refuse_seen_for_holdout(case, draft)
            saved = revisions.edit(case, draft)
            messages.success(request, f"Saved {case.key}.")
            if request.POST.get("back") == "case":
                return redirect(saved)
            return redirect("cases", benchmark.agent.name, benchmark.name)
    context = {
        "agent": benchmark.agent,
        "benchmark": benchmark,
        "case": case,
        "form": form,
        "reply": live_cases.reply_behind(case),
        "back_to_case": "case" in (request.GET.get("back"), request.POST.get("back")),
    }
    if case.removed_in is None or form.is_bound:
        return render(request, "cases/edit.html", context)
    return redirect(f"{case.get_absolute_url()}?earlier={case.pk}#earlier")


def _refuse_seen_for_holdout(case: Case, draft: Draft) -> None:
    is_entering = draft.split == HOLDOUT and case.split != HOLDOUT
    if is_entering and seen.among(case.benchmark.agent, [draft, case.draft()]):
        raise RatchetError(f"{case.key} cannot go to the holdout: {seen.REASON.format('it')}.")


@require_POST
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    case = get_object_or_404(Case.visible(), pk=pk)
    ask_first(request, f"Delete {case.key}? Earlier evaluations keep their results.")
    revisions.revise(case.benchmark, remove=[case])
    case.benchmark.log("removed a case", actor(request), f"{case.key} of {case.benchmark.name}")
    return redirect("cases", case.benchmark.agent.name, case.benchmark.name)


@require_POST
def deal_again(request: HttpRequest, name: str, slug: str) -> HttpResponse:
    ask_first(
        request,
        "Split the cases again? Those that the optimizer has seen stay where they are. The others are assigned "
        "afresh, so a case that you wrote a prompt from may land in the holdout, and flatter that prompt.",
    )
    benchmark = find(name, slug)
    with transaction.atomic():
        revisions.deal_again(benchmark)
        benchmark.log("split the cases again", actor(request), slug)
    messages.success(request, "Split the cases again.")
    return redirect("cases", name, slug)


@require_POST
def from_reply(request: HttpRequest, pk: int) -> HttpResponse:
    reply = get_object_or_404(Reply, pk=pk, agent__deleted_at=None)
    case = live_cases.from_reply(reply, chosen_benchmark(request.POST, live_cases.BENCHMARK))
    benchmark = case.benchmark
    messages.success(request, f"This is {case.key} of the benchmark {benchmark.name}.")
    if "benchmark" in request.POST and live_cases.unanswered(benchmark).filter(pk=case.pk).exists():
        return redirect("right_answers", reply.agent.name, benchmark.name)
    return redirect("case", case.pk)
