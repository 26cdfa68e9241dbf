"""A scripted OpenAI-compatible server on loopback. It is the only thing that the tests fake."""

import json
import re
import sys
import threading
import time
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Reply:
    content: str | None = ""
    finish_reason: str = "stop"
    status: int = 200
    headers: dict = field(default_factory=dict)
    usage: dict | None = field(
        default_factory=lambda: {"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 12}
    )
    body: bytes | None = None
    tool_calls: list | None = None
    seconds_per_byte: float = 0
    # More fields of the message, such as its reasoning.
    extra: dict = field(default_factory=dict)

    @classmethod
    def json(cls, body, status=200, **headers):
        return cls(body=json.dumps(body).encode(), status=status, headers=headers)

    @classmethod
    def events(cls, *chunks, ending="data: [DONE]\n\n"):
        return cls(body=("".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks) + ending).encode())


class Request(dict):
    @property
    def last(self):
        return self["messages"][-1]["content"]

    @property
    def system(self):
        return "".join(
            str(message["content"]) for message in self.get("messages", []) if message["role"] == "system"
        )

    @property
    def material(self):
        return json.loads(self.last)

    @property
    def text(self):
        return json.dumps(self, ensure_ascii=False)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        request = Request(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        request.path, request.headers, request.port = self.path, self.headers, self.client_address[1]
        request.setdefault("model", self.path.partition("/models/")[2].partition(":")[0])  # As Gemini has it.
        request.key = self.headers.get("Authorization", "").removeprefix("Bearer ")
        reply = (
            self.server.embed(request) if self.path.endswith("/embeddings") else self.server.answer(request)
        )
        body = reply.body or json.dumps(self.payload(request, reply)).encode()
        if request.get("stream") and reply.status == 200:
            body, reply = (
                reply.body or self.events(json.loads(body)),
                replace(reply, headers={"Content-Type": "text/event-stream"}),
            )
        try:
            self.send_response(reply.status)
            for name, value in (
                {"Content-Type": "application/json", "Content-Length": len(body)} | reply.headers
            ).items():
                self.send_header(name, value)
            self.end_headers()
            for piece in [body[i : i + 1] for i in range(len(body))] if reply.seconds_per_byte else [body]:
                self.wfile.write(piece)
                time.sleep(reply.seconds_per_byte)
        except ConnectionError:
            self.server.hung_up_on.append(request)

    def payload(self, request, reply):
        if reply.status != 200:
            return {"error": {"message": reply.content, "type": "error"}}
        message = {"role": "assistant", "content": reply.content, "tool_calls": reply.tool_calls}
        message |= reply.extra
        choice = {"index": 0, "message": message, "finish_reason": reply.finish_reason}
        head = {"id": "scripted", "object": "chat.completion", "created": 1, "model": request["model"]}
        return head | {"choices": [choice], "usage": reply.usage}

    def events(self, whole):
        choice, head = whole["choices"][0], whole | {"object": "chat.completion.chunk", "usage": None}
        deltas = [{"content": word} for word in re.findall(r"\S+\s*", choice["message"]["content"] or "")]
        extra = {k: v for k, v in choice["message"].items() if k not in ("role", "content", "tool_calls")}
        deltas = [extra, *deltas] if extra else deltas
        deltas += [
            {"tool_calls": [call | {"index": n}]}
            for n, call in enumerate(choice["message"]["tool_calls"] or [])
        ]
        chunks = [head | {"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
        chunks.append(
            head | {"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]}
        )
        chunks.append(head | {"choices": [], "usage": whole["usage"]})
        return "".join(f"data: {data}\n\n" for data in [*map(json.dumps, chunks), "[DONE]"]).encode()

    def log_message(self, *args):
        pass


class ScriptedModel(ThreadingHTTPServer):
    request_queue_size = 256
    block_on_close = False

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.scripts, self.requests, self.reviews = {}, [], []
        self.embedded, self.hung_up_on = [], []
        self.lock, self.in_flight, self.most_in_flight = threading.Lock(), 0, 0
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def script(self, model, *replies):
        """Each reply is text, a dict sent as JSON, a Reply, or a function of the request. The last one repeats."""
        self.scripts[model] = list(replies)

    def received(self, model):
        return [request for request in self.requests if request["model"] == model]

    def embed(self, request):
        """An embedder's script is a function of one text, or a Reply."""
        self.embedded.append(request)
        script = self.scripts.get(request["model"], [Reply("No such model", status=404)])[0]
        if isinstance(script, Reply):
            return script
        data = [
            {"object": "embedding", "index": n, "embedding": script(text)}
            for n, text in enumerate(request["input"])
        ]
        usage = {"prompt_tokens": 5 * len(data), "total_tokens": 5 * len(data)}
        whole = {"object": "list", "model": request["model"], "data": data[::-1], "usage": usage}
        return Reply(body=json.dumps(whole).encode())

    def is_review(self, request):
        """Reviews of a change follow the script called "reviewer", whichever model they are sent to."""
        return request.system.startswith("# Review a change")

    def answer(self, request):
        with self.lock:
            self.requests.append(request)
            self.in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self.in_flight)
            script = self.scripts.get(request["model"], [Reply("No such model", status=404)])
            if self.is_review(request):
                self.requests.pop()
                self.reviews.append(request)
                script = self.scripts.get("reviewer", [{"findings": []}])
            reply = script.pop(0) if len(script) > 1 else script[0]
        try:
            reply = reply(request) if callable(reply) else reply
        finally:
            with self.lock:
                self.in_flight -= 1
        return (
            reply
            if isinstance(reply, Reply)
            else Reply(reply if isinstance(reply, str) else json.dumps(reply))
        )

    def handle_error(self, request, address):
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, address)

    def close(self):
        self.shutdown()
        self.server_close()
