"""Make a case's messages from its input columns."""

from collections.abc import Sequence
from string import ascii_uppercase
from typing import Any

from benchmarks.formats import columns
from benchmarks.formats.cells import structure_in
from harness.errors import RatchetError
from harness.llm.calls import Message
from harness.text import as_text

ROLES = {"system": "system", "developer": "system", "user": "user", "assistant": "assistant"}
CHAT_COLUMNS = ("messages", "conversations", "conversation", "contents")
_TEXT_KEYS = ("content", "value", "parts", "text")
# As ShareGPT, LangChain and Gemini name them.
_OTHER_ROLES = {"human": "user", "gpt": "assistant", "ai": "assistant", "model": "assistant"}
# OpenAI evals writes worked examples as named system messages.
_EXAMPLE_ROLES = {"example_user": "user", "example_assistant": "assistant"}


def statement(parts: dict[str, Any]) -> list[Message]:
    """One column is the message. Several become lines that each start with the column's name."""
    parts = {column: value for column, value in parts.items() if not _is_blank(value)}
    chats = {column: _chat_in(column, value) for column, value in parts.items()}
    chat_column = next((column for column, chat in chats.items() if chat), None)
    lines = []
    for column, value in parts.items():
        if column == chat_column:
            continue
        line = _part(column, value)
        if len(parts) > 1:
            line = f"{column}: {line}"
        lines.append(line)
    text = "\n".join(lines)
    if chat_column is None:
        return [{"role": "user", "content": text}]

    *context, last = map(message, chats[chat_column])
    if last["role"] == "assistant":
        raise RatchetError("Its messages end with the assistant's, so there is nothing to answer.")
    content = "\n".join(filter(None, [last["content"], text]))
    return [*context, {"role": "user", "content": content}]


def lettered(choices: Sequence[Any]) -> str:
    return "".join(
        f"\n{letter}) {as_text(item)}" for letter, item in zip(ascii_uppercase, choices, strict=False)
    )


def _is_blank(value: Any) -> bool:
    return value in (None, []) or (isinstance(value, str) and not value.strip())


def _chat_in(column: str, value: Any) -> list[Any]:
    value = structure_in(value)
    is_named_so = columns.plain(column) in CHAT_COLUMNS and isinstance(value, list) and value
    return value if is_chat(value) or (is_named_so and isinstance(value[0], dict)) else []


def is_chat(value: Any) -> bool:
    if not (isinstance(value, list) and value and isinstance(value[0], dict)):
        return False
    first = value[0]
    is_message = role_of(first) is not None or first.get("role") in ("tool", "function")
    return is_message and not first.keys().isdisjoint(_TEXT_KEYS)


def _part(column: str, value: Any) -> str:
    name = columns.plain(column)
    if name == "questions" and isinstance(value, list):
        raise RatchetError(
            "It holds a list of questions. Flatten the file, so that each has a row of its own."
        )
    if name in columns.CHOICES and isinstance(value, list) and len(value) <= len(ascii_uppercase):
        return lettered(value)
    if name in (*columns.PASSAGES, *columns.IDEAL_PASSAGES):
        passages = structure_in(value)
        if isinstance(passages, list) and all(isinstance(passage, str) for passage in passages):
            return "\n\n".join(passages)
    return as_text(value)


def role_of(item: Any) -> str | None:
    if not isinstance(item, dict):
        return None
    role = as_text(item.get("role") or item.get("from") or item.get("type")).lower()
    return ROLES.get(role) or _OTHER_ROLES.get(role)


def message(item: Any) -> Message:
    role = role_of(item)
    if role is None:
        raise RatchetError("Each of its messages needs the role system, user or assistant.")
    if item.get("tool_calls"):
        raise RatchetError("One of its earlier messages calls a tool.")
    content = next((item[key] for key in _TEXT_KEYS if key in item), None)
    if isinstance(content, list):
        if not all(isinstance(part, dict) and "text" in part for part in content):
            raise RatchetError("One of its messages holds something other than text.")
        content = "\n".join(as_text(part["text"]) for part in content)
    name = as_text(item.get("name"))
    return {"role": _EXAMPLE_ROLES.get(name, role), "content": as_text(content)}
