"""PenguinHarness's traces: traces/<date>/<session id>_001.jsonl."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from agents.models import Trace
from harness.archives import Tree
from harness.errors import RatchetError
from harness.llm.calls import Call, Message
from harness.llm.endpoints import split_name
from harness.spreadsheets import to_jsonl
from harness.text import as_text, lines_of, parse_json, storable

PATH = re.compile(r"(?:^|/)traces/(?:[^/]+/)?([^/]+)_\d{3}\.jsonl$")
MOST_TOKENS = 2**31 - 1


def by_session(tree: Tree) -> dict[str, Tree]:
    found: dict[str, Tree] = defaultdict(dict)
    for path in sorted(tree, key=lambda path: path[-9:]):
        match = PATH.search(path)
        if match:
            found[match[1]][path] = tree[path]
    return dict(found)


def read(files: Tree) -> Call:
    call = Call(model="", finish_reason="stop")
    messages: list[Message] = []
    for kind, payload in _events(files):
        if kind == "session_meta" and not call.model:
            call.model = _model_name(payload)
            system_prompt = _text(payload, "system_prompt")
            if system_prompt:
                messages.append({"role": "system", "content": system_prompt})
        elif payload.get("type") == "token_usage" and isinstance(payload.get("session"), dict):
            total = _token_count(payload["session"].get("total"))
            call.output_tokens = _token_count(payload["session"].get("output"))
            call.input_tokens = max(0, total - call.output_tokens)
        elif kind == "model_msg":
            message = _message(payload)
            if message:
                messages.append(message)
    if messages and messages[-1]["role"] == "assistant" and "tool_calls" not in messages[-1]:
        call.reply = messages.pop()["content"]
    call.messages = messages
    return call


def _events(files: Tree) -> Iterator[tuple[Any, dict[str, Any]]]:
    for path, data in files.items():
        lines = list(lines_of(data.decode("utf-8-sig", errors="replace")))
        for number, line in lines:
            try:
                event = parse_json(line, path, number)
            except RatchetError:
                if number == lines[-1][0]:
                    continue  # The writer was stopped halfway through its last line.
                raise
            if isinstance(event, dict) and isinstance(event.get("payload"), dict):
                yield event.get("type"), event["payload"]


def _text(payload: dict[str, Any], key: str) -> str:
    return storable(as_text(payload.get(key)))


def _model_name(payload: dict[str, Any]) -> str:
    parts = (_text(payload, "provider"), _text(payload, "model_id"))
    return "/".join(filter(None, parts))[:300]


def _token_count(value: Any) -> int:
    if type(value) is int and value > 0:
        return min(value, MOST_TOKENS)
    return 0


def _message(payload: dict[str, Any]) -> Message | None:
    match payload.get("type"):
        case "text":
            return {"role": _text(payload, "role") or "user", "content": _text(payload, "text")}
        case "tool_call":
            function = {"name": _text(payload, "name"), "arguments": _text(payload, "arguments")}
            call = {"id": _text(payload, "tool_call_id"), "type": "function", "function": function}
            return {"role": "assistant", "content": "", "tool_calls": [call]}
        case "tool_call_output":
            return {
                "role": "tool",
                "content": _text(payload, "output"),
                "tool_call_id": _text(payload, "tool_call_id"),
            }
    return None


def write(trace: Trace, hide: Any) -> Tree:
    lines = (
        {"timestamp": trace.created_at.isoformat(), "type": kind, "payload": hide(data)}
        for kind, data in _events_of(trace)
    )
    name = re.sub(r"[^\w.-]", "-", trace.session_id)
    return {f"traces/{trace.created_at:%Y-%m-%d}/{name}_001.jsonl": to_jsonl(lines)}


def _events_of(trace: Trace) -> list[tuple[str, dict[str, Any]]]:
    provider, model_id = split_name(trace.model)
    system = "\n\n".join(message["content"] for message in trace.messages if message["role"] == "system")
    meta = {
        "session_id": trace.session_id,
        "provider": provider,
        "model_id": model_id,
        "system_prompt": system,
        "tools": [],
    }
    said = [message for message in trace.messages if message["role"] != "system"]
    said.append({"role": "assistant", "content": trace.reply})
    usage = {
        "cache_read": 0,
        "cache_write": trace.input_tokens,
        "output": trace.output_tokens,
        "total": trace.tokens,
    }
    return [
        ("session_meta", meta),
        *(("model_msg", payload) for message in said for payload in _payloads(message)),
        ("event_msg", {"type": "token_usage", "request": usage, "session": usage}),
    ]


def _payloads(message: Message) -> Iterator[dict[str, Any]]:
    if message["role"] == "tool":
        yield {
            "type": "tool_call_output",
            "output": message["content"],
            "tool_call_id": message.get("tool_call_id"),
        }
    elif message.get("content") or not message.get("tool_calls"):
        yield {"type": "text", "role": message["role"], "text": message.get("content") or ""}
    for call in message.get("tool_calls") or []:
        yield {"type": "tool_call", "tool_call_id": call["id"], **call["function"]}
