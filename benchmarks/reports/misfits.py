"""A score near 0 that comes from how the replies are checked, and not from the replies."""

from dataclasses import dataclass

from benchmarks.cases import answers, choices
from benchmarks.cases.checks import Check
from benchmarks.cases.models import Case
from benchmarks.evaluator.models import Evaluation, Run
from harness.errors import RatchetError

NEAR_ZERO = 20
MOST_RUNS = 200
LONGEST_REPLY = 20_000
# The strictest first, each with what it does.
FITTING = {
    "equals": "Check for the final answer alone",
    "fields": "Check field by field",
    "choice": "Check which choice is picked",
    "number": "Check the number by value",
    "contains": "Check that the reply contains the answer",
}


@dataclass(frozen=True)
class Misfit:
    match: str
    passing: int
    runs: int

    @property
    def remedy(self) -> str:
        return FITTING[self.match]

    @property
    def finding(self) -> str:
        return (
            f"The score is near 0, yet {self.passing:,} of the {self.runs:,} replies that were read contain the expected "
            "answer. The check may not fit these replies."
        )

    def __str__(self) -> str:
        return f"{self.finding} They would pass with --match {self.match}."


def of(evaluation: Evaluation) -> Misfit | None:
    """The strictest check that most of its failed replies would pass, and that no other betters by much."""
    if evaluation.version is None or evaluation.percent is None or evaluation.percent > NEAR_ZERO:
        return None
    scored = evaluation.runs.filter(state=Run.State.SCORED).exclude(trace=None).order_by("number", "case_id")
    runs = list(scored.values_list("case_id", "trace__reply", "marks")[:MOST_RUNS])
    cases = Case.objects.defer("attachments").in_bulk([case for case, _, _ in runs])
    failed = [(cases[pk], reply) for pk, reply, marks in runs if _missed_the_answer(cases[pk], marks)]
    passing = {match: sum(_would_pass(case, reply, match) for case, reply in failed) for match in FITTING}
    best = max(passing.values())
    if 2 * best <= len(runs):
        return None
    match = next(match for match in FITTING if passing[match] >= 0.9 * best)
    return Misfit(match, passing[match], len(runs))


def _missed_the_answer(case: Case, marks: list[dict[str, float]]) -> bool:
    answer = case.rubric.answer_check
    return any(
        item is answer and not mark["points"] for item, mark in zip(case.rubric.items, marks, strict=False)
    )


def _would_pass(case: Case, reply: str, match: str) -> bool:
    try:
        check = answers.rematched(case.rubric, match, case.input).answer_check
    except RatchetError:
        return False
    return bool(check and _can_be_trusted(check, case) and check.passes(reply[-LONGEST_REPLY:]))


def _can_be_trusted(check: Check, case: Case) -> bool:
    """A reply may hold a letter, or repeat a choice, without picking it."""
    old = case.rubric.answer_check
    is_choice = bool(old and old.kind == "choice") or bool(
        choices.letters_in(check.value) and len(check.value) < 4
    )
    return check.kind != "contains_answer" or not is_choice
