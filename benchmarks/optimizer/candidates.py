"""What any search does with a candidate: ask for it, record it, and block it."""

import random

from django.db import transaction
from django.db.models import Q

from agents import example_bank
from agents.files import Files, examples, with_examples
from agents.models import Proposal, Version
from agents.proposals import screening
from agents.proposals.screening import Idea, Screening, Shared
from benchmarks.cases.splits import TRAIN
from benchmarks.evaluator.models import Evaluation
from benchmarks.evaluator.train_results import Lesson, TrainSet, lessons
from benchmarks.optimizer.models import Round
from benchmarks.optimizer.records import AUTO, OptimizeParams, Standing
from benchmarks.optimizer.round_input import RoundInput
from benchmarks.verdicts import holdout
from benchmarks.verdicts.comparison import Comparison
from harness.jobs.work import Work
from harness.stats.intervals import share_interval

IDEAS_RECALLED = 20


class Candidates:
    def __init__(self, work: Work, first: Evaluation) -> None:
        self.job = work.job
        self.params = OptimizeParams.read(work.params)
        self.first = first
        self.series = first.series
        self.parent = first.subject
        self.agent = self.parent.agent
        self.split = holdout.deciding_split(self.series)
        self.train = TrainSet(self.series)

    def lessons(self, evaluation: Evaluation, only: list[int] | None = None) -> list[Lesson]:
        return lessons(evaluation, only or (), share_feedback=bool(self.params.share_feedback))

    def round_input(self, number: int, start: Version, best: Version, studied: list[Lesson]) -> RoundInput:
        shared = Shared.with_writer_of(start) if start != self.parent else Shared()
        return RoundInput(
            files=self._without_held_out(start.files),
            lessons=studied,
            round_number=number,
            decided_on_train=self.split == TRAIN,
            failed_ideas=self._failed_ideas(),
            known_digests={best.digest} | self._known_digests(),
            rng=random.Random(self.series.rounds.count()),
            earlier_rounds=self.series.rounds.filter(strategy__in=["", "rewrite"]).count(),
            train=self.train,
            is_sampled=self.params.strategy == AUTO,
            shared=shared,
            margin=self.params.margin,
        )

    def _without_held_out(self, files: Files) -> Files:
        """A case may have left the train split since it went into a bank."""
        bank = example_bank.examples(files)
        kept = [example for example in bank if not self.train.is_held_out(example.text)]
        if len(kept) == len(bank):
            return files
        fixed = [example for example in examples(files) if not self.train.is_held_out(example.text)]
        return example_bank.with_bank(with_examples(files, fixed), kept)

    def _failed_ideas(self) -> list[str]:
        # Only this series' hypotheses are recalled: in another revision, a train case may now be held out.
        rounds = self.series.rounds.exclude(candidate=None).filter(
            Q(heat=None) | Q(candidate__origin=Version.Origin.REWRITE)
        )
        refused = Q(candidate__proposal__state=Proposal.State.REJECTED)
        not_kept = Q(outcome__in=[Round.Outcome.ROLLED_BACK, Round.Outcome.BLOCKED])
        failed = rounds.filter(refused | not_kept).order_by("-pk")
        rows = failed.values_list("hypothesis", "candidate__shared_feedback")[:IDEAS_RECALLED]
        # An idea may quote the feedback that an earlier job shared.
        return [idea for idea, feedback in rows if self.params.share_feedback or not feedback]

    def _known_digests(self) -> set[str]:
        tried = Q(job=self.job)
        if self.params.strategy != AUTO:
            # In a race it may only have lost to a better one, and its stored runs make another try free.
            tried |= Q(outcome=Round.Outcome.ROLLED_BACK, heat=None)
        rounds = self.series.rounds.exclude(candidate=None).filter(tried)
        offered = self.agent.proposals.exclude(state=Proposal.State.REPLACED)
        known = set(rounds.values_list("start__digest", flat=True))
        known.update(rounds.values_list("candidate__digest", flat=True))
        known.update(offered.values_list("candidate__digest", flat=True))
        return known

    @transaction.atomic
    def save(self, record: Round, idea: Idea, origin: str) -> None:
        record.hypothesis = idea.hypothesis
        record.candidate = self.agent.add_candidate(idea.files, self.parent, origin, idea.hypothesis)
        screening.note(record.candidate, idea.screening)
        if idea.screening.blocks(self.params.margin):
            self.block(record, idea.screening)
            return
        record.evaluation = self.series.evaluations.create(
            version=record.candidate,
            runs_per_case=self.first.runs_per_case,
            reuses=True,
            summary_title=f"{record.candidate.get_origin_display()}, round {record.shown_number}",
        )
        record.save()
        # A candidate that was rolled back is never studied, so its summary gets the next hypothesis here.
        earlier = self.job.rounds.filter(number__lt=record.number).exclude(evaluation=None).last()
        if earlier and earlier.evaluation and earlier.outcome == Round.Outcome.ROLLED_BACK:
            earlier.evaluation.summary += f" Next hypothesis: {idea.hypothesis}"
            earlier.evaluation.save(update_fields=["summary"])

    @transaction.atomic
    def block(self, record: Round, found: Screening) -> None:
        """Keep the candidate as a blocked proposal, where a person can see it and override."""
        fields = {
            "agent": self.agent,
            "parent": self.parent,
            "hypothesis": record.hypothesis,
            "margin": self.params.margin,
        }
        proposal, _ = Proposal.objects.get_or_create(candidate=record.candidate, defaults=fields)
        screening.attach(proposal, found)
        names = ", ".join(dict.fromkeys(finding.guard for finding in found.findings))
        record.outcome = Round.Outcome.BLOCKED
        record.detail = f"The guards found: {names}."
        record.save()

    def note_standing(
        self, record: Round, rival: Evaluation, against_rival: Comparison, own: Comparison
    ) -> None:
        """`own` has the candidate's score as its `after`, and may span more cases than the rival ran."""
        if own.why_undecided:
            return
        scores = [pair.after or 0 for pair in own.counted]
        share = share_interval(scores, [pair.points for pair in own.counted]).scaled(100)
        record.standing = Standing(
            calls=self.job.row().values_list("calls", flat=True).get(),
            cases=len(own.counted),
            percent=share.mean,
            low=share.low,
            high=share.high,
            rival=rival.pk,
            is_ahead=against_rival.is_higher,
        )
