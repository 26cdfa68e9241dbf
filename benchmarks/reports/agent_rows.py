"""Every agent at a glance: its score and the trend of it, its traffic, and the work that waits."""

from collections import defaultdict
from dataclasses import dataclass

from django.db.models import Count, F, QuerySet

from agents.live import trend
from agents.live.trend import Trend
from agents.models import Agent, Proposal
from benchmarks.cases.history import History
from benchmarks.cases.models import Benchmark
from benchmarks.evaluator.models import Evaluation
from benchmarks.reports import overview, scoreboard, setups
from harness.jobs.models import Job
from harness.plots import Plot

VERSIONS_IN_TREND = 10


@dataclass
class Row:
    agent: Agent
    # The current version's, on the largest benchmark that it was measured on.
    score: Evaluation | None
    benchmark: str
    live: Trend
    proposals: int
    jobs: int
    plot: Plot | None = None
    # The version before it, of those that can be compared with it.
    previous: Evaluation | None = None

    @property
    def percent(self) -> float | None:
        return self.score.percent if self.score and self.score.is_reliable else None

    @property
    def why_outdated(self) -> str:
        """An edit of the cases leaves the results on the others standing."""
        return self.score.series.why_outdated(counting_cases=False) if self.score else ""

    @property
    def has_fallen(self) -> bool:
        """From the version before, on the same cases, and clear of its interval."""
        if not (self.score and self.previous and self.previous.series_id == self.score.series_id):
            return False
        return self.score.interval.high < self.previous.interval.low


def of(agents: QuerySet[Agent]) -> list[Row]:
    listed = list(agents)
    scores = scoreboard.latest_of_each([agent.current for agent in listed])
    benchmarks = Benchmark.objects.filter(agent__in=agents).defer("files").in_bulk()
    live = trend.of_each([agent.pk for agent in listed], 2 * trend.WEEK)
    waiting = Proposal.visible().filter(state=Proposal.State.PENDING).order_by()
    proposals = dict(waiting.values_list("agent").annotate(Count("pk")))
    jobs = dict(Job.objects.needing_attention().order_by().values_list("agent").annotate(Count("pk")))
    rows = []
    for agent in listed:
        score = max(scores[agent.current.pk].values(), key=lambda found: found.cases_total, default=None)
        name = ""
        if score:
            score.series.benchmark = benchmarks[score.series.benchmark_id]
            score.series.benchmark.agent = agent
            name = score.series.benchmark.name
        rows.append(
            Row(agent, score, name, live[agent.pk], proposals.get(agent.pk, 0), jobs.get(agent.pk, 0))
        )
    return rows


def add_trends(rows: list[Row]) -> None:
    """The versions up to each one's current, on the benchmark of its score."""
    scored = [(row, row.score) for row in rows if row.score and row.percent is not None]
    current = F("version__agent__current_version__number")
    recent = Evaluation.objects.filter(
        series__benchmark__in=[score.series.benchmark_id for _, score in scored],
        version__number__range=(current - VERSIONS_IN_TREND, current - 1),
        is_full=True,
    )
    by_benchmark = defaultdict(list)
    for evaluation in scoreboard.listed(recent):
        by_benchmark[evaluation.series.benchmark_id].append(evaluation)
    for row, score in scored:
        history = History(score.series.benchmark)
        alike = [
            evaluation
            for evaluation in by_benchmark[score.series.benchmark_id]
            if evaluation.is_reliable and setups.fits(evaluation.series, score.series, history)
        ]
        earlier = list(setups.newest_of_each(alike).values())
        if earlier:
            row.previous = earlier[-1]
            row.plot = overview.plot_of([*earlier, score], score)
