"""An agent's pages that only lead on to others: its proposals, its code and its exports."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from agents.models import Agent
from agents.views import proposals as all_proposals


def proposals(request: HttpRequest, name: str) -> HttpResponse:
    query = request.GET.copy()
    query["agent"] = get_object_or_404(Agent, name=name).name
    request.GET = query  # type: ignore[assignment]
    return all_proposals.index(request)


def own_code(request: HttpRequest, name: str) -> HttpResponse:
    return render(request, "agents/own_code.html", {"agent": get_object_or_404(Agent, name=name)})


def downloads(request: HttpRequest, name: str) -> HttpResponse:
    return render(request, "agents/downloads.html", {"agent": get_object_or_404(Agent, name=name)})
