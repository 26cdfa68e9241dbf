import asyncio
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import secrets
from harness.llm import event_loop, gateway
from harness.llm.calls import ModelError, Request
from harness.llm.endpoints import resolve
from harness.llm.models import Provider
from tests.helpers import closed_port
from tests.scripted import Reply

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("transport")]


def call(name="openai/m", **options):
    return gateway.complete(resolve(name), Request([{"role": "user", "content": "Hi"}], **options))


def failure(name="openai/m", **options):
    with pytest.raises(ModelError) as caught:
        call(name, **options)
    return caught.value


def test_a_rate_limit_is_waited_out_for_as_long_as_the_provider_asks(model, monkeypatch):
    waits = []
    monkeypatch.setattr(gateway, "sleep", waits.append)
    limited = Reply("Slow down", status=429, headers={"Retry-After": "7"})
    model.script("m", limited, limited, "Hello")
    assert call().reply == "Hello"
    assert waits == [7, 7]


def test_an_awaited_call_waits_as_long_too(model, monkeypatch):
    waits, sleep = [], asyncio.sleep
    monkeypatch.setattr(
        asyncio, "sleep", lambda seconds: waits.append(seconds) or sleep(0 if seconds == 7 else seconds)
    )
    model.script("m", Reply("Slow down", status=429, headers={"Retry-After": "7"}), "Hello")
    request = Request([{"role": "user", "content": "Hi"}])
    assert event_loop.run(gateway.complete_async(resolve("openai/m"), request)).reply == "Hello"
    assert waits.count(7) == 1


def test_a_stream_is_retried_until_its_first_piece_and_held_to_its_deadline(model):
    model.script("m", Reply("Oops", status=503), "Hello", Reply("A few slow words", seconds_per_byte=0.05))
    endpoint, messages = resolve("openai/m"), [{"role": "user", "content": "Hi"}]
    assert next(event_loop.iterate(gateway.stream_async(endpoint, Request(messages)))) == {"content": "Hello"}
    with pytest.raises(ModelError, match="within 0.5 seconds"):
        list(event_loop.iterate(gateway.stream_async(endpoint, Request(messages, deadline=0.5, attempts=1))))


def test_a_stream_that_is_left_gives_its_slot_back(model, monkeypatch):
    monkeypatch.setattr(gateway, "MOST_AT_ONCE", 1)
    model.script("single", "Several words to come")
    endpoint, request = resolve("openai/single"), Request([{"role": "user", "content": "Hi"}])
    pieces = event_loop.iterate(gateway.stream_async(endpoint, request))
    next(pieces)
    pieces.close()
    assert event_loop.submit(gateway.complete_async(endpoint, request)).result(60).reply


def test_retries_are_bounded_and_none_is_hidden(model):
    model.script("m", Reply("Oops", status=503))
    assert failure().fault == "passing"
    assert len(model.requests) == 4


@pytest.mark.parametrize(
    ("reply", "advice"),
    [
        (Reply("Bad key", status=401), "Check the key"),
        (Reply("Nope", status=404), "has no model called openai/m"),
    ],
)
def test_a_setup_fault_is_not_retried_and_says_what_to_do(model, reply, advice):
    model.script("m", reply)
    error = failure()
    assert (error.fault, len(model.requests)) == ("setup", 1)
    assert advice in str(error)


def test_an_unknown_model_is_named():
    assert "Unknown model “nonesuch”" in str(failure("nonesuch"))


def test_a_missing_key_names_its_variable():
    error = failure("anthropic/claude-sonnet-4-5")
    assert error.fault == "setup"
    assert "ANTHROPIC_API_KEY" in str(error)


def test_an_unreachable_provider_is_named(model):
    port = closed_port()
    Provider.objects.create(name="mine", base_url=f"http://127.0.0.1:{port}/v1")
    assert f"Cannot reach mine/m at 127.0.0.1:{port}" in str(failure("mine/m"))


def test_a_web_page_is_not_an_answer(model):
    model.script("m", Reply(body=b"<html>Welcome</html>", headers={"Content-Type": "text/html"}))
    assert "Check the URL" in str(failure())


def test_the_deadline_holds_against_a_reply_that_trickles(model):
    model.script("m", Reply("Hello", seconds_per_byte=0.05))
    assert "did not answer within 0.5 seconds" in str(failure(deadline=0.5, attempts=1))


def test_no_more_calls_are_in_flight_than_the_limit(model, monkeypatch):
    monkeypatch.setattr(gateway, "MOST_AT_ONCE", 3)
    model.script("limited", lambda request: time.sleep(0.1) or "Hello")
    endpoint, request = resolve("openai/limited"), Request([{"role": "user", "content": "Hi"}])
    with ThreadPoolExecutor(9) as pool:
        list(pool.map(lambda _: gateway.complete(endpoint, request), range(9)))
    assert model.most_in_flight <= 3


def test_a_key_goes_only_to_its_own_provider(model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-for-openai-only")
    Provider.objects.create(name="open", base_url=model.url)
    Provider.objects.create(name="locked", base_url=model.url, encrypted_key=secrets.encrypt("key-of-locked"))
    model.script("m", "Hello")
    call("open/m"), call("locked/m")
    assert [request.key for request in model.requests] == ["none", "key-of-locked"]


def test_a_key_that_the_provider_echoes_is_hidden(model):
    Provider.objects.create(name="p", base_url=model.url, encrypted_key=secrets.encrypt("key-echoed-back"))
    model.script("m", lambda r: Reply(f"Wrong key {r.key}", status=401), lambda r: f"Your key is {r.key}")
    assert str(failure("p/m")).endswith("Wrong key [secret]")
    assert call("p/m").reply == "Your key is [secret]"


@pytest.mark.parametrize("name", ["m", "gpt-5-mycompany"])
def test_an_unpriced_model_has_an_unknown_cost(model, name):
    model.script(name, "Hello")
    assert call(f"openai/{name}").cost is None


def test_a_reply_without_usage_has_an_unknown_cost(model):
    model.script("gpt-4o-mini", Reply("Hello", usage=None))
    assert call("openai/gpt-4o-mini").cost is None


def test_cached_tokens_are_counted_once(model):
    usage = {"prompt_tokens": 1000, "completion_tokens": 0, "total_tokens": 1000}
    cached = usage | {"prompt_tokens_details": {"cached_tokens": 800}}
    model.script("gpt-4o-mini", Reply("Hi", usage=usage), Reply("Hi", usage=cached))
    full, cheaper = call("openai/gpt-4o-mini"), call("openai/gpt-4o-mini")
    assert cheaper.input_tokens == 1000
    assert 0 < cheaper.cost < full.cost


def test_thinking_and_unstorable_characters_are_cleaned_from_a_reply(model):
    model.script("m", "\n<think>Hmm</think> Yes\x00")
    assert call().reply == "Yes\ufffd"


def test_a_saved_key_for_openai_goes_to_the_url_in_the_environment(model):
    Provider.objects.create(name="openai", encrypted_key=secrets.encrypt("key-of-the-gateway"))
    model.script("m", "Hello")
    assert call().reply == "Hello" and model.requests[0].key == "key-of-the-gateway"


def test_a_fine_tuned_model_has_its_price(model):
    model.script("ft:gpt-4o-mini-2024-07-18:acme::abc", "Hello")
    assert call("openai/ft:gpt-4o-mini-2024-07-18:acme::abc").cost > 0
