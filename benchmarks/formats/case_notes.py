"""What a person should know before they rely on the cases of a file."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from agents.variables import braced, missing
from benchmarks.cases import json_checks, numbers
from benchmarks.cases.checks import CHECKS, Check
from benchmarks.cases.drafts import Draft
from benchmarks.formats import columns, expected, guesses, options
from benchmarks.formats.columns import Mapping
from harness.text import as_text, count, storable, trim

if TYPE_CHECKING:
    from benchmarks.formats.case_files import CaseFile

# Beyond either of these, a right reply will seldom have the very words of the answer.
MOST_WORDS = 8
MOST_CHARACTERS = 80
WORDS_TO_A_PART = 4
# Such as 1,250 or 1.250, whose mark may be either.
_THREE_DECIMALS = re.compile(r"(?<![\d,.])\d{1,3}[,.]\d{3}(?![\d,.])")


def about(file: "CaseFile", mapping: Mapping, drafts: list[Draft]) -> list[str]:
    checks = [draft.rubric.answer_check for draft in drafts if draft.rubric.answer_check]
    guessed = []
    if not (file.marking.match or file.is_ours):
        guessed = [check for check in checks if not check.exact]
    notes = [
        *_about_variables(file, mapping, drafts),
        *_about_the_question(file, mapping),
        *_about_the_last_row(drafts),
        *_about_choices(file),
        *_about_the_match(file, drafts, checks),
        *_about_guesses(mapping, guessed),
    ]
    return [storable(note) for note in notes]


def _about_variables(file: "CaseFile", mapping: Mapping, drafts: list[Draft]) -> Iterator[str]:
    for name in sorted(file.maker.withheld if file.maker else []):
        yield f"“{name}” in vars holds the answer, so the agent does not get it."
    for column in mapping.vars:
        if column not in mapping.variables:
            yield f"The column {column} holds the answer or the rubric, so it fills no variable."
    for name in file.in_prompt:
        lacking = sum(bool(missing([name], draft.vars)) for draft in drafts)
        blank = sum(not as_text(draft.vars.get(name, "-")).strip() for draft in drafts)
        if lacking:
            yield f"{count(lacking, 'case has', 'cases have')} no value for {braced(name)}."
        if blank:
            yield f"{braced(name)} is blank in {count(blank, 'case')}, and is filled with nothing."
    asserted = {name for record in file.records for name in record.asserted_variables}
    sought = {
        name for record in file.records for name, is_sought in record.asserted_variables.items() if is_sought
    }
    for column in filter(asserted.__contains__, file.columns):
        if column not in mapping.used:
            yield f"Only the assertions use {braced(column)}, so the agent does not get it. To send it, make it an input."
        elif (
            not file.table.prompt
            and column not in mapping.vars
            and (column in sought or len(mapping.input) > 1)
        ):
            yield (
                f"An assertion uses {braced(column)}, and the agent gets it too. "
                "If it is the answer, leave it out of the input."
            )


def _about_the_question(file: "CaseFile", mapping: Mapping) -> Iterator[str]:
    yield from file.table.notes
    if file.fills_prompt(mapping):
        yield (
            "Each case's message is the file's prompt, filled in. To make that prompt a version of the agent "
            "instead, import with --take-prompt, or tick its box in the preview."
        )
    elif file.table.prompt and not file.takes_prompt:
        yield "The file's prompt is not used. The agent's own takes its place."
    for column in guesses.giving_away(mapping, file.records):
        yield f"The agent gets {column}, which is the expected answer in most rows. Leave it out of the input."
    for column in mapping.input:
        blank = sum(not record.values.get(column) for record in file.records)
        if columns.plain(column) in columns.PASSAGES and 0 < blank < len(file.records):
            yield f"{column} is blank in {count(blank, 'row')}. A merged cell counts only for its first row."
    parts = (*columns.NAMES["input"], *columns.PASSAGES, *columns.CHOICES, *columns.MAYBE_PARTS)
    unused = file.unused(mapping)
    left_out = [column for column in unused if columns.plain(column) in parts] + columns.choice_columns(
        unused
    )
    if left_out:
        yield (
            f"The agent will not get {', '.join(left_out)}, which may be a part of the question. "
            "To send a column, make it an input too."
        )


def _about_the_last_row(drafts: list[Draft]) -> Iterator[str]:
    if len(drafts) > 1 and columns.plain(drafts[-1].input[:20]) in (
        "total",
        "totals",
        "sum",
        "average",
        "grand total",
    ):
        yield f"The last case is “{drafts[-1].input.strip()}”. If that row sums up the others, take it out of the file."


def _about_choices(file: "CaseFile") -> Iterator[str]:
    if file.maker is None or file.marking.match == "equals":
        return
    key = file.maker.answer_key
    if file.maker.has_stray_answers:
        yield "The rows seem to have choices, but no answer is a choice's letter, text or position. Check the first cases."
    elif key.notations == ["label"] and key.votes["from-0"] == key.votes["label"]:
        yield "Each answer is taken as the number that the file gives a choice. If it counts from 0, use --choice-by from-0."
    elif len(key.notations) == 1 and key.notations[0].startswith("from"):
        yield f"Each answer names a choice by {options.NOTATIONS[key.notations[0]]}."


def _about_the_match(file: "CaseFile", drafts: list[Draft], checks: list[Check]) -> Iterator[str]:
    marking = file.marking
    equal = [check for check in checks if check.kind == "equals"]
    if marking.match and not any(draft.rubric.expected for draft in drafts):
        yield f"No case has an expected answer, so --match {marking.match} changes nothing."
    if long := sum(map(_is_long, equal)):
        yield (
            f"{count(long, 'answer is', 'answers are')} long. A reply must equal its answer word for word, so a right "
            "one may well score 0. Use --match judge, or --criterion, to have the judge compare them."
        )
    if marking.match:
        return
    if marking.usual == "equals" and any(numbers.is_quantity(check.value) for check in equal):
        yield "Numbers are compared as text, as this benchmark's are. To compare by value, use --match number."
    elif marking.usual in ("contains", "fields", "judge"):
        yield f"These cases are marked as the benchmark's others are, by --match {marking.usual}."


def _about_guesses(mapping: Mapping, checks: list[Check]) -> Iterator[str]:
    values = {kind: [check.value for check in checks if check.kind == kind] for kind in CHECKS}
    if several := sum(bool(check.others) for check in checks):
        yield (
            f"{count(several, 'case lists', 'cases list')} several answers, and any one of them is right. "
            "If the reply must be the whole list, as JSON, use --match fields."
        )
    if 2 * sum(map(_looks_like_a_list, values["equals"])) > len(checks):
        yield (
            f"The cells of {mapping.expected} look like lists, but each is taken as one answer. "
            "If any part is right, rename the column to answers."
        )
    if final := values["final_answer"]:
        yield f"In {count(len(final), 'case')}, only the final answer is checked, such as “{trim(final[0], 60)}”."
    if values["equals"] and {value.casefold() for value in values["equals"]} <= {"true", "false"}:
        yield "The answers are true or false, so a reply of yes or no is wrong. Ask for true or false in the prompt."
    unclear = [value for value in values["number"] if _THREE_DECIMALS.search(value)]
    if unclear and any(map(numbers.DECIMAL_COMMA.search, values["number"])):
        yield (
            f"Some answers have a decimal comma, but “{unclear[0]}” is read as {numbers.value_of(unclear[0])}. "
            "If that is wrong, write it with a decimal point and no other mark."
        )
    wholes = map(json_checks.parsed, values["json"])
    if any(isinstance(whole, dict) and len(whole) == 1 for whole in wholes):
        yield (
            "The reply must be JSON, since the answers are. If a reply should give only the value inside, "
            "use --match contains."
        )


def _looks_like_a_list(answer: str) -> bool:
    parts = expected.SEPARATOR.split(answer)
    return expected.is_list(answer) and len(answer.split()) <= WORDS_TO_A_PART * len(parts)


def _is_long(check: Check) -> bool:
    shortest = min((check.value, *check.others), key=len)
    return len(shortest) > MOST_CHARACTERS or len(shortest.split()) > MOST_WORDS
