"""Messages in OpenAI's chat form, from the forms of OpenAI's two APIs, Anthropic, LangChain and ShareGPT."""

from collections.abc import Iterator
from typing import Any

from agents.logs.readers.fields import as_label, as_list, as_object
from agents.logs.readers.records import BadRecord
from harness.llm.calls import Message
from harness.text import as_text, digest, trim

Item = dict[str, Any]
ToolCall = dict[str, Any]

ROLES = {
    **dict.fromkeys(["system", "developer"], "system"),
    **dict.fromkeys(["user", "human", "customer"], "user"),
    **dict.fromkeys(["assistant", "ai", "gpt", "model", "bot", "agent"], "assistant"),
    **dict.fromkeys(["tool", "function"], "tool"),
}
TEXT_KEYS = ("content", "value", "text", "parts", "refusal")
CALL_TYPES = ("function_call", "tool_use", "tool_call")
THOUGHT_TYPES = ("reasoning", "thinking", "redacted_thinking")
# Items of the Responses API that have no role.
ITEM_TYPES = ("function_call", "function_call_output", "reasoning")
# As OpenAI names the turns of a worked example. LangChain marks them with `example`.
EXAMPLE_NAMES = ("example_user", "example_assistant")
RESULT_KEYS = ("result", "output", "response")


