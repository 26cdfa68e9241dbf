"""Check a benchmark's answers in another way, and mark a version's stored replies again."""

from django.db import transaction

from agents.models import Version
from benchmarks import start
from benchmarks.cases import scoring
from benchmarks.cases.models import Benchmark
from benchmarks.evaluator.models import Series
from harness.errors import RatchetError
from harness.jobs.models import Job


@transaction.atomic
def begin(benchmark: Benchmark, version: Version, match: str, actor: str, model: str = "") -> tuple[Job, str]:
    """The job, and what changed in words. Asked for twice, it changes nothing more and makes no new reply."""
    if match == "judge" and not benchmark.agent.model_for("judge"):
        raise RatchetError(
            "That takes a judge model. Set one in the agent's settings, or set RATCHET_JUDGE_MODEL."
        )
    benchmark.agent.lock()
    changed = scoring.set_match(benchmark, match, actor)
    series = Series.current(benchmark).running(version, model)
    return start.complete_once(series.evaluation_of(version, benchmark.runs)), changed
