"""Secrets stay hidden, and hiding them damages nothing else."""

import json

import pytest

from agents import snapshots
from agents.files import new_files, skill_file
from agents.live.scoring import score_waiting
from agents.models import Agent, Secret, Trace
from benchmarks import start
from benchmarks.formats import agent_archive
from benchmarks.formats.case_files import read_cases
from harness import archives, secrets
from harness.errors import RatchetError
from harness.llm.models import Provider
from tests.forms import press, words
from tests.helpers import (
    converse,
    evaluate,
    finish,
    live_marks,
    make_benchmark,
    marks,
    optimize,
    rewrite,
    use_models,
)
from tests.scripted import Reply

TOKEN = 'tok-"é"-0123456789'


def expecting(agent, answer):
    return make_benchmark(
        agent, read_cases(json.dumps([{"input": "Hi", "expected": answer}]).encode(), "a.json")
    )


def complete(api):
    body = {"model": "router", "messages": [{"role": "user", "content": "Hi"}]}
    return api.post("/v1/chat/completions", body, content_type="application/json").json()["choices"][0][
        "message"
    ]


def copied(agent):
    tree = archives.read_archive(agent_archive.export(agent, confirmed=True), "agent.tar.gz")
    name = agent.name
    agent.remove()
    return agent_archive.take_in(tree, f"{name}.tar.gz", "ada")


@pytest.mark.parametrize("value", ["password", "reset_password"])
def test_one_agents_vault_does_not_touch_anothers_replies(owner, api, agent, model, value):
    alpha = Agent.create("alpha", new_files("Hi."), "ada")
    Secret.store(alpha, "WORD", value), alpha.open_vault()
    owner.post("/agents/alpha/delete/", {"confirm": ""})
    model.script("agent", "reset_password")
    assert evaluate(expecting(agent, "reset_password")).percent == 100
    assert complete(api)["content"] == "reset_password"
    assert set(Trace.objects.values_list("reply", flat=True)) == {"reset_password"}


def test_one_agents_vault_does_not_touch_anothers_archive(agent):
    for value in ("helpdesk", "help-desk-2", "the ticket"):
        Secret.store(Agent.create(f"has-{len(value)}", new_files("Hi."), "ada"), "WORD", value)
    for name in ("helpdesk", "help-desk-2"):
        assert copied(Agent.create(name, new_files("Hi."), "ada")).name == name
    assert copied(agent).current.prompt == "Route the ticket."


@pytest.mark.parametrize("key", ["anything", "not-needed", "sk-no-key-required"])
def test_a_placeholder_for_a_key_is_left_in_replies(owner, api, agent, model, key):
    page = press(owner.get("/settings/"), "Save provider", name="mine", base_url=model.url, key=key)
    use_models(agent, model="mine/agent")
    model.script("agent", f"Ask me {key}.")
    assert complete(api)["content"] == Trace.objects.get().reply == f"Ask me {key}."
    assert "too ordinary to hide" in page.text


def test_the_real_reply_is_checked_and_the_trace_hides_it(agent, model):
    Secret.store(agent, "CRM", TOKEN)
    model.script("agent", TOKEN)
    assert evaluate(expecting(agent, TOKEN)).percent == 100
    assert Trace.objects.get().reply == "[secret]"


def test_a_stored_reply_with_a_secret_hidden_is_made_again_and_not_judged(agent, model):
    Secret.store(agent, "CRM", TOKEN)
    use_models(agent, judge_model="openai/judge")
    model.script("agent", TOKEN), model.script("judge", Reply("Down", status=401), marks(1))
    benchmark = make_benchmark(agent, read_cases(b"input,rubric\nHi,Is polite", "a.csv"))
    job = finish(start.evaluate(benchmark, agent.current))
    job.retry(), finish(job)
    assert job.state == "done" and model.received("judge")[-1].material["reply"] == TOKEN
    assert "0123456789" not in str([*Trace.objects.values()])


def test_the_user_and_the_live_judge_get_the_real_reply_and_nothing_keeps_it(owner, api, agent, model):
    Secret.store(agent, "CRM", TOKEN)
    use_models(agent, judge_model="openai/judge")
    model.script("agent", f"Use {TOKEN}"), model.script("judge", live_marks(5, f"It gave {TOKEN} away."))
    assert complete(api)["content"] == f"Use {TOKEN}"
    assert "0123456789" not in str([*agent.replies.values()])
    score_waiting()
    assert model.received("judge")[0].material["reply"] == f"Use {TOKEN}"
    reply = agent.replies.get()
    assert reply.sealed is None and "0123456789" not in str([*Trace.objects.values(), *reply.scores.values()])


