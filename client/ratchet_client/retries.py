"""What an answer to a report or to feedback means, and how long to wait after it."""

from __future__ import annotations

import random
import time
from typing import Literal

from ratchet_client.transport import Response

FIRST_WAIT = 0.25
LONGEST_OUTAGE_WAIT = 5
LONGEST_ITEM_WAIT = 30
LONGEST_RETRY_AFTER = 300
# About five minutes, for an item that the server fails on.
MOST_TRIES = 20
# About 20 seconds, for feedback whose report may still be in another process's queue.
MOST_TRIES_FOR_UNKNOWN_REPLY = 8
# A proxy may answer 404 while it has no server behind it.
OUTAGE_STATUSES = (404, 408, 429, 502, 503, 504)

Outcome = Literal["sent", "dropped", "failed", "outage"]
# The app's own generator may be seeded, and must not be disturbed.
_random = random.SystemRandom()


def outcome_of(response: Response, earlier_failures: int) -> Outcome:
    """An outage is no fault of the item's, and never drops it."""
    if response.status in (200, 201) and "id" in response.body:
        return "sent"
    if response.error_code == "reply_not_found":
        return "failed" if earlier_failures + 1 < MOST_TRIES_FOR_UNKNOWN_REPLY else "dropped"
    if response.is_refusal or response.status == 413:
        return "dropped"
    if response.status < 400 or response.status in OUTAGE_STATUSES or response.retry_after:
        return "outage"
    return "failed" if earlier_failures + 1 < MOST_TRIES else "dropped"


def backoff(failures: int, longest: float) -> float:
    doubled = FIRST_WAIT * 2.0 ** min(failures - 1, 20)
    return min(doubled, longest) * _random.uniform(0.5, 1)


class Outage:
    """The pause that all items share."""

    def __init__(self) -> None:
        self.failures = 0
        self.failed_at = 0.0
        self.wait = 0.0
        self.not_before = 0.0

    def extend(self, retry_after: float) -> None:
        now = time.monotonic()
        self.not_before = max(self.not_before, now + min(retry_after, LONGEST_RETRY_AFTER))
        # Requests that were in flight together fail together, and count once.
        if not self.failures or now >= self.failed_at + min(self.wait, FIRST_WAIT):
            self.failures += 1
        self.failed_at = now
        self.wait = backoff(self.failures, LONGEST_OUTAGE_WAIT)

    def end(self) -> None:
        self.failures = 0
        self.wait = 0

    def next_try_at(self, *, is_urgent: bool) -> float:
        """A flush cuts our own backoff short, but not a wait that the server asked for."""
        wait = min(self.wait, FIRST_WAIT) if is_urgent else self.wait
        return max(self.failed_at + wait, self.not_before)
