"""Released functions that Ratchet itself no longer calls in this way. Each is used as it was released."""

import asyncio

import httpx
import pytest
from benchmarks.evaluator.hand import Hand

from agents.live import summary
from agents.live.pipeline import Cycle
from agents.live.schedule import start_cycle
from agents.runtime import loop, prompt
from benchmarks import start
from benchmarks.evaluator import judge
from benchmarks.evaluator.attempt import attempt
from benchmarks.models import Series
from harness.jobs.budget import Budget
from harness.jobs.work import Work
from harness.llm import gateway, streaming
from harness.llm.calls import ModelError, Request
from harness.llm.endpoints import resolve
from harness.llm.library import litellm
from tests.helpers import judged_cases, make_benchmark, marks, optimize, propose, use_models

ASKED = Request([{"role": "user", "content": "Hello"}])


def test_the_loop_and_a_stream(agent, model):
    model.script("agent", "Two words")
    endpoint = resolve("openai/agent")
    assert loop.run(endpoint, ASKED, prompt.kit(agent.current, [])).reply == "Two words"
    *deltas, call = streaming.stream(endpoint, ASKED)
    assert (deltas, call.reply) == ([{"content": "Two "}, {"content": "words"}], "Two words")


def test_a_call_made_from_the_gateways_parts(agent):
    endpoint = resolve("openai/agent")
    with gateway.slot(endpoint):
        response = gateway.wait_for(litellm().acompletion(**gateway.arguments(endpoint, ASKED)), endpoint, 60)
    assert gateway.read(response, endpoint, ASKED, 2).duration_ms == 2000
    with pytest.raises(ModelError, match="did not answer"):
        gateway.wait_for(asyncio.sleep(60), endpoint, 0.01)


def test_a_slot_that_is_taken_is_not_given_twice(db):
    slot = gateway.slot(resolve("local/one-at-a-time"))
    assert [slot.acquire(), slot.acquire(blocking=False)] == [True, False]
    slot.release()
    assert slot.acquire(blocking=False)
    slot.release()


def test_an_attempt_and_the_judge(agent, model):
    use_models(agent, judge_model="openai/judge")
    model.script("judge", marks(7))
    benchmark = make_benchmark(agent, judged_cases())
    evaluation = Series.current(benchmark).evaluation_of(agent.current, 1)
    hand = Hand(Work(start_cycle(agent), ""), evaluation, "", allowance=None)
    case = benchmark.cases().get()
    tried = attempt(hand.setup, case, None)
    assert tried.marks == judge.mark(hand.setup.judge, "Mark it.", case, tried.agent_calls[0], [])[0]
    assert (tried.marks[0]["points"], hand.ledger.evaluation) == (7, evaluation)


def test_a_cycles_steps_take_and_give_plain_dicts(agent):
    cycle = Cycle(Work(start_cycle(agent), ""))
    stats = {"versions": {"1": {"count": 10, "composite": 5.0, "dimensions": {"tone": 5.0}}}, "trials": []}
    plan = cycle.promote_winners({"period": 1, "current": 1, "weights": {"1": 1.0}, "running": []}, stats)
    assert plan == {"period": 1, "current": 1, "weights": {"1": 1.0}, "leader": 1, "ending": [], "held": []}
    assert "**5.0**" in summary.markdown(1, {1: 1.0}, stats["versions"], [])


def test_a_jobs_parameters_are_still_a_dict_with_its_keys(benchmark):
    job = optimize(benchmark, rounds=1, budget=Budget(tokens=100_000 / 3))
    assert (job.state, job.params["concurrency"], job.params["budget"]["tokens"]) == (
        "done",
        None,
        100_000 / 3,
    )
    assert start.challenge(propose(benchmark.agent, "Guess."), benchmark).params["challenge"] is None


def test_listen_still_serves_from_the_callers_process(agent):
    from harness.management.commands.serve import listen

    assert httpx.get(f"{listen('127.0.0.1', 0)}/login/", timeout=60).status_code == 200


def test_an_exchange_still_streams_and_records_before_its_last_item(agent, model):
    from agents.live.conversations import Exchange, conversation_for

    model.script("agent", "One two")
    conversation = conversation_for(agent, "c")
    items = Exchange(conversation, conversation.version, [{"role": "user", "content": "Hi"}]).stream()
    assert [next(items), next(items)] == [{"content": "One "}, {"content": "two"}]
    assert next(items).reply == agent.replies.get().text == "One two"