def test_an_error_hides_a_vault_value(api, agent, model):
    Secret.store(agent, "CRM", "tok-0123456789")
    model.script("agent", Reply("Cannot read tok-0123456789", status=400))
    body = {"model": "router", "messages": [{"role": "user", "content": "Hi"}]}
    answer = api.post("/v1/chat/completions", body, content_type="application/json")
    assert "Cannot read [secret]" in answer.text and "Cannot read [secret]" in agent.replies.get().note


def test_names_and_structure_stay_as_they_are(agent, model):
    files = agent.current.files | skill_file("crm-lookup", "Finds people", "Ask.")
    agent.save_edit(agent.current, files, "ada")
    for number, value in enumerate(["openai/agent", "system_prompt", "AGENTS_MD", "crm-lookup"]):
        Secret.store(agent, f"S{number}", value)
    evaluate(expecting(agent, "refund"))
    assert Trace.objects.get().model == "openai/agent" and snapshots.export(agent.current)
    copy = copied(agent)
    assert (copy.model, copy.current.files) == ("openai/agent", files)


def test_a_value_that_is_too_ordinary_to_hide_gets_a_warning(owner, agent, command):
    page = press(owner.get("/agents/router/vault/"), "Store", name="WORD", value="password")
    assert "WORD is too ordinary to hide" in words(page)
    Secret.store(agent, "CRM", TOKEN)
    [warning] = command("vault", "router")["warnings"]
    assert warning.startswith("WORD ")


@pytest.mark.parametrize(
    ("value", "ordinary"),
    [
        *((word, True) for word in ("password", "Helpdesk", "EMPTY", "5432", "lm-studio")),
        *(
            (word, False)
            for word in ("xKqmzTpRwv", "hunter2", "correcthorsebattery", "12345678", "sk-abc123")
        ),
    ],
)
def test_which_values_are_ordinary(value, ordinary):
    assert secrets.is_ordinary(value) == ordinary


def test_saving_a_provider_with_a_blank_key_keeps_its_key(owner, model):
    def save(**typed):
        press(owner.get("/settings/"), "Save provider", name="mine", **typed)
        return Provider.objects.get()

    first = save(base_url="http://localhost:1/v1", key="key-of-mine-1")
    second = save(base_url=model.url)
    assert (second.base_url, second.encrypted_key) == (model.url, first.encrypted_key)
    assert save(key="key-of-mine-2").base_url == model.url
    assert save(forget_key="on").encrypted_key == ""


@pytest.mark.parametrize(
    ("path", "text", "is_hidden"),
    [
        ("system_config.yaml", "system_prompt: Hi\npin: 482910375521", True),
        ("system_config.yaml", "system_prompt: Hi # 482910375521", True),
        ("examples.yaml", "- {input: a, output: b, note: use 482910375521}", True),
        ("system_config.yaml", "system_prompt: Hi\n482910375521: x", False),
    ],
)
def test_no_place_in_a_file_lets_a_secret_out_unasked(agent, path, text, is_hidden):
    Secret.store(agent, "PIN", "482910375521")
    agent.save_edit(agent.current, agent.current.files | {path: text}, "ada")
    for export, subject in ((snapshots.export, agent.current), (agent_archive.export, agent)):
        with pytest.raises(RatchetError, match="vault value PIN"):
            export(subject)
    assert ("482910375521" not in copied(agent).current.files[path]) == is_hidden


def test_an_archive_asks_before_a_secret_goes_out_in_a_name(agent):
    Secret.store(agent, "CRM", "tok-0123456789"), converse(agent, 1, "Hi", key="tok-0123456789")
    with pytest.raises(RatchetError, match="conversations.jsonl holds the vault value CRM"):
        agent_archive.export(agent)


def test_the_optimizer_neither_sees_nor_repeats_a_vault_value(owner, agent, model):
    Secret.store(agent, "CRM", "tok-0123456789")
    use_models(agent, optimizer_model="openai/writer")
    model.script("writer", rewrite("Be careful.", "It misroutes tok-0123456789."))
    cases = make_benchmark(agent, read_cases(b"input,expected\nOn tok-0123456789 lost,lost", "a.csv"))
    job = optimize(cases, rounds=1)
    assert "It misroutes [secret]." in owner.get(job.get_absolute_url()).text
    assert "tok-0123456789" not in model.received("writer")[0].text
