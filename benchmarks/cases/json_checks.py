"""What the checks on JSON and on tool calls compare. `checks.py` has their kinds."""

import json
from collections.abc import Callable
from typing import Any

from harness import json_values, schemas
from harness.errors import RatchetError
from harness.llm.reply_forms import unfenced
from harness.text import as_text, storable_json, trim

NOT_JSON = object()
MOST_FIELDS = 1000
MOST_CALLS = 100

# A tool call: {"name": ..., "arguments": {...}}.
ToolCall = dict[str, Any]


def parsed(text: str) -> Any:
    try:
        # `int` refuses NaN and Infinity, which are not JSON.
        return json.loads(unfenced(text), parse_constant=int)
    except (ValueError, RecursionError):
        return NOT_JSON


def valid(text: str) -> Any:
    value = parsed(text)
    if value is NOT_JSON:
        raise RatchetError(f"“{trim(text, 60)}” is not valid JSON.")
    return value


def fields_in(expected: str) -> dict[json_values.Path, Any]:
    value = parsed(expected)
    if not isinstance(value, dict | list) or not value:
        raise RatchetError(f'“{trim(expected, 60)}” has no fields. Give JSON, such as {{"total": 12.5}}.')
    fields = dict(json_values.leaves(storable_json(value, "The expected answer")))
    if len(fields) > MOST_FIELDS:
        raise RatchetError(f"An expected answer may have at most {MOST_FIELDS:,} fields.")
    return fields


def right_fields(
    reply: str, expected: str, *, match_case: bool = False, plain: Callable[[str], str] = str
) -> dict[str, bool]:
    """Whether the reply has each expected field right. A field that is missing is wrong, even if null is expected."""
    given = parsed(reply)
    right: dict[str, bool] = {}
    for path, wanted in fields_in(expected).items():
        name = json_values.name_of(path)
        pair = [
            plain(leaf) if isinstance(leaf, str) else leaf for leaf in (json_values.at(given, path), wanted)
        ]
        is_right = json_values.is_same(*pair, match_case=match_case)
        right[name] = is_right and right.get(name, True)
    return right


def validate_schema(text: str) -> None:
    schemas.validate(valid(text), "The schema")


def schema_problem(reply: str, schema: str) -> str:
    given = parsed(reply)
    if given is NOT_JSON:
        return "The reply is not JSON."
    return schemas.problem_with(given, parsed(schema))


def expected_calls(value: Any) -> list[ToolCall]:
    """Each may be a name, {name, arguments}, or a call as OpenAI spells it."""
    items = value if isinstance(value, list) else [value]
    if len(items) > MOST_CALLS:
        raise RatchetError(f"A case may expect at most {MOST_CALLS} calls.")
    return [named_call(item, "An expected call") for item in storable_json(items, "The expected calls")]


def named_call(item: Any, what: str, *more_keys: str) -> ToolCall:
    if isinstance(item, str):
        item = {"name": item.strip()}
    if isinstance(item, dict) and isinstance(item.get("function"), dict):
        item = item | item["function"]
    if not isinstance(item, dict) or not isinstance(item.get("name"), str) or not item["name"]:
        raise RatchetError(f'{what} needs a name, as in {{"name": "get_order", "arguments": {{"id": 7}}}}.')
    unknown = item.keys() - {"name", "arguments", "args", "function", "type", "id", *more_keys}
    if unknown:
        raise RatchetError(
            f"{what} has {trim(', '.join(sorted(unknown)), 60)}. Put arguments under `arguments`."
        )
    arguments = item.get("arguments") or item.get("args") or {}
    if isinstance(arguments, str):
        arguments = parsed(arguments)
    if not isinstance(arguments, dict):
        raise RatchetError(f"{what} needs an object as its `arguments`.")
    return {"name": item["name"], "arguments": arguments} | {
        key: item[key] for key in more_keys if key in item
    }


def calls_problem(steps: str, expected: str, *, in_order: bool, match_case: bool = False) -> str:
    """Each expected call needs a call of its own that has its arguments. Others may come too, unless none is expected."""
    made = [(step["name"], _arguments(step["arguments"])) for step in json.loads(steps)]
    wanted = expected_calls(parsed(expected))
    if made and not wanted:
        return f"It called {trim(made[0][0], 80)}, and should have called nothing."
    fits = [
        [
            position
            for position, (name, arguments) in enumerate(made)
            if name == call["name"] and json_values.holds(arguments, call["arguments"], match_case=match_case)
        ]
        for call in wanted
    ]
    unmet = _first_out_of_order(fits) if in_order else _first_unmatched(fits)
    if unmet is None:
        return ""
    call = f"{wanted[unmet]['name']}({trim(as_text(wanted[unmet]['arguments']), 300)})"
    if in_order and fits[unmet]:
        return f"It did not call {call} in its turn."
    return f"It did not call {call}."


def _arguments(text: str) -> dict[str, Any]:
    """A step whose input is plain text has no named arguments."""
    given = parsed(text)
    return given if isinstance(given, dict) else {}


def _first_out_of_order(fits: list[list[int]]) -> int | None:
    last = -1
    for number, positions in enumerate(fits):
        later = [position for position in positions if position > last]
        if not later:
            return number
        last = later[0]
    return None


def _first_unmatched(fits: list[list[int]]) -> int | None:
    """A bipartite matching, since a loosely described call must not take the only one that fits a stricter one."""
    holders: dict[int, int] = {}

    def place(number: int, tried: set[int]) -> bool:
        for position in fits[number]:
            if position not in tried:
                tried.add(position)
                if position not in holders or place(holders[position], tried):
                    holders[position] = number
                    return True
        return False

    return next((number for number in range(len(fits)) if not place(number, set())), None)


def is_identical(a: Any, b: Any, plain: Callable[[str], str]) -> bool:
    """Like ==, except that true is not 1."""
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(is_identical(a[key], b[key], plain) for key in a)
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(is_identical(x, y, plain) for x, y in zip(a, b, strict=True))
    if isinstance(a, str) and isinstance(b, str):
        return plain(a) == plain(b)
    return bool(a == b) and isinstance(a, bool) == isinstance(b, bool)
