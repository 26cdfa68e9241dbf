"""JSON Schemas from users. Checking one never fetches anything."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import regex

from harness.errors import RatchetError
from harness.text import storable_json, trim

PATTERN_SECONDS = 1.0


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
        error = next(_validator(schema)(schema, registry=Registry()).iter_errors(value), None)
    except (Unresolvable, RecursionError):
        raise RatchetError("The schema has a $ref that leads nowhere, or in a circle.") from None
    except TimeoutError:
        raise RatchetError(f"A pattern in the schema took more than {PATTERN_SECONDS:g} s.") from None
    if error is None:
        return ""
    return f"{error.json_path}: {trim(error.message, 200)}"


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
