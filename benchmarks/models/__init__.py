"""Where Django finds the models. Each is defined in the part that it belongs to."""

from benchmarks.cases.models import Benchmark, Case
from benchmarks.evaluator.models import Evaluation, Run, Series
from benchmarks.optimizer.models import Round
from benchmarks.verdicts.models import Challenge

__all__ = ["Benchmark", "Case", "Challenge", "Evaluation", "Round", "Run", "Series"]
