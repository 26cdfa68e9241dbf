"""Write one version's files as an archive, called a snapshot."""

from typing import Any

from django.core.management import CommandParser

from agents import snapshots
from agents.arguments import find_version
from harness.archives import write_file
from harness.command import Outcome, RatchetCommand


class Command(RatchetCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "reference", metavar="AGENT[@N]", help="the agent's current version, or with @N its version N"
        )
        parser.add_argument(
            "-o", "--output", metavar="FILE", help="the file to write (default: <agent>-v<N>.tar.gz)"
        )

    def run(self, *, reference: str, output: str | None, **options: Any) -> Outcome:
        version = find_version(reference)
        data = snapshots.export(version)
        path = output or snapshots.file_name(version)
        write_file(path, data)
        if len(data) > snapshots.LARGEST_FOR_PENGUIN:
            self.say("It is over 14 MB, which Ratchet imports but PenguinHarness does not.")
        return Outcome(f"Wrote {path}.", {"file": path, "version": version.number})
