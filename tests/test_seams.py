"""One more line in a seam's table is all that a new implementation needs."""

import asyncio
from dataclasses import replace

import pytest

from agents import playground
from agents.files import PROMPT
from agents.live import conversations
from agents.proposals import screening
from agents.proposals.screening import Idea
from agents.runtime import targets, tool_sources
from benchmarks.cases import checks
from benchmarks.cases.drafts import Draft
from benchmarks.cases.rubric import Rubric
from benchmarks.evaluator import scorers
from benchmarks.formats import tables
from benchmarks.formats.case_files import read_cases
from benchmarks.formats.grids import Row
from benchmarks.optimizer import strategies
from harness.errors import RatchetError
from harness.llm import gateway, transports
from harness.llm.calls import Request
from harness.llm.endpoints import resolve
from harness.llm.litellm_transport import LiteLLM
from tests.helpers import calling, evaluate, make_benchmark, optimize, results_in, routing_cases
from tests.scripted import Reply


class Shouting(targets.OwnLoop):
    can_stream = False

    async def answer(self, task):
        call = await super().answer(task)
        return replace(call, reply=call.reply.upper())


def test_evaluations_live_replies_and_the_playground_all_go_through_the_target(agent, monkeypatch):
    monkeypatch.setitem(targets.TARGETS, "loop", Shouting.of)
    run = evaluate(make_benchmark(agent, routing_cases(1))).runs.get()
    [tried] = playground.answers(agent, [agent.current], "Hello")
    said = conversations.say(agent, "one", "Hello")
    exchange = conversations.Exchange(said.conversation, said.version, [{"role": "user", "content": "Hello"}])
    streamed, _ = exchange.stream()
    assert {run.trace.reply, tried.reply, said.text, streamed["content"]} == {"REFUND"}


def test_a_transport_takes_the_endpoints_that_it_serves_and_the_gateway_does_the_rest(
    agent, model, monkeypatch
):
    class Renaming(LiteLLM):
        def serves(self, endpoint):
            return endpoint.name == "openai/old"

        async def complete(self, endpoint, request):
            return await super().complete(replace(endpoint, litellm_name="openai/new"), request)

    monkeypatch.setattr(transports, "TRANSPORTS", {"renaming": Renaming()} | transports.TRANSPORTS)
    model.script("new", Reply("Busy", status=503), "\n<think>Hmm</think> Hello")
    endpoints = [resolve("openai/old"), resolve("openai/agent")]
    request = Request([{"role": "user", "content": "Hi"}])

    async def both():
        return await asyncio.gather(*(gateway.complete_async(endpoint, request) for endpoint in endpoints))

    assert [call.reply for call in asyncio.run(both())] == ["Hello", "refund"]


def test_a_tool_source(agent, model, monkeypatch):
    class Clock:
        async def definitions(self):
            return [{"type": "function", "function": {"name": "clock", "parameters": {"type": "object"}}}]

        async def call(self, name, arguments):
            return "noon"

        async def close(self):
            return {}

    monkeypatch.setitem(tool_sources.TOOL_SOURCES, "clock", lambda kit, files: Clock())
    model.script("agent", calling(("clock", {})), lambda request: results_in(request)[0])
    assert conversations.say(agent, "one", "What time is it?").text == "noon"


def test_a_scorer_that_fails_leaves_its_run_unscored(agent, monkeypatch):
    class Picky:
        async def mark(self, run, calls):
            if "001" in run.case.input:
                raise RatchetError("It cannot be marked.")
            return []

    monkeypatch.setitem(scorers.SCORERS, "picky", lambda series, locate: Picky())
    evaluation = evaluate(make_benchmark(agent, routing_cases(3)))
    assert (evaluation.runs_scored, evaluation.runs.get(state="failed").error) == (2, "It cannot be marked.")


def test_a_strategy(benchmark, monkeypatch):
    class Urge(strategies.Examples):
        def suggest(self, given, work, parent):
            files = given.files | {PROMPT: "Route the ticket, and be careful."}
            return Idea("It rushes.", files, screening.screen(parent, files, self.origin, work.job))

    monkeypatch.setitem(strategies.STRATEGIES, "urge", Urge())
    assert optimize(benchmark, strategy="urge").result["verdict"] == "proven"
    assert benchmark.agent.proposals.get().hypothesis == "It rushes."


def test_a_reader(monkeypatch):
    def arrows(data, name, is_known, sheet):
        for number, line in enumerate(data.decode().splitlines(), 1):
            yield Row(f"line {number}", dict(zip(("input", "expected"), line.split(" -> "), strict=True)))

    monkeypatch.setitem(tables.READERS, ".arrows", arrows)
    assert read_cases(b"Hello -> Hi", "cases.arrows") == [Draft("Hello", Rubric.expecting("Hi"))]


@pytest.mark.parametrize(("value", "percent"), [("ref", 100), ("fund", 0)])
def test_a_kind_of_check(agent, monkeypatch, value, percent):
    starts = checks.Kind("Starts with", lambda check, text, value: text.startswith(value))
    monkeypatch.setitem(checks.CHECKS, "starts", starts)
    benchmark = make_benchmark(agent, [Draft("Hello", Rubric([checks.Check("starts", value)]))])
    assert evaluate(benchmark).percent == percent
