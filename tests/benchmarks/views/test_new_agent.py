import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from agents.models import Agent, Trace
from benchmarks import checklist
from benchmarks.models import Evaluation
from harness import secrets
from harness.accounts.models import Access
from harness.jobs.models import Job
from harness.llm import catalog, suggestions
from harness.llm.embedded import client as embedded
from harness.llm.embedded.state import Status
from harness.llm.endpoints import EMBEDDED_MODEL
from harness.llm.models import Provider
from tests.forms import form_on, press, signed_in, words
from tests.helpers import finish
from tests.scripted import Reply

KEY = "sk-ant-4f9a1c77e2b84d05"
ROLES = ("model", "judge_model", "optimizer_model")


def create(client, **typed):
    usual = {"way": "prompt", "name": "shop", "prompt": "Be kind.", "model": "openai/agent"}
    return press(client.get("/new/"), "Create agent", **usual | typed)


def suggested(page):
    return [form_on(page, "Create agent").values[name] for name in ROLES]


def cases(text="input,expected\nHi,Hello\nBye,Goodbye"):
    return SimpleUploadedFile("greetings.csv", text.encode())


@pytest.mark.parametrize("provider", suggestions.MODELS)
def test_every_suggested_model_has_a_price_and_is_not_deprecated(provider):
    models = suggestions.Found(provider).models
    assert models.judge != models.agent
    for entry in map(catalog.entry, models):
        assert (entry["litellm_provider"], entry["mode"]) == (provider, "chat")
        assert entry["input_cost_per_token"] and "deprecation_date" not in entry


