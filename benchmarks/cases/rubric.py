"""A case's private half: what earns points."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

from benchmarks.cases import json_checks, numbers
from benchmarks.cases.checks import CHECKS, Check
from harness.errors import RatchetError
from harness.stats.intervals import TINY

MOST_ITEMS = 50
MOST_POINTS = 1_000_000
LONGEST_NAME = 100
# The kind of check that hands each kind of expected answer to the benchmark's scorer.
FOR_SCORER = {"equals": "scorer", "number": "scorer", "choice": "scorer", "json": "scorer_json"}
# Left out where they are blank, so that a rubric without them is stored as it always was.
_OPTIONAL = ("name", "exact", "choices", "reference", "threshold")


@dataclass(frozen=True)
class Criterion:
    """Something that the judge marks, from 0 to `points`. A rubric in free prose is one of these."""

    text: str
    points: float = 1
    name: str = ""
    # The expected answer, which the judge is given to compare the reply with.
    reference: str = ""
    # A share from 0 to 1. With one, a mark that reaches it earns all the points, and any other none.
    threshold: float = 0

    def earned(self, mark: float) -> float:
        if not self.threshold:
            return mark
        return self.points if mark / self.points >= self.threshold - TINY else 0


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
            "checks": [_stored(check) | {"tolerance": float(check.tolerance)} for check in self.checks],
            "criteria": [_stored(criterion) for criterion in self.criteria],
        }

    @property
    def items(self) -> list[Check | Criterion]:
        """In the order of a run's marks: the checks, what the benchmark's scorer marks, and the criteria."""
        return [*sorted(self.checks, key=lambda check: check.is_for_scorer), *self.criteria]

    @property
    def points(self) -> float:
        return math.fsum(item.points for item in self.items)

    @property
    def expected(self) -> str:
        """The whole right answer, where there is one. It is all that the optimizer may see of a rubric."""
        if self.answer_check:
            return self.answer_check.value
        return next((criterion.reference for criterion in self.criteria if criterion.reference), "")

    @property
    def answer_check(self) -> Check | None:
        for check in self.checks:
            is_answer = check.kind in CHECKS and check.rules.is_answer
            if is_answer and check.value and not (check.negate or check.file):
                return check
        return None

    @property
    def expected_value(self) -> Any:
        """For a scorer: text, a list of texts that are each right, JSON if it was given as JSON, or None."""
        check = self.answer_check
        if check is None:
            return self.expected or None
        if check.kind in ("json", "fields", "scorer_json"):
            return json_checks.parsed(check.value)
        return [check.value, *check.others] if check.others else check.value

    @property
    def needs_scorer(self) -> bool:
        return any(check.is_for_scorer for check in self.checks)

    def with_scorer(self) -> "Rubric":
        """The scorer takes the place of a plain comparison with the expected answer, or else is one more check."""
        if self.needs_scorer:
            return self
        answer = self.answer_check
        if answer is None or answer.kind not in FOR_SCORER or answer.match_case or answer.tolerance:
            return Rubric([*self.checks, Check("scorer", "")], self.criteria)
        return self._with_check(answer, replace(answer, kind=FOR_SCORER[answer.kind]))

    def without_scorer(self) -> "Rubric":
        kept = [check for check in self.checks if check.value or not check.is_for_scorer]
        return Rubric([replace(check, kind=_kind_without_scorer(check)) for check in kept], self.criteria)

    def by_field(self) -> "Rubric":
        """With one point for each field of the expected answer."""
        answer = self.answer_check
        if answer is None or answer.kind == "fields":
            return self
        return self._with_check(answer, fields_check(answer.value, answer.name))

    def _with_check(self, old: Check, new: Check) -> "Rubric":
        return Rubric([new if check is old else check for check in self.checks], self.criteria)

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
                checks.append(with_value(check, answer))
            else:
                checks.append(check)
        criteria = [
            replace(item, reference=answer) if item.reference == old else item for item in self.criteria
        ]
        return Rubric(checks, criteria)

    def with_answer(self, new: "Rubric") -> "Rubric":
        """The expected answer is checked as in `new`, and all else stays."""
        old = self.answer_check
        others = [check for check in self.checks if check is not old]
        criteria = [criterion for criterion in self.criteria if not criterion.reference]
        if old and new.checks and new.checks[0].kind != "fields":
            points = 1 if old.kind == "fields" else old.points
            changed = self._with_check(old, replace(new.checks[0], points=points, name=old.name))
            return Rubric(changed.checks, new.criteria + criteria)
        return Rubric(new.checks + others, new.criteria + criteria)

    def validate(self) -> None:
        if not self.items:
            raise RatchetError("A case needs an expected answer, a check or a judged criterion.")
        if len(self.items) > MOST_ITEMS:
            raise RatchetError(f"A rubric may have at most {MOST_ITEMS} checks and criteria.")
        if not all(0 < item.points <= MOST_POINTS for item in self.items):
            raise RatchetError(f"Points must be above 0 and at most {MOST_POINTS:,}.")
        if not all(criterion.text.strip() for criterion in self.criteria):
            raise RatchetError("A judged criterion needs some text.")
        if not all(0 <= criterion.threshold <= 1 for criterion in self.criteria):
            raise RatchetError("A criterion's threshold must be from 0 to 1.")
        if any(len(item.name) > LONGEST_NAME for item in self.items):
            raise RatchetError(f"A check's name may have at most {LONGEST_NAME} characters.")
        for_scorer = [check for check in self.checks if check.is_for_scorer]
        if len(for_scorer) > 1 or any(check.negate or check.file for check in for_scorer):
            raise RatchetError("A case can use the scorer once, on the reply, and without “Must not”.")
        for check in self.checks:
            check.validate()


def name_of(item: Check | Criterion) -> str:
    """What its results are added up under. It holds no value and no criterion's text."""
    if item.name:
        return item.name
    if isinstance(item, Criterion):
        return "Judged criteria"
    label = "Your scorer" if item.is_for_scorer else item.rules.label
    return f"Not: {label}" if item.negate else label


def fields_check(expected: str, name: str = "") -> Check:
    return Check("fields", expected, len(json_checks.fields_in(expected)), name=name)


def with_value(check: Check, value: str) -> Check:
    """A check that gave one point for each field still does."""
    points = check.points
    if check.kind == "fields" and points == fields_check(check.value).points:
        points = fields_check(value).points
    return replace(check, value=value, points=points)


def _kind_without_scorer(check: Check) -> str:
    if check.kind == "scorer_json":
        return "json"
    if check.kind != "scorer":
        return check.kind
    if check.choices:
        return "choice"
    return "number" if all(map(numbers.is_quantity, (check.value, *check.others))) else "equals"


def _stored(item: Check | Criterion) -> dict[str, Any]:
    stored = vars(item) | {"points": float(item.points)}
    return {
        name: value
        for name, value in stored.items()
        if name != "version" and (value or name not in _OPTIONAL)
    }
