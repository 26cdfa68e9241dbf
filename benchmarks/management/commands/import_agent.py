"""Restore a whole agent from its archive."""

from typing import Any

from django.core.management import CommandParser

from benchmarks.formats import agent_archive
from harness import archives
from harness.command import ACTOR, Outcome, RatchetCommand


class Command(RatchetCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", metavar="FILE", help="an archive that export_agent wrote")
        parser.add_argument("--name", default="", help="restore the agent under this name")

    def run(self, *, file: str, name: str, **options: Any) -> Outcome:
        agent = agent_archive.take_in(archives.read_path(file), file, ACTOR, name)
        return Outcome(
            f"Restored {agent.name}, at {agent.current}.",
            {"agent": agent.name, "current": agent.current.number},
        )
