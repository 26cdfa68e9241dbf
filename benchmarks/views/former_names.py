"""Keep the addresses of a renamed agent or benchmark working, with nothing for a view to add."""

from collections.abc import Callable
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.deprecation import MiddlewareMixin

from agents.models import Agent
from benchmarks.cases.models import Benchmark
from harness.names import current_name


class FollowRenames(MiddlewareMixin):
    """A GET is sent on to the new address. A POST is handled as if it had gone there."""

    def process_view(
        self, request: HttpRequest, view: Callable[..., Any], args: Any, kwargs: dict[str, Any]
    ) -> HttpResponse | None:
        if not getattr(view, "login_required", True):
            return None
        assert request.resolver_match
        match = request.resolver_match
        parts = _with_current_names(match.route, kwargs)
        query = request.GET.copy()
        if query.get("agent"):
            query["agent"] = current_name(Agent.objects.all(), request.GET["agent"])
        if parts == kwargs and query.get("agent") == request.GET.get("agent"):
            return None
        if request.method not in ("GET", "HEAD"):
            kwargs.update(parts)
            return None
        # Not for good: a browser would remember that, and go in circles after a rename back.
        return redirect(reverse(match.view_name, kwargs=parts, query=query))


def _with_current_names(route: str, kwargs: dict[str, Any]) -> dict[str, Any]:
    parts = dict(kwargs)
    if route.startswith("agents/<slug:name>/"):
        parts["name"] = current_name(Agent.objects.all(), parts["name"])
    if route.startswith("agents/<slug:name>/benchmarks/<slug:slug>/"):
        parts["slug"] = current_name(Benchmark.objects.filter(agent__name=parts["name"]), parts["slug"])
    return parts
