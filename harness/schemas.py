"""JSON Schemas from users. Checking one never fetches anything."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

import regex

from harness.errors import RatchetError
from harness.text import storable_json, trim

PATTERN_SECONDS = 1.0
# Under these, a key is a name of the user's and not a keyword.
_NAMING = ("properties", "patternProperties", "$defs", "definitions", "dependentSchemas")


def validate(schema: Any, name: str) -> None:
    from jsonschema import SchemaError  # Slow to import, and most commands never need it.

    if not isinstance(schema, dict) or schema.keys().isdisjoint(_validator(schema).VALIDATORS):
        raise RatchetError(f'{name} must be a JSON Schema, such as {{"type": "object"}}.')
    if storable_json(schema, name) != schema:
        raise RatchetError(f"{name} holds characters that are not text.")
    try:
        _validator(schema).check_schema(schema)
    except SchemaError as error:
        raise RatchetError(f"{name} is not a valid JSON Schema: {trim(error.message, 200)}.") from None
    for reference in _references(schema):
        if not reference.startswith("#"):
            raise RatchetError(f"{name} refers to {trim(reference, 80)}. Copy that schema into its $defs.")


def problem_with(value: Any, schema: dict[str, Any]) -> str:
    """Why the value does not fit the schema, or nothing if it does."""
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    try:
        schema = _with_keys_matched(schema, set(_keys(value)))
        error = next(_validator(schema)(schema, registry=Registry()).iter_errors(value), None)
    except (Unresolvable, RecursionError):
        raise RatchetError("The schema has a $ref that leads nowhere, or in a circle.") from None
    except TimeoutError:
        raise RatchetError(f"A pattern in the schema took more than {PATTERN_SECONDS:g} s.") from None
    if error is None:
        return ""
    if error.validator == "additionalProperties":
        # It would go on to quote the rewritten patterns.
        error.message = error.message.partition(": '(?#")[0].partition(': "(?#')[0]
    return f"{error.json_path}: {trim(error.message, 200)}"


def _keys(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _keys(item)


def _with_keys_matched(schema: Any, keys: set[str]) -> Any:
    """jsonschema tries `patternProperties` with no time limit, so each becomes a list of the keys that it matches."""
    if isinstance(schema, list):
        return [_with_keys_matched(item, keys) for item in schema]
    if not isinstance(schema, dict):
        return schema
    changed = dict(schema)
    for keyword, part in schema.items():
        if keyword in _NAMING and isinstance(part, dict):
            changed[keyword] = {name: _with_keys_matched(item, keys) for name, item in part.items()}
        elif keyword not in ("const", "enum"):
            changed[keyword] = _with_keys_matched(part, keys)
    if isinstance(changed.get("patternProperties"), dict):
        patterns = enumerate(changed["patternProperties"].items())
        changed["patternProperties"] = {_listing(pattern, keys, n): item for n, (pattern, item) in patterns}
    return changed


def _listing(pattern: str, keys: set[str], number: int) -> str:
    """The number keeps two patterns apart that match the same keys."""
    matched = [re.escape(key) for key in sorted(keys) if regex.search(pattern, key, timeout=PATTERN_SECONDS)]
    return rf"(?#{number})\A(?:{'|'.join(matched) if matched else '(?!)'})\Z"


def _validator(schema: dict[str, Any]) -> Any:
    from jsonschema import Draft202012Validator, validators

    dialect = {"$schema": str(schema.get("$schema"))}
    return _with_time_limit(validators.validator_for(dialect, default=Draft202012Validator))


@cache
def _with_time_limit(validator: Any) -> Any:
    from jsonschema import ValidationError, validators

    def pattern(checker: Any, wanted: str, value: Any, schema: Any) -> Iterator[ValidationError]:
        if isinstance(value, str) and not regex.search(wanted, value, timeout=PATTERN_SECONDS):
            yield ValidationError(f"{value!r} does not match {wanted!r}")

    return validators.extend(validator, {"pattern": pattern})


def _references(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        if isinstance(value.get("$ref"), str):
            yield value["$ref"]
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _references(item)
