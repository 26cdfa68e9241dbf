"""Write a benchmark as a folder or archive, or its cases as CSV or JSONL."""

from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from agents.models import Agent
from benchmarks.cases.models import Benchmark
from benchmarks.formats import exports, folder_export
from harness import archives
from harness.command import Outcome, RatchetCommand


class Command(RatchetCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("agent", metavar="AGENT", help="the agent's name")
        parser.add_argument("name", metavar="BENCHMARK", help="the benchmark's name")
        parser.add_argument(
            "-o",
            "--output",
            required=True,
            metavar="DIR",
            help="a new folder, or a .tar.gz, .csv or .jsonl file, to write",
        )
        parser.add_argument(
            "--generation",
            choices=["current", "v2"],
            default="current",
            help="the format of the scoreboard: current holds means, and v2 sums (default: current)",
        )
        parser.add_argument(
            "--traces",
            action="store_true",
            help="include the traces: write benchmarks/<name>/ with traces/ beside it",
        )

    def run(self, *, agent: str, name: str, output: str, **options: Any) -> Outcome:
        benchmark = Benchmark.named(Agent.named(agent), name)
        kind = Path(output).suffix.lower().removeprefix(".")
        if kind in ("csv", "jsonl"):
            archives.write_file(output, exports.cases(benchmark, kind))
        else:
            tree = folder_export.export(benchmark, options["generation"], traces=options["traces"])
            archives.write_path(output, tree)
            left_out = folder_export.left_out(benchmark, options["generation"])
            if left_out:
                self.say(f"Left out {left_out} imported with no cases, which only --generation v2 can hold.")
        return Outcome(f"Wrote {output}.", {"path": output, "cases": benchmark.cases().count()})
