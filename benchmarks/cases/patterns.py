"""Users' own regular expressions, within limits."""

import math

import regex

from harness.errors import RatchetError
from harness.text import trim

LONGEST_REGEX = 2000
# Compiling unrolls counted repeats, so a short pattern can ask for gigabytes.
MOST_REPEATS = 100_000
# An escape, a set of characters, or the $ that is neither.
_PART = regex.compile(r"\\.|\[(?:\\.|[^\]\\])*+\]?|\$", regex.DOTALL)
_FROM_JAVASCRIPT = {"$": r"\Z", r"\s": r"[\s\xa0\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff]"}


def validate(pattern: str) -> None:
    start = pattern[:LONGEST_REGEX]
    counts = [int(digits) for digits in regex.findall(r"\{(\d+)", start)]
    # Repeats multiply only when one is applied to a group.
    repeats = math.prod(max(1, n) for n in counts) if regex.search(r"[)}]\s*\{\d", start) else sum(counts)
    if len(pattern) > LONGEST_REGEX or repeats > MOST_REPEATS:
        raise RatchetError(
            f"A regex may have {LONGEST_REGEX:,} characters and {MOST_REPEATS:,} counted repeats."
        )
    try:
        regex.compile(pattern)
    except (regex.error, RecursionError) as error:
        raise RatchetError(f"“{trim(pattern, 60)}” is not a valid regex: {error}.") from None


def is_found(pattern: str, text: str, seconds: float, *, match_case: bool, as_javascript: bool) -> bool:
    r"""In JavaScript, \w, \d and \b know only ASCII, and $ does not match before a final line end."""
    flags = 0 if match_case else regex.IGNORECASE
    if as_javascript:
        pattern = _PART.sub(lambda part: _FROM_JAVASCRIPT.get(part[0], part[0]), pattern)
    if as_javascript and match_case:
        flags = regex.ASCII
    try:
        return bool(regex.search(pattern, text, flags, timeout=seconds))
    except TimeoutError:
        raise RatchetError(f"The regex took more than {seconds:g} s on this reply. Simplify it.") from None
