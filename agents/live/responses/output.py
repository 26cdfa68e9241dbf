"""A reply as a Response, whole or as events."""

import json
import time
from itertools import count
from typing import Any

from agents.live.responses import reasoning
from agents.live.responses.asking import Asked, Item
from harness.llm.calls import Call


class Response:
    def __init__(self, public_id: str, asked: Asked) -> None:
        self.suffix = public_id.removeprefix("resp_")
        self.message_id = f"msg_{self.suffix}"
        self.fields = {
            "id": public_id,
            "object": "response",
            "created_at": int(time.time()),
            "model": asked.model,
            "status": "in_progress",
            "error": None,
            "incomplete_details": None,
            "output": [],
            "usage": None,
            "instructions": asked.instructions,
            "previous_response_id": asked.previous_response_id,
            "store": asked.store is not False,
            "metadata": asked.metadata or {},
            "tools": asked.tools or [],
            "tool_choice": asked.tool_choice or "auto",
            "parallel_tool_calls": asked.parallel_tool_calls is not False,
            "temperature": asked.temperature,
            "top_p": asked.top_p,
            "max_output_tokens": asked.max_output_tokens,
        }

    def finished(self, call: Call, text: str) -> Item:
        status = "incomplete" if call.finish_reason == "length" else "completed"
        output = []
        if text or not call.tool_calls:
            output.append(self.message([_text_part(text)], status))
        state = reasoning.sealed(call)
        if state:
            output.append(
                {"type": "reasoning", "id": f"rs_{self.suffix}", "summary": [], "encrypted_content": state}
            )
        for number, made in enumerate(call.tool_calls):
            ids = {"id": f"fc_{self.suffix}_{number}", "call_id": made["id"]}
            output.append({"type": "function_call", "status": status} | ids | made["function"])
        done = {"status": status, "output": output, "usage": _usage(call)}
        if status == "incomplete":
            return self.fields | done | {"incomplete_details": {"reason": "max_output_tokens"}}
        return self.fields | done

    def message(self, content: list[Item], status: str) -> Item:
        return {
            "type": "message",
            "id": self.message_id,
            "role": "assistant",
            "status": status,
            "content": content,
        }


class Events:
    """Each method returns the events to send next. Text goes as it comes, and tool calls once they are whole."""

    def __init__(self, response: Response) -> None:
        self.response = response
        self.numbers = count()
        self.pieces: list[str] = []
        self.in_text = {"item_id": response.message_id, "output_index": 0, "content_index": 0}

    def started(self) -> str:
        fields = self.response.fields
        return self._event("response.created", response=fields) + self._event(
            "response.in_progress", response=fields
        )

    def text(self, piece: str) -> str:
        opening = "" if self.pieces else self._message_added()
        self.pieces.append(piece)
        return opening + self._event("response.output_text.delta", delta=piece, logprobs=[], **self.in_text)

    def finished(self, call: Call) -> str:
        whole = self.response.finished(call, "".join(self.pieces))
        events = []
        for position, item in enumerate(whole["output"]):
            events += self._before_done(item, position)
            events.append(self._event("response.output_item.done", output_index=position, item=item))
        return "".join(events) + self._event(f"response.{whole['status']}", response=whole)

    def failed(self, error: Item) -> str:
        """OpenAI's client raises on the nested `error`, and its types name the flat fields."""
        flat = {name: error[name] for name in ("code", "message", "param")}
        cause = {"code": "server_error", "message": error["message"]}
        failure = self.response.fields | {"status": "failed", "error": cause}
        return self._event("error", error=error, **flat) + self._event("response.failed", response=failure)

    def _message_added(self) -> str:
        item = self.response.message([], "in_progress")
        added = self._event("response.output_item.added", output_index=0, item=item)
        return added + self._event("response.content_part.added", part=_text_part(""), **self.in_text)

    def _before_done(self, item: Item, position: int) -> list[str]:
        if item["type"] == "reasoning":
            return [self._event("response.output_item.added", output_index=position, item=item)]
        if item["type"] == "message":
            (part,) = item["content"]
            return [
                "" if self.pieces else self._message_added(),
                self._event("response.output_text.done", text=part["text"], logprobs=[], **self.in_text),
                self._event("response.content_part.done", part=part, **self.in_text),
            ]
        place = {"item_id": item["id"], "output_index": position}
        begun = item | {"arguments": "", "status": "in_progress"}
        return [
            self._event("response.output_item.added", output_index=position, item=begun),
            self._event("response.function_call_arguments.delta", delta=item["arguments"], **place),
            self._event(
                "response.function_call_arguments.done",
                name=item["name"],
                arguments=item["arguments"],
                **place,
            ),
        ]

    def _event(self, kind: str, **fields: Any) -> str:
        data = json.dumps({"type": kind, "sequence_number": next(self.numbers)} | fields)
        return f"event: {kind}\ndata: {data}\n\n"


def _text_part(text: str) -> Item:
    return {"type": "output_text", "text": text, "annotations": [], "logprobs": []}


def _usage(call: Call) -> Item:
    return {
        "input_tokens": call.input_tokens,
        # Ratchet does not track writes to a provider's cache, and the format requires a number.
        "input_tokens_details": {"cached_tokens": call.cached_tokens, "cache_write_tokens": 0},
        "output_tokens": call.output_tokens,
        "output_tokens_details": {"reasoning_tokens": call.reasoning_tokens},
        "total_tokens": call.tokens,
    }
