"""Some providers want a turn's reasoning back beside its tool calls. The client carries it, in a sealed item."""

import json
from contextlib import suppress
from typing import Any

from harness.errors import RatchetError
from harness.llm.calls import Call, Message
from harness.llm.chat_format import CALL_STATE
from harness.secrets import decrypt_bytes, encrypt_bytes

# What else is sealed with the same key never starts with this.
MARK = b"reasoning:"


def sealed(call: Call) -> str | None:
    by_call = {made["id"]: {key: made[key] for key in CALL_STATE if key in made} for made in call.tool_calls}
    if not by_call or not (call.reasoning_state or any(by_call.values())):
        return None
    return encrypt_bytes(
        MARK + json.dumps({"message": call.reasoning_state, "calls": by_call}).encode()
    ).decode()


def restore(items: list[dict[str, Any]], messages: list[Message]) -> None:
    """Put each back on the message that made its calls. An item that Ratchet did not seal means nothing here."""
    by_id = {made["id"]: (message, made) for message in messages for made in message.get("tool_calls", [])}
    for state in filter(None, map(_opened, items)):
        for call_id in state["calls"].keys() & by_id.keys():
            message, made = by_id[call_id]
            message.update(state["message"])
            made.update(state["calls"][call_id])


def _opened(item: dict[str, Any]) -> dict[str, Any] | None:
    with suppress(RatchetError):
        data = decrypt_bytes(str(item.get("encrypted_content")).encode())
        if data.startswith(MARK):
            return dict(json.loads(data.removeprefix(MARK)))
    return None
