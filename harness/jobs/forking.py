"""Start the workers as a copy of this process, which saves them the second that it took to load."""

import os
import signal
import subprocess
import sys
import threading

import psutil
from django.db import connection, connections

from harness.jobs import cluster

# Only the `ratchet` command sets this. Another program's process may hold things that must not be copied.
is_allowed = False


def is_safe() -> bool:
    """A copy has none of the other threads, but has their locks. On a Mac, system libraries forbid it."""
    is_alone = threading.active_count() == 1 and not connection.in_atomic_block
    return is_allowed and is_alone and sys.platform == "linux"


class Forked:
    """As much of `subprocess.Popen` as `Workers` uses."""

    def __init__(self, name: str) -> None:
        connections.close_all()
        sys.stdout.flush()
        sys.stderr.flush()
        theirs, ours = os.pipe()
        self.pid = os.fork()
        if self.pid == 0:
            os.close(ours)
            _become_the_cluster(name, theirs)
        os.close(theirs)
        self.stdin = os.fdopen(ours, "wb")
        self.returncode: int | None = None

    def poll(self) -> int | None:
        return self._reap(os.WNOHANG)

    def wait(self) -> int | None:
        return self._reap(0)

    def communicate(self, timeout: float) -> None:
        self.stdin.close()
        if self.poll() is None:
            try:
                self.returncode = psutil.Process(self.pid).wait(timeout) or 0
            except psutil.TimeoutExpired:
                raise subprocess.TimeoutExpired("the workers", timeout) from None

    def _reap(self, options: int) -> int | None:
        if self.returncode is None:
            ended, status = os.waitpid(self.pid, options)
            if ended:
                self.returncode = os.waitstatus_to_exitcode(status)
        return self.returncode


def _become_the_cluster(name: str, lifeline: int) -> None:
    """This never returns, so none of the command's own cleaning up happens twice."""
    try:
        os.setsid()
        os.dup2(lifeline, 0)
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        for number in (signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.SIG_DFL)
        os.environ["RATCHET_WORKER_NAME"] = name
        cluster.run_to_the_end()
    finally:
        os._exit(1)
