"""What a strategy is given."""

import random
from dataclasses import dataclass, replace

from agents.files import Files
from agents.models import Version
from agents.proposals.screening import NOTHING_SHARED, Idea, Shared, screen
from benchmarks.evaluator.train_results import Lesson, TrainSet
from harness.jobs.work import Work


@dataclass(frozen=True)
class RoundInput:
    files: Files
    lessons: list[Lesson]
    round_number: int
    # Rounds are decided on train cases when there are no others, and those must not all be used up.
    decided_on_train: bool
    failed_ideas: list[str]
    known_digests: set[str]
    rng: random.Random
    # In this series, by any job.
    earlier_rounds: int = 0
    train: TrainSet | None = None
    # `lessons` are of some train cases only, or of none.
    is_sampled: bool = False
    # What the rewriters of `files` were allowed to see.
    shared: Shared = NOTHING_SHARED
    # The loss that the user would accept, if the goal is cost.
    margin: float | None = None

    @property
    def train_cases(self) -> list[Lesson]:
        """All of them, with their runs where there are any."""
        return self.train.beside(self.lessons) if self.train else self.lessons

    def screened(self, idea: Idea, origin: str, work: Work, parent: Version) -> Idea:
        found = screen(parent, idea.files, origin, work.job, margin=self.margin, shared=self.shared)
        return replace(idea, screening=found)

    def is_new(self, files: Files) -> bool:
        return Version.digest_of(files) not in self.known_digests
