"""Fill in {{variables}} and the message template. The tests hold this to what the server does."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from ratchet_client.json_values import as_text

# Such as {{customer}}, {{ shop name }} or {{order.id}}, but not {{"a": 1}} or {{#if}}.
VARIABLE = re.compile(r"\{\{ {0,8}(\w(?:[\w .-]{0,78}\w)?) {0,8}\}\}")
# In a message template, the message itself.
INPUT = "input"


def fill(text: str, values: Mapping[str, Any]) -> str:
    """In one pass, so a value that holds {{x}} stays text. A variable without a value stays as it is."""
    return VARIABLE.sub(lambda match: _text_of(match[1], values, match[0]), text)


def _text_of(name: str, values: Mapping[str, Any], otherwise: str) -> str:
    if name in values:
        return as_text(values[name])
    found: Any = values
    for key in name.split("."):
        if not isinstance(found, Mapping) or key not in found:
            return otherwise
        found = found[key]
    return as_text(found)


def message(template: str, text: str, values: Mapping[str, Any]) -> str:
    """The user's message as the model gets it. A template that lacks the input is followed by it."""
    if not template and (text.strip() or not values):
        return text
    if not template:
        return _listed(text, values)
    if text.strip() or INPUT not in values:
        values = {**values, INPUT: text}
    parts = [fill("{{" + name + "}}", values).strip() for name in set(VARIABLE.findall(template))]
    filled = fill(template, values)
    if text.strip() in ("", filled.strip(), *parts):
        return filled
    return f"{filled}\n\n{text}"


def _listed(blank: str, values: Mapping[str, Any]) -> str:
    """A blank message gives way to its variables, a line each."""
    lines: list[str] = []
    for name in sorted(values):
        value = as_text(values[name])
        if value != blank or not lines:
            lines.append(f"{name}: {value}")
    return "\n".join(lines)
