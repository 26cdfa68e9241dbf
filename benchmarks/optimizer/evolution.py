"""The `gepa` strategy. The library chooses which candidate to build on and which train cases to study.

It is given ids and scores, and no text. Rewrites, guards, runs and the choice of the best are the same as in
any round. It is seeded and every answer to it is a stored step, so after a restart it retraces its path for free.
"""

import random
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import gepa
from gepa.gepa_utils import select_program_candidate_from_pareto_front

from benchmarks.cases.splits import TRAIN
from benchmarks.evaluator.job import measure
from benchmarks.evaluator.models import Evaluation
from benchmarks.optimizer.models import Round
from benchmarks.optimizer.records import Formed, RoundStep, Tested
from benchmarks.optimizer.rounds import RoundLoop
from harness.jobs.work import Output, Work
from harness.text import count, digest

MINIBATCH = 5
# A minibatch with full marks gives no round. This many of those in a row end the search.
MOST_IDLE = 30


class Escape(BaseException):
    """Carries an ending or a failure through the library, which swallows ordinary exceptions."""

    def __init__(self, cause: str | Exception) -> None:
        self.cause = cause


class Evolution(RoundLoop):
    def __init__(self, work: Work, first: Evaluation) -> None:
        super().__init__(work, first)
        self.first = first
        self.number = 0
        self.idle = 0
        self.baseline = _shares(first)
        self.train = self._case_ids(TRAIN)
        self.deciding = self._case_ids(self.split)

    def _case_ids(self, split: str) -> list[int]:
        return list(self.series.cases().filter(split=split).values_list("pk", flat=True))

    def play_rounds(self) -> str:
        try:
            gepa.optimize(
                seed_candidate={"evaluation": str(self.first.pk)},
                trainset=self.train,
                valset=self.deciding,
                adapter=self,  # type: ignore[arg-type]
                reflection_minibatch_size=min(MINIBATCH, len(self.train)),
                stop_callbacks=self._should_stop,
                logger=self,
                track_best_outputs=False,
            )
        except Escape as escape:
            if isinstance(escape.cause, Exception):
                raise escape.cause from None
            return escape.cause
        if self.idle > MOST_IDLE:
            return "No train case that was drawn was wrong, so there is nothing to learn from."
        return f"Reached the limit of {count(self.number, 'round')}."

    def _step(self, number: int, key: str, name: str, action: Callable[[int], RoundStep]) -> Output:
        try:
            output = super()._step(number, key, name, action)
        except Exception as error:
            raise Escape(error) from None
        stop = RoundStep.read(output).stop
        if stop:
            raise Escape(stop)
        return output

    def _should_stop(self, gepa_state: Any) -> bool:
        self.idle += 1
        if self.number == self.params.rounds or self.idle > MOST_IDLE:
            return True
        self._step(self.number + 1, "start", "start", self._start)
        return False

    def log(self, message: str) -> None:
        """The job's steps say all that the library's log would."""

    def evaluate(self, batch: list[int], candidate: dict[str, str], capture_traces: bool = False) -> Any:
        evaluation = Evaluation.objects.get(pk=candidate["evaluation"])
        shares = self.baseline
        if evaluation != self.first:
            # A case that could not be scored counts as no change, never as zero.
            shares = shares | self._measured_shares(evaluation, batch)
        scores = [shares.get(pk, 1) for pk in batch]
        return gepa.EvaluationBatch(outputs=batch, scores=scores, trajectories=batch)

    def _measured_shares(self, evaluation: Evaluation, batch: list[int]) -> dict[int, float]:
        whole = batch == self.deciding
        which = digest([evaluation.pk, batch])[:6]
        cases = self.split if whole else "some train"
        action = partial(self._try, evaluation, batch, whole)
        output = self._step(self.number, f"try-{which}", f"try {cases} cases ({which})", action)
        return Tested.read(output).scores or {}

    def _try(self, evaluation: Evaluation, batch: list[int], whole: bool, number: int) -> Tested:
        if whole:
            measure(self.work, evaluation, [self.split], f"Round {number}")
        else:
            measure(self.work, evaluation, [], f"Round {number}", also=batch)
        shares = _shares(evaluation)
        scores = {pk: shares[pk] for pk in batch if pk in shares}
        record = self.work.job.rounds.get(evaluation=evaluation)
        if whole:
            return replace(self._decide(record, evaluation), scores=scores)
        if not record.outcome:
            record.outcome = Round.Outcome.ROLLED_BACK
            record.detail = f"No better on {count(len(batch), 'train case')}."
            record.save()
        return Tested(scores=scores)

    def make_reflective_dataset(
        self, candidate: dict[str, str], eval_batch: Any, components_to_update: list[str]
    ) -> Any:
        return {"evaluation": [{"case": pk} for pk in eval_batch.trajectories]}

    def propose_new_texts(
        self, candidate: dict[str, str], reflective_dataset: Any, components_to_update: list[str]
    ) -> dict[str, str]:
        self.number += 1
        self.idle = 0
        start = Evaluation.objects.get(pk=candidate["evaluation"])
        batch = [row["case"] for row in reflective_dataset["evaluation"]]

        def form_idea(number: int) -> Formed:
            made = self.work.job.rounds.filter(number=number).first()
            if made:
                return Formed(hypothesis=made.hypothesis)
            return self._record_idea(number, start.subject, self.candidates.lessons(start, batch))

        self._step(self.number, "idea", "form an idea", form_idea)
        evaluation_id = self.work.job.rounds.get(number=self.number).evaluation_id
        if not evaluation_id:
            return {}
        return {"evaluation": str(evaluation_id)}


def promising(
    others: list[Evaluation], best: Evaluation, cases: list[int], rng: random.Random
) -> Evaluation | None:
    """GEPA's choice of what to build on, in a race: one that did better than the best on some of these cases."""
    shares = [_shares(evaluation) for evaluation in others]
    theirs = _shares(best)
    fronts = {}
    for case in cases:
        top = max((found.get(case, 0) for found in shares), default=0)
        if top > theirs.get(case, 1):
            fronts[case] = {position for position, found in enumerate(shares) if found.get(case) == top}
    if not fronts:
        return None
    totals = [sum(found.get(case, 0) for case in cases) for found in shares]
    return others[select_program_candidate_from_pareto_front(fronts, totals, rng)]


def _shares(evaluation: Evaluation) -> dict[int, float]:
    return {
        pk: result.score / result.points
        for pk, result in evaluation.results().items()
        if result.score is not None
    }