def test_a_key_in_the_environment_is_named_and_its_models_are_filled_in(owner, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_API_KEY", " ")
    page = owner.get("/new/")
    assert "ANTHROPIC_API_KEY" in page.text and "OPENAI_API_KEY" not in page.text and KEY not in page.text
    press(page, "Create agent", way="prompt", name="shop", prompt="Be kind.")
    assert Agent.objects.values_list(*ROLES).get() == suggestions.Found("anthropic").models


def test_a_provider_in_settings_comes_before_the_environment(owner, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    Provider.objects.create(name="mistral", encrypted_key=secrets.encrypt(KEY))
    assert suggested(owner.get("/new/")) == list(suggestions.Found("mistral").models)


def test_no_model_is_guessed_for_a_server_of_ones_own(owner, model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    page = owner.get("/new/")
    assert "OPENAI_BASE_URL" in page.text and model.url not in page.text
    assert suggested(page) == [EMBEDDED_MODEL, "", ""]


def test_with_no_key_it_says_how_to_set_one_and_offers_the_embedded_model(owner):
    page = owner.get("/new/")
    assert "No provider's key was found" in words(page) and suggested(page) == [EMBEDDED_MODEL, "", ""]


def test_a_default_from_the_environment_is_still_followed(owner, monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", KEY)
    monkeypatch.setenv("RATCHET_JUDGE_MODEL", "openai/ours")
    agent_model, _, optimizer_model = suggestions.Found("gemini").models
    assert suggested(owner.get("/new/")) == [agent_model, "", optimizer_model]


def test_a_prompt_ends_on_a_reply_that_a_reload_does_not_pay_for_again(owner, model):
    model.script("agent", lambda request: f"{request.system} {request.last}")
    waiting = create(owner, message="Hello")
    assert "load delay" in waiting.text and not model.requests
    assert "Be kind. Hello" in press(waiting, "Send").text
    again = owner.get("/agents/shop/first-reply/")
    assert "Be kind. Hello" in again.text and "load delay" not in again.text
    assert Trace.objects.get().agent.name == "shop"


def test_a_refused_key_keeps_the_agent_and_the_message(owner, model):
    model.script("agent", lambda request: Reply("No.", status=401))
    page = press(create(owner, message="Hello"), "Send")
    assert "refused the API key" in page.text and "Save a key in Settings" in page.text
    model.script("agent", lambda request: "Welcome")
    assert "Welcome" in press(owner.get("/agents/shop/first-reply/"), "Send").text
    assert model.requests[-1].last == "Hello"


def test_the_download_of_a_local_model_is_shown_while_the_message_waits(owner, monkeypatch):
    monkeypatch.setattr(embedded, "peek", lambda model_id, restart: Status("downloading", 5e6, 7e8))
    page = press(create(owner, message="Hello", model=EMBEDDED_MODEL), "Send")
    assert "5 of 700 MB" in page.text and "load delay" in page.text and not Trace.objects.exists()


def test_a_prompts_variables_are_asked_for_before_anything_is_sent(owner, model):
    page = create(owner, message="Hello", prompt="You serve {{shop}}.")
    assert "load delay" not in page.text
    press(page, "Send", **{"var-shop": "Acme"})
    assert model.requests[0].system == "You serve Acme."


def test_code_answers_the_first_message_and_is_given_no_suggested_model(owner, tmp_path):
    (tmp_path / "app.py").write_text("def run(case):\n    return case['input'].upper()")
    page = create(owner, way="code", target=f"{tmp_path}/app.py:run", message="quiet")
    assert "QUIET" in press(page, "Send").text and Agent.objects.get().model == ""


def test_only_the_owner_is_offered_code_or_may_send_it(owner):
    approver = signed_in("lee", Access.APPROVER)
    assert 'value="code"' in owner.get("/new/").text and 'value="code"' not in approver.get("/new/").text
    assert create(approver, way="code", target="http://127.0.0.1:9/run").status_code == 403
    assert not Agent.objects.exists()


def test_what_was_typed_for_another_way_is_left_out(owner):
    create(owner, target="http://127.0.0.1:9/run", cases=SimpleUploadedFile("empty.csv", b""))
    assert Agent.objects.get().target == {}


def test_a_file_of_cases_ends_on_a_running_evaluation(owner, model):
    page = press(create(owner, first="cases", cases=cases()), "Import and run them")
    job = Job.objects.get(kind="evaluate")
    assert page.wsgi_request.path == job.get_absolute_url()
    finish(job)
    assert Evaluation.objects.get().runs_scored == 6


def test_cases_that_cannot_be_run_yet_are_kept(owner, model):
    preview = create(owner, first="cases", cases=cases("input,rubric\nHi,Is kind"))
    page = press(preview, "Import and run them")
    assert "could not be run yet" in page.text and not Job.objects.exists()
    assert Agent.objects.get().benchmarks.get().cases().count() == 1


def test_logs_need_no_prompt_and_end_on_their_replies(owner, model):
    turns = [{"role": "user", "content": "Where is it?"}, {"role": "assistant", "content": "On its way."}]
    file = SimpleUploadedFile("logs.jsonl", json.dumps({"messages": turns}).encode())
    preview = create(owner, way="logs", prompt="", logs=file)
    assert "holds 1 reply" in words(preview)
    press(preview, "Import")
    assert "On its way." in owner.get(finish(Job.objects.get()).result["link"]).text
    assert [step.done for step in checklist.steps()] == [True, True, False, False]
    assert owner.get("/agents/shop/").status_code == 200


@pytest.mark.parametrize(
    ("typed", "problem"),
    [
        ({"first": "cases", "cases": SimpleUploadedFile("cases.zip", b"junk")}, "Choose the file again"),
        ({"first": "cases"}, "is required"),
        ({"way": "logs"}, "is required"),
        ({"way": "code"}, "is required"),
        ({"way": "code", "target": "nonsense"}, "neither a function"),
        ({"way": "other"}, "Correct the fields"),
        ({"judge_model": "two words"}, "Name one model"),
        ({"message": "\0"}, "Null characters"),
    ],
)
def test_a_mistake_saves_nothing_and_keeps_the_prompt(owner, typed, problem):
    page = create(owner, **typed)
    assert problem in page.text and "Be kind." in page.text and not Agent.objects.exists()


def test_a_script_that_sends_the_released_fields_gets_the_agents_page(owner, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert owner.post("/new/", {"name": "shop", "prompt": "Be kind."}).url == "/agents/shop/"
    assert Agent.objects.values_list(*ROLES).get() == ("", "", "")
