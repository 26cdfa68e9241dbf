"""A case's private half: what earns points."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

from benchmarks.cases.checks import CHECKS, Check
from harness.errors import RatchetError

MOST_ITEMS = 50
MOST_POINTS = 1_000_000


@dataclass(frozen=True)
class Criterion:
    """Something that the judge marks, from 0 to `points`. A rubric in free prose is one of these."""

    text: str
    points: float = 1


@dataclass(frozen=True)
class Rubric:
    checks: list[Check] = field(default_factory=list)
    criteria: list[Criterion] = field(default_factory=list)

    @classmethod
    def expecting(cls, answer: str) -> "Rubric":
        return cls([Check("equals", answer)])

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Rubric":
        return cls(
            [Check(**check) for check in data.get("checks", [])],
            [Criterion(**criterion) for criterion in data.get("criteria", [])],
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "checks": [
                vars(check) | {"points": float(check.points), "tolerance": float(check.tolerance)}
                for check in self.checks
            ],
            "criteria": [
                {"text": criterion.text, "points": float(criterion.points)} for criterion in self.criteria
            ],
        }

    @property
    def items(self) -> list[Check | Criterion]:
        return [*self.checks, *self.criteria]

    @property
    def points(self) -> float:
        return math.fsum(item.points for item in self.items)

    @property
    def expected(self) -> str:
        """The whole right answer, where a check gives one. It is all that the optimizer may see of a rubric."""
        for check in self.checks:
            is_answer = check.kind in CHECKS and check.rules.is_answer
            if is_answer and check.value and not (check.negate or check.file):
                return check.value
        return ""

    def with_expected(self, answer: str) -> "Rubric":
        """This rubric with another expected answer, and all else as it is."""
        if not answer:
            return self
        old = self.expected
        if answer == old:
            return self
        if not old:
            return Rubric([Check("equals", answer), *self.checks], self.criteria)
        checks = []
        for check in self.checks:
            if check.value == old and not check.negate:
                checks.append(replace(check, value=answer))
            else:
                checks.append(check)
        return Rubric(checks, self.criteria)

    def validate(self) -> None:
        if not self.items:
            raise RatchetError("A case needs an expected answer, a check or a judged criterion.")
        if len(self.items) > MOST_ITEMS:
            raise RatchetError(f"A rubric may have at most {MOST_ITEMS} checks and criteria.")
        if not all(0 < item.points <= MOST_POINTS for item in self.items):
            raise RatchetError(f"Points must be above 0 and at most {MOST_POINTS:,}.")
        if not all(criterion.text.strip() for criterion in self.criteria):
            raise RatchetError("A judged criterion needs some text.")
        for check in self.checks:
            check.validate()
