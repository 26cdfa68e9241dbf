import asyncio
import socket
import threading
import time
from uuid import uuid4

import pytest
from ratchet_client import Client, PromptUnavailable, cache, fetcher

from agents import files
from agents.models import Conversation, Reply
from tests.banks import give_bank, ticket
from tests.client.proxy import Proxy, answering, forward, hang, hang_up, trickling
from tests.helpers import closed_port, edit, eventually, on_trial

FAULTS = {
    "hung": hang,
    "cut off": hang_up,
    "trickled head": trickling(b"HTTP/1.1 200 OK\r\nX-Slow: "),
    "trickled body": trickling(b"HTTP/1.1 200 OK\r\nContent-Length: 999999\r\n\r\n"),
    "502": answering(502),
    "html": answering(200),
    "half of json": answering(200, b'{"version": 1, "pro'),
    "deep json": answering(200, b"[" * 100_000),
    "wrong shape": answering(200, b'{"version": 1, "prompt": "Hi", "examples": [1]}'),
}


@pytest.fixture
def lone_proxy():
    """With no server behind it."""
    proxy = Proxy(None, "")
    yield proxy
    proxy.close()


def conversations_by_version(ratchet):
    return {ratchet.prompt("router", f"user {n}").version: f"user {n}" for n in range(24)}


def test_a_prompt_has_all_of_the_version_and_its_messages_are_the_servers_own(ratchet, served, agent, model):
    parts = {
        files.PROMPT: "Help {{customer}}.",
        files.MESSAGE_TEMPLATE: "{{customer}} asks: {{input}}",
        files.RESPONSE_SCHEMA: '{"type": "object"}',
        "prompts/summary.md": "Sum up for {{customer}}.",
    }
    agent.save_edit(agent.current, files.with_examples(agent.current.files | parts, [ticket(1)]), "ada")
    prompt = ratchet.prompt("router", conversation="c")
    assert (prompt.source, prompt.version, prompt.text) == ("server", 2, "Help {{customer}}.")
    assert prompt.render_named("summary", customer="Bo") == "Sum up for Bo."
    assert prompt.response_format["json_schema"]["schema"] == {"type": "object"}
    model.script("agent", "{}")
    chat = [{"role": "user", "content": "Hi"}]
    served.chat.completions.create(model="router", messages=chat, metadata={"customer": "Bo"})
    assert prompt.messages("Hi", customer="Bo") == model.requests[-1]["messages"]


@pytest.mark.parametrize("fault", FAULTS)
def test_whatever_the_server_does_the_fallback_is_used_and_the_thread_ends(
    connect, lone_proxy, fallback, fault
):
    lone_proxy.fault = FAULTS[fault]
    ratchet = connect(lone_proxy.url, "rk-key", timeout=0.2)
    prompt = ratchet.prompt("router", "c", fallback=fallback)
    assert (prompt.source, prompt.version, prompt.render(customer="Bo")) == ("fallback", None, "Help Bo.")
    ratchet.close()
    eventually(lambda: ratchet._state.fetcher.workers.running == 0, 10)


def test_a_lookup_that_hangs_holds_up_no_call_and_a_bounded_number_of_threads(connect, fallback, monkeypatch):
    released = threading.Event()
    monkeypatch.setattr(socket, "getaddrinfo", lambda *arguments: released.wait() and [])
    monkeypatch.setattr(fetcher, "PROBE_INTERVAL", 0)
    ratchet = connect(f"http://127.0.0.1:{closed_port()}", "rk-key", timeout=0.02)
    assert {ratchet.prompt("router", n, fallback=fallback).source for n in range(40)} == {"fallback"}
    assert ratchet._state.fetcher.workers.running <= fetcher.MOST_THREADS
    released.set()


def test_with_no_prompt_at_all_the_error_says_what_to_do(connect):
    ratchet = connect(f"http://127.0.0.1:{closed_port()}", "rk-key")
    with pytest.raises(PromptUnavailable, match="ConnectionRefusedError.*Pass fallback=FILE"):
        ratchet.prompt("router", "c")
    with pytest.raises(PromptUnavailable, match="UTF-8 file.*missing.md"):
        ratchet.prompt("router", "c", fallback="missing.md")


def test_a_missing_fallback_is_logged_before_it_is_needed(ratchet, caplog):
    assert {ratchet.prompt("router", "c", fallback="missing.md").source for _ in range(3)} == {"server"}
    assert caplog.text.count("missing.md") == 1


def test_a_hung_server_is_not_asked_by_every_call_and_its_return_is_noticed(connect, proxy, fallback):
    ratchet = connect(proxy.url, proxy.key, timeout=0.5)
    eventually(lambda: ratchet.prompt("router", "c", fallback=fallback).source == "server")
    proxy.fault = hang
    proxy.requests.clear()
    assert {ratchet.prompt("router", n, fallback=fallback).source for n in range(200)} == {"cache"}
    assert len(proxy.requests) < 10
    proxy.fault = None
    eventually(lambda: ratchet.prompt("router", "c").source == "server", 10)


def test_a_connection_that_the_server_closed_is_no_outage(ratchet, proxy):
    proxy.fault = lambda request: forward(request) or hang_up(request)
    assert [ratchet.prompt("router", "c").source for _ in range(3)] == ["server"] * 3


