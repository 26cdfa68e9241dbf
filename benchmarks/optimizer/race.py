"""One round's candidates, run on growing samples of the deciding cases until one is left or none."""

from bisect import bisect_left
from dataclasses import replace
from functools import cache, partial

from django.db.models import Avg, Count

from agents.proposals.screening import Screening
from benchmarks.evaluator.models import Evaluation, Run
from benchmarks.optimizer.candidates import Candidates
from benchmarks.optimizer.course import Course
from benchmarks.optimizer.goals import Entrant, Field, Goal, Outcome
from benchmarks.optimizer.models import Round
from benchmarks.optimizer.records import Lap, RoundStep
from benchmarks.verdicts import guards
from benchmarks.verdicts.comparison import Comparison
from harness.jobs.budget import OverBudget
from harness.llm.calls import ModelError
from harness.text import count

NO_MONEY = "The budget did not reach to more runs of it."


class Race:
    def __init__(
        self, course: Course, candidates: Candidates, goal: Goal, best: Evaluation, number: int
    ) -> None:
        self.course = course
        self.work = course.work
        self.candidates = candidates
        self.goal = goal
        self.best = best
        self.number = number
        self.compare = cache(course.compare)

    def play(self) -> Lap:
        """Runs and decisions are steps apart, so that a job that is cut off never decides twice."""
        lap = Lap(cases=self.course.first_lap)
        while lap.cases:
            key = f"round-{self.number}-lap-{lap.cases}"
            cases = count(lap.cases, f"{self.course.split} case")
            ran = self.work.step(f"Round {self.number}: run {cases}", partial(self._run, lap), key=key)
            if RoundStep.read(ran).stop:
                return Lap.read(ran)
            for evaluation in [*self._rivals(best_is_out=False), *self._evaluations()]:
                self.course.quoted_by(evaluation)
            name = f"Round {self.number}: decide on {cases}"
            lap = Lap.read(self.work.atomic_step(name, partial(self._decide, lap), key=f"{key}-decide"))
        return lap

    def _running(self) -> dict[int, Round]:
        """By the id of each one's evaluation."""
        rows = self.work.job.rounds.filter(heat=self.number, outcome="").exclude(evaluation=None)
        return {record.evaluation_id or 0: record for record in rows}

    def _evaluations(self) -> list[Evaluation]:
        return [record.evaluation for record in self._running().values() if record.evaluation]

    def _rivals(self, best_is_out: bool | None) -> list[Evaluation]:
        rivals = [] if best_is_out else [self.best]
        if self.goal.needs_baseline and self.best != self.course.first:
            rivals.append(self.course.first)
        return rivals

    def _run(self, lap: Lap) -> RoundStep:
        assert lap.cases
        running = self._running()
        try:
            for rival in self._rivals(lap.best_is_out):
                self.course.run(rival, lap.cases, f"Round {self.number}, the version to beat")
            if lap.cases == self.course.first_lap and self.course.reserve.has_budget:
                running = self._affordable(running)
            for position, record in enumerate(running.values(), 1):
                self._run_one(
                    record, lap.cases, f"Round {self.number}, candidate {position} of {len(running)}"
                )
        except OverBudget as stop:
            unfinished = Round.objects.filter(evaluation__in=running, outcome="")
            unfinished.update(outcome=Round.Outcome.ROLLED_BACK, detail=str(stop))
            return RoundStep(stop=str(stop))
        return RoundStep()

    def _run_one(self, record: Round, size: int, label: str) -> bool:
        """Return False if it drops out: one model of a list that cannot be called must not end the search."""
        assert record.evaluation
        try:
            self.course.run(record.evaluation, size, label)
        except ModelError as error:
            if error.fault != "setup" or record.evaluation.model == self.best.model:
                raise
            detail = self.candidates.agent.hide(str(error))
            Round.objects.filter(pk=record.pk).update(outcome=Round.Outcome.ROLLED_BACK, detail=detail)
            return False
        return True

    def _affordable(self, running: dict[int, Round]) -> dict[int, Round]:
        """One run shows what a candidate costs. It drops out if its lap and its verdict would pass the budget."""
        staying: dict[int, Round] = {}
        evaluations = self._rivals(best_is_out=False)
        for pk, record in running.items():
            assert record.evaluation
            if not self._run_one(record, 1, f"Round {self.number}, pricing a candidate"):
                continue
            if self.course.limit_passed([*evaluations, record.evaluation], self.course.first_lap):
                Round.objects.filter(pk=record.pk).update(outcome=Round.Outcome.ROLLED_BACK, detail=NO_MONEY)
            else:
                staying[pk] = record
                evaluations.append(record.evaluation)
        return staying

    def _decide(self, lap: Lap) -> Lap:
        size = lap.cases
        assert size
        running = self._running()
        if not running:
            return Lap()
        evaluations = Evaluation.objects.in_bulk([*running, self.best.pk, self.course.first.pk])
        entrants = {pk: self._entrant(evaluation, size) for pk, evaluation in evaluations.items()}
        field = Field(
            first=entrants[self.course.first.pk],
            best=entrants[self.best.pk],
            candidates=[entrants[pk] for pk in running],
            compare=lambda before, after: self.compare(evaluations[before.key], evaluations[after.key], size),
            cases=size,
            best_is_out=bool(lap.best_is_out),
        )
        outcome = self.goal.after_lap(field)
        following = self._next_size(outcome, evaluations, size)
        winner = None
        if not following:
            winner = self._winner(replace(field, best_is_out=outcome.best_is_out), outcome)
        for pk, reason in outcome.dropped.items():
            self._record(running[pk], size, Round.Outcome.ROLLED_BACK, reason)
        if winner:
            return self._keep(running[winner.key], size)
        return Lap(cases=following, best_is_out=outcome.best_is_out or None)

    def _entrant(self, evaluation: Evaluation, size: int) -> Entrant:
        runs = evaluation.runs.filter(case__in=self.course.cases[:size], state=Run.State.SCORED)
        means = runs.aggregate(runs=Count("pk"), priced=Count("cost"), used=Avg("tokens"), paid=Avg("cost"))
        cost = means["paid"] if means["priced"] == means["runs"] else None
        return Entrant(evaluation.pk, evaluation.model, means["used"], cost)

    def _next_size(self, outcome: Outcome, evaluations: dict[int, Evaluation], size: int) -> int | None:
        """If the budget is short, the last in the field go first, and then the lap is cut."""
        if outcome.is_settled or not outcome.staying or size == len(self.course.cases):
            return None

        def is_affordable(cases: int) -> bool:
            staying = [evaluations[entrant.key] for entrant in outcome.staying]
            return not self.course.limit_passed([*self._rivals(outcome.best_is_out), *staying], cases)

        following = self.course.after(size)
        while len(outcome.staying) > 1 and not is_affordable(following):
            outcome.drop(outcome.staying[-1:], NO_MONEY)
        if outcome.best_is_out and len(outcome.staying) == 1:
            return None
        sizes = range(size + 1, following + 1)
        affordable = bisect_left(sizes, True, key=lambda cases: not is_affordable(cases))
        return sizes[affordable - 1] if affordable else None

    def _winner(self, field: Field, outcome: Outcome) -> Entrant | None:
        """A narrow lead on fewer cases than the best so far won its place on is not enough."""
        is_short = self.best != self.course.first and field.cases < self.course.reached_by(self.best)
        winner = None
        for entrant in list(outcome.staying):
            reason = self.goal.why_not_kept(field, entrant)
            if not reason and is_short and not (outcome.is_settled or outcome.best_is_out):
                reason = NO_MONEY
            if not reason and winner:
                reason = "Another candidate did as well or better."
            if reason:
                outcome.drop([entrant], reason)
            else:
                winner = entrant
        return winner

    def _keep(self, record: Round, size: int) -> Lap:
        assert record.evaluation
        compared = self._record(record, size, Round.Outcome.KEPT, "")
        findings = guards.lopsided(compared, record.evaluation)
        if findings:
            self.candidates.block(record, Screening(findings))
            return Lap()
        return Lap(kept=record.evaluation.pk)

    def _record(self, record: Round, size: int, outcome: str, reason: str) -> Comparison:
        """Return its comparison with the version that it had to match, on the cases that both ran."""
        assert record.evaluation
        rival = self.course.first if self.goal.needs_baseline else self.best
        shared = min(size, self.course.reached_by(rival))
        compared = self.compare(rival, record.evaluation, shared)
        own = self.compare(record.evaluation, record.evaluation, size)
        self.candidates.note_standing(record, rival, compared, own)
        record.outcome = outcome
        record.detail = f"{self._scores(own, compared, size > shared)} {reason}".strip()
        record.save()
        return compared

    def _scores(self, own: Comparison, compared: Comparison, went_further: bool) -> str:
        if own.why_undecided or compared.why_undecided:
            return ""
        cases = count(len(compared.counted), f"{self.course.split} case")
        scores = f"{compared.after:.0f}% on {cases}, against {compared.before:.0f}%."
        if went_further:
            scores += f" Then {own.after:.0f}% on {len(own.counted):,}."
        return scores
