from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import F
from django.db.models.functions import NullIf
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from agents.code_forms import ScorerForm
from agents.models import Agent
from agents.views import versions
from benchmarks import checklist, designer, example, start
from benchmarks.cases import scoring
from benchmarks.cases.models import Benchmark
from benchmarks.forms import BenchmarkForm, DesignForm
from benchmarks.plan_form import PlanForm, plan_from
from benchmarks.reports import estimates, health, overview, reach, scoreboard, setups, standings
from harness import panels
from harness.accounts.access import needs
from harness.accounts.models import Access
from harness.forms import errors_on
from harness.jobs.models import Job
from harness.sorting import sort_query
from harness.trash import views as trash
from harness.web import actor, page_of, posted, typed

EVALUATION_COLUMNS = {
    "version": "version__number",
    "score": "share",
    "cost": "cost",
    "duration": "duration_ms",
    "when": "finished_at",
}


def find(name: str, slug: str) -> Benchmark:
    return get_object_or_404(Benchmark.objects.select_related("agent"), agent__name=name, name=slug)


def detail(request: HttpRequest, name: str, slug: str) -> HttpResponse:
    benchmark = find(name, slug)
    measured = setups.of(benchmark)
    ranked = standings.of(benchmark, measured)
    mapped = _chosen_standing(ranked, request.GET.get("series"))
    context: dict[str, Any] = {"agent": benchmark.agent, "benchmark": benchmark, "standings": ranked}
    if panels.pop_flag(request):
        return render(request, "benchmarks/score_tables.html", context | _tables(request, benchmark, mapped))
    context |= {
        "latest": scoreboard.latest(benchmark),
        "chart": setups.chart(benchmark, measured),
        "jobs": benchmark.jobs().filter(state__in=Job.ACTIVE)[:3],
        "numbers": benchmark.agent.numbered.values_list("number", flat=True),
        "estimate": estimates.evaluation(benchmark),
        "has_cases": any(benchmark.split_sizes().values()),
        "changes": mapped and overview.changes_of(mapped),
    }
    if mapped and panels.comes_later(sum(evaluation.runs_total for evaluation in mapped.columns)):
        context["tables_come_later"] = True
    else:
        context |= _tables(request, benchmark, mapped)
    return render(request, "benchmarks/scoreboard.html", context)


def _tables(request: HttpRequest, benchmark: Benchmark, mapped: standings.Standing | None) -> dict[str, Any]:
    """The list of evaluations, and the heat map."""
    listed = scoreboard.evaluations(benchmark).defer(None).defer("summary", "version__blobs")
    listed = listed.annotate(share=F("score") / NullIf("max_score", 0.0))
    tables = {
        "page": page_of(request, sort_query(request, listed, EVALUATION_COLUMNS), 10),
        "spend": scoreboard.spend(benchmark),
    }
    if mapped is None:
        return tables
    rows = Paginator(mapped.heat(), 20).get_page(request.GET.get("rows"))
    return tables | {"mapped": mapped, "rows": rows, "cells": mapped.cells(list(rows))}


def _chosen_standing(found: list[standings.Standing], series_key: str | None) -> standings.Standing | None:
    for standing in found:
        if series_key in {evaluation.series.key for evaluation in standing.evaluations.values()}:
            return standing
    return next(iter(found), None)


@require_POST
def run_changed_cases(request: HttpRequest, name: str, slug: str) -> HttpResponse:
    """For the versions that the page named with its estimate. Their other results are reused."""
    benchmark = find(name, slug)
    chosen = [
        versions.find(name, number) for number in request.POST.getlist("version")[: standings.MOST_VERSIONS]
    ]
    if not start.measure_missing(benchmark, chosen):
        messages.success(request, "Those versions have been run on every case already.")
    return redirect(benchmark)


def health_panel(request: HttpRequest, name: str, slug: str) -> HttpResponse:
    benchmark = find(name, slug)
    newest = [scoreboard.latest(benchmark), *scoreboard.evaluations(benchmark)[:20]]
    evaluation = next((found for found in newest if found and found.is_reliable), None)
    context = {"agent": benchmark.agent, "benchmark": benchmark} | health.panel(benchmark, evaluation)
    return render(request, "benchmarks/health.html", context)


def design(request: HttpRequest, name: str) -> HttpResponse:
    agent = get_object_or_404(Agent, name=name)
    form = DesignForm(posted(request))
    if form.is_valid():
        with errors_on(form):
            return redirect(designer.start(agent, **form.cleaned_data))
    estimate = designer.estimate(agent, **typed(request, form, "cases", "runs"))
    return render(request, "benchmarks/design.html", {"agent": agent, "form": form, "estimate": estimate})


def settings(request: HttpRequest, name: str, slug: str) -> HttpResponse:
    benchmark = find(name, slug)
    form = BenchmarkForm(posted(request), initial=vars(benchmark))
    if form.is_valid():
        Benchmark.objects.filter(pk=benchmark.pk).update(**form.cleaned_data)
        messages.success(request, "Saved.")
        if form.cleaned_data["shares"] != benchmark.shares:
            messages.info(
                request, "New cases will follow these shares. To move the others, split the cases again."
            )
            return redirect("benchmark_settings", name, slug)
        return redirect(benchmark)
    context = {"agent": benchmark.agent, "benchmark": benchmark, "form": form}
    return render(request, "benchmarks/settings.html", context)


@needs(Access.OWNER, to_read=Access.OWNER)
def scorer(request: HttpRequest, name: str, slug: str) -> HttpResponse:
    benchmark = find(name, slug)
    form = ScorerForm(posted(request), benchmark.agent, benchmark.scorer_program)
    if form.is_valid():
        with errors_on(form):
            typed = form.typed()
            program = scoring.as_scorer(typed, benchmark.agent) if typed else None
            scoring.set_scorer(benchmark, program, actor(request))
            messages.success(request, scoring.describe(benchmark))
            return redirect(benchmark)
    context = {"agent": benchmark.agent, "benchmark": benchmark, "form": form}
    return render(request, "benchmarks/scorer.html", context)


@needs(Access.APPROVER)
@require_POST
def delete(request: HttpRequest, name: str, slug: str) -> HttpResponse:
    benchmark = find(name, slug)
    trash.delete(request, benchmark, "its cases and evaluations")
    return redirect(benchmark.agent)


@require_POST
def evaluate(request: HttpRequest, name: str, slug: str) -> HttpResponse:
    benchmark = find(name, slug)
    number = request.POST.get("version")
    if not number:
        return redirect(start.evaluate(benchmark, benchmark.agent.current))
    version = versions.find(name, number)
    return redirect(start.evaluate(benchmark, version))


def improve(request: HttpRequest, name: str, slug: str) -> HttpResponse:
    benchmark = find(name, slug)
    form = PlanForm(posted(request))
    if form.is_valid():
        with errors_on(form):
            return redirect(start.optimize(benchmark, form.plan(), actor(request)))
    plan = plan_from(typed(request, form, *form.fields))
    estimate = estimates.of_plan(benchmark, plan)
    context = {"agent": benchmark.agent, "benchmark": benchmark, "form": form, "estimate": estimate}
    return render(
        request,
        "benchmarks/improve.html",
        context | {"reach": reach.of(benchmark, margin=plan.accepted_loss)},
    )


@require_POST
def add_example(request: HttpRequest) -> HttpResponse:
    job = example.add()
    return redirect("home" if "home" in request.POST else job)


@require_POST
def hide_checklist(request: HttpRequest) -> HttpResponse:
    checklist.hide()
    return redirect("home")
