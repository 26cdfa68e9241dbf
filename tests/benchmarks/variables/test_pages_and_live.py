import json

from agents import files as version_files
from agents import snapshots
from agents.live.scoring import score_waiting
from agents.models import Reply, Secret
from benchmarks.cases import live_cases
from benchmarks.models import Case
from harness import archives
from tests.benchmarks.variables.drafts import SERVE, case
from tests.forms import form_on, press, words
from tests.helpers import (
    edit,
    live_marks,
    make_benchmark,
    use_models,
)


def test_live_calls_give_them_and_a_missing_one_is_pointed_out(agent, api, model, owner):
    edit(agent, SERVE)
    use_models(agent, judge_model="openai/judge")
    model.script("judge", live_marks(5))
    asked = {"model": "router", "messages": [{"role": "user", "content": "Hi"}]}
    api.post(
        "/v1/chat/completions", asked | {"metadata": {"customer": "Kim", "request": "r1"}}, "application/json"
    )
    report = {
        "conversation": "c",
        "version": 2,
        "message": "Hi",
        "reply": "Hello",
        "vars": {"customer": "Lee"},
    }
    assert "unused" not in api.post("/api/agents/router/replies", report, "application/json").json()
    score_waiting()
    assert {request.material["variables"]["customer"] for request in model.received("judge")} == {
        "Kim",
        "Lee",
    }
    assert "had no value" not in words(owner.get("/agents/router/live/"))
    api.post("/v1/chat/completions", asked, "application/json")
    assert [request.system for request in model.received("agent")] == ["Serve Kim.", SERVE]
    assert "{{customer}} had no value in 1 of the last 3 replies" in words(owner.get("/agents/router/live/"))
    assert live_cases.from_reply(Reply.objects.earliest("pk")).vars == {"customer": "Kim"}


def test_a_secret_in_a_live_variable_is_not_stored(agent, api):
    Secret.store(agent, "CRM", "crm-8f3k2j9d")
    report = {
        "conversation": "c",
        "version": 1,
        "message": "Hi",
        "reply": "Hello",
        "vars": {"id": "crm-8f3k2j9d"},
    }
    api.post("/api/agents/router/replies", report, "application/json")
    assert Reply.objects.get().vars == {"id": "[secret]"}


def test_the_playground_and_the_chat_ask_for_them(agent, model, owner):
    edit(agent, SERVE)
    press(owner.get("/agents/router/playground/"), "Try it", **{"var-customer": "Kim", "message": "Hi"})
    page = press(
        owner.get("/agents/router/chat/", follow=True), "Send", **{"var-customer": "Lee", "message": "Hi"}
    )
    press(page, "Send", message="And again")
    assert [request.system for request in model.requests] == ["Serve Kim."] * 2 + ["Serve Lee."] * 2


def test_the_case_form_edits_one_and_leaves_the_others_as_they_are(agent, owner):
    edit(agent, SERVE)
    saved = (
        make_benchmark(agent, [case("", customer="Kim", items=[1, 2], letter="a\r\nb", old="x")])
        .cases()
        .get()
    )
    assert "{{items}}" in owner.get(saved.get_absolute_url()).text
    form = form_on(owner.get(f"/cases/{saved.pk}/"), "Save")
    form.send("Save", new_name="tier", new_value="gold", **{"var-customer": "Lee", "var-old": ""})
    assert Case.objects.latest("pk").vars == {
        "customer": "Lee",
        "items": [1, 2],
        "letter": "a\r\nb",
        "tier": "gold",
    }


def test_every_part_of_a_version_is_edited_served_and_carried_by_a_snapshot(agent, owner, api, model):
    parts = {
        "new_prompt_name": "router",
        "new_prompt": "Route {{customer}}.",
        "message_template": "Q: {{input}}",
        "response_schema": '{"type": "object"}',
        "tool_specs": '[{"name": "find"}]',
    }
    page = owner.get("/agents/router/v1/edit/")
    assert "not a valid JSON Schema" in words(
        press(page, "Save without testing", response_schema='{"type": 3}')
    )
    press(page, "Save without testing", **parts)
    assert api.get("/api/agents/router/prompt?conversation=c").json() == {
        "version": 2,
        "prompt": "Route the ticket.",
        "examples": [],
        "prompts": {"router": "Route {{customer}}."},
        "message_template": "Q: {{input}}",
        "response_format": {
            "type": "json_schema",
            "json_schema": {"name": "reply", "schema": {"type": "object"}},
        },
        "tools": [{"type": "function", "function": {"name": "find"}}],
    }
    version = agent.version(2)
    assert snapshots.read(archives.read_archive(snapshots.export(version), "s"), "s").files == version.files
    press(owner.get("/agents/router/v2/edit/"), "Save without testing", **{"prompt-router": ""})
    assert version.files.keys() - agent.version(3).files.keys() == {version_files.prompt_path("router")}
    api.post(
        "/v1/chat/completions",
        {"model": "router", "messages": [{"role": "user", "content": "Hi"}]},
        "application/json",
    )
    assert (
        model.requests[0].last,
        json.dumps(model.requests[0]["response_format"]["json_schema"]["schema"]),
    ) == ("Q: Hi", parts["response_schema"])
