"""Write a whole agent, without its secrets, as one archive."""

from typing import Any

from django.core.management import CommandParser

from agents.models import Agent
from benchmarks.formats import agent_archive
from harness.archives import write_file
from harness.command import Outcome, RatchetCommand


class Command(RatchetCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="AGENT")
        parser.add_argument("-o", "--output", metavar="FILE", help="default: <agent>.ratchet.tar.gz")
        parser.add_argument("--confirm", action="store_true", help="hide secrets that were pasted into files")

    def run(self, *, name: str, output: str | None, confirm: bool, **options: Any) -> Outcome:
        agent = Agent.named(name)
        path = output or agent_archive.file_name(agent)
        archive = self.confirming(lambda sure: agent_archive.export(agent, confirmed=sure), confirm)
        write_file(path, archive)
        return Outcome(f"Wrote {path}.", {"file": path})
