"""Write an agent's prompts, weights and live scores as an Inngest export."""

from typing import Any

from django.core.management import CommandParser

from agents.live import inngest_format
from agents.models import Agent
from harness import archives
from harness.command import Outcome, RatchetCommand


class Command(RatchetCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="AGENT", help="the agent's name")
        parser.add_argument(
            "-o", "--output", required=True, metavar="DIR", help="a new folder, or a .tar.gz file, to write"
        )

    def run(self, *, name: str, output: str, **options: Any) -> Outcome:
        archives.write_path(output, inngest_format.export(Agent.named(name)))
        return Outcome(f"Wrote {output}.", {"path": output})
