from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from agents.models import Agent, Decision
from harness.sorting import sort_query
from harness.trash.models import deleted
from harness.web import page_of

SORTS = {"when": "created_at", "who": "actor", "agent": "agent__name", "what": "action"}


def index(request: HttpRequest) -> HttpResponse:
    decisions = Decision.objects.select_related("version").defer("version__files", "version__blobs")
    decisions = decisions.prefetch_related("agent")  # One object for each, which opens its vault once.
    name = request.GET.get("agent")
    if name:
        decisions = decisions.filter(Q(agent__name=name) | Q(agent__deleted_name=name) | Q(agent_name=name))
    context = {
        "page": page_of(request, sort_query(request, decisions, SORTS)),
        "agent_names": _names(),
        "deleted": [row for row in deleted() if not (row.owner and row.owner.deleted_at)],
    }
    return render(request, "agents/activity.html", context)


def _names() -> list[str]:
    kept = Agent._base_manager.values_list("deleted_name", "name")
    erased = Decision.objects.filter(agent=None).order_by().values_list("agent_name", flat=True).distinct()
    return sorted({deleted_name or name for deleted_name, name in kept}.union(erased))
