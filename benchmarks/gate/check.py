"""Run a change and its base on every case, and decide whether the change may be merged."""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from django.utils.timezone import now

from agents.models import Version
from benchmarks import start
from benchmarks.cases.models import Benchmark
from benchmarks.evaluator import case_variables, crashes
from benchmarks.evaluator.job import EvaluateParams
from benchmarks.evaluator.models import Evaluation
from benchmarks.gate.cache import Cache
from benchmarks.reports import warnings
from benchmarks.reports.evidence import Evidence
from benchmarks.verdicts import pairing
from benchmarks.verdicts.comparison import Ruling, rule
from harness.errors import RatchetError
from harness.jobs.models import Job
from harness.jobs.runner import PINNED, advance
from harness.stats.intervals import PASSING
from harness.text import count

FEWEST_TO_FAIL = 5
# How many seconds of an outage or a rate limit each side waits out. A check must end.
PATIENCE = 80


@dataclass(frozen=True)
class Terms:
    margin: float | None = None
    cache: Path | None = None
    concurrency: int | None = None


@dataclass(frozen=True)
class Result:
    ruling: Ruling
    evidence: Evidence
    margin: float | None
    cached_runs: int
    warnings: list[str]

    @property
    def error(self) -> str:
        compared = self.evidence.comparison
        if compared.why_undecided:
            return self.ruling.headline
        if not compared.before and not compared.after:
            return "Both sides score 0, so nothing was tested. Check the model, the expected answers and the scorer."
        return ""

    @property
    def passed(self) -> bool:
        if self.error:
            return False
        if self.margin:
            return self.ruling.verdict in PASSING
        return self.ruling.verdict != "worse"


def check(
    benchmark: Benchmark, base: Version, change: Version, terms: Terms, say: Callable[[str], None]
) -> Result:
    case_variables.refuse_if_missing(base, benchmark.cases())
    # The change goes first. Its replies tell the target's revision, which the cache is keyed by.
    job = start.evaluate(benchmark, change, terms.concurrency)
    params = EvaluateParams.read(job.params)
    say(f"Running the change: {params.estimate}.")
    after = _measured(job, terms, say)
    before = after.series.evaluation_of(base, benchmark.runs, reuses=False)
    cache = Cache(terms.cache, before) if terms.cache else None
    cached = cache.fill() if cache else 0
    say(f"Running the base, with {count(cached, 'run')} from the cache." if cache else "Running the base.")
    before = _measured(start.complete(before, concurrency=terms.concurrency), terms, say)
    if before.series_id != after.series_id:
        raise RatchetError("The build of your code changed between the two sides. Run the gate again.")
    crashed = crashes.of(before)
    if crashed.count() > before.runs_total / 2:
        cause = crashed.earliest("pk").error
        raise RatchetError(f"The base crashed in most runs, so there is nothing to compare with. {cause}")
    if cache:
        cache.save()
    compared = pairing.compare(before, after, "")
    ruling = rule(compared, "the base", subject="The change", margin=terms.margin, all_cases=True)
    found = [
        _in_gate_words(warning) for warning in warnings.about_pair(before, after, back_to_back=not cached)
    ]
    if len(compared.counted) < FEWEST_TO_FAIL and not terms.margin:
        found.append(f"With fewer than {FEWEST_TO_FAIL} cases, even a change that fails them all may pass.")
    # The side that goes first also pays for opening connections, which the median leaves out.
    evidence = Evidence(before, after, compared, median_duration=True)
    return Result(ruling, evidence, terms.margin, cached, found)


def _in_gate_words(warning: str) -> str:
    return re.sub(r"(?<![\w/-])v1\b", "the base", warning).replace("the candidate", "the change")


def _measured(job: Job, terms: Terms, say: Callable[[str], None]) -> Evaluation:
    """Each side's crashes get one more try, so that a short outage decides nothing."""
    _run(job, say)
    evaluation = Evaluation.objects.get(pk=EvaluateParams.read(job.params).evaluation)
    if crashes.unconfirmed(evaluation).exists():
        _run(start.complete(evaluation, concurrency=terms.concurrency, reruns_crashes=True), say)
    return Evaluation.objects.get(pk=evaluation.pk)


def _run(job: Job, say: Callable[[str], None]) -> None:
    """In this process, which starts sooner than workers do."""
    waited = 0.0
    while job.is_active:
        if job.state == Job.State.PAUSED:
            pause = max(0, (job.due_at - now()).total_seconds())
            waited += pause
            if waited > PATIENCE:
                break
            say(f"Trying again in {pause:.0f} s. {job.error}")
            time.sleep(pause)
            job.row().filter(state=Job.State.PAUSED).update(state=Job.State.QUEUED)
        advance(job.pk)
        time.sleep(0.05)
        job.refresh_from_db()
    if job.state != Job.State.DONE:
        raise RatchetError(job.error.removesuffix(PINNED).strip())
