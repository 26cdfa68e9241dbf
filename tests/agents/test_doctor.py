import json

import pytest

from agents.files import with_model_settings
from harness import secrets
from harness.llm.models import Habits, Price, Provider
from tests.banks import give_bank
from tests.helpers import calling, use_models
from tests.providers import error, reasoning_model
from tests.scripted import Reply


def capable(request):
    if "response_format" in request or "JSON schema" in request.system:
        return {"total": 5}
    if request["messages"][-1]["role"] == "tool":
        return f"It is {request.last}."
    return calling(("get_code", {"door": "front"})) if "tools" in request else "OK then"


def states(result, position=0):
    return {finding["check"]: finding["state"] for finding in result["models"][position]["findings"]}


def test_a_model_that_does_everything_passes_in_five_calls(agent, model, command, transport):
    Price.objects.create(model="openai/agent", input=1, output=1)
    model.script("agent", capable)
    result = command("doctor", "router")
    checks = ["Key", "Structured output", "Tool calls", "Streaming", "Usage", "Price", "Latency"]
    assert (states(result), len(model.requests)) == (dict.fromkeys(checks, "ok"), 5)
    assert ("made directly" in json.dumps(result)) == (transport == "direct")


def test_a_refused_key_takes_one_call_and_is_not_printed(agent, model, command, transport):
    Provider.objects.create(name="p", base_url=model.url, encrypted_key=secrets.encrypt("key-echoed-back"))
    use_models(agent, model="p/agent")
    model.script("agent", lambda request: error(401, f"Wrong key {request.key}"))
    result = command("doctor")
    assert (states(result), len(model.requests)) == ({"Key": "failed"}, 1)
    assert "1 model cannot" in result["error"] and "key-echoed-back" not in json.dumps(result)


@pytest.mark.parametrize(
    ("uses", "fails"),
    [({}, False), ({"tools": ["read_file"]}, True), ({"judge_model": "openai/agent"}, True)],
)
def test_it_fails_only_for_what_the_model_is_used_for(agent, model, command, uses, fails):
    use_models(agent, **uses)
    model.script("agent", Reply("OK", usage=None))
    result = command("doctor")
    assert ("error" in result) == fails
    assert [states(result)[check] for check in ("Tool calls", "Usage", "Price")] == ["failed", "note", "note"]


def test_another_model_is_held_to_the_named_agents_needs(agent, model, command):
    use_models(agent, tools=["read_file"])
    model.script("other", "OK")
    assert "error" in command("doctor", "router", "--model", "openai/other")
    assert "error" not in command("doctor", "--model", "openai/other")


@pytest.mark.parametrize("reply", [Reply("<think>Hm, what", "length"), error(404, "No such model")])
def test_a_model_that_never_answers_fails_and_the_key_is_not_blamed(agent, model, command, reply):
    model.script("agent", reply)
    result = command("doctor")
    assert "error" in result and states(result) == {"First call": "failed"}


def test_a_second_turn_that_is_refused_is_found(agent, model, command):
    refusal = error(400, "The reasoning must be passed back.")
    model.script("agent", lambda request: refusal if len(request["messages"]) == 3 else capable(request))
    assert "the turn with the result failed" in json.dumps(command("doctor"))


def test_it_says_what_was_adapted_and_learns_that_anew(agent, model, command):
    agent.save_edit(agent.current, with_model_settings(agent.current.files, temperature=0), "ada")
    model.script("agent", reasoning_model(capable))
    assert "does not take temperature" in json.dumps(command("doctor")) and Habits.objects.get().adaptations
    model.script("agent", capable)
    assert "Adapted" not in states(command("doctor")) and not Habits.objects.get().adaptations


def test_it_tries_each_model_once_and_the_embedder(agent, model, embedder, command):
    give_bank(agent)
    use_models(agent, judge_model="openai/judge", optimizer_model="openai/judge")
    found = {report["model"]: report["works"] for report in command("doctor")["models"]}
    assert found == {"openai/agent": True, "openai/judge": False, "openai/embedder": True}


def test_with_no_agent_it_tries_the_defaults(model, command, monkeypatch):
    monkeypatch.setenv("RATCHET_MODEL", "openai/agent")
    assert command("doctor")["models"][0]["roles"] == ["the default model"]


def test_the_settings_page_shows_the_same(agent, model, owner):
    model.script("agent", lambda request: "<b>OK</b>" if request.last == "Say OK." else capable(request))
    shown = owner.post("/settings/test/", {"model": "openai/agent"}).text
    assert "used the result in a second turn" in shown and "&lt;b&gt;OK" in shown
