import pytest

from agents.files import new_files
from agents.live import conversations, scoring, shortfalls, trials
from agents.model_options import MODEL_OPTIONS
from agents.models import Judge, Reply, Score, Usage
from tests.helpers import calling, on_trial, use_models
from tests.scripted import Reply as Scripted

HI = [{"role": "user", "content": "Hi"}]
DOWN = Scripted("Down", status=503)


@pytest.fixture(autouse=True)
def spare(agent, model):
    agent.settings.fallback_model = "openai/spare"
    agent.settings.store()
    model.script("spare", "From the spare")


def chat(api, **fields):
    return api.post("/v1/chat/completions", {"model": "router", "messages": HI} | fields, "application/json")


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("status", [401, 429, 503])
def test_it_answers_for_a_provider_that_fails_and_that_is_the_versions_failure(
    api, agent, model, stream, status
):
    model.script("agent", Scripted("No", status=status))
    response = chat(api, stream=stream)
    assert b"spare" in response.getvalue() and response["X-Ratchet-Fallback"] == "true"
    assert model.received("spare")[0].system == "Route the ticket."
    scoring.score_waiting()
    reply = Reply.objects.get()
    assert (reply.text, reply.trace.model, reply.counts) == ("From the spare", "openai/spare", False)
    assert shortfalls.by_version(agent) == {1: {"failed": 1}}
    assert not Score.objects.exists() and not Usage.objects.exists()


def test_it_is_not_asked_when_all_is_well_or_the_request_is_at_fault(api, model):
    model.script("agent", "Fine", Scripted("Bad request", status=400))
    assert "X-Ratchet-Fallback" not in chat(api)
    assert chat(api).status_code == 400 and not model.received("spare")


def test_it_is_not_asked_once_a_piece_has_gone(api, model):
    model.script("agent", Scripted.events({"choices": [{"delta": {"content": "Half"}}]}, ending=""))
    assert b"broke off" in chat(api, stream=True).getvalue()
    assert (Reply.objects.get().text, model.received("spare")) == ("Half", [])


def test_it_is_not_asked_once_a_tool_has_run(api, agent, model):
    use_models(agent, tools=["read_skill"])
    model.script("agent", calling(("read_skill", {"name": "none"})), DOWN)
    assert chat(api).status_code == 502 and not model.received("spare")


def test_if_it_fails_too_both_causes_are_kept(api, model):
    model.script("agent", DOWN), model.script("spare", DOWN)
    assert chat(api).status_code == 502
    assert "openai/agent" in Reply.objects.get().note and "openai/spare" in Reply.objects.get().note


def test_it_gets_none_of_the_fields_that_were_meant_for_the_versions_provider(api, agent, model):
    agent.save_edit(agent.current, new_files("Hi.") | {MODEL_OPTIONS: '{"extra_body": {"top_k": 3}}'}, "ada")
    model.script("agent", DOWN)
    chat(api)
    assert model.received("agent")[0]["top_k"] == 3 and "top_k" not in model.received("spare")[0]


def test_its_reply_stays_in_a_chats_history_and_the_live_page_warns(owner, agent, model):
    model.script("agent", DOWN, DOWN, "Back")
    conversations.say(agent, "chat:c", "One"), conversations.say(agent, "chat:c", "Two")
    assert model.requests[-1]["messages"][-2]["content"] == "From the spare"
    assert "From the spare" in owner.get("/agents/router/chat/c/").text
    assert "The fallback model gave 1 of the last 2 replies" in owner.get("/agents/router/live/").text


def test_a_trial_cannot_hide_its_failures_behind_it(api, agent, model):
    on_trial(agent, "Broken.")
    model.script("agent", lambda request: Scripted("No", status=401) if request.system == "Broken." else "6")
    assert {chat(api, user=str(n)).status_code for n in range(80)} == {200}
    assert trials.standing(agent.trials.get(), Judge.deciding(agent)).state == "worse"


def test_the_failure_stays_the_versions_if_the_client_then_leaves(api, agent, model):
    model.script("agent", DOWN)
    chat(api, stream=True).close()
    assert shortfalls.by_version(agent) == {1: {"failed": 1}} and "503" in Reply.objects.get().note
