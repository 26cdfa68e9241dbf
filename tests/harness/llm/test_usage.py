"""Counts of tokens, and what they cost."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.llm import catalog
from harness.llm.library import litellm
from harness.llm.models import Price
from harness.llm.usage import MOST_TOKENS, Usage
from tests.forms import form_on
from tests.helpers import evaluate, make_benchmark, right, routing_cases
from tests.providers import call, stream
from tests.scripted import Reply

DETAILED = {
    "prompt_tokens": 1000,
    "completion_tokens": 500,
    "total_tokens": 1500,
    "prompt_tokens_details": {"cached_tokens": 800},
    "completion_tokens_details": {"reasoning_tokens": 400},
}
ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.dictionaries(st.sampled_from([*DETAILED, "cached_tokens", "reasoning_tokens"]), inner),
)


@pytest.mark.parametrize("count", [-3, 10**30, 2**31, "many", 1.5, [1]])
def test_a_count_that_cannot_be_right_is_unknown_and_the_reply_counts(agent, api, model, transport, count):
    Price.objects.create(model="openai/agent", input=1, output=1)
    usage = {"prompt_tokens": count, "completion_tokens": 2, "total_tokens": 2}
    model.script("agent", lambda request: Reply(right(request), usage=usage))
    run = evaluate(make_benchmark(agent, routing_cases(1))).runs.get()
    assert (run.score, run.trace.tokens, run.cost) == (run.case.points, 0, None)
    asked = {"model": "router", "messages": [{"role": "user", "content": "About refund"}]}
    assert api.post("/v1/chat/completions", asked, content_type="application/json").status_code == 200


@pytest.mark.parametrize("make", [call, lambda: stream()[1]], ids=["whole", "streamed"])
@pytest.mark.parametrize(
    ("prices", "dollars"),
    [
        ({}, 1000 * 2 + 500 * 8),
        ({"cached_input": 0.5, "reasoning": 3}, 200 * 2 + 800 * 0.5 + 100 * 8 + 400 * 3),
    ],
)
def test_cached_and_reasoning_tokens_are_priced_apart(db, model, transport, make, prices, dollars):
    Price.objects.create(model="openai/m", input=2, output=8, **prices)
    model.script("m", Reply("Hi", usage=DETAILED))
    made = make()
    assert (made.cached_tokens, made.reasoning_tokens, made.cost) == (800, 400, pytest.approx(dollars / 1e6))


def test_thinking_that_is_counted_only_in_the_total_is_paid_for(db, model, transport):
    model.script("m", Reply("Hi", usage={"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 112}))
    made = call()
    assert (made.output_tokens, made.reasoning_tokens) == (102, 100)


def test_the_owner_can_give_those_prices(owner):
    form_on(owner.get("/settings/prices/"), "Save price").send(
        model="a/b", input=2, output=8, cached_input=0.5
    )
    assert (Price.objects.get().cached_input, Price.objects.get().reasoning) == (0.5, None)
    assert '"Cached">$0.50' in owner.get("/settings/prices/").text


@given(ANYTHING)
def test_whatever_is_sent_the_parts_fit_in_the_whole(given):
    usage = Usage.read(given)
    assert 0 <= usage.cached + usage.put_in_cache <= usage.input <= MOST_TOKENS
    assert 0 <= usage.reasoning <= usage.output <= MOST_TOKENS


@pytest.mark.parametrize("input_tokens", [1000, 300_000])
def test_listed_prices_come_to_what_litellm_would_charge(input_tokens):
    usage = DETAILED | {"prompt_tokens": input_tokens, "total_tokens": input_tokens + 500}
    names = [
        name
        for name, entry in catalog.load().items()
        if (entry.get("litellm_provider"), entry.get("mode")) == ("openai", "chat")
        and "input_cost_per_token" in entry
    ]
    ours = {name: catalog.cost(name, Usage.read(usage)) for name in names}
    counts = litellm().Usage(**usage)
    theirs = {
        name: sum(litellm().cost_per_token(name, custom_llm_provider="openai", usage_object=counts))
        for name in names
    }
    assert len(names) > 50 and ours == pytest.approx(theirs)


def test_what_openrouter_says_that_it_charged_is_the_cost(db, model, monkeypatch):
    monkeypatch.setenv("OPENROUTER_API_BASE", model.url)
    monkeypatch.setenv("OPENROUTER_API_KEY", "not-needed")
    model.script("maker/m", Reply("Hi", usage=DETAILED | {"cost": 0.25}), Reply("Hi", usage=DETAILED))
    assert [call("openrouter/maker/m").cost, call("openrouter/maker/m").cost] == [0.25, None]


def test_a_listed_model_of_another_provider_is_priced(db, model, monkeypatch):
    monkeypatch.setenv("DEEPSEEK_API_BASE", model.url)
    monkeypatch.setenv("DEEPSEEK_API_KEY", "not-needed")
    model.script("deepseek-chat", Reply("Hi", usage=DETAILED))
    name = "deepseek/deepseek-chat"
    assert call(name).cost == pytest.approx(stream(name)[1].cost) != 0
