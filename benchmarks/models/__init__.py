"""Where Django finds the models. Each is defined in the part that it belongs to."""

from benchmarks.cases.models import Benchmark, Case, CaseSource, SeenCases
from benchmarks.evaluator.models import Evaluation, Run, Series
from benchmarks.optimizer.models import Round
from benchmarks.replay.models import Replay, ReplayRun
from benchmarks.verdicts.models import Challenge

__all__ = [
    "Benchmark",
    "Case",
    "CaseSource",
    "Challenge",
    "Evaluation",
    "Replay",
    "ReplayRun",
    "Round",
    "Run",
    "SeenCases",
    "Series",
]
