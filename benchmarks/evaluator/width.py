"""How many runs to have in flight when nobody has said: more, for as long as they do not take longer.

Runs take longer once they queue, whether at the provider or behind Ratchet's own pace for it.
"""

import math

FIRST = 8
MOST = 128
# Times the quickest round so far.
GROW_BELOW = 1.5
SHRINK_ABOVE = 3
# In seconds. A queue this short risks no deadline, and does not hold up a cancel.
HARMLESS = 10
# So that a rate limit shows itself before many calls are in flight.
SHORTEST_ROUND = 0.4


class Width:
    def __init__(self, now: float) -> None:
        self.runs = FIRST
        self._quickest = math.inf
        self._begin_round(now)

    def finished(self, seconds: float, now: float) -> None:
        """A round ends when as many runs have finished as may be in flight."""
        self._count += 1
        self._seconds += seconds
        if self._count < self.runs or now - self._began_at < SHORTEST_ROUND:
            return
        mean = self._seconds / self._count
        self._quickest = min(self._quickest, mean)
        if mean <= GROW_BELOW * self._quickest:
            self.runs = min(MOST, 2 * self.runs)
        elif mean > max(SHRINK_ABOVE * self._quickest, HARMLESS):
            if self.runs == FIRST:
                self._quickest = mean  # The cases or the model have changed.
            self.runs = max(FIRST, self.runs // 2)
        self._begin_round(now)

    def _begin_round(self, now: float) -> None:
        self._began_at = now
        self._count = 0
        self._seconds = 0.0
