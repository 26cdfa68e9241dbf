import asyncio
import pickle
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest
from openai.types.chat import ChatCompletionMessageFunctionToolCall
from ratchet_client import Stats, retries, send_queue
from ratchet_client.json_values import LEFT_OUT

from agents.models import Conversation, Feedback, Reply
from tests.client.proxy import answering, forward, hang_up
from tests.helpers import eventually, on_trial


@pytest.fixture
def prompt(ratchet):
    return ratchet.prompt("router", "c")


def stored(ratchet):
    assert ratchet.flush(60)
    return list(Reply.objects.order_by("pk"))


def test_a_report_is_stored_with_its_version_variables_and_feedback(ratchet, prompt):
    prompt.render(customer="Bo")
    prompt.messages("Hi", shop="Ink")
    function = {"name": "look", "arguments": "{}"}
    call = ChatCompletionMessageFunctionToolCall(id="1", type="function", function=function)
    reply_id = ratchet.report(
        prompt, message="Hi", reply="Hello", tool_calls=[call], cost=Decimal("0.5"), user=7
    )
    ratchet.feedback(reply_id, "up", user=7)
    ratchet.feedback(reply_id, "down", user=7, outcome="spent", value=30)
    (reply,) = stored(ratchet)
    assert (reply.public_id, reply.version.number, reply.text, reply.counts) == (reply_id, 1, "Hello", True)
    assert reply.vars == {"customer": "Bo", "shop": "Ink"}
    assert (reply.tool_calls[0]["name"], reply.trace.cost, reply.user) == ("look", 0.5, "7")
    assert set(reply.feedback.values_list("name", "value", "who")) == {("rating", 0, "7"), ("spent", 30, "7")}
    assert ratchet.stats == Stats(queued=0, sent=3, dropped=0)


@pytest.mark.parametrize("source", ["cache", "fallback"])
def test_a_conversation_that_met_an_outage_is_in_no_trial(connect, ratchet, proxy, agent, fallback, source):
    on_trial(agent, "Route it well.")
    for key in ("hit", "spared"):
        ratchet.report(ratchet.prompt("router", key), "Hi", "Before")
    assert [reply.counts for reply in stored(ratchet)] == [True, True]
    if source == "fallback":
        ratchet = connect(proxy.url, proxy.key)
    proxy.fault = answering(503)
    prompt = ratchet.prompt("router", "hit", fallback=fallback)
    ratchet.report(prompt, "Hi", "During")
    proxy.fault = None
    during = stored(ratchet)[-1]
    assert prompt.source == source and (during.version is None) == (source == "fallback")
    assert [reply.conversation.key for reply in Reply.objects.filter(counts=True)] == ["spared"]
    assert Conversation.objects.get(period=None).key == "hit"


def test_it_leaves_the_trial_even_if_the_reply_made_in_the_outage_is_never_reported(ratchet, prompt, proxy):
    proxy.fault = answering(503)
    ratchet.prompt("router", "c")
    proxy.fault = None
    ratchet.report(ratchet.prompt("router", "c"), "Hi", "After")
    (reply,) = stored(ratchet)
    assert (reply.version.number, reply.counts, reply.conversation.period) == (1, False, None)


def test_answers_that_are_lost_make_no_duplicates_and_change_no_order(ratchet, proxy):
    prompts = [ratchet.prompt("router", n) for n in range(3)]
    seen = set()

    def lose_each_first_answer(request):
        answer = request.ask_ratchet()
        if (request.path, request.body) in seen:
            return request.answer(*answer)
        seen.add((request.path, request.body))
        return hang_up(request)

    proxy.fault = lose_each_first_answer
    for turn in "abcd":
        for prompt in prompts:
            ratchet.feedback(ratchet.report(prompt, "Hi", turn), "up")
    replies = stored(ratchet)
    for key in "012":
        assert [reply.text for reply in replies if reply.conversation.key == key] == list("abcd")
    assert Feedback.objects.count() == 12 and ratchet.stats == Stats(0, 24, 0)


def test_a_conversation_that_falls_far_behind_is_sent_side_by_side(ratchet, prompt, proxy, monkeypatch):
    monkeypatch.setattr(send_queue, "LONGEST_LINE", 2)
    released = threading.Event()
    proxy.fault = lambda request: released.wait() and forward(request)
    for number in range(5):
        ratchet.report(prompt, "Hi", number)
    eventually(lambda: len(proxy.requests) == 5, 10)
    released.set()
    assert sorted(reply.text for reply in stored(ratchet)) == list("01234")


def test_values_that_json_cannot_hold_or_that_change_later_cost_no_report(ratchet, prompt, proxy, caplog):
    class Unprintable:
        def __str__(self):
            raise ValueError

    deep = []
    for _ in range(5000):
        deep = [deep]
    cart = ["pen"]
    values = {"cart": cart, "nan": float("nan"), "odd": Unprintable(), "huge": 10**5000, (1, 2): {b"\xff"}}
    values["loop"] = values
    proxy.fault = answering(503)
    prompt.render(rendered=cart, deep=deep)
    ratchet.report(prompt, {"text": "Hi"}, "nul\0 \ud800", vars=values, tokens=-1, tool_calls="none")
    cart.append("ink")
    proxy.fault = None
    (reply,) = stored(ratchet)
    assert (reply.message, reply.text) == ('{"text": "Hi"}', "nul\ufffd \ufffd")
    assert reply.vars["cart"] == reply.vars["rendered"] == ["pen"]
    assert reply.vars["loop"] == reply.vars["huge"] == LEFT_OUT
    assert "`tokens` is left out" in caplog.text and "`tool_calls` is left out" in caplog.text


