from operator import attrgetter
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.functional import SimpleLazyObject
from django_htmx.http import HttpResponseClientRefresh

from agents.models import Version
from agents.views.versions import find
from benchmarks import proposing, start
from benchmarks.cases.history import History
from benchmarks.cases.models import Benchmark
from benchmarks.evaluator import crashes
from benchmarks.evaluator.models import Evaluation, Series
from benchmarks.reports import estimates, pairs, remembered, setups, warnings
from benchmarks.reports.evidence import Evidence
from benchmarks.verdicts import hindsight, holdout
from harness import panels
from harness.jobs.models import Job
from harness.web import page_of

Sides = tuple[Evaluation, Evaluation]


def detail(request: HttpRequest, name: str) -> HttpResponse:
    old = find(name, request.GET.get("old", ""))
    new = find(name, request.GET.get("new", ""))
    agent = new.agent
    if request.method == "POST":
        benchmark = Benchmark.named(agent, request.POST.get("benchmark", ""))
        start.measure_missing(benchmark, [old, new])
        return redirect(f"{request.path}?old={old.number}&new={new.number}&benchmark={benchmark.name}")
    met = pairs.in_common(old, new)
    sides = _chosen_pair(met, request.GET.get("benchmark"), request.GET.get("series"))
    if panels.pop_flag(request):
        return _case_by_case(request, sides, old, new)
    context = {
        "agent": agent,
        "old": old,
        "new": new,
        "numbers": list(agent.numbered.values_list("number", flat=True)),
        "met": _named(met),
        "trial": agent.trials.filter(version__in=[old, new], control__in=[old, new]).last(),
        "jobs": agent.jobs().filter(kind="evaluate", state__in=Job.ACTIVE)[:2],
        "has_same_files": (old.files, old.blobs) == (new.files, new.blobs),
    }
    if sides:
        before, after = sides
        context |= _measured(request, before, after) | _changed_cases(before, after, [old, new])
        context["borrowed"] = [
            (version, side)
            for version, side in [(old, before), (new, after)]
            if side.version_id != version.pk
        ]
    else:
        context["choices"] = [
            (found, estimates.missing(found, [old, new]))
            for found in proposing.best_first(agent.benchmarks.all())
        ]
    return render(request, "versions/compare.html", context)


def _case_by_case(request: HttpRequest, sides: Sides | None, old: Version, new: Version) -> HttpResponse:
    if sides is None:  # Their results have gone since the page was drawn.
        return HttpResponseClientRefresh()
    table = case_table(request, Evidence(*sides, remembered.lineup(*sides).compare("")))
    return render(request, "versions/case_by_case.html", table | {"old": old, "new": new})


def _earlier_series(pair: Sides) -> Series:
    """It tells a pair from the others."""
    return min((side.series for side in pair), key=attrgetter("revision"))


def _named(met: list[Sides]) -> list[tuple[Series, str]]:
    series = [_earlier_series(pair) for pair in met]
    names = [f"{before.series.benchmark.name}: {before.setup}" for before, _ in met]
    return list(zip(series, setups.told_apart(list(zip(series, names, strict=True))), strict=True))


def _chosen_pair(met: list[Sides], benchmark: str | None, series_key: str | None) -> Sides | None:
    """Two benchmarks may have the same key."""
    there = [pair for pair in met if pair[0].series.benchmark.answers_to(benchmark or "")] or met
    for pair in there:
        if _earlier_series(pair).key == series_key:
            return pair
    return next(iter(there), None)


def _changed_cases(before: Evaluation, after: Evaluation, versions: list[Version]) -> dict[str, Any]:
    """What has been edited since either was measured, and what running only that takes."""
    series = _earlier_series((before, after))
    benchmark = series.benchmark
    if series.revision == benchmark.revision:
        return {"series": series}
    history = History(benchmark)
    can_catch_up = not series.imposes_model and not series.why_outdated(counting_cases=False)
    return {
        "series": series,
        "changed": history.changes(series.revision, benchmark.revision),
        "shared": history.shared(before.series.revision, after.series.revision),
        "estimate": estimates.missing(benchmark, versions) if can_catch_up else None,
    }


def _measured(request: HttpRequest, before: Evaluation, after: Evaluation) -> dict[str, Any]:
    record = hindsight.looking_back(before, after)
    lineup = remembered.lineup(before, after)
    held_out = holdout.compare(record, lineup)
    evidence = Evidence(before, after, lineup.compare(""))
    return case_table(request, evidence) | {
        "benchmark": after.series.benchmark,
        "challenge": record,
        "held_out": held_out,
        "may_be_outage": crashes.unconfirmed(before).exists() and not before.series.why_outdated(),
        "ruling": holdout.ruling_on(record, held_out, after.label),
    }


def case_table(request: HttpRequest, evidence: Evidence) -> dict[str, Any]:
    """The rows and the warnings are read when they are first used, since a page may leave the table for later."""
    show = request.GET.get("cases", "")
    changed = evidence.groups["lost"] + evidence.groups["won"]
    page = page_of(request, evidence.groups.get(show, changed), 25)
    return {
        "evidence": evidence,
        "show": show,
        "page": page,
        "rows": SimpleLazyObject(lambda: evidence.side_by_side(list(page))),
        "warnings": SimpleLazyObject(lambda: warnings.about_pair(*evidence.sides)),
        "table_comes_later": panels.comes_later(sum(side.runs_total for side in evidence.sides)),
    }
