"""Make a case's messages from its input columns."""

from string import ascii_uppercase
from typing import Any

from benchmarks.formats import columns
from harness.errors import RatchetError
from harness.llm.calls import Message
from harness.text import as_text

ROLES = {"system": "system", "developer": "system", "user": "user", "assistant": "assistant"}
# OpenAI evals writes worked examples as named system messages.
_EXAMPLE_ROLES = {"example_user": "user", "example_assistant": "assistant"}


def statement(parts: dict[str, Any]) -> list[Message]:
    """One column is the message. Several become lines that each start with the column's name."""
    parts = {column: value for column, value in parts.items() if as_text(value).strip()}
    chat = _first_chat(parts)
    messages = [_message(item) for item in chat]
    lines = []
    for column, value in parts.items():
        if value is chat:
            continue
        line = _part(column, value)
        if len(parts) > 1:
            line = f"{column}: {line}"
        lines.append(line)
    text = "\n".join(lines)
    if not messages:
        return [{"role": "user", "content": text}]

    *context, last = messages
    if last["role"] == "assistant":
        raise RatchetError("Its messages end with the assistant's, so there is nothing to answer.")
    content = "\n".join(filter(None, [last["content"], text]))
    return [*context, {"role": "user", "content": content}]


def _first_chat(parts: dict[str, Any]) -> list[Any]:
    for value in parts.values():
        if isinstance(value, list) and value and isinstance(value[0], dict):
            return value
    return []


def _part(column: str, value: Any) -> str:
    if isinstance(value, list) and columns.plain(column) in ("choices", "options") and len(value) <= 26:
        lettered = zip(ascii_uppercase, value, strict=False)
        return "".join(f"\n{letter}) {as_text(item)}" for letter, item in lettered)
    return as_text(value)


def _message(item: Any) -> Message:
    role = None
    if isinstance(item, dict):
        role = ROLES.get(as_text(item.get("role")).lower())
    if role is None:
        raise RatchetError("Each of its messages needs the role system, user or assistant.")
    content = item.get("content")
    if isinstance(content, list):
        if not all(isinstance(part, dict) and "text" in part for part in content):
            raise RatchetError("One of its messages holds something other than text.")
        content = "\n".join(as_text(part["text"]) for part in content)
    name = as_text(item.get("name"))
    return {"role": _EXAMPLE_ROLES.get(name, role), "content": as_text(content)}
