"""Have your own function or URL score a benchmark, or stop using it."""

from typing import Any

from django.core.management import CommandParser

from agents.arguments import add_program_options, program_from
from agents.models import Agent
from benchmarks.cases import scoring
from benchmarks.cases.models import Benchmark
from harness.command import ACTOR, Outcome, RatchetCommand


class Command(RatchetCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("agent", metavar="AGENT", help="the agent's name")
        parser.add_argument("benchmark", metavar="BENCHMARK", help="the benchmark's name")
        parser.add_argument(
            "address",
            metavar="FILE.py:FUNCTION|URL|none",
            help="your function or URL, or none to stop using one",
        )
        add_program_options(parser)
        parser.epilog = "It replaces the scorer and all of its options at once."

    def run(self, *, agent: str, benchmark: str, address: str, **options: Any) -> Outcome:
        chosen = Benchmark.named(Agent.named(agent), benchmark)
        program = None
        if address != "none":
            program = scoring.as_scorer(program_from(address, options), chosen.agent)
        scoring.set_scorer(chosen, program, ACTOR)
        return Outcome(
            scoring.describe(chosen), {"benchmark": benchmark, "scorer": program and program.address}
        )
