"""Import a snapshot as a new version, creating the agent if it is new."""

from typing import Any

from django.core.management import CommandParser

from agents import snapshots
from agents.diff import diff_files
from agents.live import trials
from agents.models import Agent
from harness import archives
from harness.command import ACTOR, Outcome, RatchetCommand
from harness.names import called


class Command(RatchetCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="AGENT", help="the agent's name")
        parser.add_argument("file", metavar="FILE", help="the snapshot to import")
        parser.add_argument(
            "--confirm", action="store_true", help="import it without asking, even if it is not newer"
        )

    def run(self, *, name: str, file: str, confirm: bool, **options: Any) -> Outcome:
        snapshot = snapshots.read(archives.read_path(file, snapshots.LARGEST_UNPACKED), file)
        agent = called(Agent.objects.all(), name)
        if agent:
            changed = [diff.path for diff in diff_files(agent.current.files, snapshot.files)]
            self.say(f"Files that differ from {agent.current}: {', '.join(changed) or 'none'}.")
        version = self.confirming(
            lambda sure: snapshots.take_in(name, snapshot, ACTOR, confirmed=sure), confirm
        )
        if version.parent:
            for warning in trials.consequences(version.agent, version.parent):
                self.say(warning)
        if version.ignores_prompt:
            self.say("Its template has no {{AGENTS_MD}}, so AGENTS.md never reaches the model.")
        if version.findings:
            self.say("\n".join(["The guards warn of:", *version.finding_lines()]))
        return Outcome(
            f"Imported as {name} {version}.",
            {"agent": name, "version": version.number, "findings": version.shown_findings},
        )
