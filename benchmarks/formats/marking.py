"""How the cases of a file are to be marked, beyond what its rows say."""

from contextlib import suppress
from dataclasses import dataclass

from benchmarks.cases import json_checks
from benchmarks.cases.checks import Check
from benchmarks.cases.models import Benchmark
from benchmarks.cases.rubric import Rubric
from harness.errors import RatchetError
from harness.text import as_text

MATCHES = {"equals": "As a whole", "fields": "Field by field, one point each"}
CASES_READ = 1000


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
        """Cases that join a benchmark are marked in whatever way all of its cases are."""
        if benchmark is None:
            return cls()
        rubrics = [case.rubric for case in benchmark.cases().only("benchmark", "rubric_json")[:CASES_READ]]
        answers = {rubric.answer_check.kind for rubric in rubrics if rubric.answer_check}
        schemas = {_schema_of(rubric) for rubric in rubrics}
        shared = schemas.pop() if len(schemas) == 1 else ""
        return cls(schema=shared, has_scorer=bool(benchmark.scorer), has_fields=answers == {"fields"})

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


def _schema_of(rubric: Rubric) -> str:
    return next((check.value for check in rubric.checks if check.kind == "schema" and not check.negate), "")
