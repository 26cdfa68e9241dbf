"""Deterministic checks on a reply."""

import json
import math
import unicodedata
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

import regex

from harness.errors import RatchetError
from harness.llm.structured import FENCE
from harness.text import trim

KINDS = {
    "equals": "Equals",
    "contains": "Contains",
    "regex": "Matches the regex",
    "number": "Is the number",
    "json": "Is the JSON",
    "file": "Leaves the file",
    "tool": "Calls the tool",
}
NUMBER = regex.compile(
    r"(?<![0-9A-Za-z_.])[-−]?(?:(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d{1,3})?"
)
# What word processors and spreadsheets make of typed quotes and spaces.
TYPED = str.maketrans("‘’“”\xa0", "''\"\" ")
REGEX_SECONDS = 1.0
LONGEST_REGEX = 2000
# Compiling unrolls counted repeats, so a short pattern can ask for gigabytes.
MOST_REPEATS = 100_000


@dataclass(frozen=True)
class Check:
    """A test that a reply passes or fails.

    equals: the same text, ignoring outer space, one final full stop and letter case.
    contains: the text appears anywhere, ignoring letter case.
    regex: the pattern matches anywhere, ignoring letter case.
    number: the last number in the reply is within `tolerance` of the value.
    json: the reply is JSON equal to the value, in any key order; with no value, any JSON.
    file: the workspace ends up with a file of this path.
    tool: a tool of this name was called.

    `match_case` makes letter case count. A reply also passes by matching one of `others`.
    `negate` turns passing into failing, and the reverse.
    With `file`, the first five kinds read that file instead of the reply, and fail if it is missing.
    """

    kind: str
    value: str
    points: float = 1
    tolerance: float = 0
    match_case: bool = False
    negate: bool = False
    others: list[str] = field(default_factory=list)
    file: str = ""

    def validate(self) -> None:
        if self.kind not in KINDS:
            raise RatchetError(f"There is no check called “{self.kind}”. Use one of: {', '.join(KINDS)}.")
        if not math.isfinite(self.tolerance) or self.tolerance < 0:
            raise RatchetError("A tolerance must be 0 or more.")
        for value in (self.value, *self.others):
            if not value.strip() and self.kind != "json":
                raise RatchetError(f"The {self.kind} check needs a value.")
            if self.kind == "number" and not NUMBER.fullmatch(value.strip()):
                raise RatchetError(f"“{trim(value, 60)}” is not a number. Write it like 1234.5.")
            if self.kind == "json" and value.strip() and _json(value) is _NOT_JSON:
                raise RatchetError(f"“{trim(value, 60)}” is not valid JSON.")
            if self.kind == "regex":
                _check_pattern(value)

    def passes(self, reply: str, files: Mapping[str, str] | None = None, tools: Collection[str] = ()) -> bool:
        files = files or {}
        if self.kind in ("file", "tool"):
            there = files if self.kind == "file" else tools
            return any(_path(value) in there for value in (self.value, *self.others)) != self.negate
        if self.file and _path(self.file) not in files:
            return False
        reply = files[_path(self.file)] if self.file else reply
        return any(self._matches(reply, value) for value in (self.value, *self.others)) != self.negate

    def _matches(self, reply: str, value: str) -> bool:
        match self.kind:
            case "equals":
                return self._cased(_bare(reply)) == self._cased(_bare(value))
            case "contains":
                return self._cased(value) in self._cased(reply)
            case "regex":
                return self._search(reply, value)
            case "number":
                numbers = NUMBER.findall(reply)
                return bool(numbers) and abs(_decimal(numbers[-1]) - _decimal(value)) <= Decimal(
                    str(self.tolerance)
                )
            case _:
                parsed = _json(reply)
                return parsed is not _NOT_JSON and (not value.strip() or _same_json(parsed, _json(value)))

    def _cased(self, text: str) -> str:
        text = unicodedata.normalize("NFC", text if self.match_case else text.casefold())
        return text.replace("\r\n", "\n").translate(TYPED)

    def _search(self, reply: str, pattern: str) -> bool:
        try:
            return bool(
                regex.search(pattern, reply, 0 if self.match_case else regex.I, timeout=REGEX_SECONDS)
            )
        except TimeoutError:
            raise RatchetError(
                f"The regex took more than {REGEX_SECONDS:g} s on this reply. Simplify it."
            ) from None

    def __str__(self) -> str:
        values = " or ".join(f"“{value}”" for value in (self.value, *self.others))
        text = f"{KINDS[self.kind]} {values}" if self.value else "Is JSON"
        text += f" ± {self.tolerance:g}" if self.tolerance else ""
        text += f", in {self.file}" if self.file else ""
        return ("Not: " if self.negate else "") + text + (", matching case" if self.match_case else "")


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


_NOT_JSON = object()


def _json(text: str) -> Any:
    try:
        # `int` refuses NaN and Infinity, which are not JSON.
        return json.loads(FENCE.sub(r"\1", text.strip()), parse_constant=int)
    except (ValueError, RecursionError):
        return _NOT_JSON


def _same_json(a: Any, b: Any) -> bool:
    """Like ==, except that true is not 1."""
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(_same_json(a[key], b[key]) for key in a)
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(_same_json, a, b))
    return bool(a == b) and isinstance(a, bool) == isinstance(b, bool)
