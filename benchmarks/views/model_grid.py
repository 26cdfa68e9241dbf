from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from benchmarks import start
from benchmarks.comparison_forms import ModelsForm
from benchmarks.reports import estimates, model_grid
from benchmarks.views.benchmarks import find
from harness.forms import errors_on
from harness.jobs.models import Job
from harness.web import page_of, posted

ROWS_A_PAGE = 25


def detail(request: HttpRequest, name: str, slug: str) -> HttpResponse:
    benchmark = find(name, slug)
    agent = benchmark.agent
    form = ModelsForm(posted(request), agent)
    if form.is_valid():
        with errors_on(form):
            versions = [agent.version(number) for number in form.cleaned_data["versions"]]
            if not start.measure_missing(benchmark, versions, form.cleaned_data["models"]):
                messages.info(request, "Those have all been measured on these cases already.")
            return redirect(request.path)
    rows = model_grid.rows(benchmark)
    evaluations = benchmark.jobs().filter(kind="evaluate")
    newest = evaluations.order_by("-pk")[:10]
    context = {
        "agent": agent,
        "benchmark": benchmark,
        "form": form,
        "rows": rows,
        "page": page_of(request, rows, ROWS_A_PAGE),
        "plot": model_grid.plot(rows),
        "models": len({row.model for row in rows}),
        "calls": round(estimates.evaluation(benchmark).calls),
        "jobs": evaluations.filter(state__in=Job.ACTIVE)[:10],
        "failed": [job for job in newest if job.state == Job.State.FAILED],
    }
    return render(request, "benchmarks/models.html", context)
