"""What a strategy is given."""

import random
from dataclasses import dataclass

from agents.files import Files
from agents.models import Version
from benchmarks.evaluator.train_results import Lesson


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

    def is_new(self, files: Files) -> bool:
        return Version.digest_of(files) not in self.known_digests
