"""What the checks on a text, a number or a choice compare. `checks.py` has their kinds."""

from decimal import Decimal
from typing import TYPE_CHECKING

from benchmarks.cases import choices, first_checks, numbers, wording
from harness.errors import RatchetError
from harness.text import trim

if TYPE_CHECKING:
    from benchmarks.cases.checks import Check


def equals(check: "Check", text: str, value: str) -> bool:
    """The same text, ignoring outer space and one final full stop."""
    if check.exact:
        return check.cased(text) == check.cased(value)
    return check.cased(_bare(check.plain(text))) == check.cased(_bare(check.plain(value)))


def contains_answer(check: "Check", text: str, value: str) -> bool:
    """As whole words. A number may be written in any way."""
    if numbers.is_quantity(value):
        return numbers.value_of(value) in map(numbers.value_of, numbers.amounts_in(text))
    return wording.holds_words(
        " ".join(check.cased(text).split()), " ".join(check.cased(_bare(value)).split())
    )


def has_final_answer(check: "Check", text: str, value: str) -> bool:
    """What it boxes, else what it announces as the answer, else all of it. Spacing makes no difference."""
    given = wording.boxed(text) or next(iter(wording.announced(text)), text)
    return check.cased(wording.as_formula(given)) == check.cased(wording.as_formula(value))


def choice_problem(check: "Check", text: str, value: str) -> str:
    picked = choices.picked(text, check.choices)
    if picked == choices.letters_in(value):
        return ""
    return f"It picked {', '.join(sorted(picked))}." if picked else "It did not clearly pick a choice."


def is_number(check: "Check", text: str, value: str) -> bool:
    """The number that the text gives as its answer is within the tolerance of the value."""
    given = first_checks.last_number(text) if check.version == 1 else numbers.given_in(text)
    wanted = numbers.value_of(value)
    if given is None or wanted is None:
        return False
    tolerance = Decimal(str(check.tolerance))
    return given == wanted or (tolerance > 0 and wanted - tolerance <= given <= wanted + tolerance)


def validate_number(value: str) -> None:
    if numbers.value_of(value) is None:
        raise RatchetError(f"“{trim(value, 60)}” is not a number. Write it like 1234.5.")


def _bare(text: str) -> str:
    text = text.strip()
    return text[:-1].rstrip() if len(text) > 1 and text[-1] in ".。" else text
