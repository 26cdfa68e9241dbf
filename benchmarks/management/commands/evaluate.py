"""Score a version on a benchmark, on its own model or on others."""

import shlex
from typing import Any

from django.core.management import CommandParser
from django.urls import reverse

from agents.arguments import find_version
from agents.files import validate_model_name
from agents.models import Version
from benchmarks import start
from benchmarks.arguments import add_limits, budget_from
from benchmarks.cases.models import Benchmark
from benchmarks.evaluator.job import EvaluateParams
from benchmarks.evaluator.models import Evaluation, Run
from benchmarks.reports import breakdown, estimates, misfits, model_grid, warnings
from harness.command import Outcome, RatchetCommand
from harness.errors import RatchetError
from harness.jobs.estimates import Estimate
from harness.jobs.follow import Cancelled, wait_for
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
        parser.add_argument(
            "reference", metavar="AGENT[@N]", help="the agent's current version, or with @N its version N"
        )
        parser.add_argument("benchmark", metavar="BENCHMARK", help="the benchmark's name")
        parser.add_argument(
            "--model", action="append", metavar="M", help="run it on this model; repeat it to compare several"
        )
        add_limits(parser)
        parser.add_argument(
            "--fresh",
            action="store_true",
            help="ask for every reply again, even those that stored runs could give",
        )
        parser.add_argument(
            "--fail-under",
            type=float,
            metavar="PERCENT",
            help="exit with 1 below this score, or when more than 5%% is unscored",
        )
        parser.epilog = (
            "The first evaluation after a change of the cases or their marking reuses the replies that still fit. "
            "Any other runs every case afresh, as does one with --fresh or --fail-under. With several models, the "
            "spending limits and --fail-under apply to each."
        )

    def run(self, *, reference: str, benchmark: str, fail_under: float | None, **options: Any) -> Outcome:
        if fail_under is not None and not 0 <= fail_under <= 100:
            raise RatchetError("--fail-under takes a percentage from 0 to 100.")
        if fail_under is not None:
            options["fresh"] = True  # A check must not pass on replies that the model would no longer give.
        version = find_version(reference)
        chosen = Benchmark.named(version.agent, benchmark)
        models = list(dict.fromkeys(model.strip() or version.model for model in options.get("model") or []))
        for model in models:
            validate_model_name(model)
        if options["estimate"]:
            each = [estimates.evaluation(chosen, model) for model in models or [version.model]]
            estimate = sum(each, Estimate())
            return Outcome(f"It would take {estimate}.", vars(estimate))
        if models:
            return self.compare_models(chosen, version, models, fail_under, options)
        return self.evaluate(chosen, version, "", fail_under, options)

    def compare_models(
        self,
        chosen: Benchmark,
        version: Version,
        models: list[str],
        fail_under: float | None,
        options: dict[str, Any],
    ) -> Outcome:
        """A model that fails does not keep the others from being measured."""
        outcomes = {}
        for model in models:
            self.say(f"On {model}:")
            try:
                outcomes[model] = self.evaluate(chosen, version, model, fail_under, options)
            except Cancelled:
                raise
            except RatchetError as error:
                outcomes[model] = Outcome("", failure=str(error))
        rows = model_grid.rows(chosen)
        lines = model_grid.lines(rows)
        for model, outcome in outcomes.items():
            if outcome.text and not outcome.data["reliable"]:
                lines.append(f"{model}: {outcome.text}")
        page = reverse("benchmark_models", args=[chosen.agent.name, chosen.name])
        lines.append(f"The plot is in the dashboard, at {page}")
        data: dict[str, Any] = {
            "models": {model: outcome.data for model, outcome in outcomes.items()},
            "table": [row.as_json() for row in rows],
        }
        if len(models) == 1:
            data |= outcomes[models[0]].data
        failures = [f"{model}: {outcome.failure}" for model, outcome in outcomes.items() if outcome.failure]
        return Outcome("\n".join(lines) if rows else "", data, "\n".join(failures))

    def evaluate(
        self,
        chosen: Benchmark,
        version: Version,
        model: str,
        fail_under: float | None,
        options: dict[str, Any],
    ) -> Outcome:
        fresh = bool(options.get("fresh"))
        job = start.evaluate(
            chosen, version, options["concurrency"], budget_from(options), fresh=fresh, model=model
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
        data["model"] = evaluation.model
        data["interval"] = evaluation.ranges["percent"]
        data["warnings"] = warnings.about(evaluation, with_misfit=False)
        if misfit := misfits.of(evaluation):
            data["warnings"].append(
                f"{misfit.finding} To mark them again: {_rescoring(evaluation, misfit.match)}"
            )
        for warning in data["warnings"]:
            self.say(warning)
        parts = breakdown.Breakdown([evaluation] if evaluation.is_reliable else [])
        data |= parts.as_json()
        failure = ""
        if fail_under is not None:
            failure = shortfall(evaluation, fail_under)
        return Outcome("\n".join([summary, *parts.lines()]), data, failure)


def _rescoring(evaluation: Evaluation, match: str) -> str:
    version = evaluation.subject
    words = ["ratchet", "rescore", f"{version.agent.name}@{version.number}", evaluation.series.benchmark.name]
    if evaluation.series.imposes_model:
        words += ["--model", evaluation.model]
    return shlex.join([*words, "--match", match])


def shortfall(evaluation: Evaluation, least: float) -> str:
    if not evaluation.is_reliable:
        return f"Too much is unscored to pass: {evaluation.why_unreliable}."
    if (evaluation.percent or 0) < least - TINY:
        return f"{evaluation.percent:.2f}% is under the required {least:g}%."
    return ""
