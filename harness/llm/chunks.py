"""Put a streamed reply together from its chunks, and say what to pass on from each."""

from typing import Any

from harness.llm import chat_format, failures
from harness.llm.calls import Call, Delta, ModelError, Request
from harness.llm.endpoints import Endpoint


class Chunks:
    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self.texts: dict[str, list[str]] = {"content": [], "refusal": [], "reasoning_content": []}
        self.tool_calls: list[dict[str, Any]] = []
        # From the provider's own index of a tool call to its place here.
        self.places: dict[Any, int] = {}
        self.finish_reason = ""
        self.totals: dict[str, Any] = {}
        self.has_any = False

    def add(self, chunk: Any) -> Delta:
        """Return what the caller should see of it, which may be nothing."""
        chat_format.raise_if_failed(chunk, self.endpoint)
        try:
            return self._add(chunk)
        except (AttributeError, LookupError, TypeError):
            raise failures.unreachable(self.endpoint) from None

    def _add(self, chunk: dict[str, Any]) -> Delta:
        self.totals |= {key: chunk[key] for key in ("usage", "service_tier") if chunk.get(key)}
        if not chunk.get("choices"):
            return {}
        self.has_any = True
        choice = chunk["choices"][0]
        self.finish_reason = choice.get("finish_reason") or self.finish_reason
        # A server that cannot stream sends its whole message.
        given = choice.get("delta") or choice.get("message") or {}
        if len(given) == 1 and isinstance(given.get("content"), str):
            # Nearly every chunk is just this.
            self.texts["content"].append(given["content"])
            return given if given["content"] else {}
        content, thoughts = chat_format.split_parts(given.get("content"))
        refusal, _ = chat_format.split_parts(given.get("refusal"))
        delta = {key: given.get(key) for key in chat_format.REASONING_STATE}
        delta["reasoning_content"] = thoughts or delta["reasoning_content"]
        delta["content"] = content
        delta["refusal"] = refusal
        delta["tool_calls"] = [self._add_to_call(piece) for piece in given.get("tool_calls") or []]
        self.texts["content"].append(content)
        self.texts["refusal"].append(refusal)
        self.texts["reasoning_content"].append(chat_format.reasoning_in(delta))
        return {key: value for key, value in delta.items() if value}

    def _add_to_call(self, piece: dict[str, Any]) -> dict[str, Any]:
        """Gemini gives every call the same index, or none, so a new id with a name also starts a new call."""
        index = piece.get("index")
        place = self.places.get(index)
        function = piece.get("function") or {}
        is_opening = piece.get("id") and function.get("name")
        if place is None or (is_opening and piece["id"] != self.tool_calls[place]["id"]):
            place = len(self.tool_calls)
            self.places[index] = place
            self.tool_calls.append({"id": piece.get("id"), "name": "", "arguments": []})
        call = self.tool_calls[place]
        call["name"] = function.get("name") or call["name"]
        call["arguments"].append(chat_format.as_arguments(function.get("arguments")))
        call |= {key: piece[key] for key in chat_format.CALL_STATE if piece.get(key)}
        return piece | {"index": place}

    def whole(self, request: Request, *, is_complete: bool = True) -> Call:
        name = self.endpoint.name
        if not self.has_any:
            raise ModelError(f"{name} sent an empty stream. Retry later.", "passing", status=200)
        if not (self.finish_reason or is_complete):
            raise ModelError(f"The stream from {name} broke off. Retry later.", "passing", status=200)
        message: dict[str, Any] = {key: "".join(pieces) or None for key, pieces in self.texts.items()}
        message["tool_calls"] = [
            call | {"function": {"name": call["name"], "arguments": "".join(call["arguments"])}}
            for call in self.tool_calls
        ]
        body = self.totals | {"choices": [{"message": message, "finish_reason": self.finish_reason}]}
        return chat_format.read(body, self.endpoint, request)
