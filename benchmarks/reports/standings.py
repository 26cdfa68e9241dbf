"""Many versions of one setup at once: the best of them, and the heat map."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import QuerySet

from benchmarks.cases.history import unchanged
from benchmarks.cases.models import Benchmark, Case
from benchmarks.cases.quotes import Quotes
from benchmarks.cases.seen import behind
from benchmarks.cases.splits import HOLDOUT
from benchmarks.evaluator import crashes
from benchmarks.evaluator.models import Evaluation, Series
from benchmarks.reports import remembered, setups
from benchmarks.verdicts import leaders
from benchmarks.verdicts.comparison import alpha_for, strictness
from benchmarks.verdicts.leaders import Scores
from benchmarks.verdicts.models import Challenge
from harness.prepared import prepared
from harness.stats.intervals import ALPHA, share_interval

# A page reads at most this many versions of a setup, and fewer if they have more runs than this in all.
MOST_VERSIONS = 30
MOST_RUNS = remembered.MOST_RUNS
SERIES_SHOWN = 4


@dataclass
class Standing:
    # That of the newest cases. Some evaluations may be from before a few of them changed.
    series: Series
    # Each version's newest full evaluation, by its number, in order.
    evaluations: dict[int, Evaluation]
    name: str = ""
    # The number of the evaluation that stands for the current version. It is tested however low it is.
    current: int | None = None

    @property
    def room(self) -> int:
        runs = max(evaluation.runs_total for evaluation in self.evaluations.values())
        return max(2, min(MOST_VERSIONS, MOST_RUNS // runs))

    def _scores(self, numbers: list[int], split: str = "") -> dict[int, Scores]:
        found = remembered.case_scores([self.evaluations[number] for number in numbers], split)
        return dict(zip(numbers, found, strict=True))

    @cached_property
    def lead(self) -> dict[str, Any] | None:
        """By the holdout, since the other cases have shaped the versions."""
        shares = {
            number: evaluation.by_split[HOLDOUT]["percent"]
            for number, evaluation in self.evaluations.items()
            if HOLDOUT in evaluation.by_split and evaluation.is_reliable
        }
        if len(shares) < 2:
            return None
        top = sorted(shares, key=lambda number: (shares[number], number), reverse=True)[: self.room]
        if self.current in shares and self.current not in top:
            top[-1] = self.current
        cases = self._unquoted_holdout(top)
        scores = self._scores(top, HOLDOUT)
        best, *others = leaders.ranked(cases, scores)
        earned = scores[best]
        most = {pk: points for pk, _, points in cases if pk in earned}
        if not most:
            return None
        share = share_interval([earned[pk] for pk in most], list(most.values()))
        rivals = self._rivals(cases, scores, best, others, len(shares))
        return {
            "best": best,
            "runner_up": others[0],
            "rivals": rivals,
            "score": share.scaled(100),
            "cases": len(most),
            "evaluation": self.evaluations[best],
            "beaten": len(others) - len(rivals),
            "tested": len(others),
            "untested": len(shares) - len(top),
        }

    def _rivals(
        self,
        cases: list[leaders.Scored],
        scores: dict[int, Scores],
        best: int,
        others: list[int],
        entrants: int,
    ) -> list[int]:
        """Those that the best is not proven to beat. What holds back the verdict on two versions holds here too."""
        benchmark = self.series.benchmark
        if benchmark.why_unprovable(self.series.revision):
            return others
        alpha = ALPHA / (entrants - 1)
        in_view = set()
        for attempt, models_compared, seen in _tests_of(benchmark.pk, benchmark.agent.version(best).digest):
            alpha = min(alpha, alpha_for(strictness(attempt, models_compared)))
            in_view.update(seen)
        unseen = [
            (pk, fingerprint, points) for pk, fingerprint, points in cases if fingerprint not in in_view
        ]
        unbeaten = leaders.unbeaten(unseen, scores, best, others, alpha)
        if not self.series.target.target:  # Only the user's own code crashes.
            return unbeaten
        return [
            number
            for number in others
            if number in unbeaten or crashes.unconfirmed(self.evaluations[number]).exists()
        ]

    def _unquoted_holdout(self, numbers: list[int]) -> list[leaders.Scored]:
        """The holdout cases that all of these versions were run on, that none quotes, and that no search saw."""
        agent = self.series.benchmark.agent
        quoting = [number for number in numbers if self.evaluations[number].cases_quoted]
        shared = self._shared_by(numbers)
        held = shared.filter(split=HOLDOUT)
        quoted = set()
        if quoting:
            quoted = Quotes(*agent.versions.filter(number__in=quoting)).among(shared, [HOLDOUT])
        newest = max(numbers, key=lambda number: self.evaluations[number].version_id or 0)
        searched = behind(agent.version(newest), held)
        return [
            (pk, fingerprint, points)
            for pk, fingerprint, points in held.values_list("pk", "fingerprint", "points")
            if pk not in quoted and fingerprint not in searched
        ]

    def _shared_by(self, numbers: list[int]) -> QuerySet[Case]:
        revisions = [self.evaluations[number].series.revision for number in numbers]
        return unchanged(self.series.benchmark, self.series.revision, *revisions)

    @cached_property
    def behind(self) -> list[Evaluation]:
        """Those of the columns that lack only the cases which have changed since."""
        if self.series.imposes_model or self.series.imported_as:
            return []
        today = self.series.benchmark.revision
        found = [evaluation for evaluation in self.columns if evaluation.series.revision != today]
        if found and self.series.why_outdated(counting_cases=False):
            return []
        return found

    @property
    def columns(self) -> list[Evaluation]:
        return list(self.evaluations.values())[-self.room :]

    def heat(self) -> list[tuple[int, list[float | None]]]:
        """Each case's share of its points in each column. Cases that the last version lost most on come first."""
        scores = self._scores(list(self.evaluations)[-self.room :]).values()
        rows = []
        for pk, points in self.series.cases().values_list("pk", "points"):
            shares = [column[pk] / points if pk in column else None for column in scores]
            rows.append((pk, shares))
        return sorted(rows, key=lambda row: _interest(row[1]))

    def cells(
        self, rows: list[tuple[int, list[float | None]]]
    ) -> list[tuple[Case, list[tuple[str, str, str]]]]:
        """For each cell: its shade, its text and its link."""
        cases = Case.objects.only("key", "input", "vars", "split").in_bulk([pk for pk, _ in rows])
        urls = [evaluation.get_absolute_url() for evaluation in self.columns]
        table = []
        for pk, shares in rows:
            cells = [_cell(share, f"{url}?case={pk}") for share, url in zip(shares, urls, strict=True)]
            table.append((cases[pk], cells))
        return table


@prepared
def _tests_of(benchmark_id: int, digest: str) -> QuerySet[Any, Any]:
    """The challenges on this benchmark by versions with these files."""
    tests = Challenge.objects.filter(after__series__benchmark=benchmark_id, after__version__digest=digest)
    return tests.values_list("attempt", "models_compared", "seen")


def _interest(shares: list[float | None]) -> tuple[float, float, float]:
    known = [share for share in shares if share is not None] or [0]
    return known[-1] - max(known), known[-1], sum(known) / len(known)


def _cell(share: float | None, link: str) -> tuple[str, str, str]:
    if share is None:
        return "none", "–", ""
    shade = str(round(4 * share))
    return shade, f"{100 * share:.0f}", link


def of(benchmark: Benchmark, found: list[setups.Setup] | None = None) -> list[Standing]:
    """The setups that were measured last."""
    if found is None:
        found = setups.of(benchmark)
    standings = []
    for setup in found:
        own = [evaluation for evaluation in setup.evaluations if evaluation.version_id]
        if own:
            standings.append(
                Standing(setup.series, setups.newest_of_each(own), setup.name, benchmark.agent.current.number)
            )
    standings.sort(key=lambda standing: standing.series.imposes_model)
    return standings[:SERIES_SHOWN]
