"""A bounded number of daemon threads, which start when there is work and end when there has been none."""

from __future__ import annotations

import threading
from collections.abc import Callable
from contextlib import suppress

IDLE_SECONDS = 30

Task = Callable[[], None]


class Workers:
    """Python's own pool joins its threads at exit, so one that is stuck on a lookup would hold the app up.

    `next_task` is called with `lock` held. It gives a task, or the seconds until one is due, or None if none waits.
    """

    def __init__(self, name: str, most: int, next_task: Callable[[], Task | float | None]) -> None:
        self.name = name
        self.most = most
        self.next_task = next_task
        # Re-entrant, since a signal handler may call the client while the code that it interrupted is doing so.
        self.lock = threading.RLock()
        self.has_work = threading.Condition(self.lock)
        self.running = 0
        self.idle = 0
        self.is_retiring = False

    def wake(self) -> None:
        """Call it with `lock` held, when a task may be due."""
        self.is_retiring = False
        if self.idle:
            self.has_work.notify()
        elif self.running < self.most:
            # The system may have no thread to give. The next call tries again.
            with suppress(RuntimeError):
                threading.Thread(target=self._run, name=self.name, daemon=True).start()
                self.running += 1

    def retire(self) -> None:
        """Have each thread end as soon as it has nothing to do."""
        with self.lock:
            self.is_retiring = True
            self.has_work.notify_all()

    def _run(self) -> None:
        while task := self._wait_for_task():
            try:
                task()
            except BaseException:
                with self.lock:
                    self.running -= 1
                raise

    def _wait_for_task(self) -> Task | None:
        with self.lock:
            has_idled = False
            while not callable(found := self.next_task()):
                if found is None and (has_idled or self.is_retiring):
                    self.running -= 1
                    return None
                self.idle += 1
                has_idled = not self.has_work.wait(IDLE_SECONDS if found is None else found)
                self.idle -= 1
            return found
