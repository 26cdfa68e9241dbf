"""Where Cases, Results and Compare lead when the address names no benchmark or no versions."""

from operator import itemgetter
from typing import Any
from urllib.parse import urlencode

from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from agents.models import Agent
from agents.views import versions
from benchmarks.cases.models import Benchmark
from benchmarks.cases.splits import SPLITS
from benchmarks.views import comparisons
from harness.sorting import sort_list


def cases(request: HttpRequest, name: str) -> HttpResponse:
    agent = get_object_or_404(Agent, name=name)
    benchmarks = list(agent.benchmarks.defer("files"))
    if not benchmarks:
        return render(request, "benchmarks/none.html", {"agent": agent})
    if len(benchmarks) == 1:
        return redirect("cases", name, benchmarks[0].name)
    rows = [_sizes_of(benchmark) for benchmark in benchmarks]
    keys = {column: itemgetter(column) for column in ("name", "cases", *SPLITS)}
    context = {"agent": agent, "rows": sort_list(request, rows, keys)}
    return render(request, "benchmarks/index.html", context)


def _sizes_of(benchmark: Benchmark) -> dict[str, Any]:
    sizes = benchmark.split_sizes()
    return {
        "name": benchmark.name,
        "description": benchmark.description,
        "cases": sum(sizes.values()),
    } | sizes


def results(request: HttpRequest, name: str) -> HttpResponse:
    """The benchmark that has been used most."""
    agent = get_object_or_404(Agent, name=name)
    by_use = (
        agent.benchmarks.values("name").annotate(uses=Count("series__evaluations")).order_by("-uses", "name")
    )
    most_used = by_use.first()
    if most_used is None:
        return render(request, "benchmarks/none.html", {"agent": agent})
    return redirect("benchmark", name, most_used["name"])


def compare(request: HttpRequest, name: str) -> HttpResponse:
    """Where the address leaves a version out, take the current one and the one before it."""
    if request.method == "POST" or ("old" in request.GET and "new" in request.GET):
        return comparisons.detail(request, name)
    agent = get_object_or_404(Agent, name=name)
    number = request.GET.get("new") or request.GET.get("old")
    given = versions.find(name, number) if number else agent.current
    others = agent.numbered.exclude(pk=given.pk)
    other = others.filter(number__lt=given.number).first() or others.last()
    if other is None:
        return render(request, "versions/only_one.html", {"agent": agent})
    old, new = sorted([given, other], key=lambda version: version.number or 0)
    query = request.GET.dict() | {"old": str(old.number), "new": str(new.number)}
    return redirect(f"{request.path}?{urlencode(query)}")
