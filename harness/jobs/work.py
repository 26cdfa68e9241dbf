"""What a job's function is handed while it runs.

The function runs again from the top after every pause, crash or retry. Finished steps then return
their stored output without running, so all effects belong inside steps.
"""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from typing import Any, NamedTuple

from django.db import OperationalError, connection, transaction
from django.utils.timezone import now

from harness.jobs.models import LEASE, Job, Step, Worker
from harness.llm import pacing
from harness.llm.embedded import client as embedded
from harness.llm.embedded.state import Status
from harness.llm.endpoints import Endpoint, resolve
from harness.text import plain_name

# A step's output or a job's result as it is stored. Make and read one through its `Record`.
Output = dict[str, Any]
# A job gives its worker up after the first if others are waiting, and after the second regardless.
TURN_SECONDS = 20
LONGEST_TURN_SECONDS = 1200


class Interrupted(Exception):
    """Stop for now. The job was cancelled, or will go on in a later turn."""


class _Pace(NamedTuple):
    """Where progress towards a total stood when it was first reported."""

    total: int
    clock: float
    done: int

    def seconds_left(self, clock: float, done: int) -> float | None:
        if done <= self.done:
            return None
        seconds_each = (clock - self.clock) / (done - self.done)
        return seconds_each * (self.total - done)


class Work:
    def __init__(self, job: Job, holder: str) -> None:
        self.job = job
        self.params = job.params
        self.holder = holder
        self.should_stop = False
        self._started = time.monotonic()
        self._reported_at = 0.0
        self._pace = _Pace(total=0, clock=0.0, done=0)

    def held(self) -> Any:
        return self.job.row().filter(holder=self.holder)

    def step(
        self, name: str, action: Callable[[], Output], given: Output | None = None, *, key: str = ""
    ) -> Output:
        """Run a step that may call models. It can be cut off and run again, so it must bear repeating.

        `name` is shown, and may be reworded. `key` is how a job that was cut off finds the step again, so it
        never changes once it is released. A step without a key goes by its name.
        """
        return self._step(key or name, name, action, given, nullcontext)

    def atomic_step(
        self, name: str, action: Callable[[], Output], given: Output | None = None, *, key: str = ""
    ) -> Output:
        """Run a step that only uses the database. Its writes happen exactly once."""
        return self._step(key or name, name, action, given, self._transaction)

    def _step(
        self, key: str, name: str, action: Callable[[], Output], given: Output | None, scope: Any
    ) -> Output:
        defaults = {"name": name, "input": given or {}}
        step, _ = Step.objects.get_or_create(job=self.job, key=key, defaults=defaults)
        if step.finished_at is None:
            self.checkpoint()
            self.report(plain_name(name))
            with scope():
                step.output = action()
                step.finished_at = now()
                step.save(update_fields=["output", "finished_at"])
        return dict(step.output)

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with transaction.atomic():
            if not self.held().filter(state=Job.State.RUNNING).update(due_at=now() + LEASE):
                raise Interrupted
            yield

    def checkpoint(self) -> None:
        if self.should_stop:
            raise Interrupted

    def report(self, activity: str, done: int = 0, total: int = 0) -> None:
        clock = time.monotonic()
        if not total or total != self._pace.total:
            self._pace = _Pace(total, clock, done)
        elif clock - self._reported_at < 0.25 and done < total:
            return
        self._reported_at = clock
        left = self._pace.seconds_left(clock, done)
        self.held().update(activity=activity[:300], done=done, total=total, seconds_left=left)

    def endpoint(self, model: str) -> Endpoint:
        """Look a model up. For a local one, wait until it is loaded and show the download meanwhile."""
        endpoint = resolve(model)

        def show(status: Status) -> None:
            self.checkpoint()
            self.report(embedded.describe(endpoint.local_id, status), status.done, status.total)

        if endpoint.is_local:
            embedded.connect(endpoint.local_id, show)
            return endpoint
        pacing.join(endpoint)
        return replace(endpoint, is_paced=True)

    @contextmanager
    def heartbeat(self) -> Iterator[None]:
        """Keep the lease, and notice a cancel or a shutdown, even during a long model call."""
        finished = threading.Event()

        def beat() -> None:
            while not finished.wait(0.5):
                with suppress(OperationalError):
                    self._beat()
                    pacing.share()
            with suppress(OperationalError):
                pacing.share()
            connection.close()

        thread = threading.Thread(target=beat, daemon=True)
        thread.start()
        try:
            yield
        finally:
            finished.set()
            thread.join()

    def _beat(self) -> None:
        self.held().update(due_at=now() + LEASE)
        turn_is_up = time.monotonic() - self._started > TURN_SECONDS and _others_wait()
        self.should_stop = self.should_stop or turn_is_up or self._is_over()

    def _is_over(self) -> bool:
        return (
            not self.held().filter(state=Job.State.RUNNING).exists()
            or Worker.is_stopping(worker_name())
            or time.monotonic() - self._started > LONGEST_TURN_SECONDS
        )


def worker_name() -> str:
    return os.environ.get("RATCHET_WORKER_NAME", "")


class Helping(Work):
    """A second worker's part in a job that another holds. It gives way as soon as any job is waiting."""

    def report(self, activity: str, done: int = 0, total: int = 0) -> None:
        """The holder reports for everyone."""

    def _beat(self) -> None:
        self.should_stop = self.should_stop or self._is_over() or _others_wait()


def _others_wait() -> bool:
    return Job.objects.filter(state=Job.State.QUEUED).exists()
