"""Ask each strategy for its candidates in one round of a race."""

import random
from dataclasses import replace

from django.db.models import Max

from agents.merging import Merge
from agents.models import Version
from agents.proposals.rewriter import NoIdea
from agents.proposals.screening import Idea, Shared
from benchmarks.cases.splits import TRAIN
from benchmarks.evaluator.job import make_runs
from benchmarks.evaluator.models import Evaluation
from benchmarks.evaluator.train_results import Lesson
from benchmarks.optimizer.candidates import Candidates
from benchmarks.optimizer.course import Course
from benchmarks.optimizer.models import Round
from benchmarks.optimizer.nearest import NoEmbedder
from benchmarks.optimizer.records import Offered, Standing
from benchmarks.optimizer.savings import OTHER_MODEL, SAVINGS
from benchmarks.optimizer.strategies import STRATEGIES, Strategy
from harness.llm.calls import ModelError

COMBINED = "combined"
# How many train cases to run. The sample grows while too few of them are of use.
STUDY_SIZES = (20, 40, 80)
GEPA_STUDY_SIZES = (5, 10)
ENOUGH_LOST = 3
ENOUGH_EXAMPLES = 30
# A rewrite and its review.
CALLS_TO_REWRITE = 2


def most_in_a_round(goal: str, *, has_rewriter: bool) -> tuple[int, int]:
    """How many candidates a round may have, beside other models, and how many of them are rewrites."""
    strategies = SAVINGS if goal == "cost" else STRATEGIES
    usable = [
        strategy
        for name, strategy in strategies.items()
        if name != OTHER_MODEL and _can_run(strategy, has_rewriter)
    ]
    rewrites = sum(strategy.needs_optimizer_model for strategy in usable)
    combined = int(has_rewriter and goal != "cost")
    return sum(strategy.per_round for strategy in usable) + combined, rewrites


def _can_run(strategy: Strategy, has_rewriter: bool) -> bool:
    return not strategy.why_unavailable() and (has_rewriter or not strategy.needs_optimizer_model)


