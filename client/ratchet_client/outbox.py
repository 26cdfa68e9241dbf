"""Send reports and feedback in the background."""

from __future__ import annotations

import threading
import time
from dataclasses import dataclass
from functools import partial

from ratchet_client import exit_hooks, retries
from ratchet_client.logs import ThrottledLog, logger
from ratchet_client.send_queue import Group, Item, SendQueue
from ratchet_client.transport import Response, Transport
from ratchet_client.workers import Task, Workers

MOST_THREADS = 16
REQUEST_SECONDS = 10
# Ratchet's own limit.
LARGEST_BODY = 4 * 2**20
DROPPED = "A report or feedback was dropped (%s so far). %s"


@dataclass(frozen=True)
class Stats:
    """Counts of reports and feedback, in this process."""

    queued: int
    sent: int
    dropped: int


class Outbox:
    def __init__(self, transport: Transport, log: ThrottledLog, max_items: int, max_bytes: int) -> None:
        self.transport = transport
        self.log = log
        self.max_items = max_items
        self.max_bytes = max_bytes
        self.workers = Workers("ratchet-reports", MOST_THREADS, self._next_task)
        self.lock = self.workers.lock
        self.progress = threading.Condition(self.lock)
        self.queue = SendQueue()
        self.outage = retries.Outage()
        self.in_flight = 0
        self.flushes = 0
        self.sent = 0
        self.dropped = 0

    def add(self, item: Item) -> None:
        if len(item.body) > LARGEST_BODY:
            self.count_drop("It is larger than Ratchet's limit of 4 MB.", "size")
        elif not self._add_if_room(item):
            self.count_drop("The queue is full. Raise max_queued or max_queued_bytes to hold more.", "full")

    def count_drop(self, why: str, kind: str) -> None:
        with self.lock:
            self.dropped += 1
        self.log.warn(DROPPED, self.dropped, why, kind=kind)

    def stats(self) -> Stats:
        with self.lock:
            return Stats(self.queue.count, self.sent, self.dropped)

    def flush(self, timeout: float | None) -> bool:
        with self.lock:
            queue = self.queue
            goal = next(queue.numbers)
            self.flushes += 1
            try:
                if queue.count:
                    self.workers.wake()
                self.progress.wait_for(
                    lambda: queue is not self.queue or not queue.has_any_before(goal), timeout
                )
            finally:
                self.flushes -= 1
            return not queue.has_any_before(goal)

    def close(self, timeout: float) -> None:
        self.flush(timeout)
        with self.lock:
            unsent = self.queue.count
            self.dropped += unsent
            self.queue = SendQueue()
            self._note_progress()
            self.workers.retire()
        if unsent:
            logger.warning("Reports or feedback were dropped, unsent, as the client closed: %s.", unsent)

    def _add_if_room(self, item: Item) -> bool:
        with self.lock:
            if self.queue.count >= self.max_items or self.queue.bytes + len(item.body) > self.max_bytes:
                return False
            self.queue.add(item)
            exit_hooks.add(self.close)
            self._wake()
        return True

    def _wake(self) -> None:
        # In an outage, one thread is enough to find out when it is over.
        if self.queue.ready and not (self.outage.failures and self.in_flight):
            self.workers.wake()

    def _next_task(self) -> Task | float | None:
        due_at = self.queue.next_due_at()
        if due_at is None or (self.outage.failures and self.in_flight):
            return None
        wait = max(due_at, self.outage.next_try_at(is_urgent=self.flushes > 0)) - time.monotonic()
        if wait > 0:
            return wait
        group = self.queue.take()
        self.in_flight += 1
        self._wake()
        return partial(self._send, group)

    def _send(self, group: Group) -> None:
        item = group.items[0]
        response = self.transport.request("POST", item.path, item.body, time.monotonic() + REQUEST_SECONDS)
        outcome = retries.outcome_of(response, group.failures)
        # Before the item is settled, or a flush at exit could end the process with this unsaid.
        self._log(item, outcome, response)
        with self.lock:
            self.in_flight -= 1
            if self.queue.holds(group):
                self._settle(group, outcome, response)
                self._note_progress()

    def _log(self, item: Item, outcome: retries.Outcome, response: Response) -> None:
        if outcome == "dropped":
            self.log.warn(DROPPED, self.dropped + 1, response.problem, kind=response.status)
        elif outcome != "sent":
            self.log.warn(
                "Sending failed, and will be tried again. %s", response.problem, kind=response.status
            )
        elif response.body.get("unused"):
            self.log.warn("Ratchet did not keep %s of reply %s.", response.body["unused"], item.reply_id)

    def _settle(self, group: Group, outcome: retries.Outcome, response: Response) -> None:
        if outcome == "outage":
            self.outage.extend(response.retry_after)
            self.queue.schedule(group)
            return
        self.outage.end()
        if outcome == "sent":
            self.sent += 1
            self.queue.remove(group, 1)
        elif outcome == "failed":
            group.failures += 1
            self.queue.leave_line(group)
            self.queue.schedule(group, retries.backoff(group.failures, retries.LONGEST_ITEM_WAIT))
        else:
            # A report takes its feedback with it.
            count = 1 if group.items[0].conversation is None else len(group.items)
            self.dropped += count
            self.queue.remove(group, count)

    def _note_progress(self) -> None:
        if not self.queue.count:
            exit_hooks.remove(self.close)
        self.progress.notify_all()
