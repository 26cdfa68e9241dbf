"""How fast to start calls to one model, learned from its refusals. The time is passed in, so this is plain numbers.

Until a call is refused there is no limit. Then the rate is set just under what the provider accepted, and it
rises again, slowly at first, for as long as nothing is refused.
"""

from collections import deque
from dataclasses import dataclass

from harness.llm.calls import LONGEST_WAIT

# The shortest time over which a rate is measured, and so the shortest hold.
WINDOW = 1.0
# The rate is reviewed after this many calls, or after this many seconds with fewer.
CALLS_PER_PERIOD = 20
LONGEST_PERIOD = 5.0
HEADROOM = 0.98
# A period that has this many refusals, and this share of them, ends at once in a hold.
MANY_REFUSALS = 3
LARGE_SHARE = 0.25
# A timer that fires late may be made up for, by this many seconds.
SLACK = 0.05


@dataclass
class Start:
    number: int
    at: float
    was_refused: bool = False


@dataclass
class _Period:
    began_at: float
    sent: int = 0
    refused: int = 0
    has_waited: bool = False


class Pace:
    def __init__(self) -> None:
        # Calls a second.
        self.rate: float | None = None
        self.held_until = 0.0
        self.started = 0
        self._next_at = 0.0
        self._recent: deque[Start] = deque()
        self._period = _Period(0.0)
        self._growth = 0.0
        self._cut_at = 0.0
        self._was_just_cut = False
        # During a hold: the time from which accepted calls count towards the next rate, and its length.
        self._measuring: tuple[float, float] | None = None

    def wait(self, now: float) -> float:
        """The seconds until the next call may start."""
        if now < self.held_until:
            return self.held_until - now
        if self._measuring:
            self._end_hold(now, *self._measuring)
        if self.rate is None or now >= self._next_at:
            return 0
        self._period.has_waited = True
        return self._next_at - now

    def start(self, now: float) -> Start:
        if self.rate is not None:
            self._review(now, self.rate)
            self._next_at = max(self._next_at, now - SLACK) + 1 / self.rate
        self.started += 1
        self._period.sent += 1
        start = Start(self.started, now)
        self._recent.append(start)
        while self._recent[0].at < now - LONGEST_WAIT:
            self._recent.popleft()
        return start

    def hold(self, now: float, seconds: float) -> None:
        self.held_until = max(self.held_until, now + min(seconds, LONGEST_WAIT))

    def refused(self, start: Start, now: float, wait_asked: float) -> None:
        start.was_refused = True
        if wait_asked > WINDOW:
            self.hold(now, wait_asked)
        if start.at <= self._cut_at:
            return  # The last cut already answers for it.
        period = self._period
        period.refused += 1
        are_many = period.refused >= max(MANY_REFUSALS, LARGE_SHARE * period.sent)
        if self.rate is None or are_many or wait_asked > WINDOW:
            seconds = min(max(WINDOW, wait_asked), LONGEST_WAIT)
            self.hold(now, seconds)
            self._cut_at = now
            self._measuring = (now - seconds, seconds)

    def _end_hold(self, now: float, since: float, seconds: float) -> None:
        """Only now are the answers in to the calls that were sent just before the hold."""
        self._measuring = None
        accepted = sum(start.at >= since and not start.was_refused for start in self._recent)
        # A provider that accepts nothing is down, which says nothing of its rate.
        if accepted:
            self.rate = HEADROOM * accepted / seconds
        self._growth = 0
        self._was_just_cut = False
        self._period = _Period(now)

    def _review(self, now: float, rate: float) -> None:
        period = self._period
        seconds = now - period.began_at
        if seconds < WINDOW or (period.sent < CALLS_PER_PERIOD and seconds < LONGEST_PERIOD):
            return
        self._period = _Period(now)
        if not period.has_waited or not period.sent:
            return  # Something else kept the calls back, so the rate was not tried.
        # Refusals that go on after a cut are not about our rate. A busy provider turns away a share of everyone's.
        if period.refused and not self._was_just_cut:
            self.rate = HEADROOM * rate * max(1 - period.refused / period.sent, 1 - LARGE_SHARE)
            self._growth = 0
            self._cut_at = now
        else:
            # First by half a call in each period, and then by twice as much each time.
            self._growth = min(1, max(0.5 / period.sent, 2 * self._growth))
            self.rate = rate * (1 + self._growth)
        self._was_just_cut = period.refused > 0
