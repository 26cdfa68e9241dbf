"""One record of a log file: a line, a row or an item of a list."""

import json
from typing import Any, NamedTuple

from agents.logs.past_replies import Unreadable
from agents.logs.readers.streams import BAD_BYTES
from harness.errors import RatchetError
from harness.python_values import literal_as_json
from harness.text import DEEPEST_JSON, storable_json

LONGEST_RECORD = 10_000_000
# Python's own parser takes far more memory than JSON's.
LONGEST_LITERAL = 500_000
TOO_LONG = f"it is longer than the limit of {LONGEST_RECORD:,} characters."
TOO_DEEP = f"it nests deeper than the limit of {DEEPEST_JSON} levels."
NOT_TEXT = "it has bytes that are not text in this encoding. Save the file as UTF-8, or name its encoding, such as cp1252."

# NaN is how pandas writes a missing value.
_DECODER = json.JSONDecoder(parse_constant=lambda _: None, strict=False)


class BadRecord(RatchetError):
    """It costs one record. Its message follows the record's place, so it starts in lower case."""


class Record(NamedTuple):
    place: str
    values: dict[str, Any]


def problem_in(text: str) -> str:
    if len(text) > LONGEST_RECORD:
        return TOO_LONG
    if BAD_BYTES in text:
        return NOT_TEXT
    return ""


def from_json(place: str, text: str) -> Record | Unreadable:
    problem = problem_in(text)
    if problem:
        return Unreadable(place, problem)
    try:
        value = _parsed(text)
    except BadRecord as error:
        return Unreadable(place, str(error))
    if isinstance(value, list):
        return Record(place, {"messages": value})
    if not isinstance(value, dict):
        return Unreadable(place, 'it must have named fields, such as {"message": "…", "reply": "…"}.')
    return Record(place, value)


def _parsed(text: str) -> Any:
    try:
        return storable_json(_DECODER.decode(text), "It")
    except json.JSONDecodeError as error:
        raise BadRecord(f"it is not valid JSON: {error.msg.removesuffix(' at')}.") from None
    except (RecursionError, RatchetError):
        raise BadRecord(TOO_DEEP) from None
    except ValueError:
        raise BadRecord("it has a number with too many digits.") from None


def structure_in(value: Any) -> Any:
    """The list or object that a text spells, as JSON or as pandas writes one. Anything else stays as it is."""
    if not isinstance(value, str):
        return value
    text = value.strip()
    if text[:1] + text[-1:] not in ("[]", "{}"):
        return value
    found = _parsed_or(text, None)
    if found is None and len(text) <= LONGEST_LITERAL:
        found = _parsed_or(literal_as_json(text), None)
    return value if found is None else found


def unquoted(value: Any) -> Any:
    """A text that was written as JSON once too often."""
    if isinstance(value, str) and value.startswith('"'):
        return _parsed_or(value, value)
    return value


def _parsed_or(text: str, otherwise: Any) -> Any:
    try:
        return _parsed(text)
    except BadRecord:
        return otherwise
