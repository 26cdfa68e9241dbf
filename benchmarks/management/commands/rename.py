"""Rename an agent, or one of its benchmarks. The old name keeps working."""

from typing import Any

from django.core.management import CommandParser

from agents.models import Agent
from benchmarks.cases.models import Benchmark
from harness.command import ACTOR, Outcome, RatchetCommand


class Command(RatchetCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("agent", metavar="AGENT", help="the agent's name")
        parser.add_argument("name", metavar="NEW_NAME", help="what it is to be called")
        parser.add_argument("--benchmark", metavar="NAME", help="rename this benchmark, and not the agent")

    def run(self, *, agent: str, name: str, benchmark: str | None, **options: Any) -> Outcome:
        owner = Agent.named(agent)
        row = owner if benchmark is None else Benchmark.named(owner, benchmark)
        row.rename(name, ACTOR)
        return Outcome(
            f"The {row.kind} is called {name}.", {row.kind: name, "former_names": row.former_names}
        )
