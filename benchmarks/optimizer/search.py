"""The search of a job that names no strategy: in each round, every strategy that can run enters a race."""

from collections.abc import Callable
from functools import partial

from agents.models import Version
from benchmarks.evaluator.job import Measured, measure
from benchmarks.evaluator.models import Evaluation, Run, Series
from benchmarks.optimizer import goals
from benchmarks.optimizer.candidates import Candidates
from benchmarks.optimizer.course import Course
from benchmarks.optimizer.entries import Entries
from benchmarks.optimizer.models import Round
from benchmarks.optimizer.race import Race
from benchmarks.optimizer.records import Offered, RoundStep, Started
from benchmarks.verdicts import pairing
from harness.errors import RatchetError
from harness.jobs.budget import OverBudget
from harness.jobs.work import Output, Work
from harness.stats.intervals import TINY
from harness.text import count

# This many rounds in a row without a gain end the search.
PATIENCE = 2
# A score that holds on this many cases counts as having reached the target.
ENOUGH_FOR_TARGET = 150


def starting_point(work: Work, series: Series, version: Version) -> Evaluation:
    """The version's evaluation as far as it has got. One with runs left open would have them all made."""

    def find() -> Measured:
        evaluation = series.evaluation_of(version, series.benchmark.runs)
        is_usable = evaluation.is_full and evaluation.is_reliable
        if not is_usable and evaluation.runs.exclude(state=Run.State.SCORED).exists():
            evaluation = series.evaluations.create(
                version=version, runs_per_case=series.benchmark.runs, reuses=True
            )
        return Measured(
            evaluation=evaluation.pk, runs=evaluation.runs_total, runs_scored=evaluation.runs_scored
        )

    found = work.atomic_step(
        f"Find the runs of {version}", find, {"series": str(series)}, key="starting-point"
    )
    return Evaluation.objects.get(pk=Measured.read(found).evaluation)


class Search:
    def __init__(self, work: Work, first: Evaluation) -> None:
        self.work = work
        self.best = first
        self.candidates = Candidates(work, first)
        self.params = self.candidates.params
        self.course = Course(work, self.candidates)
        self.entries = Entries(self.course, self.candidates)
        self.goal: goals.Goal = goals.Score()
        if self.params.margin:
            self.goal = goals.Cost(self.params.margin, self.params.models or ())
        # Why a strategy could not run, by its name.
        self.unavailable: dict[str, str] = {}

    def play_rounds(self) -> str:
        """Return why the rounds ended."""
        idle = 0
        for number in range(1, self.params.rounds + 1):
            before = self.best
            stop = self._play_round(number)
            if stop:
                return stop
            idle = idle + 1 if self.best == before else 0
            if idle == PATIENCE:
                return f"Nothing was gained in {count(PATIENCE, 'round')} in a row."
        return f"Reached the limit of {count(self.params.rounds, 'round')}."

    def complete_baseline(self) -> None:
        """On the cases of the verdict, and before that is counted, since without these runs it would decide nothing."""
        first = self.course.first
        split = self.course.reserve.verdict_split
        name = f"Measure {first.subject} on {split}"

        def complete() -> RoundStep:
            try:
                measure(self.work, first, [split], name)
            except OverBudget as stop:
                return RoundStep(stop=str(stop))  # The proposal will offer to finish its comparison.
            failure = first.runs.filter(state=Run.State.FAILED, case__split=split).first()
            reason = pairing.compare(first, first, split).why_undecided
            if failure and reason:
                raise RatchetError(
                    f"There is no baseline to compare with: {reason}. Retry when this is fixed: {failure.error}"
                )
            return RoundStep()

        self.work.step(name, complete, key="complete-baseline")

    def _play_round(self, number: int) -> str | None:
        stop = RoundStep.read(self._step(number, "start", "start", partial(self._start, number))).stop
        if stop:
            return stop
        has_candidates = False
        for name in self.entries.names(number):
            if name in self.unavailable:
                continue
            enter = partial(self.entries.enter, name, number, self.best)
            offered = Offered.read(self._step(number, f"enter-{name}", f"candidates from {name}", enter))
            if offered.stop:
                return offered.stop
            if offered.unavailable:
                self.unavailable[name] = offered.unavailable
            has_candidates = has_candidates or bool(offered.hypotheses)
        if not has_candidates:
            # An optimizer model may do better next time. The others would not.
            return None if self.params.optimizer_model else "No strategy has another candidate to try."
        end = Race(self.course, self.candidates, self.goal, self.best, number).play()
        if end.kept:
            self.best = Evaluation.objects.get(pk=end.kept)
        return end.stop

    def _step(self, number: int, key: str, name: str, action: Callable[[], RoundStep]) -> Output:
        def within_budget() -> RoundStep:
            try:
                return action()
            except OverBudget as stop:
                self.work.job.rounds.filter(outcome="").update(
                    outcome=Round.Outcome.ROLLED_BACK, detail=str(stop)
                )
                return RoundStep(stop=str(stop))

        return self.work.step(f"Round {number}: {name}", within_budget, key=f"round-{number}-{key}")

    def _start(self, number: int) -> RoundStep:
        course = self.course
        if number == 1:
            stop = self._why_too_small()
            if stop:
                return RoundStep(stop=stop)
            course.run(self.best, course.first_lap, f"Measure {self.best.subject}")
        if not self.params.margin and self._meets_target():
            return RoundStep(stop=f"Reached the target of {self.params.target:g}% on {course.split} cases.")
        # To take the place of a candidate that was kept, another must be run as far.
        size = course.first_lap if self.best == course.first else course.reached_by(self.best)
        limit = course.limit_passed([self.best], size, new=1)
        if limit:
            return RoundStep(stop=f"Another round and the holdout would pass the budget of {limit}.")
        return Started(version=self.best.subject.pk, digest=self.best.subject.digest)

    def _why_too_small(self) -> str:
        course = self.course
        limit = course.limit_passed([self.best], course.first_lap, new=1)
        if not limit:
            return ""
        needed = course.reserve.needed([self.best], course.cases[: course.first_lap], new=1)
        advice = "Raise it."
        if self.best.runs_per_case > 1:
            advice = (
                f"Each case is run {self.best.runs_per_case} times, and at temperature 0 once is enough. "
                "Raise the budget, or lower the runs per case in the benchmark's settings."
            )
        return (
            f"The budget of {limit} does not reach to one candidate and its verdict, which take about "
            f"{count(round(needed.calls), 'call')}. {advice}"
        )

    def _meets_target(self) -> bool:
        """A good score on a small sample may be luck, so the sample grows for as long as it holds."""
        course = self.course
        size = course.reached_by(self.best)
        while True:
            compared = course.compare(self.best, self.best, size)
            if compared.why_undecided or (compared.before or 0) < self.params.target - TINY:
                return False
            if size >= min(ENOUGH_FOR_TARGET, len(course.cases)):
                return True
            size = course.after(size)
            if course.limit_passed([self.best], size):
                return False
            course.run(self.best, size, "Checking the score on more cases")
