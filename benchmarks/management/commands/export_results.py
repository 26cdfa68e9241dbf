"""Write the runs of a version's newest evaluation as CSV or JSONL."""

from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from agents.arguments import find_version
from benchmarks.cases.models import Benchmark
from benchmarks.formats import exports
from benchmarks.reports import scoreboard
from harness.archives import write_file
from harness.command import Outcome, RatchetCommand
from harness.errors import RatchetError


class Command(RatchetCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "reference", metavar="AGENT[@N]", help="the agent's current version, or with @N its version N"
        )
        parser.add_argument("name", metavar="BENCHMARK", help="the benchmark's name")
        parser.add_argument(
            "-o", "--output", required=True, metavar="FILE", help="the .csv or .jsonl file to write"
        )

    def run(self, *, reference: str, name: str, output: str, **options: Any) -> Outcome:
        version = find_version(reference)
        benchmark = Benchmark.named(version.agent, name)
        evaluation = (
            scoreboard.evaluations(benchmark).filter(version=version, series__imposes_model=False).first()
        )
        if evaluation is None:
            raise RatchetError(
                f"{version} has no results on {name}. Run `ratchet evaluate {reference} {name}`."
            )
        kind = Path(output).suffix.lower().removeprefix(".")
        write_file(output, exports.results(evaluation, kind))
        return Outcome(f"Wrote {output}.", {"file": output, "runs": evaluation.runs_total})
