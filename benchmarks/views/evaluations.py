from collections import defaultdict
from typing import Any

from django.contrib import messages
from django.db.models import Avg, Count, F, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from benchmarks import rescoring, start
from benchmarks.cases import finding
from benchmarks.cases.models import Case
from benchmarks.cases.splits import SPLITS
from benchmarks.evaluator import crashes
from benchmarks.evaluator.models import CaseResult, Evaluation, Run
from benchmarks.reports import breakdown, warnings
from harness import sorting
from harness.jobs.models import Job
from harness.stats.intervals import TINY
from harness.web import actor, number_in, page_of

CASES_A_PAGE = 25
RESULTS = {"right": "Right", "lost": "Wrong or partly wrong", "failed": "Errors, not scored"}


def detail(request: HttpRequest, pk: int) -> HttpResponse:
    evaluations = Evaluation.visible().select_related("series__benchmark__agent", "version")
    evaluation = get_object_or_404(evaluations.defer("series__benchmark__files"), pk=pk)
    if evaluation.version:
        evaluation.version.agent = evaluation.series.benchmark.agent
    context = _progress(evaluation)
    if "progress" in request.GET:
        if context["job"] is None:
            return HttpResponseClientRefresh()
        return render(request, "benchmarks/evaluation_progress.html", context)
    part = _chosen_part(request)
    listed = _listed_runs(request, evaluation, part)
    page = page_of(request, _in_order(request, evaluation, list(listed)), CASES_A_PAGE)
    results = RESULTS | {"crashed": "Crashes"} if crashes.of(evaluation).exists() else RESULTS
    context |= {
        "agent": evaluation.series.benchmark.agent,
        "benchmark": evaluation.series.benchmark,
        "page": page,
        "rows": _case_rows(evaluation, {case_id: listed[case_id] for case_id in page}),
        "part": part,
        "warnings": warnings.about(evaluation, with_misfit=False),
        "results": results,
        "tags": finding.tags_of(evaluation.series.cases()),
        "is_filtered": part or any(request.GET.get(name) for name in ("q", "tag", "split", "show", "case")),
        "splits": [(split, evaluation.by_split[split]) for split in SPLITS if split in evaluation.by_split],
    }
    return render(request, "benchmarks/evaluation.html", context)


def _progress(evaluation: Evaluation) -> dict[str, Any]:
    states = dict(evaluation.runs.values_list("state").annotate(Count("pk")))
    total = sum(states.values())
    left = sum(states.get(state, 0) for state in Run.OPEN)
    return {
        "evaluation": evaluation,
        "name": evaluation.label if evaluation.version_number or evaluation.imported else "The candidate",
        "job": _job_at_work(evaluation, has_open_runs=left > 0),
        "total": total,
        "done": total - left,
        "is_unfinished": left > 0 or not (total or evaluation.finished_at or evaluation.imported),
        "failed": states.get(Run.State.FAILED, 0),
    }


def _job_at_work(evaluation: Evaluation, *, has_open_runs: bool) -> Job | None:
    """A search or a holdout test does not name the evaluations that it makes, so its traces tell."""
    active = evaluation.series.benchmark.jobs().filter(state__in=Job.ACTIVE)
    job = active.filter(params__evaluation=evaluation.pk).first()
    if job or not has_open_runs:
        return job
    job = active.filter(pk__in=evaluation.runs.values("trace__job")).first()
    if job or not evaluation.hands:
        return job
    return active.filter(kind__in=["optimize", "challenge", "design"], state=Job.State.RUNNING).first()


def _chosen_part(request: HttpRequest) -> breakdown.Part | None:
    """A tag belongs to the case, and is one of the filters."""
    for group in breakdown.GROUPS:
        if group != "tag" and request.GET.get(group):
            return breakdown.Part(group, request.GET[group], request.GET.get("replied", ""))
    return None


