"""Rename an agent or a benchmark, or release a name that it had."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from agents.models import Agent
from benchmarks.cases.models import Benchmark
from harness.accounts.access import needs
from harness.accounts.models import Access
from harness.errors import RatchetError
from harness.web import actor, ask_first


@needs(Access.APPROVER)
@require_POST
def agent(request: HttpRequest, name: str) -> HttpResponse:
    found = get_object_or_404(Agent, name=name)
    if any("{{AGENT_ID}}" in text for text in found.current.files.values()) and "name" in request.POST:
        ask_first(
            request, f"{found.current} uses {{{{AGENT_ID}}}}, so the model will be told the new name too."
        )
    return _change_names(request, found, found) or redirect("agent_settings", found.name)


@require_POST
def benchmark(request: HttpRequest, name: str, slug: str) -> HttpResponse:
    found = get_object_or_404(Benchmark, agent__name=name, name=slug)
    return _change_names(request, found, found.agent) or redirect("benchmark_settings", name, found.name)


def _change_names(request: HttpRequest, row: Agent | Benchmark, owner: Agent) -> HttpResponse | None:
    """Return the form again if the name is refused."""
    if "release" in request.POST:
        _release(request, row, request.POST["release"])
        return None
    old = row.name
    typed = request.POST.get("name", "").strip()
    try:
        row.rename(typed, actor(request))
    except RatchetError as error:
        row.refresh_from_db()
        context = {"agent": owner, "row": row, "typed": typed, "refusal": error}
        return render(request, "agents/rename.html", context)
    if row.name != old:
        messages.success(request, f"Renamed to {row.name}. Links and clients that say {old} keep working.")
    return None


def _release(request: HttpRequest, row: Agent | Benchmark, name: str) -> None:
    if name not in row.former_names:
        raise RatchetError(f"That is not a former name of {row.name}. It may have been released already.")
    ask_first(
        request,
        f"Links and clients that still say {name} will stop reaching {row.name}, and another {row.kind} may take the name.",
    )
    row.release(name, actor(request))
    messages.success(request, f"Released {name}.")
