"""Where an agent's current version stands on one benchmark, and what to do about it."""

from dataclasses import dataclass
from functools import cached_property

from benchmarks.cases.history import History
from benchmarks.cases.models import Benchmark
from benchmarks.evaluator.models import Evaluation
from benchmarks.reports import estimates, remembered, scoreboard, standings
from benchmarks.reports.standings import Standing
from benchmarks.verdicts import hindsight, holdout
from benchmarks.verdicts.comparison import Comparison
from harness.jobs.estimates import Estimate
from harness.plots import Column, Plot
from harness.stats.intervals import ALPHA

VERSIONS_PLOTTED = 20


@dataclass(frozen=True)
class Setback:
    """A version that did better than the current one."""

    better: Evaluation
    # From that version to the current one, on cases that both were run on.
    compared: Comparison
    is_proven: bool


@dataclass(frozen=True)
class Changes:
    """Edits of the cases that some versions have not been run on."""

    what: str
    evaluations: list[Evaluation]
    estimate: Estimate


def changes_of(standing: Standing) -> Changes | None:
    behind = standing.behind
    if not behind:
        return None
    benchmark = standing.series.benchmark
    oldest = min(evaluation.series.revision for evaluation in behind)
    versions = benchmark.agent.versions.filter(pk__in=[evaluation.version_id for evaluation in behind])
    estimate = estimates.missing(benchmark, list(versions))
    return Changes(History(benchmark).changes(oldest, benchmark.revision), behind, estimate)


def plot_of(evaluations: list[Evaluation], current: Evaluation | None) -> Plot | None:
    """For those of one setup, in the order of their versions."""
    reliable = [evaluation for evaluation in evaluations if evaluation.is_reliable]
    if not reliable:
        return None
    newest_cases = max(evaluation.series.revision for evaluation in reliable)
    columns = []
    for evaluation in reliable[-VERSIONS_PLOTTED:]:
        score = evaluation.interval
        title = f"{evaluation.label}: {score.mean:.0f}% ({score.low:.0f} to {score.high:.0f})"
        style = "current" if evaluation == current else ""
        if evaluation.series.revision != newest_cases:
            title += ", before some cases changed"
            style += " earlier"
        columns.append(Column(evaluation.label, title, evaluation.get_absolute_url(), score, style=style))
    return Plot(", ".join(column.title for column in columns), columns, 100, "%")


class Report:
    def __init__(self, benchmark: Benchmark) -> None:
        self.benchmark = benchmark
        self.latest = scoreboard.latest(benchmark)

    @cached_property
    def standing(self) -> Standing | None:
        """The one that has the current version's score, or else the newest."""
        found = standings.of(self.benchmark)
        for standing in found:
            if self.latest and self.latest in standing.evaluations.values():
                standing.current = self.latest.version_number
                return standing
        return next(iter(found), None)

    @property
    def is_ranked(self) -> bool:
        """Whether the current version has a score that can be set beside the others."""
        latest = self.latest
        return bool(
            latest and latest.is_reliable and self.standing and latest in self.standing.evaluations.values()
        )

    @cached_property
    def plot(self) -> Plot | None:
        if self.standing is None:
            return None
        return plot_of(list(self.standing.evaluations.values()), self.latest)

    @cached_property
    def changes(self) -> Changes | None:
        return changes_of(self.standing) if self.standing else None

    @cached_property
    def why_outdated(self) -> str:
        """Beside an edit of the cases, which `changes` tells of."""
        return self.latest.series.why_outdated(counting_cases=False) if self.latest else ""

    @cached_property
    def setback(self) -> Setback | None:
        if not self.is_ranked:
            return None
        assert self.standing and self.latest
        lead = self.standing.lead
        if lead and self.latest.version_number not in (lead["best"], *lead["rivals"]):
            agent = self.benchmark.agent
            lead["evaluation"].version = agent.version(lead["best"])
            self.latest.subject.agent = agent  # So that it is not read again.
            # The comparison page has the last word, since it knows what else can bar a verdict.
            record = hindsight.looking_back(lead["evaluation"], self.latest)
            held_out = holdout.compare(record, remembered.lineup(lead["evaluation"], self.latest))
            if holdout.is_worse(record, held_out):
                return Setback(lead["evaluation"], held_out, is_proven=True)
        return self._likely_setback(self.latest, self.standing)

    def _likely_setback(self, latest: Evaluation, standing: Standing) -> Setback | None:
        """On all cases, allowing for the highest score having been picked from many."""
        reliable = [evaluation for evaluation in standing.evaluations.values() if evaluation.is_reliable]
        highest = max(reversed(reliable), key=lambda evaluation: evaluation.interval.mean)
        if highest.interval.low <= latest.interval.high:
            return None
        compared = remembered.lineup(highest, latest).compare("")
        if compared.verdict(ALPHA / (len(reliable) - 1)) != "worse":
            return None
        return Setback(highest, compared, is_proven=False)