def test_in_an_outage_a_conversation_keeps_its_version_and_no_new_one_gets_a_trials(ratchet, proxy, agent):
    on_trial(agent, "Route it well.")
    keys = conversations_by_version(ratchet)
    assert ratchet.prompt("router", keys[2]).on_trial
    proxy.fault = answering(503)
    prompts = [ratchet.prompt("router", key) for key in (keys[1], keys[2], "new")]
    assert [(prompt.source, prompt.version) for prompt in prompts] == [
        ("cache", 1),
        ("cache", 2),
        ("cache", 1),
    ]


def test_a_conversation_that_the_cache_forgot_gets_the_newest_version(ratchet, proxy, agent, monkeypatch):
    monkeypatch.setattr(cache, "MOST_CONVERSATIONS", 2)
    ratchet.prompt("router", "oldest"), ratchet.prompt("router", "old")
    edit(agent, "Route it well.")
    ratchet.prompt("router", "new").examples.append("The app's own")
    proxy.fault = answering(503)
    assert [ratchet.prompt("router", key).version for key in ("oldest", "old")] == [2, 1]
    assert ratchet.prompt("router", "new").examples == []


def test_examples_chosen_for_one_message_are_not_cached_for_another(ratchet, proxy, agent, embedder):
    give_bank(agent)
    prompt = ratchet.prompt("router", "c", message="Ticket 7 is about lost \ud800" + "語" * 100_000)
    assert prompt.examples_are == "nearest" and {example["output"] for example in prompt.examples} == {"lost"}
    eventually(lambda: len(proxy.requests) == 2, 10)
    proxy.fault = answering(503)
    examples = eventually(lambda: ratchet.prompt("router", "c", message="A refund").examples, 10)
    assert examples == [{"input": "A fixed question", "output": "fixed"}]


def test_any_conversation_key_is_one_conversation_of_its_own(ratchet):
    keys = [0, uuid4(), "a&b=/?#+ %", "語🙂", "k" * 300, "k" * 301, "nul\0", "nul\ud800", ("team", 7)]
    for key in [*keys, *keys]:
        ratchet.report(ratchet.prompt("router", key), "Hi", "Hello")
    assert ratchet.flush(30)
    assert [conversation.replies.count() for conversation in Conversation.objects.all()] == [2] * len(keys)
    assert Reply.objects.filter(conversation__key__in=["0", str(keys[1]), *keys[2:4]]).count() == 8


def test_calls_without_a_key_do_not_become_one_conversation(ratchet, caplog):
    assert ratchet.prompt("router", None).conversation != ratchet.prompt("router", "").conversation
    assert "`conversation` is empty" in caplog.text


@pytest.mark.parametrize(
    ("name", "key", "words"),
    [
        ("router", "rk-wrong", "ratchet create_key"),
        ("router", "rk-wrong\nline", "ratchet create_key"),
        ("routre", None, "This key belongs to router"),
    ],
)
def test_a_wrong_key_or_name_breaks_nothing_and_is_logged_once(
    connect, proxy, fallback, caplog, name, key, words
):
    ratchet = connect(proxy.url, key or proxy.key)
    prompts = [ratchet.prompt(name, n, fallback=fallback) for n in range(5)]
    assert {prompt.source for prompt in prompts} == {"fallback"} and caplog.text.count(words) == 1
    ratchet.report(prompts[0], "Hi", "Hello")
    assert ratchet.flush(30) and ratchet.stats.dropped == 1
    assert "rk-" not in caplog.text


def test_a_redirect_is_not_followed_and_a_key_that_is_echoed_is_not_logged(
    connect, proxy, lone_proxy, fallback, caplog
):
    lone_proxy.fault = answering(307, headers={"Location": f"{proxy.url}/?key={proxy.key}"})
    ratchet = connect(lone_proxy.url, proxy.key)
    ratchet.report(ratchet.prompt("router", "c", fallback=fallback), "Hi", "Hello")
    eventually(lambda: len(lone_proxy.requests) > 2, 10)
    assert not proxy.requests and "give the final URL" in caplog.text and proxy.key not in caplog.text


@pytest.mark.parametrize("url", ["127.0.0.1:8000", "", None, "http://ada:secret@127.0.0.1"])
def test_a_url_that_cannot_work_is_refused_at_the_start(url):
    with pytest.raises(ValueError, match="Give Ratchet's URL"):
        Client(url, "rk-key")


def test_the_loop_goes_on_while_a_task_waits_for_its_prompt(ratchet, proxy):
    released = threading.Event()
    proxy.fault = lambda request: released.wait() and forward(request)

    async def main():
        tasks = [asyncio.create_task(ratchet.prompt_async("router", n)) for n in range(30)]
        await asyncio.sleep(0.05)
        tasks.pop().cancel()
        released.set()
        return await asyncio.gather(*tasks)

    assert {prompt.source for prompt in asyncio.run(main())} == {"server"}


def test_an_answer_that_comes_after_its_loop_has_closed_is_harmless(connect, lone_proxy, fallback, caplog):
    lone_proxy.fault = lambda request: time.sleep(0.3)
    ratchet = connect(lone_proxy.url, "rk-key", timeout=0.1)
    assert asyncio.run(ratchet.prompt_async("router", "c", fallback=fallback)).source == "fallback"
    ratchet.close()
    eventually(lambda: ratchet._state.fetcher.workers.running == 0, 10)
    assert {record.name for record in caplog.records} == {"ratchet_client"}
