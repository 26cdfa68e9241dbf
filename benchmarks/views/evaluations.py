from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from benchmarks import start
from benchmarks.cases.models import Case
from benchmarks.cases.splits import SPLITS
from benchmarks.evaluator.models import Evaluation, Run
from harness.web import page_of


def detail(request: HttpRequest, pk: int) -> HttpResponse:
    evaluation = get_object_or_404(Evaluation, pk=pk)
    runs = evaluation.runs.all()
    if split := request.GET.get("split"):
        runs = runs.filter(case__split=split)
    if (case := request.GET.get("case", "")).isdecimal():
        runs = runs.filter(case=int(case))
    if request.GET.get("show") == "lost":
        runs = runs.filter(score__lt=F("case__points"))
    elif request.GET.get("show") == "failed":
        runs = runs.filter(state=Run.State.FAILED)
    page = page_of(request, runs.order_by("case_id").values_list("case_id", flat=True).distinct())
    shown = evaluation.runs.filter(case__in=list(page))
    cases, results = Case.objects.defer("attachments").in_bulk(list(page)), evaluation.results(shown)
    rows = {pk: {"case": cases[pk], "result": results[pk]} for pk in page}
    by_case: dict[int, list[Run]] = {pk: [] for pk in page}
    for run in shown.select_related("trace").defer("trace__messages").order_by("number"):
        by_case[run.case_id].append(run)
    context = {
        "evaluation": evaluation,
        "agent": evaluation.series.benchmark.agent,
        "benchmark": evaluation.series.benchmark,
        "page": page,
        "rows": [row | {"runs": by_case[pk]} for pk, row in rows.items()],
        "splits": [(split, evaluation.by_split[split]) for split in SPLITS if split in evaluation.by_split],
        "failed": evaluation.runs.filter(state=Run.State.FAILED).count(),
    }
    return render(request, "benchmarks/evaluation.html", context)


@require_POST
def retry_failed(request: HttpRequest, pk: int) -> HttpResponse:
    return redirect(start.complete(get_object_or_404(Evaluation, pk=pk, version__number__isnull=False)))
