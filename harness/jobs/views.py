from django.contrib.auth.decorators import login_not_required
from django.db import DatabaseError
from django.db.models import Case, CharField, When
from django.db.models.functions import Coalesce
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from harness.db_threads.pool import OUTAGE, Pool
from harness.jobs.models import Job, Worker
from harness.sorting import sort_query
from harness.thin_path import thin
from harness.web import page_of

HEALTH_SECONDS = 5
SORTS = {"job": "title", "state": "state", "calls": "calls", "cost": "priced_cost", "started": "created_at"}

_checks = Pool(1, "health checks")


def index(request: HttpRequest) -> HttpResponse:
    named = Job.objects.annotate(shown_name=Coalesce("agent__name", "agent_name", output_field=CharField()))
    jobs = named.defer("params").alias(priced_cost=Case(When(unpriced_calls=0, then="known_cost")))
    name = request.GET.get("agent")
    if name:
        jobs = jobs.filter(shown_name=name)
    state = request.GET.get("state")
    if state:
        jobs = jobs.filter(state=state)
    context = {
        "page": page_of(request, sort_query(request, jobs, SORTS)),
        "states": Job.State.choices,
        "active": jobs.filter(state__in=Job.ACTIVE).count(),
        "agent_names": named.order_by("shown_name").values_list("shown_name", flat=True).distinct(),
    }
    return render(request, "jobs/index.html", context)


def detail(request: HttpRequest, pk: int) -> HttpResponse:
    return render(request, "jobs/detail.html", {"job": get_object_or_404(Job, pk=pk)})


def status(request: HttpRequest, pk: int) -> HttpResponse:
    """The live part of a job, wherever it is shown. When the job ends, the page around it is out of date."""
    job = Job.objects.filter(pk=pk).first()
    if job is None or not job.is_active:
        return HttpResponseClientRefresh()
    return render(request, "jobs/status.html", {"job": job})


def workers(request: HttpRequest) -> HttpResponse:
    return render(request, "jobs/no_worker.html")


@require_POST
def cancel(request: HttpRequest, pk: int) -> HttpResponse:
    job = get_object_or_404(Job, pk=pk)
    job.cancel()
    return redirect(job)


@require_POST
def retry(request: HttpRequest, pk: int) -> HttpResponse:
    job = get_object_or_404(Job, pk=pk)
    job.retry()
    return redirect(job)


@login_not_required
@thin
async def health(request: HttpRequest) -> HttpResponse:
    if request.GET.get("only") == "web":
        return JsonResponse({"web": True})
    try:
        status = {"database": True, "workers": await _checks.run_within(HEALTH_SECONDS, Worker.any_alive)}
    except (DatabaseError, *OUTAGE):
        status = {"database": False, "workers": False}
    if all(status.values()):
        return JsonResponse(status)
    return JsonResponse(status, status=503)
