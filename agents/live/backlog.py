"""The replies that wait for a score."""

from dataclasses import dataclass

from django.utils.timezone import now

from agents.models import Agent, Reply

# An older backlog is more than the judge's usual delay.
LATE_SECONDS = 120


@dataclass(frozen=True)
class Backlog:
    replies: int = 0
    # Since the oldest was given.
    seconds: float = 0

    @classmethod
    def of(cls, agent: Agent) -> "Backlog":
        waiting = agent.replies.filter(state=Reply.State.WAITING)
        oldest = waiting.order_by("pk").values_list("created_at", flat=True).first()
        if oldest is None:
            return cls()
        return cls(waiting.count(), max(0, (now() - oldest).total_seconds()))

    @property
    def milliseconds(self) -> int:
        return 1000 * max(1, round(self.seconds))

    @property
    def is_late(self) -> bool:
        return self.seconds > LATE_SECONDS
