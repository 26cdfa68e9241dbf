"""Start, watch and stop this machine's workers."""

import logging
import os
import secrets
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime

from django.db import DatabaseError, connection

from harness.jobs import forking
from harness.jobs.models import Worker

STOP_SECONDS = 15
# How long a cluster may be silent once it has been heard from.
SILENT_SECONDS = 20
# How long it may take to be heard from at all.
START_SECONDS = 180

logger = logging.getLogger(__name__)


class Workers:
    def __init__(self, *, may_fork: bool = False) -> None:
        """A server must not fork them, since they would keep its port."""
        self.may_fork = may_fork
        self.process: subprocess.Popen[bytes] | forking.Forked | None = None
        self.name = ""
        self.give_up = 0.0
        self.seen_at: datetime | None = None

    def __enter__(self) -> "Workers":
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def ensure_running(self) -> None:
        if self.process and self.process.poll() is None:
            if not self._is_frozen():
                return
            logger.warning("The workers have stopped answering. Starting them again.")
            os.killpg(self.process.pid, signal.SIGKILL)
        self.stop()
        self._start()

    def _start(self) -> None:
        self.name = secrets.token_hex(8)
        self.seen_at = None
        self.give_up = time.monotonic() + START_SECONDS
        if self.may_fork and forking.is_safe():
            self.process = forking.Forked(self.name)
            return
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "harness.jobs.cluster"],
            env=os.environ | {"RATCHET_WORKER_NAME": self.name},
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            # Its own group: Ctrl-C must not kill tasks halfway, and the whole cluster can be ended at once.
            start_new_session=True,
        )

    def _is_frozen(self) -> bool:
        try:
            seen_at = Worker.objects.filter(name=self.name).values_list("seen_at", flat=True).first()
        except DatabaseError:
            connection.close()
            self.give_up = time.monotonic() + SILENT_SECONDS
            return False
        if seen_at != self.seen_at:
            self.seen_at = seen_at
            self.give_up = time.monotonic() + SILENT_SECONDS
        return time.monotonic() > self.give_up

    def stop(self) -> None:
        process = self.process
        self.process = None
        if process is None:
            return
        try:
            with suppress(subprocess.TimeoutExpired):
                process.communicate(timeout=STOP_SECONDS)
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def run_until_stopped(
    each_second: Callable[[], None] = lambda: None, on_signal: Callable[[], None] = lambda: None
) -> None:
    """Keep workers running until Ctrl-C, SIGTERM or the end of the terminal."""
    stop = threading.Event()

    def ask_to_stop(*signalled: object) -> None:
        if not stop.is_set():
            stop.set()
            on_signal()

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, ask_to_stop)
    with Workers() as workers:
        while not stop.is_set():
            workers.ensure_running()
            each_second()
            stop.wait(1)