class Entries:
    def __init__(self, course: Course, candidates: Candidates) -> None:
        self.course = course
        self.work = course.work
        self.candidates = candidates
        self.params = candidates.params
        self.strategies = SAVINGS if self.params.margin else STRATEGIES

    def names(self, number: int) -> list[str]:
        """Those that need no optimizer model come first, so that a short budget goes to them."""
        usable = {
            name: strategy
            for name, strategy in self.strategies.items()
            if _can_run(strategy, bool(self.params.optimizer_model))
        }
        if not self.params.models:
            usable.pop(OTHER_MODEL, None)
        ranked = sorted(
            usable, key=lambda name: (usable[name].needs_optimizer_model, usable[name].studies_runs)
        )
        if number == 1 or self.params.margin:
            # These two build on the candidates of earlier rounds.
            return [name for name in ranked if name != "gepa"]
        return [COMBINED, *ranked]

    def enter(self, name: str, number: int, best: Evaluation) -> Offered:
        """It bears repeating: candidates that a cut-off turn has saved count as made."""
        rows = self.work.job.rounds.filter(heat=number, strategy=name)
        try:
            if name != COMBINED:
                self._ask(name, number, best, rows.count())
            elif not rows.exists():
                self._combine(number, best)
        except NoIdea as lack:
            was_said = self.work.job.rounds.filter(strategy=name, detail=str(lack)).exists()
            if not rows.exists() and not (was_said and lack.final):
                record = self._record(name, number, best.subject)
                record.outcome = Round.Outcome.NO_CANDIDATE
                record.detail = str(lack)
                record.save()
            if isinstance(lack, NoEmbedder):
                return Offered(unavailable=str(lack))
        return Offered(hypotheses=list(rows.filter(outcome="").values_list("hypothesis", flat=True)))

    def _ask(self, name: str, number: int, best: Evaluation, made: int) -> None:
        strategy = self.strategies[name]
        start = self._start_for(name, number, best)
        if start is None:
            return
        most = strategy.per_round
        if name == "nearest" and best.subject.nearest:
            most = 2  # Once a bank is in use, only the settings next to its own are left to try.
        for _ in range(made, most):
            if not self._has_room(number, best, CALLS_TO_REWRITE if strategy.needs_optimizer_model else 0):
                return
            studied = self._study(name, strategy, start, number, best)
            given = self.candidates.round_input(number, start.subject, best.subject, studied)
            try:
                idea = strategy.suggest(given, self.work, self.candidates.parent)
            except ModelError as error:
                if error.fault != "request":
                    raise
                raise NoIdea(str(error)) from None
            self.candidates.save(self._record(name, number, start.subject), idea, strategy.origin)

    def _start_for(self, name: str, number: int, best: Evaluation) -> Evaluation | None:
        """What the strategy builds on, or None if it sits this round out."""
        if name == "examples" and best.subject.nearest and number > 1:
            return None
        if name != "gepa":
            return best
        from benchmarks.optimizer.evolution import promising  # Its library is an extra.

        raced = self.work.job.rounds.filter(
            heat__lt=number, outcome__in=[Round.Outcome.KEPT, Round.Outcome.ROLLED_BACK]
        )
        others = [record.evaluation for record in raced if record.evaluation and record.evaluation != best]
        return promising(others, best, self.course.cases, random.Random(number))

    def _has_room(self, number: int, best: Evaluation, calls: int = 0) -> bool:
        """For one more on the first lap, and for one of them to go on from there."""
        entered = self.work.job.rounds.filter(heat=number, outcome="").count()
        course = self.course
        further = 0
        if best != course.first:
            further = (course.reached_by(best) - course.first_lap) * best.runs_per_case
        return not course.limit_passed([best], course.first_lap, new=entered + 1, calls=calls + further)

    def _study(
        self, name: str, strategy: Strategy, start: Evaluation, number: int, best: Evaluation
    ) -> list[Lesson]:
        """Run a sample of the train cases, unless their expected answers are all that the strategy needs."""
        if self.params.margin:
            return []
        train = self.candidates.train.cases
        has_answers = 2 * sum(bool(lesson.expected) for lesson in train) >= len(train)
        if has_answers and not strategy.needs_optimizer_model:
            return self.candidates.lessons(start)
        cases = self.candidates.series.cases().filter(split=TRAIN).order_by("fingerprint", "pk")
        studied = self.candidates.lessons(start)
        for size in GEPA_STUDY_SIZES if name == "gepa" else STUDY_SIZES:
            sample = list(cases.values_list("pk", flat=True)[:size])
            missing = len(sample) * start.runs_per_case - start.runs.filter(case__in=sample).count()
            calls = missing * (2 if start.series.judge_model else 1) + CALLS_TO_REWRITE
            if missing and not self._has_room(number, best, calls):
                break
            make_runs(self.work, start, [], f"Round {number}, studying train cases", also=sample)
            studied = self.candidates.lessons(start)
            # A rewrite learns from the cases that were lost, and an example is a reply that was not.
            useful = sum(lesson.lost == strategy.needs_optimizer_model for lesson in studied)
            if useful >= (ENOUGH_LOST if strategy.needs_optimizer_model else ENOUGH_EXAMPLES):
                break
        if not studied and strategy.needs_optimizer_model:
            raise NoIdea("The budget did not reach to the train runs that a rewrite learns from.", final=True)
        return studied

    def _combine(self, number: int, best: Evaluation) -> None:
        """Add to the best so far the change of a runner-up that also gained, where the two do not clash."""
        beaten = self.work.job.rounds.filter(heat__lt=number, outcome=Round.Outcome.ROLLED_BACK)
        ahead = [record for record in beaten if record.standing and Standing.read(record.standing).is_ahead]
        if not ahead or not self._has_room(number, best):
            return
        given = self.candidates.round_input(number, best.subject, best.subject, [])
        for record in sorted(ahead, key=lambda record: -Standing.read(record.standing).percent):
            assert record.candidate
            merge = Merge(record.start.files, best.subject.files, record.candidate.files)
            if not merge.conflicts and given.is_new(merge.files):
                shared = given.shared.plus(Shared.with_writer_of(record.candidate).feedback)
                idea = Idea(record.hypothesis, merge.files)
                idea = replace(given, shared=shared).screened(
                    idea, Version.Origin.SEARCH, self.work, self.candidates.parent
                )
                self.candidates.save(
                    self._record(COMBINED, number, best.subject), idea, Version.Origin.SEARCH
                )
                return

    def _record(self, name: str, number: int, start: Version) -> Round:
        job = self.work.job
        last = job.rounds.aggregate(last=Max("number"))["last"] or 0
        return Round(
            job=job, series=self.candidates.series, number=last + 1, heat=number, strategy=name, start=start
        )
