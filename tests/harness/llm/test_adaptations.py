"""A model that refuses a setting is called without it, from then on, and the user is told."""

import pytest

from agents.files import with_model_settings
from benchmarks.reports import warnings
from harness.llm import gateway
from harness.llm.calls import ModelError, Request
from harness.llm.endpoints import resolve
from harness.llm.models import Habits, Provider
from tests.helpers import evaluate, right
from tests.providers import HELLO, call, error, reasoning_model, stream
from tests.scripted import Reply

pytestmark = pytest.mark.usefixtures("transport", "transactional_db")


def test_it_adapts_once_and_remembers(model):
    model.script("m", reasoning_model())
    first, second = call(max_tokens=50, temperature=0), call(max_tokens=60, temperature=0)
    assert len(model.requests) == 4 and model.requests[-1]["max_completion_tokens"] == 60
    assert first.notes == second.notes and "does not take temperature" in first.notes
    assert Habits.objects.get().adaptations == ["max_tokens", "without temperature"]


def test_the_ping_and_a_stream_adapt_too(model):
    model.script("m", reasoning_model())
    assert gateway.ping(resolve("openai/m")).reply == stream(temperature=0)[1].reply == "Hello"


def test_an_evaluation_says_so(agent, benchmark, model, owner):
    agent.save_edit(
        agent.current, with_model_settings(agent.current.files, max_tokens=9, temperature=0), "ada"
    )
    model.script("agent", reasoning_model(right))
    evaluation = evaluate(benchmark)
    assert evaluation.percent == 100 and "does not take temperature" in warnings.about(evaluation)[0]
    assert "max_completion_tokens" in owner.get(evaluation.runs.last().trace.get_absolute_url()).text


def test_what_one_address_refuses_is_still_sent_to_another(model):
    provider = Provider.objects.create(name="mine", base_url=model.url)
    model.script("m", reasoning_model())
    call("mine/m", temperature=0)
    provider.base_url = model.url.replace("/v1", "/v2")
    provider.save()
    model.script("m", "Hello")
    assert not call("mine/m", temperature=0).notes and "temperature" in model.requests[-1]


def test_a_temperature_that_is_refused_at_one_effort_is_sent_at_another(model):
    refusing = reasoning_model()
    model.script("m", lambda request: refusing(request) if request["reasoning_effort"] == "high" else "Hello")
    assert call(temperature=0, options={"reasoning_effort": "high"}).notes
    assert not call(temperature=0, options={"reasoning_effort": "none"}).notes


@pytest.mark.parametrize(
    "words",
    [
        "Unsupported value: 'reasoning_effort' does not support 'huge' with this model.",
        "Invalid 'temperature': above the maximum.",
        "Bad input: “my temperature is not supported”",
    ],
)
def test_a_change_that_is_not_called_for_or_does_not_help_is_not_remembered(model, words):
    model.script("m", error(400, words))
    with pytest.raises(ModelError, match="refused the request"):
        call(temperature=2, options={"reasoning_effort": "huge"})
    assert not resolve("openai/m").adaptations


def test_a_server_that_refuses_earlier_reasoning_gets_none(model):
    refusal = error(400, "'messages.1' : property 'reasoning_content' is unsupported")
    model.script("m", lambda request: refusal if "reasoning_content" in request.text else "Hello")
    earlier = {"role": "assistant", "content": "Hi", "reasoning_content": "Hmm"}
    assert "earlier turns" in gateway.complete(resolve("openai/m"), Request([*HELLO, earlier, *HELLO])).notes


def test_a_server_that_refuses_to_count_a_streams_tokens_still_streams(model):
    refusal = error(400, "Unknown parameter: 'stream_options'.")
    model.script("m", lambda request: refusal if "stream_options" in request else "Hello")
    assert stream()[1].reply == "Hello"


def test_a_model_that_needs_the_responses_api_goes_there(model):
    text = {"type": "output_text", "text": "Hello", "annotations": []}
    output = [
        {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": [text]}
    ]
    usage = {"input_tokens": 3, "output_tokens": 1, "total_tokens": 4}
    answer = {"id": "resp_1", "object": "response", "created_at": 1, "model": "m", "status": "completed"}
    refusal = error(404, "This model is only supported in v1/responses and not in v1/chat/completions.")
    whole = Reply.json(answer | {"output": output, "usage": usage})
    model.script("m", lambda request: whole if request.path == "/v1/responses" else refusal)
    made = call()
    assert (made.reply, made.tokens) == ("Hello", 4) and "Responses API" in made.notes


@pytest.mark.parametrize(
    ("setting", "wrong", "good", "words"),
    [
        ("top_p", 1, 0.5, "This model does not support a top_p above 0.9"),
        ("reasoning_effort", "xhigh", "low", "reasoning_effort 'xhigh' is not supported"),
    ],
)
def test_one_callers_wrong_value_changes_nothing_for_the_next(model, setting, wrong, good, words):
    model.script("m", lambda request: error(400, words) if request.get(setting) == wrong else "Hello")
    with pytest.raises(ModelError, match="refused the request"):
        call(options={setting: wrong})
    assert call(options={setting: good}).reply and model.requests[-1][setting] == good
