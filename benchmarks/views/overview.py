"""The home page, and an agent's overview."""

from functools import partial

from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from agents.live import overview as live_overview
from agents.live import thumbs, trend, trials
from agents.models import Agent, Audit, Proposal, Version
from agents.models.proposal import evidence
from benchmarks.reports import agent_rows
from benchmarks.reports.overview import Report
from harness.jobs.models import Job
from harness.sorting import sort_list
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
    reports = _reports(agent)
    chosen = [report for report in reports if report.benchmark.answers_to(request.GET.get("benchmark", ""))]
    live = trend.of_each([agent.pk])[agent.pk]
    context = {
        "agent": agent,
        "reports": reports,
        "report": next(iter(chosen or reports), None),
        "live": live,
        "live_plot": live.plot(agent),
        "has_replies": agent.replies.exists,
        "thumbs": sum(thumbs.by_version(agent, live.week_start).values(), thumbs.Thumbs()),
        "warnings": [*agent.code_warnings(), *live_overview.outages(agent)],
        "waiting": agent.proposals.filter(state=Proposal.State.PENDING).prefetch_related(*evidence)[:5],
        "jobs": Job.objects.needing_attention().filter(agent=agent)[:3],
        "distrust": Audit.why_distrusted(agent, agent.model_for("judge")),
        "trials": trials.running(agent),
        "is_being_measured": partial(_is_being_measured, agent),
    }
    return render(request, "agents/detail.html", context)


def _is_being_measured(agent: Agent) -> bool:
    jobs = agent.jobs().filter(kind="evaluate", state__in=Job.ACTIVE)
    return agent.current.evaluations.filter(
        pk__in=list(jobs.values_list("params__evaluation", flat=True))
    ).exists()


def _reports(agent: Agent) -> list[Report]:
    """Those that anything was measured on come first, and among them the larger."""
    measured = set(
        agent.benchmarks.filter(series__evaluations__is_full=True).values_list("pk", flat=True).distinct()
    )
    sized = agent.benchmarks.defer("files").annotate(
        size=Count("all_cases", filter=Q(all_cases__removed_in=None))
    )
    ordered = sorted(
        sized.filter(size__gt=0), key=lambda found: (found.pk not in measured, -found.size, found.name)
    )
    return [Report(benchmark) for benchmark in ordered[:BENCHMARKS_WATCHED]]
