"""A few cheap calls to a model, and what they show in plain words."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from statistics import median
from typing import Literal

from harness.errors import RatchetError
from harness.llm import embeddings, event_loop, gateway, habits, structured
from harness.llm.calls import Call, ModelError, Request
from harness.llm.chat_format import as_message
from harness.llm.endpoints import Endpoint, resolve
from harness.llm.transports import name_for
from harness.secrets import scrub_error
from harness.text import count, money, trim

# Room for a reasoning model to think, which others leave unused. The embedded engine would fill it, and slowly.
MAX_TOKENS = 2000
LOCAL_MAX_TOKENS = 24
SECONDS = 90
KEY = "Key"
FIRST_CALL = "First call"
STRUCTURED = "Structured output"
TOOLS = "Tool calls"
CODE = "4711"
TOOL = {
    "type": "function",
    "function": {
        "name": "get_code",
        "description": "Look up the code of a door.",
        "parameters": {"type": "object", "properties": {"door": {"type": "string"}}, "required": ["door"]},
    },
}

State = Literal["ok", "failed", "note"]


@dataclass(frozen=True)
class Finding:
    check: str
    state: State
    text: str


@dataclass
class Report:
    model: str
    findings: list[Finding] = field(default_factory=list)

    def add(self, check: str, state: State, text: str) -> None:
        self.findings.append(Finding(check, state, scrub_error(text)))

    def add_failure(self, error: RatchetError) -> None:
        """Of the first call."""
        is_key = not isinstance(error, ModelError) or (error.fault == "setup" and error.status != 404)
        self.add(KEY if is_key else FIRST_CALL, "failed", str(error))

    def fails(self, *checks: str) -> bool:
        return any(finding.state == "failed" and finding.check in checks for finding in self.findings)


class Sum(structured.Shape):
    total: int


def examine(model: str, settings: Request | None = None) -> Report:
    """`settings` are a version's, to try with the first call. What was remembered of the model is learned anew."""
    report = Report(model)
    try:
        known = resolve(model)
        endpoint = replace(known, adaptations=set())
        event_loop.run(Examination(endpoint, report).run(settings or Request([])))
    except RatchetError as error:
        report.add_failure(error)
    else:
        if known.adaptations:
            habits.forget(known.habits_key, known.adaptations - endpoint.adaptations)
    habits.save()
    return report


def examine_embedder(model: str) -> Report:
    report = Report(model)
    try:
        embeddings.ping(resolve(model))
    except RatchetError as error:
        report.add_failure(error)
    else:
        report.add("Embeddings", "ok", "It sent a vector.")
    return report