def _listed_runs(
    request: HttpRequest, evaluation: Evaluation, part: breakdown.Part | None
) -> dict[int, list[int]]:
    """The ids of the runs that pass the filters, by case. With a part, a run is wrong if it is wrong on that part."""
    runs = _with_result(evaluation, request.GET.get("show"))
    runs = runs.filter(case__in=_chosen_cases(request, evaluation))
    found = list(runs.order_by("case_id").values_list("case_id", "pk"))
    if part:
        only_lost = request.GET.get("show") == "lost"
        shares = [share for share in breakdown.shares(evaluation) if share.part == part]
        of_part = {share.run_id for share in shares if share.is_lost or not only_lost}
        found = [(case_id, pk) for case_id, pk in found if pk in of_part]
    by_case = defaultdict(list)
    for case_id, pk in found:
        by_case[case_id].append(pk)
    return by_case


def _with_result(evaluation: Evaluation, result: str | None) -> QuerySet[Run]:
    full_marks = F("case__points") - TINY
    if result == "right":
        return evaluation.runs.filter(score__gte=full_marks)
    if result == "lost":
        return evaluation.runs.filter(score__lt=full_marks)
    if result == "crashed":
        return crashes.of(evaluation)
    if result == "failed":
        return evaluation.runs.filter(state=Run.State.FAILED)
    return evaluation.runs.all()


def _chosen_cases(request: HttpRequest, evaluation: Evaluation) -> QuerySet[Case]:
    cases = finding.narrowed(evaluation.series.benchmark.all_cases.all(), request.GET)
    case = number_in(request.GET.get("case"))
    if case is not None:
        cases = cases.filter(pk=case)
    return cases


def _in_order(request: HttpRequest, evaluation: Evaluation, case_ids: list[int]) -> list[int]:
    column, _ = sorting.asked_for(request)
    if column == "score":
        values = _percent_by_case(evaluation)
    elif column == "case":
        values = {pk: key.casefold() for pk, key in evaluation.runs.values_list("case_id", "case__key")}
    elif column == "cost":
        values = {pk: result.cost for pk, result in evaluation.results().items()}
    elif column == "duration":
        values = {pk: result.duration_ms for pk, result in evaluation.results().items()}
    else:
        return case_ids
    return sorting.sort_list(request, case_ids, {column: values.get})


def _percent_by_case(evaluation: Evaluation) -> dict[int, Any]:
    """Only the cases that have a score. It reads less than `Evaluation.results`."""
    scored = evaluation.runs.filter(state=Run.State.SCORED).order_by()
    means = scored.values_list("case_id", "case__points").annotate(Avg("score"))
    return {pk: 100 * score / points for pk, points, score in means}


def _percent(result: CaseResult) -> float | None:
    if result.score is None:
        return None
    return 100 * result.score / result.points


def _case_rows(evaluation: Evaluation, listed: dict[int, list[int]]) -> list[dict[str, Any]]:
    cases = Case.objects.only("key", "split", "input", "vars", "expected", "tags").in_bulk(listed)
    runs = evaluation.runs.filter(case__in=listed)
    results = evaluation.results(runs)
    by_case = defaultdict(list)
    with_replies = runs.select_related("trace").only(
        "evaluation", "case", "state", "score", "marks", "error", "trace__reply"
    )
    for run in with_replies.order_by("number"):
        if run.pk in listed[run.case_id]:
            by_case[run.case_id].append(run)
    return [
        {
            "case": cases[pk],
            "result": results[pk],
            "percent": _percent(results[pk]),
            "runs": by_case[pk],
            "left_out": results[pk].runs - len(by_case[pk]),
        }
        for pk in listed
    ]


@require_POST
def retry_failed(request: HttpRequest, pk: int) -> HttpResponse:
    evaluation = get_object_or_404(Evaluation.visible(), pk=pk, version__number__isnull=False)
    return redirect(start.complete_once(evaluation))


@require_POST
def rerun_crashes(request: HttpRequest, pk: int) -> HttpResponse:
    evaluation = get_object_or_404(Evaluation.visible(), pk=pk, version__number__isnull=False)
    return redirect(start.complete_once(evaluation, reruns_crashes=True))


@require_POST
def rescore(request: HttpRequest, pk: int, match: str) -> HttpResponse:
    evaluation = get_object_or_404(Evaluation.visible(), pk=pk, version__number__isnull=False)
    series = evaluation.series
    model = series.model if series.imposes_model else ""
    job, changed = rescoring.begin(series.benchmark, evaluation.subject, match, actor(request), model)
    messages.success(request, changed)
    return redirect(job)
