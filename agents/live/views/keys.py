"""An agent's API keys."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from agents.models import Agent, ApiKey
from harness import once
from harness.accounts.access import needs
from harness.accounts.models import Access
from harness.text import storable
from harness.web import actor, ask_first


@needs(Access.APPROVER)
@never_cache
def connect(request: HttpRequest, name: str) -> HttpResponse:
    agent = get_object_or_404(Agent, name=name)
    new_key = None
    if request.method == "POST":
        label = storable(request.POST.get("label", ""))
        key, new_key = ApiKey.issue(agent, label)
        agent.log("made an API key", actor(request), f"Ending in {key.ending}.")
    context = {
        "agent": agent,
        "new_key": new_key,
        "keys": agent.keys.all(),
        "base": request.build_absolute_uri("/"),
    }
    return once.acted(render(request, "live/connect.html", context), request.path)


@needs(Access.APPROVER)
@require_POST
def revoke(request: HttpRequest, name: str, pk: int) -> HttpResponse:
    key = get_object_or_404(ApiKey, agent__name=name, pk=pk)
    ask_first(request, f"Anything that uses the key ending in {key.ending} stops working at once.")
    if not key.revoked_at:
        key.revoke()
        key.agent.log("revoked an API key", actor(request), f"Ending in {key.ending}.")
    return redirect("connect", name)
