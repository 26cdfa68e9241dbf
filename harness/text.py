"""Small text helpers that both apps use."""

import codecs
import hashlib
import io
import json
import math
import re
import unicodedata
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

import webencodings

from harness.errors import RatchetError

UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
# Scripts written without spaces count each character as a word.
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")
DEEPEST_JSON = 64
# Parsed, each takes up to 200 bytes, however short its text.
MOST_VALUES = 3_000_000
_JSON_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?')
TOKEN = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+|\s+|.", re.DOTALL)


class NotText(RatchetError):
    pass


def encoding_called(encoding: str) -> webencodings.Encoding:
    try:
        "a".encode(encoding)  # Python has codecs that are not for text, such as zip.
        return webencodings.Encoding(encoding, codecs.lookup(encoding))
    except (LookupError, ValueError):
        raise NotText(
            f"There is no encoding called “{trim(encoding, 40)}”. Try cp1252 or shift_jis."
        ) from None


def decode(data: bytes, name: str, encoding: str = "UTF-8") -> str:
    """A byte-order mark outranks `encoding`."""
    codec = encoding_called(encoding)
    try:
        return str(webencodings.decode(data, codec, errors="strict")[0])
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise NotText(
            f"{name} is not {encoding} text (see line {line}). Save it with the UTF-8 encoding and try again."
        ) from None


def read_file(path: str | Path, limit: int) -> bytes:
    try:
        with Path(path).open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise RatchetError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    check_size(len(data), limit, str(path))
    return data


def check_size(size: int, limit: int, name: str) -> None:
    if size > limit:
        raise RatchetError(f"{name} is larger than the limit of {limit / 2**20:g} MB.")


def storable(text: str) -> str:
    """Replace NUL and lone surrogates, which databases refuse."""
    return UNSTORABLE.sub("\ufffd", text)


def printable(text: str) -> str:
    """With control characters spelt out, since a terminal would obey them."""
    return _CONTROL.sub(lambda control: ascii(control[0])[1:-1], text.replace("\r\n", "\n"))


def storable_json(value: Any, name: str, depth: int = 0) -> Any:
    """A JSON value that any database takes. NaN and infinity become text."""
    if depth > DEEPEST_JSON:
        raise RatchetError(f"{name} nests deeper than the limit of {DEEPEST_JSON} levels.")
    if isinstance(value, list):
        return [storable_json(item, name, depth + 1) for item in value]
    if isinstance(value, dict):
        return {storable(str(key)): storable_json(item, name, depth + 1) for key, item in value.items()}
    if isinstance(value, str):
        return storable(value)
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return value


def map_text(value: Any, change: Callable[[str], str], skipping: Collection[str] = ()) -> Any:
    """Change every string inside a JSON value, but for its keys and what lies under the keys in `skipping`."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, list):
        return [map_text(item, change, skipping) for item in value]
    if isinstance(value, dict):
        changed = {
            key: map_text(item, change, skipping) for key, item in value.items() if key not in skipping
        }
        return value | changed
    return value


def map_text_and_keys(value: Any, change: Callable[[str], str]) -> Any:
    """For JSON of a user's own shape, whose keys are data too."""
    if isinstance(value, dict):
        return {change(key): map_text_and_keys(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [map_text_and_keys(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def characters_in(value: Any) -> int:
    """Roughly the size of a JSON value, without writing it out."""
    if isinstance(value, str):
        return len(value) + 8
    if isinstance(value, list):
        return sum(map(characters_in, value)) + 8
    if isinstance(value, dict):
        return sum(map(len, value)) + sum(map(characters_in, value.values())) + 8
    return 8


def fold(text: str) -> str:
    """Drop differences of case, spacing and closing punctuation."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(" .!?。")


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def trim(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    return f"{text[:limit]}… [{len(text) - limit:,} more characters]"


def count(number: int, noun: str, plural: str = "") -> str:
    if number != 1:
        noun = plural or noun + "s"
    return f"{number:,} {noun}"


def listed(names: Sequence[str], most: int) -> str:
    """As in "a, b and 3 more"."""
    first = ", ".join(names[:most])
    if len(names) > most:
        return f"{first} and {len(names) - most:,} more"
    return first


def as_text(value: Any) -> str:
    """A value from JSON or YAML, as a person would type it."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    return json.dumps(value, ensure_ascii=False)


def parse_json(text: str, name: str, first_line: int = 1) -> Any:
    if _openings(text) > MOST_VALUES and _openings(_JSON_STRING.sub("", text)) > MOST_VALUES:
        raise RatchetError(f"{name} holds more than the limit of {MOST_VALUES:,} values.")
    try:
        # `int` refuses NaN and Infinity, which are not JSON.
        return json.loads(text, parse_constant=int)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise RatchetError(f"{name}, line {line} is not valid JSON: {error.msg}.") from None
    except (RecursionError, ValueError):
        raise RatchetError(
            f"{name}, line {first_line} is nested too deeply or has an impossible number."
        ) from None


def _openings(text: str) -> int:
    """In JSON, one of these stands before every value but the outermost."""
    return text.count(",") + text.count("[") + text.count("{")


def lines_of(text: str) -> Iterator[tuple[int, str]]:
    """Numbered lines that are not blank. Unlike splitlines(), this never splits inside a JSON string."""
    lines = io.StringIO(text, newline=None)
    return ((number, line) for number, line in enumerate(lines, 1) if line.strip())


def money(dollars: float | None) -> str:
    if dollars is None:
        return "unknown"
    if dollars == 0:
        return "$0"
    if dollars >= 0.1:
        return f"${dollars:,.2f}"
    return f"${dollars:.6f}".rstrip("0").ljust(len("$0.00"), "0")


def plain_name(name: str) -> str:
    """For the names of steps and actors that have been stored and sent since the first release."""
    plain = {
        "pipeline": "the live cycle",
        "Count the challenge": "Record this use of the holdout",
        "Ask the target for its revision": "Ask your code which build it is",
    }
    return plain.get(name, name)