def is_chat(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and is_message(value[0])


def is_message(value: Any) -> bool:
    item = unwrapped(value)
    if item.get("type") in ITEM_TYPES or _is_providers_own_tool(item):
        return True
    return _role_name(item) in ROLES and any(
        key in item for key in (*TEXT_KEYS, "tool_calls", "function_call")
    )


def unwrapped(value: Any) -> Item:
    """LangChain writes a message as a pair, as {"type", "data"}, or as the arguments of its class."""
    if isinstance(value, list) and len(value) == 2 and isinstance(value[0], str):
        return {"role": value[0], "content": value[1]}
    if not isinstance(value, dict):
        return {}
    if "lc" in value and as_list(value.get("id")):
        return {"type": as_list(value["id"])[-1]} | as_object(value.get("kwargs"))
    if "type" in value and isinstance(value.get("data"), dict):
        return {"type": value["type"]} | value["data"]
    return value


def _role_name(item: Item) -> str:
    name = as_text(item.get("role") or item.get("from") or item.get("type"))
    return name.strip().lower().removesuffix("chunk").removesuffix("message")


def _is_providers_own_tool(item: Item) -> bool:
    """Such as web_search_call, which has no result that could be replayed."""
    return "role" not in item and as_text(item.get("type")).endswith(("_call", "_call_output", "_list_tools"))


def messages_in(items: list[Any]) -> list[Message]:
    return [message for message, _ in with_sources(items)]


def with_sources(items: list[Any]) -> list[tuple[Message, Item]]:
    """Each message, with the item that it came from."""
    found: list[tuple[Message, Item]] = []
    waiting: dict[str, None] = {}
    for item in map(unwrapped, items):
        if as_text(item.get("name")) in EXAMPLE_NAMES or item.get("example") is True:
            continue  # It is part of the old prompt.
        for message in _messages_of(item):
            _link_result(message, waiting)
            if item.get("type") == "function_call" and found and found[-1][0]["role"] == "assistant":
                found[-1][0].setdefault("tool_calls", []).extend(message["tool_calls"])
            else:
                found.append((message, item))
    return found


def _link_result(message: Message, waiting: dict[str, None]) -> None:
    """A result that names no call belongs to the latest that has none."""
    if message["role"] != "tool":
        waiting.update((call["id"], None) for call in reversed(message.get("tool_calls", [])))
    elif message["tool_call_id"]:
        waiting.pop(message["tool_call_id"], None)
    elif waiting:
        message["tool_call_id"] = waiting.popitem()[0]


def _messages_of(item: Item) -> Iterator[Message]:
    kind = item.get("type")
    if kind == "function_call":
        yield assistant("", tool_calls([item]))
    elif kind == "function_call_output":
        yield _result(item.get("call_id"), item.get("output"))
    elif kind != "reasoning" and not _is_providers_own_tool(item):
        yield from _spoken(item)


def _spoken(item: Item) -> Iterator[Message]:
    role = ROLES.get(_role_name(item))
    if role is None:
        given = trim(_role_name(item), 40)
        raise BadRecord(f"a message has the role “{given}”. Each needs system, user, assistant or tool.")
    content = next((item[key] for key in TEXT_KEYS if item.get(key) not in (None, "")), "")
    if role == "tool":
        yield _result(item.get("tool_call_id"), content)
        return
    parts = [part for part in content if isinstance(part, dict)] if isinstance(content, list) else []
    results = [part for part in parts if part.get("type") == "tool_result"]
    for part in results:
        yield _result(part.get("tool_use_id"), part.get("content"))
    text = text_in(content)
    if role == "assistant":
        yield assistant(text, _calls_of(item, parts))
    elif text or not results:
        yield {"role": role, "content": text}


def text_in(content: Any) -> str:
    """An image or a file leaves only the name of its kind, such as [image_url]."""
    if not isinstance(content, list) or not all(map(_is_part, content)):
        return as_text(content)
    return "\n".join(filter(None, map(_text_of_part, content)))


def _is_part(part: Any) -> bool:
    return isinstance(part, str) or (isinstance(part, dict) and ("type" in part or "text" in part))


def _text_of_part(part: str | Item) -> str:
    if isinstance(part, str):
        return part
    if part.get("type") in (*CALL_TYPES, *THOUGHT_TYPES, "tool_result"):
        return ""
    if "text" in part or "refusal" in part:
        return as_text(part.get("text") or part.get("refusal"))
    return f"[{as_text(part['type'])}]"


def _result(call_id: Any, content: Any) -> Message:
    """A tool's list is its data, unless it is a list of text parts."""
    is_text = isinstance(content, list) and any(
        isinstance(part, dict) and part.get("type") in ("text", "input_text") for part in content
    )
    text = text_in(content) if is_text else as_text(content)
    return {"role": "tool", "tool_call_id": as_label(call_id) or "", "content": text}


def _calls_of(item: Item, parts: list[Item]) -> list[ToolCall]:
    given = as_list(item.get("tool_calls")) or as_list(
        as_object(item.get("additional_kwargs")).get("tool_calls")
    )
    if not given and item.get("function_call"):
        given = [item["function_call"]]
    return tool_calls(given or [part for part in parts if part.get("type") in CALL_TYPES])


def tool_calls(given: list[Any]) -> list[ToolCall]:
    return [_tool_call(as_object(call), position) for position, call in enumerate(given)]


def _tool_call(call: Item, position: int) -> ToolCall:
    called = call | as_object(call.get("function"))
    name = as_label(called.get("name") or called.get("tool"))
    if name is None:
        raise BadRecord("a tool call has no name.")
    arguments = next((called[key] for key in ("arguments", "args", "input") if key in called), None)
    function = {"name": name, "arguments": as_text(arguments) or "{}"}
    call_id = as_label(call.get("call_id") or call.get("id")) or f"call_{digest([position, function])[:16]}"
    return {"id": call_id, "type": "function", "function": function}


def assistant(text: str, calls: list[ToolCall] | None = None) -> Message:
    if calls:
        return {"role": "assistant", "content": text or None, "tool_calls": calls}
    return {"role": "assistant", "content": text}


def has_result(step: Item) -> bool:
    return any(step.get(key) is not None for key in (*RESULT_KEYS, "error"))


def calls_and_results(steps: list[Item]) -> list[Message]:
    """From steps such as {"name", "arguments", "result"}, so that a replay can use the results again."""
    messages = []
    for call, step in zip(tool_calls(steps), steps, strict=True):
        result = next((step[key] for key in RESULT_KEYS if step.get(key) is not None), "")
        if step.get("error"):
            result = f"Error: {as_text(step['error'])}"
        messages += [assistant("", [call]), _result(call["id"], result)]
    return messages
