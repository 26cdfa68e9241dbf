"""What only the direct transport has to get right."""

import json
import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.llm import direct_transport, http_pool, transports
from harness.llm.calls import ModelError, Request
from harness.llm.chunks import Chunks
from harness.llm.endpoints import Endpoint, resolve
from harness.llm.models import Provider
from tests.providers import call, chunk, completion, joined, stream
from tests.scripted import Reply

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(
    ("name", "variables", "chosen"),
    [
        ("openai/gpt-4o-mini", {}, "direct"),
        ("gpt-4o-mini", {}, "direct"),
        ("mine/m", {}, "direct"),
        ("local/a/b", {}, "direct"),
        ("anthropic/claude-sonnet-4-5", {}, "litellm"),
        ("mine/m", {"RATCHET_TRANSPORT": "LiteLLM"}, "litellm"),
        ("mine/m", {"SSL_VERIFY": "false"}, "litellm"),
    ],
)
def test_which_transport_takes_a_model(monkeypatch, name, variables, chosen):
    Provider.objects.create(name="mine", base_url="http://127.0.0.1:1/v1")
    for variable, value in variables.items():
        monkeypatch.setenv(variable, value)
    assert transports.name_for(resolve(name)) == chosen


def test_a_priced_call_does_not_import_litellm(model, tmp_path):
    model.script("gpt-4o-mini", "Hello")
    code = """
import sys
from harness.command import migrate
from tests.providers import call
migrate()
print(call("openai/gpt-4o-mini").cost > 0, "litellm" in sys.modules)
"""
    env = {name: value for name, value in os.environ.items() if name != "DATABASE_URL"}
    command = [sys.executable, "manage.py", "shell", "-v0", "-c", code]
    assert subprocess.check_output(command, env=env | {"RATCHET_HOME": str(tmp_path)}).split() == [
        b"True",
        b"False",
    ]


def test_a_command_starts_without_the_libraries_that_are_slow_to_import(tmp_path):
    code = """
import sys
import benchmarks.management.commands.evaluate
print(sorted({"aiohttp", "httpx", "litellm", "openai", "scipy", "torch"} & set(sys.modules)))
"""
    command = [sys.executable, "manage.py", "shell", "-v0", "-c", code]
    printed = subprocess.check_output(command, env=os.environ | {"RATCHET_HOME": str(tmp_path)}, text=True)
    assert printed == "[]\n"


def test_openai_itself_gets_its_key_and_account_and_a_saved_url_does_not(model, monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL")
    monkeypatch.setattr(direct_transport, "OPENAI_URL", model.url)
    model.script("m", "Hello")
    with pytest.raises(ModelError, match="Set OPENAI_API_KEY"):
        call()
    monkeypatch.setenv("OPENAI_API_KEY", "sk-for-openai-only\n")
    monkeypatch.setenv("OPENAI_ORG_ID", "org-1")
    Provider.objects.create(name="mine", base_url=f"{model.url}/?api-version=1")
    call(), call("mine/m")
    assert [(sent.key, sent.headers["OpenAI-Organization"], sent.path) for sent in model.requests] == [
        ("sk-for-openai-only", "org-1", "/v1/chat/completions"),
        ("none", None, "/v1/chat/completions?api-version=1"),
    ]


def test_a_proxy_in_the_environment_is_used(model, monkeypatch):
    monkeypatch.setenv("http_proxy", model.url.removesuffix("/v1"))
    monkeypatch.setenv("no_proxy", "inside.invalid")
    Provider.objects.create(name="far", base_url="http://models.invalid/v1")
    model.script("m", "Hello")
    assert call("far/m").reply == "Hello" and model.requests[0].path.startswith("http://models.invalid/")
    assert http_pool.proxy_for("http://inside.invalid/v1") is None


def test_calls_share_a_connection(model):
    model.script("m", "Hello")
    call(), call()
    assert model.requests[0].port == model.requests[1].port


def test_a_reply_past_the_limit_is_refused(model, monkeypatch):
    monkeypatch.setattr(direct_transport, "LARGEST_REPLY", 2**20)
    model.script("m", "a" * 2**21)
    with pytest.raises(ModelError, match="limit of 1 MB"):
        call()


def test_a_stream_may_have_comments_other_line_ends_and_arrive_a_byte_at_a_time(model):
    events = [
        ": PROCESSING",
        "event: message",
        f"data:{json.dumps(chunk({'content': 'Grüß'}), ensure_ascii=False)}",
    ]
    model.script(
        "m", Reply(body="\r\n".join([*events, "", "data: [DONE]", ""]).encode(), seconds_per_byte=0.0001)
    )
    deltas, whole = stream()
    assert (joined(deltas), whole.finish_reason, whole.cost) == ("Grüß", "stop", None)


def test_streamed_tool_calls_are_told_apart_by_index_or_by_id(model):
    def piece(arguments, **more):
        return chunk({"tool_calls": [{"function": {"name": "f", "arguments": arguments}} | more]})

    pieces = [
        piece("{", index=0, id="a"),
        piece("{", index=1, id="b"),
        piece("}", index=0),
        piece('"x":1}', index=1),
    ]
    model.script("m", Reply.events(*pieces, piece({"y": 2}, index=0, id="c")))
    made = [(made["id"], made["function"]["arguments"]) for made in stream()[1].tool_calls]
    assert made == [("a", "{}"), ("b", '{"x":1}'), ("c", '{"y": 2}')]


def test_an_error_line_fails_a_stream(model):
    ending = 'error: {"code": 500, "message": "Out of memory"}\n\ndata: [DONE]\n\n'
    model.script("m", Reply.events(chunk({"content": "Half"}), ending=ending))
    with pytest.raises(ModelError, match="said: Out of memory"):
        stream()


def test_a_server_that_cannot_stream_may_send_its_whole_reply(model):
    model.script("m", Reply(body=json.dumps(completion("Hello"), indent=1).encode()))
    assert joined(stream()[0]) == "Hello"


@pytest.mark.parametrize(
    ("given", "kept"), [(None, "stop"), ("eos", "stop"), ("crash", "stop"), ("MAX_TOKENS", "length")]
)
def test_a_finish_reason_is_one_of_openais(model, given, kept):
    model.script("m", Reply.json(completion("Hello", given)))
    assert call().finish_reason == kept


KEYS = "choices message delta content tool_calls function arguments name id index finish_reason error usage"
JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=4)
    ),
)


@given(JSON | st.builds(lambda delta: {"choices": [{"delta": delta}]}, JSON))
def test_whatever_a_server_sends_is_a_reply_or_a_plain_failure(sent):
    chunks = Chunks(Endpoint("a/m", "openai/m"))
    try:
        chunks.add(sent)
        assert isinstance(chunks.whole(Request([])).reply, str)
    except ModelError as error:
        assert "a/m" in str(error)
