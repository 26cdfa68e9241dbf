"""Keep the addresses of a renamed agent or benchmark working, with nothing for a view to add."""

from collections.abc import Callable
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.deprecation import MiddlewareMixin

from agents.models import Agent
from benchmarks.cases.models import Benchmark
from harness.names import follow, renames_of
from harness.prepared import prepared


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
            query["agent"] = follow(_renamed_agents(), request.GET["agent"])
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
        parts["name"] = follow(_renamed_agents(), parts["name"])
    if route.startswith("agents/<slug:name>/benchmarks/<slug:slug>/"):
        parts["slug"] = follow(_renamed_benchmarks(parts["name"]), parts["slug"])
    return parts


@prepared
def _renamed_agents() -> QuerySet[Any, Any]:
    return renames_of(Agent.objects.all())


@prepared
def _renamed_benchmarks(agent_name: str) -> QuerySet[Any, Any]:
    return renames_of(Benchmark.objects.filter(agent__name=agent_name))
