"""A provider's counts of tokens."""

from dataclasses import dataclass
from typing import Any

# Of one call, each way. A run of a hundred such turns still fits the database's columns.
MOST_TOKENS = 10_000_000


@dataclass(frozen=True)
class Usage:
    """All zero when it is unknown. The last three are parts of the first two."""

    input: int = 0
    output: int = 0
    cached: int = 0
    put_in_cache: int = 0
    reasoning: int = 0

    @property
    def total(self) -> int:
        return self.input + self.output

    @classmethod
    def read(cls, given: Any) -> "Usage":
        """From OpenAI's `usage` object. A count that cannot be right is unknown."""
        given = _object(given)
        read = _count(given.get("prompt_tokens") or 0)
        written = _count(given.get("completion_tokens") or 0)
        if read is None or written is None:
            return cls()
        of_input = _object(given.get("prompt_tokens_details"))
        cached = _part(of_input.get("cached_tokens") or given.get("prompt_cache_hit_tokens"), read)
        put_in_cache = of_input.get("cache_creation_tokens") or of_input.get("cache_write_tokens")
        # Gemini and xAI leave thinking out of the completion's count, and bill it.
        unlisted = (_count(given.get("total_tokens")) or 0) - read - written
        if unlisted > 0 and read:
            written += unlisted
        else:
            unlisted = 0
        reasoning = _part(_object(given.get("completion_tokens_details")).get("reasoning_tokens"), written)
        return cls(read, written, cached, _part(put_in_cache, read - cached), reasoning or unlisted)


def _object(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _count(value: Any) -> int | None:
    if type(value) in (int, float) and 0 <= value <= MOST_TOKENS and value == int(value):
        return int(value)
    return None


def _part(value: Any, whole: int) -> int:
    count = _count(value) or 0
    return count if count <= whole else 0
