"""Compare JSON as a person would: numbers by value, and text without regard to letter case or outer space."""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from harness.text import as_text

Path = tuple[str | int, ...]

# Such as "1,200.50" or "-3", but not "007", which is a code.
NUMERAL = re.compile(r"-?(0|[1-9]\d{0,2}(,\d{3})+|[1-9]\d*)(\.\d+)?")
ABSENT = object()


def leaves(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Each plain value with its place. An empty list or object counts as one."""
    if isinstance(value, dict) and value:
        for key, item in value.items():
            yield from leaves(item, (*path, key))
    elif isinstance(value, list) and value:
        for position, item in enumerate(value):
            yield from leaves(item, (*path, position))
    else:
        yield path, value


def at(value: Any, path: Path) -> Any:
    for step in path:
        container = list if isinstance(step, int) else dict
        if not isinstance(value, container):
            return ABSENT
        try:
            value = value[step]  # type: ignore[index]
        except LookupError:
            return ABSENT
    return value


def name_of(path: Path) -> str:
    """Such as "items[0].price"."""
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path).removeprefix(".")


def is_same(given: Any, wanted: Any, *, match_case: bool = False) -> bool:
    """For leaves. A number equals text that spells it, and true is not 1."""
    if given is ABSENT or isinstance(given, dict | list) or isinstance(wanted, dict | list):
        return bool(given == wanted)
    if given is None or wanted is None:
        return given is wanted
    if _is_number(given) or _is_number(wanted):
        return _number(given) == _number(wanted)
    texts = [unicodedata.normalize("NFC", as_text(value)).strip() for value in (given, wanted)]
    if not match_case:
        texts = [text.casefold() for text in texts]
    return texts[0] == texts[1]


def holds(given: Any, wanted: Any, *, match_case: bool = False) -> bool:
    """Whether all that is wanted is there. An object may have more keys, but a list no more items."""
    if isinstance(wanted, dict) and isinstance(given, dict):
        return all(holds(given.get(key, ABSENT), item, match_case=match_case) for key, item in wanted.items())
    if isinstance(wanted, list) and isinstance(given, list) and len(given) == len(wanted):
        return all(holds(*pair, match_case=match_case) for pair in zip(given, wanted, strict=True))
    return is_same(given, wanted, match_case=match_case)


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)


def _number(value: Any) -> Decimal | None:
    if _is_number(value):
        return Decimal(str(value))
    if isinstance(value, str) and NUMERAL.fullmatch(value.strip()):
        return Decimal(value.strip().replace(",", ""))
    return None