def test_what_cannot_be_sent_is_counted_and_holds_up_nothing(ratchet, prompt, caplog):
    ratchet.report(None, "Hi", "No prompt")
    ratchet.report(prompt, "Hi", "x" * 5_000_000)
    ratchet.feedback("unknown", "up")
    reply_id = ratchet.report(prompt, "Hi", "Hello", id="order/7?")
    ratchet.feedback(reply_id, "sideways")
    ratchet.feedback(reply_id, "up")
    (reply,) = stored(ratchet)
    assert (reply.public_id, reply.feedback.get().value, ratchet.stats) == ("order/7?", 1, Stats(0, 2, 4))
    for words in ("Check its arguments", "4 MB", "no reply with this id", "rating"):
        assert words in caplog.text


def test_a_report_that_the_server_fails_on_is_passed_and_in_the_end_dropped(
    ratchet, prompt, proxy, monkeypatch
):
    monkeypatch.setattr(retries, "LONGEST_ITEM_WAIT", 0.05)
    monkeypatch.setattr(retries, "MOST_TRIES", 10**6)
    proxy.fault = lambda request: request.answer(500) if b"Poison" in request.body else forward(request)
    ratchet.feedback(ratchet.report(prompt, "Hi", "Poison"), "up")
    ratchet.report(prompt, "Hi", "Fine")
    eventually(lambda: ratchet.stats == Stats(2, 1, 0), 30)
    monkeypatch.setattr(retries, "MOST_TRIES", 2)
    assert [reply.text for reply in stored(ratchet)] == ["Fine"] and ratchet.stats == Stats(0, 1, 2)


def test_feedback_waits_for_a_report_that_another_process_still_holds(
    connect, ratchet, prompt, proxy, monkeypatch
):
    monkeypatch.setattr(retries, "FIRST_WAIT", 0.25)
    other = connect(proxy.url, proxy.key)
    other.feedback("late", "up")
    eventually(lambda: len(proxy.requests) > 2, 10)
    ratchet.report(prompt, "Hi", "Hello", id="late")
    assert other.flush(30) and Feedback.objects.get().reply.public_id == "late"


@pytest.mark.parametrize("bound", [{"max_queued": 3}, {"max_queued_bytes": 3900}])
def test_a_full_queue_keeps_the_oldest_and_logs_once(connect, prompt, proxy, caplog, bound):
    ratchet = connect(proxy.url, proxy.key, **bound)
    proxy.fault = answering(200)
    for number in range(10):
        ratchet.report(prompt, "x" * 1000, number)
    assert not ratchet.flush(0.05) and ratchet.stats == Stats(3, 0, 7)
    proxy.fault = None
    assert [reply.text for reply in stored(ratchet)] == ["0", "1", "2"]
    assert caplog.text.count("The queue is full") == 1


@pytest.mark.parametrize("header", ["60", "Fri, 01 Jan 2100 00:00:00 GMT"])
def test_not_even_a_flush_cuts_retry_after_short_and_closing_counts_the_rest(
    ratchet, prompt, proxy, caplog, header
):
    proxy.fault = answering(429, headers={"Retry-After": header})
    ratchet.report(prompt, "Hi", "Hello")
    eventually(lambda: len(proxy.requests) == 2, 10)
    ratchet.close(0.3)
    assert len(proxy.requests) == 2 and ratchet.stats == Stats(0, 0, 1) and "unsent" in caplog.text


def test_threads_that_share_a_prompt_each_report_their_own_variables(ratchet, prompt):
    together = threading.Barrier(8)

    def answer(number):
        prompt.render(customer=str(number), **{f"only {number}": 1})
        together.wait()
        ratchet.report(prompt, "Hi", number)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(answer, range(24)))
    found = {reply.text: reply.vars for reply in stored(ratchet)}
    assert found == {str(n): {"customer": str(n), f"only {n}": 1} for n in range(24)}


def test_so_do_tasks_and_an_onlooker_is_given_nobodys(ratchet, prompt, caplog):
    async def answer(name):
        prompt.render(customer=name)
        await asyncio.sleep(0)
        ratchet.report(prompt, "Hi", name)

    async def main():
        await asyncio.gather(answer("Al"), answer("Bo"))

    asyncio.run(main())
    ratchet.report(prompt, "Hi", "Onlooker")
    assert [reply.vars for reply in stored(ratchet)] == [{"customer": "Al"}, {"customer": "Bo"}, {}]
    assert "Pass `vars`" in caplog.text


def test_variables_follow_a_prompt_to_another_thread_or_through_pickle(ratchet, prompt):
    asyncio.run(asyncio.to_thread(prompt.render, customer="Bo"))
    ratchet.report(prompt, "Hi", "Hello")
    ratchet.report(pickle.loads(pickle.dumps(prompt)), "Hi", "Hello")
    assert [reply.vars for reply in stored(ratchet)] == [{"customer": "Bo"}] * 2


def test_a_client_that_was_closed_ends_its_threads_and_can_be_used_again(ratchet, prompt, proxy):
    proxy.fault = lambda request: time.sleep(0.05) or forward(request)
    with ratchet:
        ratchet.report(prompt, "Hi", "First")
        assert ratchet.flush(30)
    eventually(lambda: ratchet._state.outbox.workers.running == 0, 10)
    ratchet.report(prompt, "Hi", "Second")
    assert [reply.text for reply in stored(ratchet)] == ["First", "Second"]
