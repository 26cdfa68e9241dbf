"""Turn the messages of each convention into OpenAI's chat form."""

from collections import deque
from typing import Any

from harness.errors import RatchetError
from harness.llm.calls import Message
from harness.text import as_text, parse_json, storable_json

ROLES = {
    "system": "system",
    "developer": "system",
    "assistant": "assistant",
    "model": "assistant",
    "ai": "assistant",
    "tool": "tool",
    "function": "tool",
}
TEXT_PARTS = ("text", "input_text", "output_text")
CALL_PARTS = ("tool_call", "tool_use")
RESULT_PARTS = ("tool_call_response", "tool_result")
THINKING_PARTS = ("reasoning", "thinking", "redacted_thinking")
# The deepest name is llm.input_messages.0.message.contents.0.message_content.image.image.url.
DEEPEST_NAME = 12


def parsed(value: Any, name: str) -> Any:
    """An attribute may hold a structure, or the same as JSON text."""
    if isinstance(value, str):
        return storable_json(parse_json(value, name), name)
    return value


def parsed_if_json(value: Any) -> Any:
    if isinstance(value, str) and value.startswith(("{", "[")):
        try:
            return parsed(value, "It")
        except RatchetError:
            pass
    return value


def first_of(fields: dict[str, Any], *keys: str) -> Any:
    return next((fields[key] for key in keys if fields.get(key) not in (None, "")), None)


def indexed(attributes: dict[str, Any], prefix: str) -> list[dict[str, Any]]:
    """The list that was flattened into names such as PREFIX.0.role."""
    tree: dict[str, Any] = {}
    for name, value in attributes.items():
        if name.startswith(f"{prefix}."):
            *path, last = name[len(prefix) + 1 :].split(".", DEEPEST_NAME)
            branch = tree
            for key in path:
                if not isinstance(branch.get(key), dict):
                    branch[key] = {}
                branch = branch[key]
            branch[last] = value
    return objects(tree)


def objects(value: Any) -> list[dict[str, Any]]:
    """From a list, or from a dict whose keys are its indexes."""
    if isinstance(value, dict):
        indexes = sorted(filter(str.isdecimal, value), key=lambda index: (len(index), index))
        value = [value[index] for index in indexes]
    value = value or []
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        raise RatchetError("Messages, their parts and their tool calls must be lists of objects.")
    return value


def inside(fields: dict[str, Any], key: str) -> dict[str, Any]:
    """OpenInference wraps each item of a list in a key, such as "message"."""
    inner = fields.get(key)
    return inner if isinstance(inner, dict) else fields


def with_parts(message: dict[str, Any]) -> dict[str, Any]:
    """Where an attribute can only be text, a list of parts or of calls is written as JSON."""
    message = message | {"tool_calls": parsed_if_json(message.get("tool_calls"))}
    parts = parsed_if_json(message.get("content"))
    if message.get("role") != "tool" and isinstance(parts, list) and any(map(_is_known_part, parts)):
        return message | {"content": parts}
    return message


def _is_known_part(part: Any) -> bool:
    if not isinstance(part, dict):
        return False
    return part.get("type") in (*TEXT_PARTS, *CALL_PARTS, *RESULT_PARTS) or list(part) == ["text"]


def as_request(sent: list[dict[str, Any]]) -> list[Message]:
    messages = []
    for message in sent:
        # An SDK that is over its limit of attributes may drop a role, and that of the system prompt first.
        if message.get("role") or len(sent) == 1:
            role = as_text(message.get("role")).lower()
            messages += _converted(message, ROLES.get(role, "user"))
    _pair_calls_with_results(messages)
    return messages


def as_response(sent: list[dict[str, Any]]) -> Message | None:
    """One message from the pieces of a response."""
    if not sent:
        return None
    pieces = [piece for message in sent for piece in _converted(message, "assistant")]
    texts = [piece["content"] for piece in pieces if piece["role"] == "assistant"]
    calls = [call for piece in pieces for call in piece.get("tool_calls", [])]
    return _message("assistant", texts, calls)


def _converted(message: dict[str, Any], role: str) -> list[Message]:
    """Tool results may be parts of one message, and each becomes a message of its own."""
    texts = []
    results = []
    calls = [_call(inside(call, "tool_call")) for call in objects(message.get("tool_calls"))]
    for part in _parts(message, role):
        kind = part.get("type") or "text"
        if kind in TEXT_PARTS:
            texts.append(as_text(first_of(part, "content", "text")))
        elif kind in CALL_PARTS:
            calls.append(_call(part))
        elif kind in RESULT_PARTS:
            result = first_of(part, "response", "result", "content")
            results.append(_result(first_of(part, "id", "tool_use_id"), result))
        elif kind not in THINKING_PARTS:
            texts.append(f"[{as_text(part.get('modality') or kind)}]")
    if results and not texts and not calls:
        return results
    if role == "tool":
        return [*results, _result(first_of(message, "tool_call_id", "id"), "\n".join(texts))]
    return [*results, _message(role, texts, calls)]


def _parts(message: dict[str, Any], role: str) -> list[dict[str, Any]]:
    parts = first_of(message, "parts", "contents")
    content = message.get("content")
    if parts is None and isinstance(content, list) and role != "tool":
        parts = content
    if parts is None:
        return [{"text": content}]
    found = [inside(part, "message_content") for part in objects(parts)]
    if message.get("tool_calls"):
        # Some give each call both ways.
        return [part for part in found if part.get("type") not in CALL_PARTS]
    return found


def _message(role: str, texts: list[str], calls: list[dict[str, Any]]) -> Message:
    message: Message = {"role": role, "content": "\n".join(filter(None, texts))}
    if calls:
        message["tool_calls"] = calls
    return message


def _call(call: dict[str, Any]) -> dict[str, Any]:
    function = inside(call, "function")
    arguments = as_text(first_of(function, "arguments", "input")) or "{}"
    return {
        "id": as_text(call.get("id")),
        "type": "function",
        "function": {"name": as_text(function.get("name")), "arguments": arguments},
    }


def _result(call_id: Any, result: Any) -> Message:
    return {"role": "tool", "tool_call_id": as_text(call_id), "content": as_text(result)}


def _pair_calls_with_results(messages: list[Message]) -> None:
    """Where a call or a result has no id, results are taken to come in the order of the calls."""
    unanswered: deque[str] = deque()
    for position, message in enumerate(messages):
        calls = message.get("tool_calls", [])
        for number, call in enumerate(calls):
            call["id"] = call["id"] or f"call_{position}_{number}"
        if calls:
            unanswered = deque(call["id"] for call in calls)
        elif message["role"] == "tool" and unanswered:
            next_id = unanswered.popleft()
            message["tool_call_id"] = message["tool_call_id"] or next_id
