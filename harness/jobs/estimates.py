"""What a job is likely to spend."""

from dataclasses import dataclass

from harness.llm.prices import price_of
from harness.text import count, money

CHARACTERS_PER_TOKEN = 4
USUAL_REPLY_TOKENS = 200
UNPRICED = "at an unknown price"


@dataclass(frozen=True)
class Estimate:
    calls: float = 0
    dollars: float | None = 0

    @classmethod
    def of_call(cls, model: str, characters: float, reply_tokens: float = USUAL_REPLY_TOKENS) -> "Estimate":
        price = price_of(model)
        if price is None:
            return cls(calls=1, dollars=None)
        return cls(calls=1, dollars=price.of(characters / CHARACTERS_PER_TOKEN, reply_tokens))

    def __add__(self, other: "Estimate") -> "Estimate":
        calls = self.calls + other.calls
        if self.dollars is None or other.dollars is None:
            return Estimate(calls, None)
        return Estimate(calls, self.dollars + other.dollars)

    def __mul__(self, times: float) -> "Estimate":
        calls = self.calls * times
        if not self.dollars:
            return Estimate(calls, self.dollars)
        return Estimate(calls, self.dollars * times)

    def __str__(self) -> str:
        calls = count(round(self.calls), "call")
        if self.dollars is None:
            return f"{calls}, {UNPRICED}"
        if self.dollars == 0:
            return f"{calls}, at no cost"
        rounded = float(f"{self.dollars:.2g}")
        return f"{calls}, for roughly {money(rounded)}"
