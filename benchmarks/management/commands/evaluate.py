"""Score a version on a benchmark."""

from typing import Any

from django.core.management import CommandParser

from agents.arguments import find_version
from benchmarks import start
from benchmarks.arguments import add_limits, budget_from
from benchmarks.cases.models import Benchmark
from benchmarks.evaluator.job import EvaluateParams
from benchmarks.evaluator.models import Evaluation, Run
from benchmarks.reports import breakdown, estimates, warnings
from harness.command import Outcome, RatchetCommand
from harness.errors import RatchetError
from harness.jobs.follow import wait_for
from harness.jobs.records import JobResult
from harness.stats.intervals import TINY

_REPORTED_FIELDS = (
    "percent",
    "score",
    "max_score",
    "runs_scored",
    "runs_total",
    "cases_unscored",
    "cost",
    "duration_ms",
)


class Command(RatchetCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("reference", metavar="AGENT[@N]")
        parser.add_argument("benchmark", metavar="BENCHMARK")
        add_limits(parser)
        parser.add_argument(
            "--fresh", action="store_true", help="reuse no reply, even if only the marking changed"
        )
        parser.add_argument(
            "--fail-under", type=float, metavar="PERCENT", help="exit with 1 below this score"
        )

    def run(self, *, reference: str, benchmark: str, fail_under: float | None, **options: Any) -> Outcome:
        if fail_under is not None and not 0 <= fail_under <= 100:
            raise RatchetError("--fail-under takes a percentage from 0 to 100.")
        version = find_version(reference)
        chosen = Benchmark.named(version.agent, benchmark)
        if options["estimate"]:
            estimate = estimates.evaluation(chosen)
            return Outcome(f"It would take {estimate}.", vars(estimate))
        job = start.evaluate(
            chosen, version, options["concurrency"], budget_from(options), fresh=bool(options.get("fresh"))
        )
        summary = JobResult.read(wait_for(job, self.say)).summary
        evaluation = Evaluation.objects.get(pk=EvaluateParams.read(job.params).evaluation)
        failed = evaluation.runs.filter(state=Run.State.FAILED).first()
        if failed:
            self.say(f"Some runs could not be scored, and are left out. The first: {failed.error}")
        data = {name: getattr(evaluation, name) for name in _REPORTED_FIELDS}
        data["evaluation"] = evaluation.pk
        data["reliable"] = evaluation.is_reliable
        data["version"] = version.number
        data["interval"] = evaluation.ranges["percent"]
        data["warnings"] = warnings.about(evaluation)
        for warning in data["warnings"]:
            self.say(warning)
        parts = breakdown.Breakdown([evaluation] if evaluation.is_reliable else [])
        data |= parts.as_json()
        failure = ""
        if fail_under is not None:
            failure = shortfall(evaluation, fail_under)
        return Outcome("\n".join([summary, *parts.lines()]), data, failure)


def shortfall(evaluation: Evaluation, least: float) -> str:
    if not evaluation.is_reliable:
        return f"Too much is unscored to pass: {evaluation.why_unreliable}."
    if (evaluation.percent or 0) < least - TINY:
        return f"{evaluation.percent:.2f}% is under the required {least:g}%."
    return ""
