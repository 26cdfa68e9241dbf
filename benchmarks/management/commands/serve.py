"""Run the dashboard and its workers."""

from typing import Any

from django.conf import settings
from django.core.management import CommandParser

from agents.live import slack
from benchmarks import example
from harness.accounts.owner import setup_path
from harness.command import Outcome, RatchetCommand
from harness.jobs.follow import Narrator
from harness.jobs.models import Job
from harness.jobs.records import JobResult
from harness.jobs.workers import run_until_stopped
from harness.server import listen


class Command(RatchetCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="address to listen on (default: 127.0.0.1)")
        parser.add_argument("--port", type=int, default=8000, help="default: 8000")
        parser.add_argument("--example", action="store_true", help="add the example agent and improve it")

    def run(self, *, host: str, port: int, **options: Any) -> Outcome:
        url = listen(host, port)
        self.job = example.on_serve(wanted=options["example"])
        self.narrator = Narrator(self.say)
        self.url = url
        show = self.say if options["json"] else self.stdout.write
        show(f"Ratchet is running at {url} with its data in {settings.HOME}. Stop it with Ctrl-C.")
        path = setup_path()
        if path:
            show(f"\nOpen this link to create your account. It works once:\n\n    {url}{path}\n")
        self.stdout.flush()
        slack.start_if_configured(self.say)
        run_until_stopped(self.narrate_example)
        return Outcome("Stopped.", {"url": url})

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
        if job.state == Job.State.FAILED and not job.calls:
            example.load_recording()
        self.job = None
