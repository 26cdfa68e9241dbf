"""Write a whole agent, without its secrets, as one archive."""

from typing import Any

from django.core.management import CommandParser

from agents.models import Agent
from benchmarks.formats import agent_archive
from harness.archives import write_file
from harness.command import Outcome, RatchetCommand


class Command(RatchetCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="AGENT", help="the agent's name")
        parser.add_argument(
            "-o", "--output", metavar="FILE", help="the file to write (default: <agent>.ratchet.tar.gz)"
        )
        parser.add_argument(
            "--confirm",
            action="store_true",
            help="if secrets were pasted into files, hide them and go on without asking",
        )

    def run(self, *, name: str, output: str | None, confirm: bool, **options: Any) -> Outcome:
        agent = Agent.named(name)
        path = output or agent_archive.file_name(agent)
        archive = self.confirming(lambda sure: agent_archive.export(agent, confirmed=sure), confirm)
        write_file(path, archive)
        return Outcome(f"Wrote {path}.", {"file": path})
