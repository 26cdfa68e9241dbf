"""What the sender of a request is told about its spans."""

from collections import Counter
from dataclasses import dataclass, field

from harness.text import count

MOST_REASONS = 5


@dataclass
class Outcome:
    # How many spans, by the reason.
    rejected: Counter[str] = field(default_factory=Counter)
    warnings: set[str] = field(default_factory=set)

    @property
    def message(self) -> str:
        reasons = self.rejected.most_common(MOST_REASONS)
        rejections = [f"{count(spans, 'span')} rejected: {reason}" for reason, spans in reasons]
        return " ".join([*rejections, *sorted(self.warnings)])
