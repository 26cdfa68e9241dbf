"""Import the versions, weights and scores of an Inngest export."""

from typing import Any

from django.core.management import CommandParser

from agents.live import inngest_format
from harness import archives
from harness.command import ACTOR, Outcome, RatchetCommand


class Command(RatchetCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="AGENT", help="the agent's name")
        parser.add_argument(
            "path", metavar="DIR", help="the Inngest agent's folder, which holds prompts/ and scores/"
        )

    def run(self, *, name: str, path: str, **options: Any) -> Outcome:
        report = inngest_format.take_in(name, archives.read_path(path), path, ACTOR)
        return Outcome(str(report), vars(report) | {"skipped": report.fake + report.unreadable})
