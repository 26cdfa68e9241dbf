"""How the cases of a file are to be marked, beyond what its rows say."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from benchmarks.cases import json_checks
from benchmarks.cases.checks import Check
from benchmarks.cases.models import Benchmark
from benchmarks.cases.rubric import Rubric
from harness.errors import RatchetError
from harness.text import as_text

MATCHES = {"equals": "As a whole", "fields": "Field by field, one point each"}
YES = ("true", "yes", "y", "1", "x")
NO = ("", "false", "no", "n", "0")


@dataclass(frozen=True)
class Marking:
    # One of `MATCHES`. Blank goes by `has_fields`.
    match: str = ""
    # A JSON Schema that every reply must fit.
    schema: str = ""
    has_scorer: bool = False
    has_fields: bool = False

    @classmethod
    def like(cls, benchmark: Benchmark | None) -> "Marking":
        """Cases that join a benchmark are marked as its first case is."""
        if benchmark is None:
            return cls()
        first = benchmark.cases().first()
        values = {check.kind: check.value for check in first.rubric.checks} if first else {}
        return cls(
            has_scorer=bool(benchmark.scorer), has_fields="fields" in values, schema=values.get("schema", "")
        )

    @property
    def needs_no_answer(self) -> bool:
        return self.has_scorer or bool(self.schema)

    def applied(self, rubric: Rubric) -> Rubric:
        if self.match == "fields":
            rubric = rubric.by_field()
        elif self.has_fields and not self.match:
            with suppress(RatchetError):
                rubric = rubric.by_field()
        if self.schema and not any(check.kind == "schema" for check in rubric.checks):
            rubric = Rubric(
                [*rubric.checks, Check("schema", as_text(json_checks.parsed(self.schema)))], rubric.criteria
            )
        return rubric.with_scorer() if self.has_scorer else rubric


def calls_checks(given: Any, in_order: Any) -> list[Check]:
    """`given` is the calls, or an object with `calls` and `ordered`. An empty list expects that nothing is called."""
    if given is None:
        return []
    if isinstance(given, dict) and "calls" in given:
        if given.keys() - {"calls", "ordered", "in_order"}:
            raise RatchetError("Beside `calls`, the expected calls may have only `ordered`.")
        in_order = given.get("ordered", given.get("in_order", in_order))
        given = given["calls"]
    answer = as_text(in_order).strip().casefold()
    if answer not in YES + NO:
        raise RatchetError("Say whether the calls must come in order with true or false.")
    kind = "calls_in_order" if answer in YES else "calls"
    return [Check(kind, as_text(json_checks.expected_calls(given)))]
