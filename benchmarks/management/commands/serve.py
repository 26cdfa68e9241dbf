"""Run the dashboard and its workers."""

import signal
from typing import Any

from django.conf import settings
from django.core.management import CommandParser

from agents.live import slack
from benchmarks import example
from harness import metrics
from harness.accounts.owner import setup_path
from harness.command import Outcome, RatchetCommand
from harness.errors import RatchetError
from harness.jobs.follow import Narrator
from harness.jobs.models import Job
from harness.jobs.records import JobResult
from harness.jobs.workers import run_until_stopped
from harness.server import GRACE_SECONDS, WebProcesses


class Command(RatchetCommand):
    is_a_service = True

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="address to listen on (default: 127.0.0.1)")
        parser.add_argument("--port", type=int, default=8000, help="port to listen on (default: 8000)")
        parser.add_argument("--example", action="store_true", help="add the example agent and improve it")
        parser.add_argument(
            "--processes", type=int, default=1, metavar="N", help="web processes (default: 1)"
        )
        parser.add_argument(
            "--grace",
            type=int,
            default=GRACE_SECONDS,
            metavar="SECONDS",
            help=f"how long open calls may go on once Ratchet is told to stop (default: {GRACE_SECONDS})",
        )

    def run(self, *, host: str, port: int, **options: Any) -> Outcome:
        options = self.with_defaults(options)
        web = WebProcesses(host, port, options["processes"], options["grace"])
        self.url = web.url
        with metrics.shared_between_processes(), web:
            self.job = example.on_serve(wanted=options["example"])
            self.narrator = Narrator(self.say)
            self._greet(to_stderr=options["json"])
            slack.start_if_configured(self.say)
            run_until_stopped(self.narrate_example, web.ask_to_stop)
            signal.signal(signal.SIGINT, _stop_at_once)
        return Outcome("Stopped.", {"url": self.url})

    def _greet(self, *, to_stderr: bool) -> None:
        lines = [f"Ratchet is running at {self.url} with its data in {settings.HOME}. Stop it with Ctrl-C."]
        path = setup_path()
        if path:
            lines.append(f"\nOpen this link to create your account. It works once:\n\n    {self.url}{path}\n")
        for line in lines:
            if to_stderr:
                self.say(line)
            else:
                self.stdout.write(self.as_line(line))
        self.stdout.flush()

    def narrate_example(self) -> None:
        if self.job:
            self.job = self.job.row().first()
        job = self.job
        if job is None:
            return
        if job.is_active:
            self.narrator.tell(job)
            return
        result = JobResult(summary=job.error or "The example was cancelled.")
        if job.state == Job.State.DONE:
            result = JobResult.read(job.result)
        link = setup_path() or result.link or job.get_absolute_url()
        self.say(f"\n{result.summary}\n\n    {self.url}{link}\n")
        self.job = None


def _stop_at_once(*signalled: object) -> None:
    """For a second Ctrl-C."""
    raise RatchetError("Stopped at once. Any open calls were cut off, and have no record.")
