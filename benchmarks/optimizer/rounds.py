"""Rounds: form an idea from the train cases, test it on the validation cases, keep it if it is higher."""

from collections.abc import Callable
from functools import partial

from agents.caps import Caps
from agents.models import Version
from agents.proposals.rewriter import NoIdea
from agents.proposals.screening import Screening
from benchmarks.cases.splits import HOLDOUT, TRAIN
from benchmarks.evaluator.dispatcher import LossBudget
from benchmarks.evaluator.job import measure
from benchmarks.evaluator.models import Evaluation, Run
from benchmarks.evaluator.train_results import Lesson
from benchmarks.optimizer.candidates import Candidates
from benchmarks.optimizer.models import Round
from benchmarks.optimizer.records import Formed, OptimizeParams, RoundStep, Started, Tested
from benchmarks.optimizer.strategies import STRATEGIES
from benchmarks.verdicts import guards, pairing
from benchmarks.verdicts.comparison import Comparison
from harness.jobs.budget import OverBudget
from harness.jobs.work import Output, Work
from harness.stats.intervals import TINY
from harness.text import count


class RoundLoop:
    def __init__(self, work: Work, first: Evaluation) -> None:
        self.work = work
        self.params = OptimizeParams.read(work.params)
        self.strategy = STRATEGIES[self.params.strategy]
        self.series = first.series
        self.best = first
        self.parent = first.subject
        self.agent = first.subject.agent
        self.candidates = Candidates(work, first)
        self.split = self.candidates.split

    def play_rounds(self) -> str:
        """Return why the rounds ended."""
        steps = [
            ("start", "start", self._start),
            ("idea", "form an idea", self._form_idea),
            ("test", "test it", self._test),
        ]
        for number in range(1, self.params.rounds + 1):
            for key, name, action in steps:
                stop = RoundStep.read(self._step(number, key, name, action)).stop
                if stop:
                    return stop
        return f"Reached the limit of {count(self.params.rounds, 'round')}."

    def _step(self, number: int, key: str, name: str, action: Callable[[int], RoundStep]) -> Output:
        within_budget = partial(self._within_budget, action, number)
        output = self.work.step(f"Round {number}: {name}", within_budget, key=f"round-{number}-{key}")
        kept = RoundStep.read(output).kept
        if kept:
            self.best = Evaluation.objects.get(pk=kept)
        return output

    def _within_budget(self, action: Callable[[int], RoundStep], number: int) -> RoundStep:
        try:
            return action(number)
        except OverBudget as stop:
            unfinished = self.work.job.rounds.filter(number=number, outcome="")
            unfinished.update(outcome=Round.Outcome.ROLLED_BACK, detail=str(stop))
            return RoundStep(stop=str(stop))

    def _start(self, number: int) -> RoundStep:
        """Record the snapshot that the round starts from, unless the job should end."""
        self.best.refresh_from_db()
        percent = pairing.compare(self.best, self.best, self.split).before
        if percent is not None and percent >= self.params.target - TINY:
            return RoundStep(stop=f"Reached the target of {self.params.target:g}% on {self.split} cases.")
        caps = Caps(self.agent, self.work.job)
        limit = caps.budget.passed_by(caps.by_job.after(self._calls_to_finish()))
        if limit:
            return RoundStep(stop=f"Another round and the holdout would pass the budget of {limit}.")
        version = self.best.subject
        if self.split == TRAIN:
            return Started(version=version.pk, digest=version.digest, train_percent=percent)
        return Started(version=version.pk, digest=version.digest, validation_percent=percent)

    def _calls_to_finish(self) -> int:
        sizes = self.series.benchmark.split_sizes(self.series.revision)
        cases = sizes[self.split] + sizes[HOLDOUT]
        if TRAIN not in self.best.splits and self.strategy.studies_runs:
            cases += sizes[TRAIN]
        calls = cases * self.best.runs_per_case
        if self.series.judge_model:
            calls *= 2
        if self.strategy.needs_optimizer_model:
            calls += 1
        return calls

    def _form_idea(self, number: int) -> Formed:
        made = self.work.job.rounds.filter(number=number).first()
        if made:
            return Formed(hypothesis=made.hypothesis)
        if TRAIN not in self.best.by_split and self.strategy.studies_runs:
            measure(self.work, self.best, [TRAIN], f"Round {number}, studying train cases")
        return self._record_idea(number, self.best.subject, self.candidates.lessons(self.best))

    def _record_idea(self, number: int, start: Version, studied: list[Lesson]) -> Formed:
        record = Round(job=self.work.job, series=self.series, number=number, start=start)
        given = self.candidates.round_input(number, start, self.best.subject, studied)
        try:
            idea = self.strategy.suggest(given, self.work, self.parent)
        except NoIdea as lack:
            if lack.final:
                return Formed(stop=str(lack))
            record.outcome = Round.Outcome.NO_CANDIDATE
            record.detail = str(lack)
            record.save()
            return Formed(no_candidate=str(lack))
        self.candidates.save(record, idea, self.strategy.origin)
        return Formed(hypothesis=idea.hypothesis)

    def _test(self, number: int) -> Tested:
        record = self.work.job.rounds.get(number=number)
        evaluation = record.evaluation
        if evaluation is None:
            return Tested()
        label = f"Round {number}, testing on {self.split}"
        measure(self.work, evaluation, [self.split], label, self._loss_budget(evaluation))
        return self._decide(record, evaluation)

    def _decide(self, record: Round, evaluation: Evaluation) -> Tested:
        compared = pairing.compare(self.best, evaluation, self.split)
        skipped = evaluation.runs.filter(state=Run.State.SKIPPED).count()
        record.detail = self._describe(compared, skipped)
        self.candidates.note_standing(record, self.best, compared, compared)
        if skipped or not compared.is_higher:
            record.outcome = Round.Outcome.ROLLED_BACK
            record.save()
            return Tested(result=record.detail)
        findings = guards.lopsided(compared, evaluation)
        if findings:
            self.candidates.block(record, Screening(findings))
            return Tested(result=record.detail)
        record.outcome = Round.Outcome.KEPT
        record.save()
        return Tested(result=record.detail, kept=evaluation.pk)

    def _describe(self, compared: Comparison, skipped: int) -> str:
        if skipped:
            return f"Stopped when it could no longer win, which saved {count(skipped, 'run')}."
        if compared.why_undecided:
            return f"Undecided: {compared.why_undecided}."
        scores = f"{compared.after:.0f}% on {self.split} cases, against {compared.before:.0f}%."
        if (compared.after or 0) > (compared.before or 0) + TINY and not compared.is_higher:
            return f"{scores} Some of its runs failed, and they could undo that gain."
        return scores

    def _loss_budget(self, evaluation: Evaluation) -> LossBudget:
        lost = {}
        for pair in pairing.compare(self.best, evaluation, self.split).pairs:
            if pair.before is not None and not pair.excluded:
                lost[pair.case_id] = pair.points - pair.before
        return LossBudget(set(lost), sum(lost.values()), evaluation.runs_per_case)
