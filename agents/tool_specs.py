"""Tool definitions in OpenAI's form, and the descriptions in them, which are all that the optimizer may change."""

import re
from collections.abc import Iterator, Mapping
from copy import deepcopy
from typing import Any

from harness import schemas
from harness.errors import RatchetError
from harness.text import storable_json, trim

Definition = dict[str, Any]

NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")
MOST_TOOLS = 128


def read(value: Any, where: str) -> list[Definition]:
    """A list, or a request that holds one under `tools`. Each may be wrapped as for chat completions, or bare."""
    if storable_json(value, where) != value:
        raise RatchetError(f"{where} holds characters that are not text.")
    if isinstance(value, dict):
        value = value.get("tools", [value])
    if not isinstance(value, list) or len(value) > MOST_TOOLS:
        raise RatchetError(f"{where} must be a list of at most {MOST_TOOLS} tool definitions.")
    found: dict[str, Definition] = {}
    for position, item in enumerate(value, 1):
        function = _function(item, f"Tool {position} in {where}")
        if function["name"] in found:
            raise RatchetError(f"{where} has two tools called {function['name']}.")
        found[function["name"]] = {"type": "function", "function": function}
    return list(found.values())


def _function(item: Any, where: str) -> dict[str, Any]:
    function = item.get("function", item) if isinstance(item, dict) else None
    if not isinstance(function, dict) or not isinstance(function.get("name"), str):
        raise RatchetError(f'{where} needs a name, as in {{"type": "function", "function": {{"name": …}}}}.')
    if not NAME.fullmatch(function["name"]):
        raise RatchetError(f"{where} needs a name of up to 64 letters, digits, hyphens and underscores.")
    unknown = function.keys() - {"type", "name", "description", "parameters", "strict"}
    if unknown:
        names = trim(", ".join(sorted(unknown)), 80)
        raise RatchetError(f"{where} has {names}. A tool has a name, a description and parameters.")
    if not isinstance(function.get("description", ""), str):
        raise RatchetError(f"{where} needs text as its description.")
    if function.get("parameters"):
        schemas.validate(function["parameters"], f"{where}: `parameters`")
    return {key: value for key, value in function.items() if key != "type"}


def name_of(definition: Definition) -> str:
    function = definition.get("function")
    return str(function.get("name", "")) if isinstance(function, dict) else ""


def descriptions(definitions: list[Definition]) -> dict[str, str]:
    """By "tool" and "tool.parameter"."""
    return {name: part.get("description", "") for name, part in _described_parts(definitions)}


def with_descriptions(definitions: list[Definition], texts: Mapping[str, str]) -> list[Definition]:
    if not texts:
        return definitions
    changed = deepcopy(definitions)
    for name, part in _described_parts(changed):
        if texts.get(name):
            part["description"] = texts[name]
    return changed


def _described_parts(definitions: list[Definition]) -> Iterator[tuple[str, dict[str, Any]]]:
    for definition in filter(name_of, definitions):
        function = definition["function"]
        yield function["name"], function
        parameters = function.get("parameters")
        if isinstance(parameters, dict) and isinstance(parameters.get("properties"), dict):
            for name, part in parameters["properties"].items():
                if isinstance(part, dict):
                    yield f"{function['name']}.{name}", part
