"""How an expected answer is checked: as its form suggests, or as a person says."""

import re
from dataclasses import replace
from string import ascii_uppercase as LETTERS

from benchmarks.cases import choices, json_checks, numbers, wording
from benchmarks.cases.checks import Check
from benchmarks.cases.rubric import Criterion, Rubric
from harness.errors import RatchetError
from harness.text import as_text, trim

MATCHES = {
    "equals": "Equals: the reply is the answer",
    "contains": "Contains: it has the answer in it",
    "number": "Number: it gives that number",
    "choice": "Choice: it picks that letter",
    "fields": "Fields: one point for each in the JSON",
    "judge": "Judge: it agrees with the answer",
}
AGREES = (
    "The reply gives the same answer as the reference answer, in any wording, and does not contradict it."
)
ALSO_RIGHT = "\nThese answers are as right as the reference answer: "
# In words.
LONGEST_FINAL = 4
_LATEX = re.compile(r"\\(?:[dt]?frac|sqrt|pi|text|left|begin|infty|circ|cdot|times|pm|log|sin|cos)(?![a-z])")
# Such as "A) ", "(b) " or "C. ".
_LISTED_LETTER = re.compile(r"(?<!\S)\(?([A-Za-z])(?: ?\) ?|[.:] )")


def final_answer(solution: str) -> str:
    r"""What a worked solution ends in: "#### 84", \boxed{84} or "The answer is 84". Blank for any other text."""
    if solution.isalnum() or "#### ####" in solution:  # One word, or a masked number.
        return ""
    before, marker, rest = solution.strip().rpartition("####")
    is_last_line = marker and not before[-1:].strip() and "\n" not in rest
    if is_last_line and len(rest.split()) <= LONGEST_FINAL:
        return rest.strip()
    if box := wording.boxed(solution):
        return box.strip()
    last_line = solution.strip().rpartition("\n")[2]
    stated = wording.undecorated(next(iter(wording.announced(last_line)), ""))
    return stated if numbers.is_quantity(stated) else ""


def listed_choices(question: str) -> list[str]:
    """The choices that a text letters itself, as in "Pick one: A) wool B) tin"."""
    run: list[re.Match[str]] = []
    found: list[re.Match[str]] = []
    for label in _LISTED_LETTER.finditer(question):
        position = LETTERS.index(label[1].upper())
        if position == 0:
            run = [label]
        elif position == len(run):
            run.append(label)
            found = run
    ends = [label.start() for label in found[1:]] + [len(question)]
    texts = [question[label.end() : end] for label, end in zip(found, ends, strict=False)]
    return [text.strip().partition("\n")[0].strip(" ,;\r") for text in texts]


def choice_check(letters: choices.Picked, texts: list[str]) -> Check:
    # One to a line is how the case form edits them.
    one_line = [" ".join(text.split()) or "(blank)" for text in texts]
    return Check("choice", ", ".join(sorted(letters)), choices=one_line)


def guessed(rubric: Rubric, question: str) -> Rubric:
    """In place of a plain equals check, the one that its answer calls for."""
    old = rubric.answer_check
    if old is None or old.kind != "equals" or old.match_case:
        return rubric
    finals = _finals(old)
    new = None
    if not old.others and (texts := listed_choices(question)) and not _is_an_order(finals[0], texts):
        new = _as_choice(finals[0], texts)
    if new is None and all(map(numbers.is_quantity, finals)):
        new = _check("number", finals)
    if new is None and (finals != [old.value, *old.others] or _LATEX.search(old.value)):
        new = _check("final_answer", finals)
    return rubric.with_answer(Rubric([new])) if new else rubric


def _is_an_order(answer: str, texts: list[str]) -> bool:
    """Such as "B, C, A", for a question that asks to sort its lettered items."""
    letters = choices.letters_in(answer)
    as_written = [letter for letter in re.findall(r"\b[A-Z]\b", answer.upper()) if letter in letters]
    return len(letters) == len(texts) or as_written != sorted(as_written)


def rematched(rubric: Rubric, match: str, question: str) -> Rubric:
    """The rubric with its expected answer checked in this way. Raise RatchetError if it cannot be."""
    if not rubric.expected:
        return rubric
    old = rubric.answer_check or Check("equals", rubric.expected)
    if old.is_for_scorer:
        raise RatchetError("Its expected answer is for the benchmark's scorer.")
    if match == "judge":
        return judged(rubric, Criterion(AGREES)) if rubric.answer_check else rubric
    if match == "fields":
        return (rubric if rubric.answer_check else rubric.with_answer(Rubric([old]))).by_field()
    new = {"equals": _equals, "contains": _contains, "number": _number, "choice": _choice}[match](
        old, question
    )
    return rubric.with_answer(Rubric([new]))


def judged(rubric: Rubric, criterion: Criterion) -> Rubric:
    """The criterion takes the place of the check on the expected answer, which becomes its reference."""
    return rubric.with_answer(Rubric(criteria=[referring(criterion, rubric)]))


def referring(criterion: Criterion, rubric: Rubric) -> Criterion:
    answer = rubric.answer_check
    if answer is None:
        return replace(criterion, reference=rubric.expected)
    if answer.choices:
        return replace(
            criterion, reference=f"{answer.value}) {choices.spelt_out(answer.value, answer.choices)}"
        )
    text = criterion.text
    if answer.others:
        text += ALSO_RIGHT + as_text(answer.others)
    return replace(criterion, text=text, reference=answer.value)


def _equals(old: Check, question: str) -> Check:
    if old.kind in ("json", "fields"):
        return Check("json", old.value)
    return _check("equals", _finals(old))


def _contains(old: Check, question: str) -> Check:
    return _check("contains_answer", _plain_answers(old))


def _number(old: Check, question: str) -> Check:
    if old.kind == "number":
        return old
    values = []
    for answer in _plain_answers(old):
        amounts = [answer] if numbers.value_of(answer) is not None else numbers.amounts_in(answer)
        if len(amounts) != 1:
            raise RatchetError(f"Its answer “{trim(answer, 60)}” is not one number.")
        values += amounts
    return _check("number", values)


def _choice(old: Check, question: str) -> Check:
    if old.kind == "choice":
        return old
    answer = ", ".join(_finals(old))
    new = _as_choice(answer, listed_choices(question))
    if new is None:
        raise RatchetError(f"Its answer “{trim(answer, 60)}” is not a choice's letter or text.")
    return new


def _as_choice(answer: str, texts: list[str]) -> Check | None:
    letters = choices.given_as(answer, texts)
    return choice_check(letters, texts) if letters else None


def _plain_answers(old: Check) -> list[str]:
    """The answers as text: a choice's own words, or the only field of an object."""
    if old.choices and len(choices.letters_in(old.value)) == 1:
        return [old.choices[LETTERS.index(min(choices.letters_in(old.value)))]]
    if old.kind not in ("json", "fields"):
        return _finals(old)
    fields = list(json_checks.fields_in(old.value).values())
    if len(fields) > 1:
        raise RatchetError("Its answer is JSON with several fields. Match it by equals or by fields.")
    return [as_text(fields[0])]


def _finals(check: Check) -> list[str]:
    return [final_answer(value) or value for value in (check.value, *check.others)]


def _check(kind: str, values: list[str]) -> Check:
    return Check(kind, values[0], others=values[1:])
