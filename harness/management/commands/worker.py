"""Run workers without the web server."""

from typing import Any

from harness.command import Outcome, RatchetCommand
from harness.jobs.workers import run_until_stopped


class Command(RatchetCommand):
    is_a_service = True

    def run(self, **options: Any) -> Outcome:
        self.say("Workers are starting. Stop them with Ctrl-C.")
        run_until_stopped()
        return Outcome("Stopped.")
