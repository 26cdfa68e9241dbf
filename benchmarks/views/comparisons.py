from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from agents.views.versions import find
from benchmarks import start
from benchmarks.cases.models import Benchmark
from benchmarks.evaluator import crashes
from benchmarks.evaluator.models import Evaluation
from benchmarks.reports import estimates, scoreboard, warnings
from benchmarks.reports.evidence import Evidence
from benchmarks.verdicts import holdout, pairing
from harness.jobs.models import Job
from harness.web import page_of


def detail(request: HttpRequest, name: str) -> HttpResponse:
    old = find(name, request.GET.get("old", ""))
    new = find(name, request.GET.get("new", ""))
    agent = new.agent
    met = scoreboard.in_common(old, new)
    if request.method == "POST":
        benchmark = Benchmark.named(agent, request.POST.get("benchmark", ""))
        start.measure_missing(benchmark, [old, new])
        return redirect(request.get_full_path())
    context = {
        "agent": agent,
        "old": old,
        "new": new,
        "numbers": list(agent.numbered.values_list("number", flat=True)),
        "met": met,
        "trial": agent.trials.filter(version__in=[old, new], control__in=[old, new]).last(),
    }
    if met:
        on_benchmark = [pair for pair in met if pair[0].series.benchmark.name == request.GET.get("benchmark")]
        before, after = _chosen_pair(on_benchmark or met, request.GET.get("series"))
        context |= _measured(request, before, after)
    else:
        context["jobs"] = agent.jobs().filter(kind="evaluate", state__in=Job.ACTIVE)[:5]
        context["choices"] = [(b, estimates.evaluation(b) * 2) for b in agent.benchmarks.all()]
    return render(request, "versions/compare.html", context)


def _chosen_pair(
    met: list[tuple[Evaluation, Evaluation]], series_key: str | None
) -> tuple[Evaluation, Evaluation]:
    for before, after in met:
        if before.series.key == series_key:
            return before, after
    return met[0]


def _measured(request: HttpRequest, before: Evaluation, after: Evaluation) -> dict[str, Any]:
    record = holdout.looking_back(before, after)
    held_out = holdout.compare(record)
    evidence = Evidence(before, after, pairing.compare(before, after, ""))
    return case_table(request, evidence) | {
        "benchmark": after.series.benchmark,
        "challenge": record,
        "held_out": held_out,
        "may_be_outage": crashes.unconfirmed(before).exists() and not before.series.why_outdated(),
        "ruling": holdout.ruling_on(record, held_out, after.label),
    }


def case_table(request: HttpRequest, evidence: Evidence) -> dict[str, Any]:
    show = request.GET.get("cases", "")
    changed = evidence.groups["lost"] + evidence.groups["won"]
    page = page_of(request, evidence.groups.get(show, changed), 25)
    return {
        "evidence": evidence,
        "show": show,
        "page": page,
        "rows": evidence.side_by_side(list(page)),
        "warnings": warnings.about_pair(*evidence.sides),
    }
