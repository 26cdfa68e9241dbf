"""Notice that a django-q2 cluster has frozen, or may have. Its own processes look alive either way."""

import multiprocessing
import time
from contextlib import suppress
from typing import Any

import psutil
from django.utils.timezone import now
from django_q.cluster import Cluster
from django_q.conf import Conf
from django_q.models import OrmQ
from django_q.signals import post_execute_in_worker, pre_execute

PATIENCE_SECONDS = 10


class WatchedCluster:
    def __init__(self, queue: str, workers: int) -> None:
        self.queue = queue
        self.workers = workers
        self.busy = multiprocessing.Value("i", 0)
        self.oldest: tuple[int | None, float] = (None, 0)
        pre_execute.connect(self._count)
        post_execute_in_worker.connect(self._count)
        # A cluster takes its settings when it forks.
        Conf.CLUSTER_NAME = queue
        Conf.WORKERS = workers
        self.cluster = Cluster()
        self.cluster.start()
        Conf.CLUSTER_NAME = Conf.PREFIX
        pre_execute.disconnect(self._count)
        post_execute_in_worker.disconnect(self._count)
        sentinel = psutil.Process(self.cluster.sentinel.pid)
        self.processes = [sentinel, *sentinel.children()]

    def _count(self, signal: Any, **task: Any) -> None:
        with self.busy.get_lock():
            if signal is pre_execute:
                self.busy.value += 1
            else:
                self.busy.value -= 1

    def dead(self) -> list[int]:
        """A worker that is killed can take the lock of its queue with it, and then its replacement never runs."""
        return [process.pid for process in self.processes if not _is_alive(process)]

    def is_stuck(self) -> bool:
        """The oldest task is the canary: it has waited for some time although a worker is free."""
        task = self._task_left_waiting()
        last_task, since = self.oldest
        if task is None or task != last_task:
            since = time.monotonic()
            self.oldest = (task, since)
        return time.monotonic() - since > PATIENCE_SECONDS

    def _task_left_waiting(self) -> int | None:
        """The oldest task in the queue, if a worker is free to take it."""
        if self.busy.get_obj().value >= self.workers:
            return None
        waiting = OrmQ.objects.filter(key=self.queue, lock__lte=now())
        return waiting.order_by("pk").values_list("pk", flat=True).first()

    def ask_to_stop(self) -> None:
        self.cluster.stop_event.set()


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
