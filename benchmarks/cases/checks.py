"""Deterministic checks on a reply."""

import math
import unicodedata
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, Literal

import regex

from benchmarks.cases import json_checks
from harness.errors import RatchetError
from harness.text import storable, trim

# Raise this whenever a stored reply could be marked otherwise than before. Marks are reused only within one version.
CHECKS_VERSION = 1
# Such as -1,234.5, .5 or 4.2e1, but not the 42 of v42.
NUMBER = regex.compile(
    r"""
    (?<![0-9A-Za-z_.])
    [-−]?
    (?:
        (?: \d{1,3} (?:,\d{3})+ (?!\d) | \d+ )  # The whole part, with or without commas.
        (?: \.\d+ )?
      | \.\d+
    )
    (?: [eE] [-+]? \d{1,3} )?
    """,
    regex.VERBOSE,
)
# What word processors and spreadsheets make of typed quotes and spaces.
TYPED = str.maketrans("‘’“”\xa0", "''\"\" ")
REGEX_SECONDS = 1.0
LONGEST_REGEX = 2000
# Compiling unrolls counted repeats, so a short pattern can ask for gigabytes.
MOST_REPEATS = 100_000


@dataclass(frozen=True)
class Check:
    """A test that a reply passes or fails. `CHECKS`, at the end of this file, has the kinds.

    `match_case` makes letter case count. A reply also passes by matching one of `others`.
    `negate` turns passing into failing, and the reverse.
    With `file`, a kind that reads the reply reads that file instead, and fails if it is missing.
    Results are added up under its `name`, or without one under its kind.
    """

    kind: str
    value: str
    points: float = 1
    tolerance: float = 0
    match_case: bool = False
    negate: bool = False
    others: list[str] = field(default_factory=list)
    file: str = ""
    name: str = ""

    @property
    def rules(self) -> "Kind":
        if self.kind not in CHECKS:
            raise RatchetError(f"There is no check called “{self.kind}”. Use one of: {', '.join(CHECKS)}.")
        return CHECKS[self.kind]

    def validate(self) -> None:
        rules = self.rules
        if not math.isfinite(self.tolerance) or self.tolerance < 0:
            raise RatchetError("A tolerance must be 0 or more.")
        for value in (self.value, *self.others):
            if value.strip():
                rules.validate(value)
            elif not rules.label_without_value:
                raise RatchetError(f"The {self.kind} check needs a value.")

    def passes(
        self,
        reply: str,
        files: Mapping[str, str] | None = None,
        tools: Collection[str] = (),
        calls: str = "[]",
    ) -> bool:
        """`calls` are the run's steps, as JSON."""
        files = files or {}
        if self.rules.reads == "reply" and self.file:
            if _path(self.file) not in files:
                return False
            reply = files[_path(self.file)]
        readable = {"reply": [reply], "file names": files, "tool names": tools, "calls": [calls]}
        texts = readable[self.rules.reads]
        values = (self.value, *self.others)
        matched = any(self.rules.matches(self, text, value) for text in texts for value in values)
        return matched != self.negate

    def mark(
        self, reply: str, files: Mapping[str, str], tools: Collection[str], calls: str
    ) -> dict[str, Any]:
        """The points, and why they were lost where the check alone does not show it."""
        is_plain = not (self.negate or self.others)
        text = calls if self.rules.reads == "calls" else reply
        if self.file and self.rules.reads == "reply":
            text = files.get(_path(self.file), "")
        if self.kind == "fields" and is_plain:
            right = json_checks.right_fields(text, self.value, match_case=self.match_case)
            wrong = ", ".join(name for name in right if not right[name])
            points = self.points * sum(right.values()) / len(right)
            reason = f"Wrong: {trim(wrong, 1000)}." if wrong else ""
            return {"points": points, "reason": reason, "fields": right}
        if self.passes(reply, files, tools, calls):
            return {"points": self.points, "reason": ""}
        reason = self.rules.problem(self, text, self.value) if self.rules.problem and is_plain else ""
        return {"points": 0, "reason": storable(reason)}

    @property
    def is_for_scorer(self) -> bool:
        return self.kind in CHECKS and self.rules.reads == "scorer"

    def cased(self, text: str) -> str:
        """The text as this check compares it: with plain quotes and line ends, and in one case unless that counts."""
        if not self.match_case:
            text = text.casefold()
        return unicodedata.normalize("NFC", text).replace("\r\n", "\n").translate(TYPED)

    def __str__(self) -> str:
        text = self.rules.label_without_value
        if self.value:
            values = " or ".join(f"“{value}”" for value in (self.value, *self.others))
            text = f"{self.rules.label} {values}"
        if self.tolerance:
            text += f" ± {self.tolerance:g}"
        if self.file:
            text += f", in {self.file}"
        if self.match_case:
            text += ", matching case"
        return f"Not: {text}" if self.negate else text


@dataclass(frozen=True)
class Kind:
    """All that Ratchet needs to know of one kind of check."""

    # It ends the sentence "The reply …" in the case form, and the value follows it.
    label: str
    # Given the check, the text and one of the check's values.
    matches: Callable[[Check, str, str], bool]
    # Raises RatchetError, saying how to write it, for a value that cannot work. It never gets a blank one.
    validate: Callable[[str], object] = lambda value: None
    # The benchmark's own scorer marks a kind that reads "scorer", and is given the value as the expected answer.
    reads: Literal["reply", "file names", "tool names", "calls", "scorer"] = "reply"
    # The value is the whole right answer, so the optimizer may see it and show it in a worked example.
    is_answer: bool = False
    has_tolerance: bool = False
    # Set it if the value may be left blank.
    label_without_value: str = ""
    # With the arguments of `matches`: why a text does not.
    problem: Callable[[Check, str, str], str] | None = None

    @classmethod
    def finding(cls, label: str, problem: Callable[[Check, str, str], str], **options: Any) -> "Kind":
        """A kind that passes when it finds no problem."""
        return cls(
            label, lambda check, text, value: not problem(check, text, value), problem=problem, **options
        )


