"""Follow a job to its end, or cancel or retry it."""

from typing import Any

from django.core.management import CommandParser

from harness.command import Outcome, RatchetCommand
from harness.errors import RatchetError
from harness.jobs.follow import wait_for
from harness.jobs.models import Job
from harness.jobs.records import JobResult


class Command(RatchetCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("id", type=int, metavar="ID", help="the job's number, as the Jobs page shows it")
        action = parser.add_mutually_exclusive_group()
        action.add_argument(
            "--cancel", action="store_true", help="stop the job; if it has ended, say so and do not fail"
        )
        action.add_argument("--retry", action="store_true", help="go on from the step that did not finish")

    def run(self, *, id: int, cancel: bool, retry: bool, **options: Any) -> Outcome:
        job = Job.objects.filter(pk=id).first()
        if job is None:
            raise RatchetError(f"There is no job {id}. The Jobs page lists them.")
        if retry and job.state == Job.State.DONE:
            self.say(f"Job {id} had finished, so nothing was retried.")
        if cancel:
            job.cancel()
        if retry:
            job.retry()
        job.refresh_from_db()
        if cancel:
            return _after_cancelling(job)
        result = wait_for(job, self.say)
        return Outcome(JobResult.read(result).summary, result | {"job": id})


def _after_cancelling(job: Job) -> Outcome:
    """A job that ended first is no failure, since scripts cancel to clean up."""
    text = f"Job {job.pk} is {job.state}."
    if job.state != Job.State.CANCELLED:
        text += " It had ended, so nothing was cancelled."
    return Outcome(text, {"job": job.pk, "state": job.state})
