"""Replace e-mail addresses, phone numbers and card numbers, and leave other numbers alone as far as can be told."""

import json
import re
from dataclasses import replace
from typing import Any

from agents.logs.past_replies import PastReply
from agents.logs.personal_data import may_hold_any, without_personal_data
from agents.models.conversation import masked_key
from harness.llm.calls import Message
from harness.text import storable

# JSON in a string in JSON, and so on. Below this it is masked as plain text.
MOST_NESTED_JSON = 4
# A string, with its colon if it is a key, or a number.
_JSON_VALUE = re.compile(
    r"""
      (?P<string> " (?: [^"\\]++ | \\. )*+ "? ) (?P<colon> \s*+ : )?
    | -? \d [\d.eE+-]*+
    """,
    re.VERBOSE | re.DOTALL,
)


def masked(past: PastReply) -> PastReply:
    """The id stays, so that a reply is the same one with and without masking. Readers give no id that is personal."""
    return replace(
        past,
        conversation=_masked_name(past.conversation),
        user=_masked_name(past.user),
        messages=[_masked_message(message) for message in past.messages],
        reply=mask_text(past.reply),
        tool_calls=[_masked_call(call) for call in past.tool_calls],
        steps=_masked_value(past.steps),
        vars=_masked_value(past.vars),
        feedback={mask_text(name): value for name, value in past.feedback.items()},
        error=mask_text(past.error),
        unused=tuple(map(mask_text, past.unused)),
    )


def _masked_name(name: str) -> str:
    """A digest, so that names which differ stay apart."""
    return name if mask_text(name) == name else masked_key(name)


def mask_text(text: str) -> str:
    """Text that is JSON stays JSON."""
    return _masked_text(text, "", 0)


def _masked_text(text: str, name: str, depth: int) -> str:
    """`name` is that of the field which holds the text. It can tell a phone number from an order's."""
    if not may_hold_any(text):
        return text
    if depth < MOST_NESTED_JSON and _is_json(text):
        return _masked_json(text, depth)
    return without_personal_data(text, name)


def _is_json(text: str) -> bool:
    if not text.lstrip().startswith(("{", "[", '"')):
        return False
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def _masked_json(text: str, depth: int) -> str:
    """Value by value, so that an escape such as \\n hides nothing and the rest keeps its spelling."""
    name = ""

    def masked_token(token: re.Match[str]) -> str:
        nonlocal name
        value = json.loads(token["string"]) if token["string"] else token[0].removesuffix(".0")
        if token["colon"]:
            name = value
        changed = _masked_text(value, name, depth + 1)
        if changed == value:
            return token[0]
        return storable(json.dumps(changed, ensure_ascii=False)) + (token["colon"] or "")

    return _JSON_VALUE.sub(masked_token, text)


def _masked_value(value: Any, name: str = "") -> Any:
    if isinstance(value, dict):
        return _masked_object(value)
    if isinstance(value, list):
        return [_masked_value(item, name) for item in value]
    if isinstance(value, str):
        return _masked_text(value, name, 0)
    if type(value) in (int, float):
        digits = str(value).removesuffix(".0")
        changed = _masked_text(digits, name, 0)
        return value if changed == digits else changed
    return value


def _masked_object(values: dict[str, Any]) -> dict[str, Any]:
    changed = {}
    for position, (name, value) in enumerate(values.items(), 1):
        key = mask_text(name)
        if key in changed:
            key = f"{key} {position}"
        changed[key] = _masked_value(value, name)
    return changed


def _masked_message(message: Message) -> Message:
    """Ids are left alone, since they tie a result to its call."""
    changed = dict(message)
    for name, value in message.items():
        if name == "tool_calls" and value:
            changed[name] = [_masked_call(call) for call in value]
        elif name not in ("role", "tool_call_id"):
            changed[name] = _masked_value(value)
    return changed


def _masked_call(call: dict[str, Any]) -> dict[str, Any]:
    function = call["function"]
    return call | {"function": function | {"arguments": mask_text(function["arguments"])}}
