"""How the cases of a file are to be marked, beyond what its rows say."""

from contextlib import suppress
from dataclasses import dataclass, replace

from benchmarks.cases import answers, json_checks, numbers
from benchmarks.cases.answers import MATCHES as MATCHES
from benchmarks.cases.checks import Check
from benchmarks.cases.models import Benchmark
from benchmarks.cases.rubric import Criterion, Rubric
from benchmarks.formats import prose
from harness.errors import RatchetError
from harness.text import as_text

CASES_READ = 1000
# The match that gives each kind of check.
_CHOSEN_KINDS = {"fields": "fields", "contains_answer": "contains", "number": "number", "choice": "choice"}


@dataclass(frozen=True)
class Marking:
    # One of `MATCHES`. Blank goes by `usual`, and else by the form of each answer.
    match: str = ""
    # A JSON Schema that every reply must fit.
    schema: str = ""
    has_scorer: bool = False
    # How the benchmark's other cases are matched, if all in one way.
    usual: str = ""
    # For the judge, on every case, with the expected answer as its reference.
    criterion: str = ""
    # One of `options.NOTATIONS`, for a file whose answers could be read in several.
    choice_by: str = ""

    @classmethod
    def like(cls, benchmark: Benchmark | None) -> "Marking":
        """Cases that join a benchmark are marked in whatever way all of its cases are."""
        if benchmark is None:
            return cls()
        rubrics = [case.rubric for case in benchmark.cases().only("benchmark", "rubric_json")[:CASES_READ]]
        return cls(
            schema=_shared({_schema_of(rubric) for rubric in rubrics}),
            has_scorer=bool(benchmark.scorer),
            usual=_usual_match([rubric for rubric in rubrics if rubric.expected]),
            criterion=_shared({_criterion_of(rubric) for rubric in rubrics}),
        )

    def with_choices(self, match: str, criterion: str) -> "Marking":
        """A match that is chosen alone takes the place of the benchmark's usual criterion."""
        if match and match not in MATCHES:
            raise RatchetError(f"The match must be one of: {', '.join(MATCHES)}.")
        usual = "" if match else self.criterion
        return replace(self, match=match, criterion=criterion.strip() or usual)

    @property
    def needs_no_answer(self) -> bool:
        return self.has_scorer or bool(self.schema or self.criterion)

    def applied(self, rubric: Rubric, question: str = "", *, is_guessed: bool = True) -> Rubric:
        """Without `is_guessed`, the rubric says itself how its answer is checked."""
        if self.criterion:
            rubric = self._with_criterion(rubric, question)
        elif self.match:
            rubric = answers.rematched(rubric, self.match, question)
        elif is_guessed:
            rubric = self._as_usual(rubric, question)
        if self.schema and not any(check.kind == "schema" for check in rubric.checks):
            rubric = Rubric(
                [*rubric.checks, Check("schema", as_text(json_checks.parsed(self.schema)))], rubric.criteria
            )
        return rubric.with_scorer() if self.has_scorer else rubric

    def _with_criterion(self, rubric: Rubric, question: str) -> Rubric:
        """With a match as well, the case has both that check and the criterion."""
        criterion = Criterion(self.criterion, prose.maximum(self.criterion, unstated=1))
        judged = answers.judged(rubric, criterion)
        match = self.match or self.usual
        if match in ("", "judge"):
            return judged
        return Rubric(answers.rematched(rubric, match, question).checks, judged.criteria)

    def _as_usual(self, rubric: Rubric, question: str) -> Rubric:
        if self.has_scorer and not self.usual:
            return rubric
        guessed = answers.guessed(rubric, question)
        answer = guessed.answer_check
        if self.usual == "equals":
            is_plain_number = answer and answer.kind == "number" and guessed.expected == rubric.expected
            return rubric if is_plain_number else guessed
        is_clear = answer and answer.kind in ("number", "choice") and self.usual in ("number", "choice")
        if self.usual and not is_clear:
            with suppress(RatchetError):
                return answers.rematched(rubric, self.usual, question)
        return guessed


def _usual_match(rubrics: list[Rubric]) -> str:
    kind = _shared({rubric.answer_check.kind if rubric.answer_check else "judge" for rubric in rubrics})
    if kind == "equals" and any(numbers.is_quantity(rubric.expected) for rubric in rubrics):
        return "equals"
    return "judge" if kind == "judge" else _CHOSEN_KINDS.get(kind, "")


def _shared(texts: set[str]) -> str:
    return texts.pop() if len(texts) == 1 else ""


def _schema_of(rubric: Rubric) -> str:
    return next((check.value for check in rubric.checks if check.kind == "schema" and not check.negate), "")


def _criterion_of(rubric: Rubric) -> str:
    texts = [
        criterion.text.partition(answers.ALSO_RIGHT)[0]
        for criterion in rubric.criteria
        if criterion.reference
    ]
    return next((text for text in texts if text != answers.AGREES), "")
