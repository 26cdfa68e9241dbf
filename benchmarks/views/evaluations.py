from collections import defaultdict
from typing import Any

from django.contrib import messages
from django.core.paginator import Page
from django.db.models import F, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from benchmarks import rescoring, start
from benchmarks.cases.models import Case
from benchmarks.cases.splits import SPLITS
from benchmarks.evaluator import crashes
from benchmarks.evaluator.models import Evaluation, Run
from benchmarks.reports import breakdown, warnings
from harness.web import actor, number_in, page_of


def detail(request: HttpRequest, pk: int) -> HttpResponse:
    evaluation = get_object_or_404(Evaluation.visible(), pk=pk)
    runs = _filtered_runs(request, evaluation)
    part = _chosen_part(request)
    if part:
        page, shown = _page_of_part(request, evaluation, runs, part)
    else:
        page = page_of(request, runs.order_by("case_id").values_list("case_id", flat=True).distinct())
        shown = evaluation.runs.all()
    rows = _case_rows(evaluation, list(page), shown)
    context = {
        "evaluation": evaluation,
        "agent": evaluation.series.benchmark.agent,
        "benchmark": evaluation.series.benchmark,
        "page": page,
        "rows": rows,
        "part": part,
        "warnings": warnings.about(evaluation, with_misfit=False),
        "has_crashes": crashes.of(evaluation).exists(),
        "splits": [(split, evaluation.by_split[split]) for split in SPLITS if split in evaluation.by_split],
        "failed": evaluation.runs.filter(state=Run.State.FAILED).count(),
    }
    return render(request, "benchmarks/evaluation.html", context)


def _filtered_runs(request: HttpRequest, evaluation: Evaluation) -> QuerySet[Run]:
    runs = evaluation.runs.all()
    split = request.GET.get("split")
    if split:
        runs = runs.filter(case__split=split)
    case = number_in(request.GET.get("case"))
    if case is not None:
        runs = runs.filter(case=case)
    show = request.GET.get("show")
    if show == "lost":
        runs = runs.filter(score__lt=F("case__points"))
    elif show == "crashed":
        runs = runs.filter(pk__in=crashes.of(evaluation))
    elif show == "failed":
        runs = runs.filter(state=Run.State.FAILED)
    return runs


def _chosen_part(request: HttpRequest) -> breakdown.Part | None:
    for group in breakdown.GROUPS:
        if request.GET.get(group):
            return breakdown.Part(group, request.GET[group], request.GET.get("replied", ""))
    return None


def _page_of_part(
    request: HttpRequest, evaluation: Evaluation, runs: QuerySet[Run], part: breakdown.Part
) -> tuple[Page, QuerySet[Run]]:
    """The cases that have runs of this part, and those runs. Here a run has lost points if it lost them on the part."""
    allowed = set(runs.values_list("pk", flat=True))
    only_lost = request.GET.get("show") == "lost"
    by_case: dict[int, set[int]] = defaultdict(set)
    for share in breakdown.shares(evaluation):
        if share.part == part and share.run_id in allowed and (share.is_lost or not only_lost):
            by_case[share.case_id].add(share.run_id)
    page = page_of(request, list(by_case))
    return page, evaluation.runs.filter(pk__in=[pk for case in page for pk in by_case[case]])


def _case_rows(evaluation: Evaluation, case_ids: list[int], shown: QuerySet[Run]) -> list[dict[str, Any]]:
    cases = Case.objects.defer("attachments").in_bulk(case_ids)
    results = evaluation.results(evaluation.runs.filter(case__in=case_ids))
    by_case: dict[int, list[Run]] = {pk: [] for pk in case_ids}
    for run in (
        shown.filter(case__in=case_ids).select_related("trace").defer("trace__messages").order_by("number")
    ):
        by_case[run.case_id].append(run)
    return [{"case": cases[pk], "result": results[pk], "runs": by_case[pk]} for pk in case_ids]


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
