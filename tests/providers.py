"""Replies in the shapes that providers document."""

from harness.llm import event_loop, gateway
from harness.llm.calls import Request
from harness.llm.endpoints import resolve
from tests.scripted import Reply

HELLO = [{"role": "user", "content": "Hi"}]
HEAD = {"id": "scripted", "created": 1, "model": "m"}


def call(name="openai/m", **options):
    return gateway.complete(resolve(name), Request(HELLO, **options))


def stream(name="openai/m", **options):
    """The deltas, and the whole call."""
    *deltas, whole = event_loop.iterate(gateway.stream_async(resolve(name), Request(HELLO, **options)))
    return deltas, whole


def joined(deltas, key="content"):
    return "".join(delta.get(key, "") for delta in deltas)


def error(status, message, headers=None, **fields):
    return Reply.json({"error": {"message": message} | fields}, status, **(headers or {}))


def chunk(delta, finish_reason=None, **more):
    choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
    return HEAD | {"object": "chat.completion.chunk", "choices": [choice]} | more


def completion(content, finish_reason="stop", **more):
    choice = {
        "index": 0,
        "message": {"role": "assistant", "content": content},
        "finish_reason": finish_reason,
    }
    return HEAD | {"object": "chat.completion", "choices": [choice | more]}


def gemini_quota(quota="GenerateRequestsPerMinutePerProjectPerModel-FreeTier", delay="26s"):
    details = [
        {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [{"quotaId": quota}]},
        {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay},
    ]
    said = {"code": 429, "message": "You exceeded your current quota.", "status": "RESOURCE_EXHAUSTED"}
    return Reply.json([{"error": said | {"details": details}}], 429)


def reasoning_model(answer="Hello"):
    """It refuses what OpenAI's do, one thing at a time."""

    def script(request):
        if "max_tokens" in request:
            advice = "is not supported with this model. Use 'max_completion_tokens' instead."
            return error(400, f"Unsupported parameter: 'max_tokens' {advice}", code="unsupported_parameter")
        if "temperature" in request:
            advice = "does not support 0 with this model. Only the default (1) value is supported."
            return error(400, f"Unsupported value: 'temperature' {advice}", code="unsupported_value")
        return answer(request) if callable(answer) else answer

    return script
