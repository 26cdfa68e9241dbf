"""The process that holds one local model and serves it on loopback, in OpenAI's format."""

import ctypes
import json
import os
import secrets
import sys
import threading
import time
from collections.abc import Iterable
from typing import Any

import psutil
from waitress import create_server

from harness.errors import RatchetError
from harness.llm.calls import text_of
from harness.llm.embedded.download import fetch
from harness.llm.embedded.state import EngineFolder, Status

DEFAULT_MAX_TOKENS = 256
MOST_GROWTH = 1500 * 2**20
# How long an idle thread spins before it sleeps. At the default, it takes a core from the thread that has work
# whenever anything else is running, such as the browser that shows the progress.
SPIN_LIMIT = "100"


class Engine:
    def __init__(self, path: str) -> None:
        self.path = path
        self.token = secrets.token_urlsafe(24)
        self._load()

    def _load(self) -> None:
        from mistralrs import Runner, Which

        self.runner = Runner(Which.Plain(model_id=self.path), token_source="none")  # type: ignore[arg-type]
        self.memory_when_new = 0

    def _shed_memory(self) -> None:
        """On a CPU, mistralrs keeps the cache of every prompt for ever, at 20 MB or more each. A new Runner has none."""
        if self.memory_when_new and _memory() > self.memory_when_new + MOST_GROWTH:
            del self.runner
            self._load()
            _return_freed_memory()  # By now the old one's thread has ended.

    def __call__(self, environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        if not secrets.compare_digest(environ.get("HTTP_AUTHORIZATION", ""), f"Bearer {self.token}"):
            start_response("401 Unauthorized", [])
            return []
        try:
            body = json.load(environ["wsgi.input"])
            answer = self.answer(body)
        except ValueError as error:
            start_response("400 Bad Request", [("Content-Type", "application/json")])
            return [json.dumps({"error": {"message": str(error)}}).encode()]
        if not body.get("stream"):
            start_response("200 OK", [("Content-Type", "application/json")])
            return [json.dumps(answer).encode()]
        events = _as_events(answer)
        start_response("200 OK", [("Content-Type", "text/event-stream")])
        return [events]

    def answer(self, body: dict[str, Any]) -> dict[str, Any]:
        from mistralrs import ChatCompletionRequest

        if body.get("tools"):
            raise ValueError("The embedded engine cannot call tools. Choose another model.")
        schema = body.get("response_format", {}).get("json_schema", {}).get("schema")
        limit = body.get("max_tokens") or body.get("max_completion_tokens") or DEFAULT_MAX_TOKENS
        grammar = None
        grammar_type = None
        if schema:
            grammar = json.dumps(schema)
            grammar_type = "json_schema"
        request = ChatCompletionRequest(
            model="default",
            messages=[{"role": m["role"], "content": text_of(m)} for m in body["messages"]],
            max_tokens=limit,
            temperature=body.get("temperature", 0),
            grammar=grammar,
            grammar_type=grammar_type,
        )
        self._shed_memory()
        response = self.runner.send_chat_completion_request(request)
        # Measured after a call, since the weights are read in only when they are used.
        self.memory_when_new = self.memory_when_new or _memory()
        return _as_completion(response, body["model"], limit)


def _return_freed_memory() -> None:
    """Only glibc holds on to it, and only glibc has this function."""
    trim = getattr(ctypes.CDLL(None), "malloc_trim", None)
    if trim:
        trim(0)


def _memory() -> int:
    return psutil.Process().memory_info().rss


def _as_completion(response: Any, model: str, limit: int) -> dict[str, Any]:
    choice = response.choices[0]
    usage = response.usage
    finish_reason = choice.finish_reason
    if usage.completion_tokens >= limit:
        finish_reason = "length"
    message = {"role": "assistant", "content": choice.message.content}
    return {
        "id": f"local-{secrets.token_hex(8)}",
        "object": "chat.completion",
        "created": int(time.time()),
        "model": model,
        "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
        "usage": {
            "prompt_tokens": usage.prompt_tokens,
            "completion_tokens": usage.completion_tokens,
            "total_tokens": usage.total_tokens,
        },
    }


def _as_events(answer: dict[str, Any]) -> bytes:
    """A stream in which the whole reply goes as one piece."""
    choice = answer["choices"][0]
    choice["delta"] = choice.pop("message")
    chunk = answer | {"object": "chat.completion.chunk"}
    return f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n".encode()


def leave_when_unused(folder: EngineFolder) -> None:
    while folder.is_held("users"):
        time.sleep(0.5)
    os._exit(0)


def main(source: str) -> None:
    os.environ.setdefault("CANDLE_BARRIER_POOL_SPIN_LIMIT", SPIN_LIMIT)
    folder = EngineFolder(source)
    threading.Thread(target=leave_when_unused, args=[folder], daemon=True).start()
    try:
        path = fetch(source, lambda done, total: folder.write(Status("downloading", done, total)))
        folder.write(Status("loading"))
        engine = Engine(path)
    except RatchetError as error:
        folder.write(Status("failed", error=str(error)))
    except Exception as error:
        advice = "It must be a chat model with safetensors weights."
        folder.write(Status("failed", error=f"Could not load {source}. {advice} The cause: {error}"))
    else:
        # One thread, because a Runner takes one call at a time.
        server = create_server(engine, host="127.0.0.1", port=0, threads=1)
        url = f"http://127.0.0.1:{server.effective_port}/v1"
        folder.write(Status("ready", url=url, token=engine.token))
        server.run()


if __name__ == "__main__":
    main(sys.argv[1])
