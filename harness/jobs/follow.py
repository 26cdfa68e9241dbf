"""Follow a job from the command line."""

import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from harness import fast_sql
from harness.errors import RatchetError
from harness.jobs.estimates import UNPRICED
from harness.jobs.models import Job, Worker
from harness.jobs.records import JobParams
from harness.jobs.workers import Workers
from harness.stats import intervals

REPEAT_SECONDS = 5


class Cancelled(RatchetError):
    """By Ctrl-C or SIGTERM."""


class Narrator:
    """Says what a job is doing: a line for each new activity, and one every few seconds within it."""

    def __init__(self, say: Callable[[str], None]) -> None:
        self.say = say
        self.subject = ""
        self.line = ""
        self.said_at = 0.0

    def tell(self, job: Job) -> None:
        line = job.activity
        if job.state == Job.State.PAUSED:
            line = f"Paused, will resume by itself. {job.error}"
        elif job.state == Job.State.QUEUED and job.holder:
            line = job.why_queued
        subject = line.partition(": ")[0]
        if job.state == Job.State.RUNNING and job.total:
            line += f" ({job.done / job.total:.0%})"
        overdue = line != self.line and time.monotonic() - self.said_at > REPEAT_SECONDS
        if line and (subject != self.subject or overdue):
            self.say(line)
            self.subject = subject
            self.line = line
            self.said_at = time.monotonic()


def wait_for(job: Job, say: Callable[[str], None]) -> dict[str, Any]:
    """Return the job's result, running workers meanwhile if nobody else does."""
    narrator = Narrator(say)
    started = time.monotonic()
    estimate = JobParams.read(job.params).estimate
    if estimate:
        say(f"Estimate: {estimate}.")
        if job.budget.dollars and estimate.endswith(UNPRICED):
            say(
                "Calls with no known price do not count towards --max-dollars. Set a price, or use --max-calls."
            )
    with Workers(may_fork=True) as workers, _interruptible():
        try:
            while job.is_active:
                _ensure_a_worker(job, workers, started)
                narrator.tell(job)
                if job.done:
                    intervals.load()  # Most results need it.
                job = _a_moment_later(job)
        except KeyboardInterrupt:
            job.cancel()
            raise Cancelled(f"Cancelled. To go on from here: ratchet job {job.pk} --retry") from None
    return _result_of(job)


@contextmanager
def _interruptible() -> Iterator[None]:
    """Have SIGINT and SIGTERM raise KeyboardInterrupt. A shell's background job starts with SIGINT ignored."""
    before = {}
    for number in (signal.SIGINT, signal.SIGTERM):
        before[number] = signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _ensure_a_worker(job: Job, workers: Workers, started: float) -> None:
    alive = Worker.any_alive()
    if not alive:
        # Workers cannot report that the disk is full. This write finds out.
        job.row().update(activity=f"Waiting for a worker: {time.monotonic() - started:.0f} s")
    if workers.process or not alive:
        workers.ensure_running()


def _a_moment_later(job: Job) -> Job:
    """Or as soon as it ends."""
    for _ in range(10):
        time.sleep(0.03)
        latest = fast_sql.first(Job, id=job.pk)
        if latest is None:
            raise RatchetError("The job was deleted, along with its agent or benchmark.")
        if not latest.is_active:
            break
    assert latest
    return latest


def _result_of(job: Job) -> dict[str, Any]:
    if job.state == Job.State.DONE:
        return dict(job.result)
    problem = job.error if job.state == Job.State.FAILED else "The job was cancelled."
    raise RatchetError(f"{problem}\nTo go on from here: ratchet job {job.pk} --retry")
