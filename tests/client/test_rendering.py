"""The client fills a prompt in exactly as the server does."""

import json
from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ratchet_client import Prompt, variables
from ratchet_client.json_values import as_key, encode, snapshot

from agents import variables as servers
from agents.example_bank import Example
from agents.runtime import prompt as server_prompt
from harness.llm.calls import Request
from harness.text import storable, storable_json

NAMES = st.sampled_from(["a", "b", "a.b", "a.b.a", "input", "shop name", "é", "self", "values", "chat"])
PIECES = st.sampled_from(["{{", "}}", "{", " ", "\n", ".", "a", "Hi", "\\1"])
TEXTS = st.lists(PIECES | NAMES.map("{{{{{}}}}}".format) | NAMES.map("{{{{ {} }}}}".format), max_size=5).map(
    "".join
)
LEAVES = st.none() | st.booleans() | st.integers() | st.floats() | TEXTS
JSON = st.recursive(LEAVES, lambda inner: st.lists(inner) | st.dictionaries(NAMES, inner), max_leaves=4)
VALUES = st.dictionaries(NAMES, JSON, max_size=4).map(lambda values: storable_json(values, "vars"))
IMAGE = {"type": "image_url", "image_url": {"url": "data:,"}}
TURNS = st.fixed_dictionaries({"role": st.sampled_from(["user", "assistant", "system"]), "content": TEXTS})
WITH_IMAGE = TEXTS.map(lambda text: {"role": "user", "content": [IMAGE, {"type": "text", "text": text}]})
ANY_TEXT = st.text(st.characters(exclude_categories=()) | st.sampled_from('\0\ud800\\"'))


def make(text="", **parts):
    return Prompt("router", "c", "server", 1, text, **parts)


def test_variables_are_found_by_the_servers_own_pattern():
    assert variables.VARIABLE == servers.VARIABLE


@settings(max_examples=200)
@given(TEXTS, VALUES)
def test_render_gives_what_the_server_would(text, values):
    prompt = make(text, prompts={"other": text})
    assert prompt.render(**values) == prompt.render_named("other", values) == servers.fill(text, values)


@settings(max_examples=400)
@given(st.just("") | TEXTS, TEXTS, VALUES)
def test_the_message_template_gives_what_the_server_would(template, text, values):
    assert variables.message(template, text, values) == servers.message(template, text, values)


@settings(max_examples=150)
@given(TEXTS, TEXTS, st.lists(st.builds(Example, TEXTS, TEXTS, VALUES), max_size=2), st.data())
def test_messages_are_those_that_the_server_would_send(text, template, examples, data):
    chat = data.draw(st.lists(TURNS | WITH_IMAGE, max_size=4))
    values = data.draw(VALUES)
    wording = server_prompt.Wording(template)
    opening = wording.with_examples(Request([{"role": "system", "content": text}] if text else []), examples)
    wanted = server_prompt.continued(server_prompt.filled(opening, values), wording.asked(chat, values))
    prompt = make(text, message_template=template, examples=[example.to_json() for example in examples])
    assert prompt.messages(chat, values) == wanted.messages


def test_a_value_that_json_cannot_hold_is_rendered_as_its_text():
    assert (
        make("{{day}}: {{price}}").render(day=date(2026, 1, 2), price=Decimal("1.50")) == "2026-01-02: 1.50"
    )


def test_a_named_prompt_that_is_missing_says_what_to_check():
    with pytest.raises(KeyError, match="prompt.prompts"):
        make().render_named("summary")


@given(ANY_TEXT, st.integers(0, 250))
def test_any_key_becomes_one_that_the_server_stores_unchanged(text, padding):
    key = as_key("k" * padding + text + "\0")
    assert len(key) <= 200 and storable(key) == key and as_key(key) == key
    assert key != as_key("k" * padding + text + "\ud800")


@given(
    st.recursive(
        LEAVES | ANY_TEXT | st.binary(), lambda inner: st.dictionaries(LEAVES, inner) | st.tuples(inner)
    )
)
def test_any_value_is_written_as_strict_json(value):
    assert len(json.loads(encode([snapshot(value)]).decode(), parse_constant=int)) == 1
