from collections.abc import Sequence
from dataclasses import dataclass

from harness.errors import RatchetError
from harness.llm.calls import Call
from harness.text import count


class OverBudget(RatchetError):
    pass


@dataclass(frozen=True)
class Spend:
    calls: float
    tokens: float
    dollars: float

    @classmethod
    def of(cls, calls: Sequence[Call]) -> "Spend":
        """A call that the provider never answered cost nothing."""
        answered = [call for call in calls if call.finish_reason]
        return cls(
            calls=sum(call.turns for call in answered),
            tokens=sum(call.tokens for call in answered),
            dollars=sum(call.cost or 0 for call in answered),
        )

    def plus(self, other: "Spend") -> "Spend":
        return Spend(self.calls + other.calls, self.tokens + other.tokens, self.dollars + other.dollars)

    def times(self, number: float) -> "Spend":
        return Spend(self.calls * number, self.tokens * number, self.dollars * number)

    def after(self, more_calls: int) -> "Spend":
        """The expected spend if further calls are like those so far."""
        growth: float = 1
        if self.calls:
            growth += more_calls / self.calls
        return Spend(self.calls + more_calls, self.tokens * growth, self.dollars * growth)


@dataclass(frozen=True)
class Budget:
    """Limits for one job or one day. A model with no known price never reaches the dollar limit."""

    calls: int | float | None = None
    tokens: int | float | None = None
    dollars: float | None = None

    def __bool__(self) -> bool:
        return any(limit is not None for limit in (self.calls, self.tokens, self.dollars))

    def within(self, other: "Budget") -> "Budget":
        """The lower of each limit."""
        return Budget(
            calls=_lowest(self.calls, other.calls),
            tokens=_lowest(self.tokens, other.tokens),
            dollars=_lowest(self.dollars, other.dollars),
        )

    def validate(self) -> None:
        if not all(limit is None or 0 < limit < 1e15 for limit in vars(self).values()):
            raise RatchetError(
                "A budget must be above 0, and have at most 15 digits. Leave it out for no limit."
            )

    def passed_by(self, spend: Spend) -> str | None:
        """Name the limit that this spend is over, if any."""
        if self.calls is not None and spend.calls > self.calls:
            return count(int(self.calls), "call")
        if self.tokens is not None and spend.tokens > self.tokens:
            return f"{self.tokens:,} tokens"
        if self.dollars is not None and spend.dollars > self.dollars:
            return f"${self.dollars:g}"
        return None


def _lowest(*limits: float | None) -> float | None:
    return min((limit for limit in limits if limit), default=None)
