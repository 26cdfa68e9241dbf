from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from agents.models import Agent, Decision
from harness.web import page_of


def index(request: HttpRequest) -> HttpResponse:
    decisions = Decision.objects.select_related("agent", "version").defer("version__files", "version__blobs")
    name = request.GET.get("agent")
    if name:
        decisions = decisions.filter(agent__name=name)
    context = {
        "page": page_of(request, decisions),
        "agent_names": Agent.objects.values_list("name", flat=True),
    }
    return render(request, "agents/activity.html", context)
