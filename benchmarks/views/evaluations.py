from typing import Any

from django.db.models import F, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from benchmarks import start
from benchmarks.cases.models import Case
from benchmarks.cases.splits import SPLITS
from benchmarks.evaluator.models import Evaluation, Run
from harness.web import number_in, page_of


def detail(request: HttpRequest, pk: int) -> HttpResponse:
    evaluation = get_object_or_404(Evaluation.visible(), pk=pk)
    runs = _filtered_runs(request, evaluation)
    page = page_of(request, runs.order_by("case_id").values_list("case_id", flat=True).distinct())
    rows = _case_rows(evaluation, list(page))
    context = {
        "evaluation": evaluation,
        "agent": evaluation.series.benchmark.agent,
        "benchmark": evaluation.series.benchmark,
        "page": page,
        "rows": rows,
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
    elif show == "failed":
        runs = runs.filter(state=Run.State.FAILED)
    return runs


def _case_rows(evaluation: Evaluation, case_ids: list[int]) -> list[dict[str, Any]]:
    runs = evaluation.runs.filter(case__in=case_ids)
    cases = Case.objects.defer("attachments").in_bulk(case_ids)
    results = evaluation.results(runs)
    by_case: dict[int, list[Run]] = {pk: [] for pk in case_ids}
    for run in runs.select_related("trace").defer("trace__messages").order_by("number"):
        by_case[run.case_id].append(run)
    return [{"case": cases[pk], "result": results[pk], "runs": by_case[pk]} for pk in case_ids]


@require_POST
def retry_failed(request: HttpRequest, pk: int) -> HttpResponse:
    evaluation = get_object_or_404(Evaluation.visible(), pk=pk, version__number__isnull=False)
    return redirect(start.complete_once(evaluation))
