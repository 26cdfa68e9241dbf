from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from agents.models import Trace
from harness.jobs.models import Job
from harness.llm.calls import last_user_turn
from harness.sorting import sort_query
from harness.web import page_of

SORTS = {"role": "role", "tokens": "both", "cost": "cost", "time": "duration_ms"}


def detail(request: HttpRequest, pk: int) -> HttpResponse:
    trace = get_object_or_404(Trace, pk=pk, agent__deleted_at=None)
    last = last_user_turn(trace.messages)
    earlier = []
    latest = trace.messages
    if last > 3:
        earlier = trace.messages[1:last]
        latest = trace.messages[last:]
    context = {"trace": trace, "agent": trace.agent, "earlier": earlier, "latest": latest}
    return render(request, "traces/detail.html", context)


def of_job(request: HttpRequest, pk: int) -> HttpResponse:
    job = get_object_or_404(Job, pk=pk)
    traces = job.traces.defer("messages").alias(both=F("input_tokens") + F("output_tokens")).order_by("pk")
    role = request.GET.get("role")
    if role:
        traces = traces.filter(role=role)
    traces = sort_query(request, traces, SORTS)
    context = {"job": job, "page": page_of(request, traces), "roles": Trace.Role.choices}
    return render(request, "traces/index.html", context)
