"""The deciding cases, in the one order that every sample follows, so that runs serve again in later rounds."""

from collections.abc import Sequence

from benchmarks.cases.quotes import Quotes
from benchmarks.evaluator.job import make_runs, measure
from benchmarks.evaluator.models import Evaluation, Run
from benchmarks.optimizer.candidates import Candidates
from benchmarks.optimizer.reserve import Reserve
from benchmarks.verdicts import pairing
from benchmarks.verdicts.comparison import Comparison
from harness.jobs.work import Work

FIRST_LAP = 12
MOST_CASES = 3000


class Course:
    def __init__(self, work: Work, candidates: Candidates) -> None:
        self.work = work
        self.first = candidates.first
        self.split = candidates.split
        # A fingerprint is a hash, so any start of this order is a fair sample.
        cases = candidates.series.cases().filter(split=self.split).order_by("fingerprint", "pk")
        self.cases = list(cases.values_list("pk", flat=True)[:MOST_CASES])
        self.is_whole_split = len(self.cases) < MOST_CASES
        self.first_lap = self.after(FIRST_LAP // 2)
        self.reserve = Reserve(work.job, self.first, self.split)
        self._quoted: dict[int, set[int]] = {}

    def after(self, size: int) -> int:
        """Twice as many, or all if few would be left over."""
        return 2 * size if 2.5 * size < len(self.cases) else len(self.cases)

    def run(self, evaluation: Evaluation, size: int, label: str) -> None:
        """Runs that failed before get another try."""
        failed = evaluation.runs.filter(state=Run.State.FAILED, case__in=self.cases[:size])
        failed.update(state=Run.State.PENDING)
        is_all = self.is_whole_split and size == len(self.cases)
        splits = [self.split] if is_all and self.split not in evaluation.splits else []
        # A candidate whose every run fails has only lost. Without a baseline there is no search.
        action = measure if evaluation == self.first else make_runs
        action(self.work, evaluation, splits, label, also=self.cases[:size])

    def reached_by(self, evaluation: Evaluation) -> int:
        """The size of the largest sample that it has been run on."""
        run = set(evaluation.runs.exclude(state__in=Run.OPEN).values_list("case_id", flat=True))
        return next((size for size, case in enumerate(self.cases) if case not in run), len(self.cases))

    def compare(self, before: Evaluation, after: Evaluation, size: int) -> Comparison:
        quoted = self.quoted_by(before) | self.quoted_by(after)
        return pairing.compare(before, after, self.split, only=set(self.cases[:size]), quoted=quoted)

    def quoted_by(self, evaluation: Evaluation) -> set[int]:
        """It is kept, since reading a large bank is too slow to do inside a transaction."""
        if evaluation.pk not in self._quoted:
            self._quoted[evaluation.pk] = Quotes(evaluation.subject).among(
                evaluation.series.cases(), [self.split]
            )
        return self._quoted[evaluation.pk]

    def limit_passed(
        self, evaluations: Sequence[Evaluation], size: int, *, new: int = 0, calls: int = 0
    ) -> str:
        return self.reserve.limit_passed(evaluations, self.cases[:size], new=new, calls=calls)
