"""Make a report's fields fit the route, so that one odd value does not cost the whole reply."""

from __future__ import annotations

from typing import Any

from ratchet_client.json_values import as_text, snapshot
from ratchet_client.logs import ThrottledLog

MOST_TOOL_CALLS = 1000
LARGEST_AMOUNT = 1e9


def text(value: Any) -> str:
    return as_text(snapshot(value))


def optional_fields(given: dict[str, Any], log: ThrottledLog) -> dict[str, Any]:
    """Those that were given and that Ratchet would take. The others are named in the log."""
    fields = {}
    for name, value in given.items():
        if value is None:
            continue
        copy = snapshot(value)
        fits, wanted = RULES[name]
        if fits(copy):
            fields[name] = copy
        else:
            log.warn("`%s` is left out of a report, since it must be %s.", name, wanted, kind=name)
    return fields


def _is_amount(value: Any) -> bool:
    try:
        return 0 <= float(value) <= LARGEST_AMOUNT
    except (TypeError, ValueError, OverflowError):
        return False


def _is_object(value: Any) -> bool:
    return isinstance(value, dict)


def _are_tool_calls(value: Any) -> bool:
    return isinstance(value, list) and len(value) <= MOST_TOOL_CALLS and all(map(_is_object, value))


AMOUNT = (_is_amount, "a number from 0 to a billion")
RULES = {
    "vars": (_is_object, "a mapping"),
    "tool_calls": (_are_tool_calls, "a list of up to 1,000 mappings"),
    "tokens": AMOUNT,
    "duration_ms": AMOUNT,
    "cost": AMOUNT,
}
