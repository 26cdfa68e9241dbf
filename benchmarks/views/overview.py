"""The home page, and an agent's overview."""

from functools import partial
from typing import Any

from django.db.models import Count, QuerySet, prefetch_related_objects
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from agents.live import overview as live_overview
from agents.live import thumbs, trend, trials
from agents.models import Agent, Audit, Proposal, Version
from agents.models.proposal import evidence
from benchmarks.cases.models import Benchmark, Case
from benchmarks.reports import agent_rows
from benchmarks.reports.overview import Report
from harness import fast_sql, panels
from harness.jobs.models import Job
from harness.prepared import prepared
from harness.sorting import sort_list
from harness.stats.intervals import PASSING
from harness.web import page_of

# The largest are searched for what needs attention. The table of benchmarks lists them all.
BENCHMARKS_WATCHED = 4
AGENT_COLUMNS = {
    "name": lambda row: row.agent.name.casefold(),
    "score": lambda row: row.percent,
    "live": lambda row: row.live.this_week and row.live.this_week.mean,
    "replies": lambda row: row.live.replies_this_week,
    "waiting": lambda row: row.proposals + row.jobs,
}


def home(request: HttpRequest) -> HttpResponse:
    heavy = ["current_version__files", "current_version__blobs"]
    agents = Agent.objects.select_related("current_version").defer(*heavy)
    agents = agents.annotate(own_model=Version.own_model_in("current_version__files"))
    rows = agent_rows.of(agents.filter(name__icontains=request.GET.get("q", "")))
    page = page_of(request, sort_list(request, rows, AGENT_COLUMNS))
    agent_rows.add_trends(list(page))
    waiting = Proposal.for_lists().filter(state=Proposal.State.PENDING)
    context = {
        "page": page,
        "waiting": waiting[:5],
        "waiting_count": waiting.count(),
        "jobs": Job.objects.needing_attention()[:5],
    }
    return render(request, "agents/home.html", context)


def detail(request: HttpRequest, name: str) -> HttpResponse:
    agent = get_object_or_404(Agent, name=name)
    if panels.pop_flag(request):
        return render(request, "agents/benchmark_table.html", {"agent": agent})
    sizes = _sizes(agent)
    reports = [Report(benchmark) for benchmark in list(sizes)[:BENCHMARKS_WATCHED]]
    chosen = [report for report in reports if report.benchmark.answers_to(request.GET.get("benchmark", ""))]
    live = trend.of_each([agent.pk])[agent.pk]
    context = {
        "agent": agent,
        "reports": reports,
        "report": next(iter(chosen or reports), None),
        "table_comes_later": panels.comes_later(sum(sizes.values())),
        "live": live,
        "live_plot": live.plot(agent),
        "has_replies": bool(live.replies) or agent.replies.exists(),
        "thumbs": sum(thumbs.by_version(agent, live.week_start).values(), thumbs.Thumbs()),
        "warnings": [*agent.code_warnings(), *live_overview.outages(agent)],
        "waiting": _waiting(agent),
        "jobs": _jobs(agent),
        "distrust": Audit.why_distrusted(agent, agent.model_for("judge")),
        "trials": trials.running(agent),
        "is_being_measured": partial(_is_being_measured, agent),
    }
    return render(request, "agents/detail.html", context)


def _waiting(agent: Agent) -> list[Proposal]:
    waiting = list(agent.proposals.filter(state=Proposal.State.PENDING)[:5])
    # Only a verdict that passed can be outdated, which its evidence tells.
    prefetch_related_objects([proposal for proposal in waiting if proposal.verdict in PASSING], *evidence)
    return waiting


def _jobs(agent: Agent) -> list[Job]:
    ids = {pk for (pk,) in _jobs_needing_attention(agent.pk)}
    return fast_sql.find(Job, None, id=ids) if ids else []


@prepared
def _jobs_needing_attention(agent_id: int) -> QuerySet[Any, Any]:
    return Job.objects.needing_attention().filter(agent=agent_id).values_list("pk")[:3]


def _is_being_measured(agent: Agent) -> bool:
    jobs = agent.jobs().filter(kind="evaluate", state__in=Job.ACTIVE)
    return agent.current.evaluations.filter(
        pk__in=list(jobs.values_list("params__evaluation", flat=True))
    ).exists()


def _sizes(agent: Agent) -> dict[Benchmark, int]:
    """The benchmarks that have cases. Those that anything was measured on come first, and among them the larger."""
    sizes = dict(_cases_in_each(agent.pk))
    sized = [benchmark for benchmark in agent.benchmarks.defer("files") if benchmark.pk in sizes]
    if len(sized) > 1:
        measured = agent.benchmarks.filter(series__evaluations__is_full=True).distinct()
        ids = set(measured.values_list("pk", flat=True))
        sized.sort(key=lambda found: (found.pk not in ids, -sizes[found.pk], found.name))
    return {benchmark: sizes[benchmark.pk] for benchmark in sized}


@prepared
def _cases_in_each(agent_id: int) -> QuerySet[Any, Any]:
    present = Case.objects.filter(benchmark__agent=agent_id, removed_in=None)
    return present.order_by().values_list("benchmark").annotate(Count("pk"))