def _equals(check: Check, text: str, value: str) -> bool:
    """The same text, ignoring outer space and one final full stop."""
    return check.cased(_bare(text)) == check.cased(_bare(value))


def _contains(check: Check, text: str, value: str) -> bool:
    return check.cased(value) in check.cased(text)


def _matches_pattern(check: Check, text: str, value: str) -> bool:
    """Anywhere in the text."""
    flags = 0 if check.match_case else regex.IGNORECASE
    try:
        return bool(regex.search(value, text, flags, timeout=REGEX_SECONDS))
    except TimeoutError:
        raise RatchetError(
            f"The regex took more than {REGEX_SECONDS:g} s on this reply. Simplify it."
        ) from None


def _is_number(check: Check, text: str, value: str) -> bool:
    """The last number in the text is within the tolerance of the value."""
    numbers = NUMBER.findall(text)
    if not numbers:
        return False
    return abs(_decimal(numbers[-1]) - _decimal(value)) <= Decimal(str(check.tolerance))


def _is_json(check: Check, text: str, value: str) -> bool:
    """JSON equal to the value, in any key order. With no value, any JSON."""
    given = json_checks.parsed(text)
    if given is json_checks.NOT_JSON:
        return False
    return not value.strip() or _same_json(given, json_checks.parsed(value))


def _has_fields(check: Check, text: str, value: str) -> bool:
    return all(json_checks.right_fields(text, value, match_case=check.match_case).values())


def _schema_problem(check: Check, text: str, value: str) -> str:
    return json_checks.schema_problem(text, value)


def _calls_problem(check: Check, calls: str, value: str) -> str:
    in_order = check.kind == "calls_in_order"
    return json_checks.calls_problem(calls, value, in_order=in_order, match_case=check.match_case)


def _check_calls(value: str) -> None:
    json_checks.expected_calls(json_checks.valid(value))


def _for_scorer(label: str, **options: Any) -> Kind:
    return Kind(label, lambda check, text, value: False, reads="scorer", is_answer=True, **options)


def _is_named(check: Check, name: str, value: str) -> bool:
    return name == _path(value)


def _check_number(value: str) -> None:
    if not NUMBER.fullmatch(value.strip()):
        raise RatchetError(f"“{trim(value, 60)}” is not a number. Write it like 1234.5.")


def _check_pattern(pattern: str) -> None:
    counts = [int(digits) for digits in regex.findall(r"\{(\d+)", pattern[:LONGEST_REGEX])]
    # Repeats multiply only when one is applied to a group.
    repeats = math.prod(max(1, n) for n in counts) if regex.search(r"[)}]\s*\{\d", pattern) else sum(counts)
    if len(pattern) > LONGEST_REGEX or repeats > MOST_REPEATS:
        raise RatchetError(
            f"A regex may have {LONGEST_REGEX:,} characters and {MOST_REPEATS:,} counted repeats."
        )
    try:
        regex.compile(pattern)
    except (regex.error, RecursionError) as error:
        raise RatchetError(f"“{trim(pattern, 60)}” is not a valid regex: {error}.") from None


def _path(text: str) -> str:
    return text.strip().removeprefix("/workspace/").removeprefix("./")


def _bare(text: str) -> str:
    text = text.strip()
    return text[:-1].rstrip() if len(text) > 1 and text[-1] in ".。" else text


def _decimal(text: str) -> Decimal:
    return Decimal(text.strip().replace(",", "").replace("−", "-"))


def _same_json(a: Any, b: Any) -> bool:
    """Like ==, except that true is not 1."""
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(_same_json(a[key], b[key]) for key in a)
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(_same_json, a, b))
    return bool(a == b) and isinstance(a, bool) == isinstance(b, bool)


# By the name that stored cases use, so a name never changes.
CHECKS = {
    "equals": Kind("Equals", _equals, is_answer=True),
    "contains": Kind("Contains", _contains),
    "regex": Kind("Matches the regex", _matches_pattern, _check_pattern),
    "number": Kind("Is the number", _is_number, _check_number, is_answer=True, has_tolerance=True),
    "json": Kind("Is the JSON", _is_json, json_checks.valid, is_answer=True, label_without_value="Is JSON"),
    "fields": Kind("Has the fields", _has_fields, json_checks.fields_in, is_answer=True),
    "schema": Kind.finding("Fits the JSON Schema", _schema_problem, validate=json_checks.validate_schema),
    "file": Kind("Leaves the file", _is_named, reads="file names"),
    "tool": Kind("Calls the tool", _is_named, reads="tool names"),
    "calls": Kind.finding("Makes the calls", _calls_problem, validate=_check_calls, reads="calls"),
    "calls_in_order": Kind.finding(
        "Makes, in order, the calls", _calls_problem, validate=_check_calls, reads="calls"
    ),
    "scorer": _for_scorer("Passes your scorer, given", label_without_value="Passes your scorer"),
    "scorer_json": _for_scorer("Passes your scorer, given the JSON", validate=json_checks.valid),
}
KINDS = {name: kind.label for name, kind in CHECKS.items()}
