"""How fast to start calls to one model, learned from its refusals. The time is passed in, so this is plain numbers.

Until a call is refused there is no limit. Then all calls are held for a moment, and go on at the rate that the
provider had accepted. From there each refusal takes one step off the rate, and each call adds a part of a step.
At the provider's limit the two balance, so that part is also the share of calls that is refused.
"""

from collections import deque
from dataclasses import dataclass

from harness.llm.calls import LONGEST_WAIT

# The time over which a rate is measured, and the shortest hold.
WINDOW = 1.0
# A step is this many calls a second, or this share of a low rate.
STEP = 2
LARGEST_STEP = 0.05
# After a refusal, a call adds this part of a step. That doubles after each period with no refusal.
LEAST_GROWTH = 0.005
# In calls a second, for each call. The first measure is of one burst, and may be far too low.
FIRST_GROWTH = 0.2
MOST_GROWTH = 0.4
# A period lasts a window and this many calls, or this many seconds with fewer.
CALLS_PER_PERIOD = 20
LONGEST_PERIOD = 5.0
# With this many refusals in a period, and this share, steps are too slow and the rate is measured again.
MANY_REFUSALS = 10
LARGE_SHARE = 0.25
# Refusals are noise if a share of them below NOISIEST has brought the rate down by FALL, FALLS times in a row.
NOISIEST = 0.15
FALL = 0.8
FALLS = 3
NOISE_KEPT = 0.99
# A timer that fires late may be made up for, by this many seconds.
SLACK = 0.05


@dataclass
class Start:
    number: int
    at: float
    was_refused: bool = False


@dataclass
class _Stretch:
    began_at: float
    rate: float = 0
    sent: int = 0
    refused: int = 0


class Pace:
    def __init__(self) -> None:
        # Calls a second.
        self.rate: float | None = None
        self.held_until = 0.0
        self.started = 0
        self._next_at = 0.0
        self._has_waited = False
        self._recent: deque[Start] = deque()
        self._growth = FIRST_GROWTH
        self._period = _Stretch(0.0)
        self._since_peak = _Stretch(0.0)
        # The share of calls that the provider seems to refuse at any rate.
        self._noise = 0.0
        self._falls = 0
        self._held_at = -1.0
        # The calls that were accepted just before this hold are to set the next rate.
        self._is_measuring = False

    def wait(self, now: float) -> float:
        """The seconds until the next call may start."""
        if now < self.held_until:
            return self.held_until - now
        if self._is_measuring:
            self._end_hold(now)
        if self.rate is None or now >= self._next_at:
            return 0
        self._has_waited = True
        return self._next_at - now

    def start(self, now: float) -> Start:
        if self.rate is not None:
            self._next_at = max(self._next_at, now - SLACK) + 1 / self.rate
            self._review(now, self.rate)
            # A rate that nothing waits for has not been tried.
            if self._has_waited:
                self.rate += min(self._growth, LARGEST_STEP * self.rate) + self._noise * _step(self.rate)
        self._has_waited = False
        self.started += 1
        self._period.sent += 1
        self._since_peak.sent += 1
        start = Start(self.started, now)
        self._recent.append(start)
        while self._recent[0].at < now - WINDOW:
            self._recent.popleft()
        return start

    def hold(self, now: float, seconds: float) -> None:
        self.held_until = max(self.held_until, now + min(seconds, LONGEST_WAIT))

    def refused(self, start: Start, now: float, wait_asked: float) -> None:
        start.was_refused = True
        if wait_asked > WINDOW:
            self.hold(now, wait_asked)
        if start.at <= self._held_at:
            return  # The last hold already answers for it.
        self._period.refused += 1
        self._since_peak.refused += 1
        are_many = self._period.refused >= max(MANY_REFUSALS, LARGE_SHARE * self._period.sent)
        if self.rate is not None:
            self._growth = LEAST_GROWTH * _step(self.rate)
        if self.rate is None or are_many or wait_asked > WINDOW:
            self._is_measuring = True
            self._held_at = now
            self.hold(now, WINDOW)
        else:
            self.rate -= _step(self.rate)

    def _end_hold(self, now: float) -> None:
        """Only now are the answers in to the calls that were sent just before the hold."""
        since = self._held_at - WINDOW
        accepted = sum(start.at >= since and not start.was_refused for start in self._recent)
        # A provider that accepts nothing is down, which says nothing of its rate.
        if accepted:
            self.rate = accepted / WINDOW
        else:
            self.rate = self._period.rate or self.rate
        self._is_measuring = False
        self._noise = 0
        self._period = _Stretch(now, self.rate or 0)
        self._since_peak = _Stretch(now)

    def _review(self, now: float, rate: float) -> None:
        seconds = now - self._period.began_at
        if seconds < WINDOW or (self._period.sent < CALLS_PER_PERIOD and seconds < LONGEST_PERIOD):
            return
        if not self._period.refused:
            self._growth = min(MOST_GROWTH, 2 * self._growth)
        self._period = _Stretch(now, rate)
        self._noise *= NOISE_KEPT
        self._look_for_noise(now, rate)

    def _look_for_noise(self, now: float, rate: float) -> None:
        """At a limit, refusals end once the rate is under it. A busy provider turns away a share of any rate."""
        fall = self._since_peak
        if FALL * fall.rate <= rate <= fall.rate:
            return
        share = fall.refused / max(1, fall.sent)
        if rate < fall.rate and share < NOISIEST:
            self._falls += 1
        else:
            self._falls = 0
        if self._falls >= FALLS:
            self._noise = 2 * share
        self._since_peak = _Stretch(now, rate)


def _step(rate: float) -> float:
    return min(STEP, LARGEST_STEP * rate)
