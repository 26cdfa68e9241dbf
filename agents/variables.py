"""Variables: the {{names}} in a prompt, and the values that a case or a live call gives them."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from harness.text import as_text, trim

Vars = dict[str, Any]

# Such as {{customer}}, {{ shop name }} or {{order.id}}, but not {{"a": 1}} or {{#if}}.
VARIABLE = re.compile(r"\{\{ {0,8}(\w(?:[\w .-]{0,78}\w)?) {0,8}\}\}")
# In a message template, the message itself.
INPUT = "input"
_MISSING = object()


def names_in(*texts: str) -> list[str]:
    return list(dict.fromkeys(name for text in texts for name in VARIABLE.findall(text)))


def keys_for(*names: str) -> list[str]:
    """The keys of a case's variables that can fill these. {{order.id}} takes "order.id" or "order"."""
    outermost = [name.partition(".")[0] for name in names]
    return list(dict.fromkeys([*names, *outermost]))


def missing(names: Iterable[str], values: Mapping[str, Any]) -> list[str]:
    return [name for name in names if _value_of(name, values) is _MISSING]


def fill(text: str, values: Mapping[str, Any]) -> str:
    """In one pass, so a value that holds {{x}} stays text. A variable without a value stays as it is."""

    def filled(match: re.Match[str]) -> str:
        value = _value_of(match[1], values)
        return match[0] if value is _MISSING else as_text(value)

    return VARIABLE.sub(filled, text) if values else text


def _value_of(name: str, values: Mapping[str, Any]) -> Any:
    if name in values:
        return values[name]
    found: Any = values
    for key in name.split("."):
        if not isinstance(found, Mapping) or key not in found:
            return _MISSING
        found = found[key]
    return found


def message(template: str, text: str, values: Mapping[str, Any]) -> str:
    """The user's message as the agent gets it. The input is never dropped: a template that lacks it is followed by it."""
    if not template and text.strip():
        return text
    if not template:
        return described(text, values)
    if text.strip() or INPUT not in values:
        values = {**values, INPUT: text}
    has_input = any(fill(braced(name), values).strip() == text.strip() for name in names_in(template))
    filled = fill(template, values)
    if has_input or text.strip() in ("", filled.strip()):
        return filled
    return f"{filled}\n\n{text}"


def described(text: str, values: Mapping[str, Any]) -> str:
    """An input with its variables, a line each. This is how a case is listed, and how it is known in a prompt."""
    if not values:
        return text
    lines = [text] if text.strip() else []
    for name in sorted(values):
        value = as_text(values[name])
        if value != text or not lines:
            lines.append(f"{name}: {value}")
    return "\n".join(lines)


def as_texts(values: Mapping[str, Any]) -> dict[str, str]:
    return {name: as_text(value) for name, value in values.items()}


def shortened(values: Mapping[str, Any], room: int) -> dict[str, str]:
    """The values as text for a model to read, each cut to its share of the room."""
    share = max(200, room // max(1, len(values)))
    return {name: trim(as_text(value), share) for name, value in values.items()}


def braced(*names: str) -> str:
    return ", ".join("{{" + name + "}}" for name in names)
