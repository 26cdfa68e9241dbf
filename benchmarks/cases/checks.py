"""Deterministic checks on a reply."""

import math
import unicodedata
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from benchmarks.cases import choices, first_checks, json_checks, matchers, patterns, wording
from harness.errors import RatchetError
from harness.llm.reply_forms import FENCE, without_reasoning
from harness.text import storable, trim

# Raise this whenever a stored reply could be marked otherwise than before. Marks are reused only within one version.
CHECKS_VERSION = 2
# What word processors and spreadsheets make of typed quotes and spaces.
TYPED = str.maketrans("‘’“”\xa0", "''\"\" ")
REGEX_SECONDS = 1.0


@dataclass(frozen=True)
class Check:
    """A test that a reply passes or fails. `CHECKS`, at the end of this file, has the kinds.

    `match_case` makes letter case count. A reply also passes by matching one of `others`.
    `negate` turns passing into failing, and the reverse.
    With `file`, a kind that reads the reply reads that file instead, and fails if it is missing.
    Results are added up under its `name`, or without one under its kind.
    `exact` allows for nothing but letter case: not outer space, a full stop, look-alikes or a code fence.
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
    exact: bool = False
    # For a choice check, the texts of A, B, C and so on.
    choices: list[str] = field(default_factory=list)
    # Of the checks. It is the series' own, and is not stored with the case.
    version: int = CHECKS_VERSION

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
                if self.kind == "choice":
                    choices.validate(value, self.choices)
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
        reply = self._answer_in(reply)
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
        text = calls if self.rules.reads == "calls" else self._answer_in(reply)
        if self.file and self.rules.reads == "reply":
            text = files.get(_path(self.file), "")
        if self.kind == "fields" and is_plain:
            right = _right_fields(self, text, self.value)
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
        if self.exact:
            return text if self.match_case else text.lower()
        if not self.match_case:
            text = text.casefold()
        return unicodedata.normalize("NFC", self.plain(text)).replace("\r\n", "\n").translate(TYPED)

    def plain(self, text: str) -> str:
        return text if self.exact or self.version == 1 else wording.plain_characters(text)

    def as_json(self, text: str) -> str:
        """Nothing, if it is in a code fence that this check does not allow."""
        allows_fence = not self.exact and (self.version > 1 or first_checks.is_fenced(text))
        return text if allows_fence or not FENCE.match(text.strip()) else ""

    def _answer_in(self, reply: str) -> str:
        """A stored reply, or one from the user's own code, may still hold its reasoning."""
        return reply if self.version == 1 else without_reasoning(reply)

    def __str__(self) -> str:
        text = self.rules.label_without_value
        if self.value:
            values = " or ".join(f"“{value}”" for value in (self.value, *self.others))
            text = f"{self.rules.label} {values}"
        if self.choices:
            text += f" ({choices.spelt_out(self.value, self.choices)})"
        if self.tolerance:
            text += f" ± {self.tolerance:g}"
        if self.file:
            text += f", in {self.file}"
        if self.exact and self.kind in ("equals", "json", "schema"):
            text += ", exactly"
        elif self.match_case:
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


def _contains(check: Check, text: str, value: str) -> bool:
    return check.cased(value) in check.cased(text)


def _contains_all(check: Check, text: str, value: str) -> bool:
    text = check.cased(text)
    return all(check.cased(part) in text for part in json_checks.parsed(value))


def _check_texts(value: str) -> None:
    texts = json_checks.parsed(value)
    if not isinstance(texts, list) or not texts or not all(isinstance(text, str) for text in texts):
        raise RatchetError('Give the texts as a list, such as ["red", "blue"].')


def _starts_with(check: Check, text: str, value: str) -> bool:
    return check.cased(text if check.exact else text.lstrip()).startswith(check.cased(value))


def _matches_pattern(check: Check, text: str, value: str) -> bool:
    """Anywhere in the text."""
    return patterns.is_found(
        value, text, REGEX_SECONDS, match_case=check.match_case, as_javascript=check.exact
    )


def _is_json(check: Check, text: str, value: str) -> bool:
    """JSON equal to the value, in any key order. With no value, any JSON."""
    given = json_checks.parsed(check.as_json(text))
    if given is json_checks.NOT_JSON:
        return False
    if not value.strip():
        return True
    return json_checks.is_identical(given, json_checks.parsed(value), check.plain)


def _right_fields(check: Check, text: str, value: str) -> dict[str, bool]:
    return json_checks.right_fields(
        check.as_json(text), value, match_case=check.match_case, plain=check.plain
    )


def _has_fields(check: Check, text: str, value: str) -> bool:
    return all(_right_fields(check, text, value).values())


def _schema_problem(check: Check, text: str, value: str) -> str:
    return json_checks.schema_problem(check.as_json(text), value)


def _calls_problem(check: Check, calls: str, value: str) -> str:
    in_order = check.kind == "calls_in_order"
    return json_checks.calls_problem(calls, value, in_order=in_order, match_case=check.match_case)


def _check_calls(value: str) -> None:
    json_checks.expected_calls(json_checks.valid(value))


def _for_scorer(label: str, **options: Any) -> Kind:
    return Kind(label, lambda check, text, value: False, reads="scorer", is_answer=True, **options)


def _is_named(check: Check, name: str, value: str) -> bool:
    return name == _path(value)


def _path(text: str) -> str:
    return text.strip().removeprefix("/workspace/").removeprefix("./")


# By the name that stored cases use, so a name never changes.
CHECKS = {
    "equals": Kind("Equals", matchers.equals, is_answer=True),
    "contains": Kind("Contains", _contains),
    "contains_all": Kind("Contains all of", _contains_all, _check_texts),
    "starts_with": Kind("Starts with", _starts_with),
    "contains_answer": Kind("Contains the answer", matchers.contains_answer, is_answer=True),
    "final_answer": Kind("Has the final answer", matchers.has_final_answer, is_answer=True),
    "choice": Kind.finding("Picks the choice", matchers.choice_problem, is_answer=True),
    "regex": Kind("Matches the regex", _matches_pattern, patterns.validate),
    "number": Kind(
        "Is the number", matchers.is_number, matchers.validate_number, is_answer=True, has_tolerance=True
    ),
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
