"""What waits to be sent, and in which order. It has no lock of its own."""

from __future__ import annotations

import heapq
import itertools
import time
from collections import OrderedDict, deque
from dataclasses import dataclass, field

# Past this many, a conversation's replies go side by side. One at a time, they would never catch up.
LONGEST_LINE = 500


@dataclass(frozen=True)
class Item:
    """A report, or feedback."""

    reply_id: str
    path: str
    body: bytes
    # None for feedback.
    conversation: str | None = None


@dataclass(eq=False)
class Group:
    """The items about one reply. They go one at a time, so feedback never passes its report."""

    reply_id: str
    number: int
    # The conversation in whose line it stands, if it does.
    line: str | None
    items: deque[Item] = field(default_factory=deque)
    failures: int = 0


class SendQueue:
    """A conversation's replies go in order, since Ratchet shows the judge the earlier ones as context."""

    def __init__(self) -> None:
        self.groups: OrderedDict[str, Group] = OrderedDict()
        self.lines: dict[str, deque[Group]] = {}
        # A heap of the groups that are neither being sent nor behind another, by when they are due.
        self.ready: list[tuple[float, int, Group]] = []
        self.numbers = itertools.count()
        self.count = 0
        self.bytes = 0

    def add(self, item: Item) -> None:
        self.count += 1
        self.bytes += len(item.body)
        if item.reply_id in self.groups:
            self.groups[item.reply_id].items.append(item)
            return
        group = Group(item.reply_id, next(self.numbers), item.conversation, deque([item]))
        self.groups[item.reply_id] = group
        if group.line is not None and len(self.lines.get(group.line, ())) >= LONGEST_LINE:
            group.line = None
        if group.line is not None:
            self.lines.setdefault(group.line, deque()).append(group)
        if group.line is None or self.lines[group.line][0] is group:
            self.schedule(group)

    def schedule(self, group: Group, delay: float = 0) -> None:
        heapq.heappush(self.ready, (time.monotonic() + delay, group.number, group))

    def next_due_at(self) -> float | None:
        return self.ready[0][0] if self.ready else None

    def take(self) -> Group:
        return heapq.heappop(self.ready)[2]

    def remove(self, group: Group, count: int) -> None:
        """The first items of a group that was taken."""
        for _ in range(count):
            self.count -= 1
            self.bytes -= len(group.items.popleft().body)
        group.failures = 0
        self.leave_line(group)
        if group.items:
            self.schedule(group)
        else:
            del self.groups[group.reply_id]

    def leave_line(self, group: Group) -> None:
        """Let the conversation's next reply go."""
        if group.line is None:
            return
        line = self.lines[group.line]
        line.popleft()
        if line:
            self.schedule(line[0])
        else:
            del self.lines[group.line]
        group.line = None

    def holds(self, group: Group) -> bool:
        return self.groups.get(group.reply_id) is group

    def has_any_before(self, number: int) -> bool:
        return bool(self.groups) and next(iter(self.groups.values())).number < number
