"""What a provider says about its rate limits, in headers or in the body of a refusal."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from email.utils import parsedate_to_datetime

Headers = Mapping[str, str]

_NUMBER = r"\d{1,15}(?:\.\d{1,12})?"
NUMBER = re.compile(_NUMBER)
# Such as "6m0s", "1.5s" or "120ms".
_DURATION = rf"(?:{_NUMBER}(?:ms|s|m|h)){{1,4}}"
DURATION = re.compile(_DURATION)
PART = re.compile(rf"({_NUMBER})(ms|s|m|h)")
SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
# Gemini's `"retryDelay": "26s"` and "Please retry in 26.5s", and OpenAI's "Please try again in 120ms".
WAIT_IN_BODY = re.compile(rf"(?:retryDelay\W{{1,8}}|(?:retry|try again) in )({_DURATION})")
# The header for what is left, the one for when it is full again, and whether it counts tokens or calls.
QUOTAS = (
    ("x-ratelimit-remaining-requests", "x-ratelimit-reset-requests", False),
    ("x-ratelimit-remaining-tokens", "x-ratelimit-reset-tokens", True),
    ("anthropic-ratelimit-requests-remaining", "anthropic-ratelimit-requests-reset", False),
    ("anthropic-ratelimit-tokens-remaining", "anthropic-ratelimit-tokens-reset", True),
    ("x-ratelimit-remaining", "x-ratelimit-reset", False),
)


def among(headers: Headers) -> dict[str, str]:
    return {name.lower(): str(value) for name, value in headers.items() if "ratelimit" in name.lower()}


def wait_asked(headers: Headers, body: str = "") -> float:
    """The seconds to wait before trying again, or 0. The names of headers are in lower case."""
    milliseconds = headers.get("retry-after-ms", "").strip()
    if NUMBER.fullmatch(milliseconds):
        return float(milliseconds) / 1000
    if headers.get("retry-after"):
        return _seconds_until(headers["retry-after"])
    return max(map(_seconds_until, WAIT_IN_BODY.findall(body)), default=0)


def wait_for_quota(headers: Headers, calls_since: int, tokens_each: int, age: float = 0) -> float:
    """If the calls that were sent after this one use up what it says is left, the seconds until that is full.

    `age` is how long ago the call was sent, which is when the provider counted it.
    """
    waits = [0.0]
    for left_name, reset_name, counts_tokens in QUOTAS:
        left = headers.get(left_name, "")
        each = tokens_each if counts_tokens else 1
        if NUMBER.fullmatch(left) and float(left) < (calls_since + 1) * each:
            waits.append(_seconds_until(headers.get(reset_name, ""), age))
    return max(waits)


def _seconds_until(value: str, age: float = 0) -> float:
    """From seconds, a duration, a Unix time in seconds or milliseconds, or a date. Anything else is 0."""
    value = value.strip()
    moment = _moment(value)
    if moment is not None:
        return max(0.0, moment - time.time())
    if NUMBER.fullmatch(value):
        return max(0.0, float(value) - age)
    if DURATION.fullmatch(value):
        seconds = sum(float(number) * SECONDS[unit] for number, unit in PART.findall(value))
        return max(0.0, seconds - age)
    return 0


def _moment(value: str) -> float | None:
    if NUMBER.fullmatch(value):
        number = float(value)
        if number > 1e12:
            return number / 1000
        return number if number > 1e9 else None
    for parse in (datetime.fromisoformat, parsedate_to_datetime):
        with suppress(ValueError, OverflowError):
            return parse(value).timestamp()
    return None
