"""Follow a job from the command line."""

import signal
import time
from collections.abc import Callable
from typing import Any

from harness.errors import RatchetError
from harness.jobs.models import Job, Worker
from harness.jobs.records import JobParams
from harness.jobs.workers import Workers

REPEAT_SECONDS = 5


class Narrator:
    """Says what a job is doing: a line for each new activity, and one every few seconds within it."""

    def __init__(self, say: Callable[[str], None]) -> None:
        self.say = say
        self.subject = self.line = ""
        self.said_at = 0.0

    def tell(self, job: Job) -> None:
        line = (
            f"Paused, will resume by itself. {job.error}" if job.state == Job.State.PAUSED else job.activity
        )
        subject = line.partition(": ")[0]
        if job.state == Job.State.RUNNING and job.total:
            line += f" ({job.done / job.total:.0%})"
        overdue = line != self.line and time.monotonic() - self.said_at > REPEAT_SECONDS
        if line and (subject != self.subject or overdue):
            self.say(line)
            self.subject, self.line, self.said_at = subject, line, time.monotonic()


def wait_for(job: Job, say: Callable[[str], None]) -> dict[str, Any]:
    """Return the job's result, running workers meanwhile if nobody else does."""
    narrator, started = Narrator(say), time.monotonic()
    estimate = JobParams.read(job.params).estimate
    if estimate:
        say(f"Estimate: {estimate}.")
    # A shell's background job starts with SIGINT ignored.
    before = {n: signal.signal(n, signal.default_int_handler) for n in (signal.SIGINT, signal.SIGTERM)}
    with Workers() as workers:
        try:
            while job.is_active:
                if not (alive := Worker.any_alive()):
                    # Workers cannot report that the disk is full. This write finds out.
                    job.row().update(activity=f"Waiting for a worker: {time.monotonic() - started:.0f} s")
                if workers.process or not alive:
                    workers.ensure_running()
                narrator.tell(job)
                time.sleep(0.2)
                job = job.row().first() or _deleted()
        except KeyboardInterrupt:
            job.cancel()
            raise RatchetError(f"Cancelled. To go on from here: ratchet job {job.pk} --retry") from None
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)
    if job.state != Job.State.DONE:
        problem = job.error if job.state == Job.State.FAILED else "The job was cancelled."
        raise RatchetError(f"{problem}\nTo go on from here: ratchet job {job.pk} --retry")
    return dict(job.result)


def _deleted() -> Job:
    raise RatchetError("The job was deleted, along with its agent or benchmark.")
