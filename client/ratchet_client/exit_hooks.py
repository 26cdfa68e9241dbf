"""Give queues that are not empty a moment to be sent when the process ends."""

from __future__ import annotations

import atexit
import os
import time
from collections.abc import Callable
from multiprocessing import parent_process, util

# For all of them together.
EXIT_SECONDS = 2

Close = Callable[[float], None]
# Each with the id of its process, so that a child leaves its parent's alone.
_hooks: dict[Close, int] = {}
_finalizers: dict[int, util.Finalize[None]] = {}


def add(close: Close) -> None:
    pid = os.getpid()
    _hooks[close] = pid
    # A child of multiprocessing skips atexit, but runs the finalizers that were made after it started.
    if parent_process() and not (pid in _finalizers and _finalizers[pid].still_active()):
        _finalizers[pid] = util.Finalize(None, _run, exitpriority=0)


def remove(close: Close) -> None:
    _hooks.pop(close, None)


def _run() -> None:
    deadline = time.monotonic() + EXIT_SECONDS
    for close, pid in _hooks.copy().items():
        if pid == os.getpid():
            close(max(0, deadline - time.monotonic()))


atexit.register(_run)