class Examination:
    def __init__(self, endpoint: Endpoint, report: Report) -> None:
        self.endpoint = endpoint
        self.report = report
        self.calls: list[Call] = []
        self.max_tokens = LOCAL_MAX_TOKENS if endpoint.is_local else MAX_TOKENS

    async def run(self, settings: Request) -> None:
        """Raise ModelError if the first call fails, since the others would only repeat that."""
        options = {name: value for name, value in settings.options.items() if name != "response_format"}
        own = {"temperature": settings.temperature, "options": options, "extra_body": settings.extra_body}
        first = await self._complete(replace(self._request("Say OK."), **own))  # type: ignore[arg-type]
        if first.reply.strip():
            self.report.add(
                KEY, "ok", f"{self.endpoint.name} works. It answered “{trim(first.reply.strip(), 60)}”."
            )
        elif first.error and not self.endpoint.is_local:
            problem = f"It gave no answer to “Say OK.” in {self.max_tokens:,} tokens. {first.error}"
            raise ModelError(problem, "request")
        else:
            self.report.add(
                KEY, "note", f"The key was accepted, but the reply was empty. {first.error}".strip()
            )
        checks = {STRUCTURED: self._structured, TOOLS: self._tools, "Streaming": self._streaming}
        outcomes = await asyncio.gather(*map(_outcome, checks.values()))
        for name, outcome in zip(checks, outcomes, strict=True):
            self.report.add(name, *outcome)
        self.report.add("Usage", *_usage(first))
        self.report.add("Price", *self._price(first))
        seconds = median(call.duration_ms for call in self.calls) / 1000
        route = "directly" if name_for(self.endpoint) == "direct" else "through litellm"
        self.report.add(
            "Latency", "ok", f"{seconds:.2f} s, the median of {len(self.calls)} calls made {route}."
        )
        for note in dict.fromkeys(line for call in self.calls for line in call.notes.splitlines()):
            self.report.add("Adapted", "note", note)
        if settings.max_tokens and first.output_tokens > settings.max_tokens and first.reasoning_tokens:
            advice = f"It took {first.output_tokens:,} tokens to think and say OK, and the version allows"
            self.report.add("Max tokens", "note", f"{advice} {settings.max_tokens:,}. Raise that.")

    def _request(self, question: str) -> Request:
        messages = [{"role": "user", "content": question}]
        return Request(messages, self.max_tokens, deadline=SECONDS, attempts=2, longest_wait=5)

    async def _complete(self, request: Request) -> Call:
        call = await gateway.complete_async(self.endpoint, request)
        self.calls.append(call)
        return call

    async def _structured(self) -> tuple[State, str]:
        limits = {"max_tokens": self.max_tokens, "deadline": SECONDS, "attempts": 2, "longest_wait": 5}
        try:
            answer = await structured.ask_async(
                self.endpoint, "Add a and b.", {"a": 2, "b": 3}, Sum, **limits
            )
        except ModelError as error:
            self.calls += [call for call in error.calls if call.finish_reason]
            raise
        self.calls += answer.calls
        if structured.SCHEMA_REFUSED in answer.calls[-1].notes:
            return (
                "note",
                "It answered in the JSON that was asked for, though without a schema to hold it to that.",
            )
        return "ok", "It answered in the JSON that was asked for."

    async def _tools(self) -> tuple[State, str]:
        request = self._request("Use your tool to get the code of the front door, and tell it to me.")
        request = replace(request, options={"tools": [TOOL]})
        call = await self._complete(request)
        if call.error:
            return "failed", call.error
        if not call.tool_calls:
            return "failed", "It took the tool, but did not call it when it was asked to."
        results = [{"role": "tool", "tool_call_id": made["id"], "content": CODE} for made in call.tool_calls]
        try:
            last = await self._complete(
                replace(request, messages=[*request.messages, as_message(call), *results])
            )
        except ModelError as error:
            return "failed", f"It called the tool, but the turn with the result failed. {error}"
        if CODE not in last.reply:
            return "note", "It called the tool and took the result, but did not use it in its answer."
        return "ok", "It called the tool, and used the result in a second turn."

    async def _streaming(self) -> tuple[State, str]:
        items = [
            item async for item in gateway.stream_async(self.endpoint, self._request("Count from 1 to 5."))
        ]
        *deltas, call = items
        assert isinstance(call, Call)
        self.calls.append(call)
        if not deltas:
            return "failed", "The stream held no text."
        arrived = f"The reply came in {count(len(deltas), 'piece')}"
        if len(deltas) == 1:
            return "note", f"{arrived}, so the server may not stream."
        if not call.tokens:
            return "note", f"{arrived}, with no count of tokens, so the cost of a streamed reply is unknown."
        return "ok", f"{arrived}."

    def _price(self, first: Call) -> tuple[State, str]:
        if self.endpoint.is_local:
            return "ok", "It runs on this machine, at no cost."
        if not first.tokens:
            return "note", "Unknown, without a count of tokens."
        if first.cost is None:
            return (
                "note",
                "Unknown, so a cap on dollars does not hold. The owner can give a price in Site settings.",
            )
        source = "the price in Site settings" if self.endpoint.price else "litellm's list"
        return "ok", f"These calls cost {money(sum(call.cost or 0 for call in self.calls))}, by {source}."


async def _outcome(check: Callable[[], Awaitable[tuple[State, str]]]) -> tuple[State, str]:
    try:
        return await check()
    except ModelError as error:
        return "failed", str(error)


def _usage(call: Call) -> tuple[State, str]:
    if not call.tokens:
        return "note", "It sent no usable count of tokens, so caps on tokens and dollars do not hold."
    text = f"It counted {call.input_tokens:,} tokens in and {call.output_tokens:,} out"
    if call.reasoning_tokens:
        return "ok", f"{text}, {call.reasoning_tokens:,} of them for reasoning."
    return "ok", f"{text}."
