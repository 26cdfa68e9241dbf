"""The Strategy seam: where a round's candidate comes from."""

from importlib.util import find_spec
from typing import Protocol

from agents.models import Version
from agents.proposals.screening import Idea
from benchmarks.optimizer import examples, nearest, rewrite
from benchmarks.optimizer.round_input import RoundInput
from harness.jobs.work import Work

ONE_ROUND_AT_A_TIME = "benchmarks.optimizer.rounds.RoundLoop"


class Strategy(Protocol):
    # In the form that starts a job.
    label: str
    # Its candidates' `Version.Origin`.
    origin: str
    needs_optimizer_model: bool
    # Whether it learns from runs of the train cases, and not only from their answers.
    studies_runs: bool
    # How many candidates it brings to one round of a race.
    per_round: int
    # The path of the class that plays the rounds.
    loop: str

    def why_unavailable(self) -> str: ...

    def suggest(self, given: RoundInput, work: Work, parent: Version) -> Idea:
        """A new candidate that has been through the guards against `parent`. Raise NoIdea if there is none."""


class Examples:
    label = "Search for worked examples"
    origin: str = Version.Origin.EXAMPLES
    needs_optimizer_model = False
    studies_runs = True
    per_round = 1
    loop = ONE_ROUND_AT_A_TIME

    def why_unavailable(self) -> str:
        return ""

    def suggest(self, given: RoundInput, work: Work, parent: Version) -> Idea:
        return given.screened(examples.suggest(given), self.origin, work, parent)


class Nearest(Examples):
    label = "Choose examples for each message"
    studies_runs = False
    per_round = nearest.FIRST_ROUND

    def suggest(self, given: RoundInput, work: Work, parent: Version) -> Idea:
        return given.screened(nearest.suggest(given, work, parent), self.origin, work, parent)


class Rewrite:
    label = "Rewrite the prompt and skills"
    origin: str = Version.Origin.REWRITE
    needs_optimizer_model = True
    studies_runs = True
    per_round = 1
    loop = ONE_ROUND_AT_A_TIME

    def why_unavailable(self) -> str:
        return ""

    def suggest(self, given: RoundInput, work: Work, parent: Version) -> Idea:
        return rewrite.suggest(given, work, parent)


class Gepa(Rewrite):
    label = "Evolve rewrites with GEPA"
    loop = "benchmarks.optimizer.evolution.Evolution"

    def why_unavailable(self) -> str:
        if find_spec("gepa"):
            return ""
        return (
            "The gepa strategy needs an extra. In Ratchet's environment, run: pip install 'gepa>=0.1.4,<0.2'"
        )


# By the name that --strategy and stored jobs use.
STRATEGIES: dict[str, Strategy] = {
    "examples": Examples(),
    "rewrite": Rewrite(),
    "gepa": Gepa(),
    "nearest": Nearest(),
}
NAMES = tuple(STRATEGIES)
