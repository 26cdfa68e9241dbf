"""The failures in the table of docs/providers.md, through each transport."""

import pytest

from benchmarks import start
from harness.llm import gateway
from harness.llm.calls import ModelError
from tests.helpers import evaluate, finish, make_benchmark, right, routing_cases
from tests.providers import call, chunk, completion, error, gemini_quota, stream
from tests.scripted import Reply

pytestmark = pytest.mark.usefixtures("transport", "transactional_db")

FLAGGED = error(
    403,
    'm requires moderation on OpenAI. Your input was flagged for "harassment".',
    code=403,
    metadata={"reasons": ["harassment"], "flagged_input": "my credit balance is too low"},
)
LOW_CREDIT = error(
    400, "Your credit balance is too low to access the Anthropic API.", type="invalid_request_error"
)
KINDS = {
    "Gemini's quota for the minute": (gemini_quota(), "passing", 26, "rate limited"),
    "Gemini's quota for the day": (
        gemini_quota("RequestsPerDayPerProject", "9s"),
        "passing",
        3600,
        "for the day",
    ),
    "Gemini's bad key": (
        error(400, "API key not valid. Please pass a valid API key."),
        "setup",
        0,
        "API key",
    ),
    "OpenAI's empty account": (
        error(429, "You exceeded your current quota.", type="insufficient_quota", code="insufficient_quota"),
        "setup",
        0,
        "out of credit",
    ),
    "OpenAI's wait in words": (error(429, "Please try again in 1.5s."), "passing", 1.5, "rate limited"),
    "OpenAI's request that no minute has room for": (
        error(429, "Request too large for m on tokens per min (TPM): Limit 30000, Requested 40000."),
        "request",
        0,
        "too long",
    ),
    "a context that is too long": (
        error(400, "Too much.", code="context_length_exceeded"),
        "request",
        0,
        "too long",
    ),
    "milliseconds": (
        error(429, "Slow", {"retry-after-ms": "2500", "Retry-After": "3"}),
        "passing",
        2.5,
        "limited",
    ),
    "OpenRouter's moderation": (FLAGGED, "request", 0, "moderation refused this input"),
    "OpenRouter's budget": (error(403, "Guardrail budget limit exceeded"), "setup", 0, "spending limit"),
    "a key without the right": (error(403, "Forbidden"), "setup", 0, "API key"),
    "OpenRouter's credit in flight": (error(402, "Wait.", {"Retry-After": "4"}), "passing", 4, "in flight"),
    "OpenRouter's empty account": (error(402, "Insufficient credits."), "setup", 0, "out of credit"),
    "OpenRouter's upstream words": (
        error(502, "Provider returned error", metadata={"raw": "out of memory"}),
        "passing",
        0,
        "out of memory",
    ),
    "Anthropic's empty account": (LOW_CREDIT, "setup", 0, "out of credit"),
    "Anthropic's overload": (error(529, "Overloaded"), "passing", 0, "Overloaded"),
    "an error in a 200": (error(200, "Upstream died", code=502), "passing", 0, "said: Upstream died"),
    "a rate limit in a 200": (error(200, "Slow down", code=429), "passing", 0, "rate limited"),
    "vLLM's abort": (Reply.json(completion("Half", "abort")), "passing", 0, "while it was answering"),
    "too long, with status 500": (
        error(500, "It exceeds the available context size"),
        "request",
        0,
        "too long",
    ),
    "no message": (
        Reply.json({"choices": [{"text": "Hi", "finish_reason": "stop"}]}),
        "passing",
        0,
        "Check the URL",
    ),
    "bare words in a 200": (Reply.json({"error": "Upstream died"}), "passing", 0, "said: Upstream died"),
    "finish_reason error": (Reply.json(completion("Half", "error")), "passing", 0, "while it was answering"),
    "a choice's error": (
        Reply.json(completion("Half", "error", error={"code": 502, "message": "Upstream died"})),
        "passing",
        0,
        "said: Upstream died",
    ),
    "DeepSeek's lack of machines": (
        Reply.json(completion("Half", "insufficient_system_resource")),
        "passing",
        0,
        "insufficient_system_resource",
    ),
}


@pytest.mark.parametrize(("reply", "fault", "wait", "words"), KINDS.values(), ids=KINDS)
def test_each_failure_is_taken_for_what_it_is(model, reply, fault, wait, words):
    model.script("m", reply)
    with pytest.raises(ModelError, match=words) as caught:
        call(attempts=1)
    assert (caught.value.fault, caught.value.wait) == (fault, wait)


@pytest.mark.parametrize(
    ("ending", "words"),
    [
        (
            chunk({"content": ""}, "error", error={"code": "server_error", "message": "Upstream died"}),
            "Upstream died",
        ),
        (chunk({"content": ""}, "error"), "finish_reason: error"),
        (chunk({"content": "more"}), "broke off|ended before"),
    ],
)
def test_a_stream_that_fails_halfway_is_no_reply(model, ending, words):
    model.script("m", Reply.events(chunk({"content": "Half"}), ending, ending=""))
    with pytest.raises(ModelError, match=words) as caught:
        stream()
    assert caught.value.fault == "passing"


def test_a_wait_in_milliseconds_is_obeyed(model, monkeypatch):
    waits = []
    monkeypatch.setattr(gateway, "sleep", waits.append)
    model.script("m", error(429, "Slow", {"retry-after-ms": "250"}), "Hello")
    assert (call().reply, waits) == ("Hello", [0.25])


@pytest.mark.parametrize(
    "refusal", [gemini_quota(delay="0.05s"), error(402, "Wait.", {"Retry-After": "0.05"}), error(200, "Oops")]
)
def test_a_job_waits_and_goes_on(agent, model, refusal):
    model.script("agent", right, refusal, refusal, right)
    assert evaluate(make_benchmark(agent, routing_cases(6))).percent == 100


def test_a_flagged_input_costs_only_its_own_run(benchmark, model):
    model.script("agent", lambda request: FLAGGED if "004" in request.last else right(request))
    evaluation = evaluate(benchmark)
    assert (evaluation.percent, evaluation.cases_unscored) == (100, 1)
    assert "flagged for" in evaluation.runs.get(state="failed").error


def test_a_job_stops_when_the_credit_runs_out(benchmark, model):
    model.script("agent", right, LOW_CREDIT)
    job = finish(start.evaluate(benchmark, benchmark.agent.current, 1))
    assert (job.state, len(model.requests)) == ("failed", 2) and "out of credit" in job.error
