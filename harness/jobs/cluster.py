"""The process that runs this machine's django-q2 clusters. It ends if they freeze, or its input closes."""

import logging
import os
import select
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING

import django
from django.apps import apps
from django.db import connections
from django.utils.module_loading import import_string
from django.utils.timezone import now

from harness.home import prefer_the_checkout

if TYPE_CHECKING:
    from harness.jobs.watchdog import WatchedCluster

# Time for calls in flight to be saved. Any that take longer are made again at the next start.
GRACE_SECONDS = 5
# By number, since a fork has the `sys.stdin` of its command, which may have had none.
STANDARD_INPUT = 0

logger = logging.getLogger(__name__)


def run_to_the_end() -> None:
    """For the leader of a process group, all of which this ends."""
    try:
        with _logged():
            if not apps.ready:
                django.setup()
            main()
    finally:
        # django-q2's own stop has no deadline, and hangs if a worker was ever killed while idle.
        os.killpg(0, signal.SIGKILL)


def main() -> None:
    from django_q.conf import Conf

    from harness import gc_tuning
    from harness.jobs import runner
    from harness.jobs.models import LIVE_QUEUE, Worker
    from harness.jobs.watchdog import WatchedCluster
    from harness.jobs.work import worker_name
    from harness.llm import direct_transport

    # Once, before the fork, so that the workers share it.
    direct_transport.load()
    gc_tuning.settle()
    # A thread that holds the database's lock must not wait long behind those that are calling models.
    sys.setswitchinterval(0.001)
    name = worker_name()
    hands = min(Conf.WORKERS, os.cpu_count() or 1)
    # Now, since the first job counts the workers that could help it.
    with _logged():
        Worker.objects.update_or_create(name=name, defaults={"seen_at": now(), "hands": hands})
    connections.close_all()
    # django-q2 has no priorities, so live scoring gets a cluster of its own.
    clusters = [WatchedCluster(Conf.PREFIX, Conf.WORKERS), WatchedCluster(LIVE_QUEUE, 1)]
    for function in runner.background_functions:
        threading.Thread(target=_repeat, args=[function], daemon=True).start()
    with _logged():
        Worker.objects.filter(seen_at__lt=now() - timedelta(days=1)).delete()
    dead = _watch(clusters, name, hands)
    _shut_down(clusters, name, dead)


def _watch(clusters: list["WatchedCluster"], name: str, hands: int) -> list[int]:
    """Report in and sweep every second, until it is time to stop. Return the processes that died, if any."""
    from harness.jobs import runner
    from harness.jobs.models import Worker

    while True:
        dead = [pid for cluster in clusters for pid in cluster.dead()]
        if dead:
            return dead
        with _logged():
            Worker.objects.update_or_create(name=name, defaults={"seen_at": now(), "hands": hands})
            runner.sweep()
            if any(cluster.is_stuck() for cluster in clusters):
                logger.warning("The workers have frozen. Starting them again.")
                return []
        input_closed, _, _ = select.select([STANDARD_INPUT], [], [], 1)
        if input_closed:
            return []


def _shut_down(clusters: list["WatchedCluster"], name: str, dead: list[int]) -> None:
    from harness.jobs import runner
    from harness.jobs.models import Job, Worker

    Worker.objects.filter(name=name).update(stopping=True)
    for pid in dead:
        logger.warning("Worker %s died. Starting the workers again.", pid)
        runner.expire(f"{name}:{pid}")
    if not dead:
        for cluster in clusters:
            cluster.ask_to_stop()
    deadline = time.monotonic() + GRACE_SECONDS
    held = Job.objects.filter(holder__startswith=f"{name}:")
    while time.monotonic() < deadline and held.filter(due_at__gt=now()).exists():
        time.sleep(0.02)
    runner.release(name)
    Worker.objects.filter(name=name).delete()


def _repeat(function: str) -> None:
    while True:
        time.sleep(1)
        with _logged():
            import_string(function)()


@contextmanager
def _logged() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        logger.error("The workers' upkeep failed: %s", error)
        connections.close_all()


if __name__ == "__main__":
    prefer_the_checkout()
    run_to_the_end()
