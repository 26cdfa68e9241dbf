"""Which agent and benchmark a page is about.

It goes by the address, since a question, a problem or a refusal is drawn without its view's context.
"""

from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest
from django.urls import ResolverMatch

from agents.models import Agent, Proposal, Reply, Trace
from benchmarks.cases.models import Case
from benchmarks.evaluator.models import Evaluation
from benchmarks.views.sections import JOB_ROUTES
from harness.jobs.models import Job

# For addresses that name a row and no agent: its model, and the way to its agent's and its benchmark's id.
ROWS: dict[str, tuple[Any, list[str]]] = {
    "cases/<int:pk>/": (Case, ["benchmark__agent", "benchmark"]),
    "evaluations/<int:pk>/": (Evaluation, ["series__benchmark__agent", "series__benchmark"]),
    "jobs/<int:pk>/": (Job, ["agent", "params__benchmark", "kind"]),
    "proposals/<int:pk>/": (Proposal, ["agent"]),
    "replies/<int:pk>/": (Reply, ["agent"]),
    "traces/<int:pk>/": (Trace, ["agent", "job__params__benchmark", "job__kind"]),
}


@dataclass
class Whereabouts:
    agent: Agent
    route: str
    # Its name or its id, whichever the address gives.
    benchmark: str | int | None = None


def of(request: HttpRequest, known: Agent | None) -> Whereabouts | None:
    """`known` is the agent if the view has read it, which saves a query."""
    match = request.resolver_match
    if match is None or not request.user.is_authenticated:
        return None
    route = match.url_name or ""
    if route == "import_agent":
        agent = Agent.objects.filter(name=request.GET.get("name", "")).first()
        return Whereabouts(agent, route) if agent else None
    if match.route.startswith("agents/"):
        agent = known or Agent.objects.filter(name=match.kwargs["name"]).first()
        return Whereabouts(agent, route, match.kwargs.get("slug")) if agent else None
    for prefix, (model, fields) in ROWS.items():
        if match.route.startswith(prefix):
            row = model.objects.filter(pk=match.kwargs["pk"]).values_list(*fields).first()
            return _of_row(match, known, *row) if row else None
    return None


def _of_row(
    match: ResolverMatch,
    known: Agent | None,
    agent_id: int | None,
    benchmark_id: int | None = None,
    job_kind: str = "",
) -> Whereabouts | None:
    if agent_id is None:
        return None
    agent = known or Agent.objects.filter(pk=agent_id).first()
    if agent is None:
        return None
    route = JOB_ROUTES.get(job_kind, match.url_name or "")
    if route == "trace" and not job_kind:
        route = _origin_of_trace(match.kwargs["pk"])
    return Whereabouts(agent, route, benchmark_id)


def _origin_of_trace(pk: int) -> str:
    """Outside a job, only the playground calls the agent and keeps no reply."""
    from_playground = Trace.objects.filter(pk=pk, role=Trace.Role.AGENT, replies=None)
    return "playground" if from_playground.exists() else "reply"
