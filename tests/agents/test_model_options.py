import pytest
from django.urls import reverse

from agents import model_options
from agents.model_options import MODEL_OPTIONS
from agents.models import Agent
from harness.errors import RatchetError
from tests.forms import form_on
from tests.helpers import evaluate, make_benchmark, optimize, rewrite, routing_cases, use_models
from tests.providers import call, error

TEXT = (
    "reasoning_effort: low\ntop_p: 0.5\nseed: 7\nstop: [END]\nextra_body:\n  top_k: 3\n  mock_response: x\n"
)
SENT = {"reasoning_effort": "low", "top_p": 0.5, "seed": 7, "stop": ["END"], "top_k": 3, "mock_response": "x"}


@pytest.fixture
def agent(agent):
    agent.save_edit(agent.current, agent.current.files | {MODEL_OPTIONS: TEXT}, "ada")
    return agent


def test_they_go_into_the_body_of_the_agents_calls(agent, model, transport):
    assert evaluate(make_benchmark(agent, routing_cases(1))).percent == 100
    assert SENT.items() <= model.requests[0].items()


def test_a_clients_own_outrank_them(agent, api, model, transport):
    asked = {"model": "router", "messages": [{"role": "user", "content": "Hi"}], "seed": 9, "stream": True}
    b"".join(api.post("/v1/chat/completions", asked, content_type="application/json").streaming_content)
    assert (SENT | {"seed": 9}).items() <= model.requests[0].items()


def test_the_prompt_route_gives_them(agent, api):
    served = api.get("/api/agents/router/prompt", {"conversation": "a"}).json()["model_options"]
    assert (served["seed"], served["extra_body"]["top_k"]) == (7, 3)


@pytest.mark.parametrize("name", ["model", "models", "messages", "tools", "api_base", "stream", "max_tokens"])
def test_an_extra_field_cannot_stand_in_for_what_ratchet_sets(db, model, transport, name):
    with pytest.raises(RatchetError, match=f"cannot hold {name}"):
        model_options.of({MODEL_OPTIONS: f"extra_body: {{{name}: other}}"})
    model.script("m", "Hello")
    assert call(extra_body={name: "other"}).reply == "Hello" and "other" not in model.requests[0].text


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("top_p: 2", "top_p"),
        ("seed: true", "seed"),
        ("reasoning_effort: very high", "one word, such as low"),
        ("stop: []", "in double quotes"),
        ("stop: ###", "in double quotes"),
        ("stop:\n  - ###", "in double quotes"),
        (r"stop: \n\n", "in double quotes"),
        ("top_k: 3", "go under extra_body"),
        ("- a", "keys and values"),
        ("stop: " + "a" * 20_000, "longer than the limit"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_is_named(text, words):
    with pytest.raises(RatchetError, match=words):
        model_options.of({MODEL_OPTIONS: text})


def test_a_stop_may_be_null_or_have_a_comment():
    assert model_options.of({MODEL_OPTIONS: '{"stop": null}'}).stop is None
    assert model_options.of({MODEL_OPTIONS: 'stop: # ends\n  - "###"'}).stop == ["###"]


def test_a_refused_extra_field_is_traced_to_the_options(agent, model, owner, command, transport):
    refusal = error(400, "Unrecognized request argument supplied: top_k")
    model.script("agent", lambda request: refusal if "top_k" in request else "OK")
    advice = "remove top_k in the version"
    assert advice in str(command("doctor", "router"))
    assert advice in str(command("doctor", "router", "--model", "openai/agent"))
    assert advice not in str(command("doctor", "--model", "openai/agent"))
    url = reverse("test_agent_model", args=["router"])
    assert advice in owner.post(url, {"field": "model", "model": "openai/agent"}).text
    assert "works" in owner.post(url, {"field": "judge_model", "judge_model": "openai/agent"}).text


def test_letter_case_and_quotes_make_no_difference():
    typed = model_options.of({MODEL_OPTIONS: 'reasoning_effort: Low\ntop_p: 5e-1\nseed: "7"'})
    assert typed.parameters == {"reasoning_effort": "low", "top_p": 0.5, "seed": 7}


def test_the_optimizer_can_neither_see_nor_change_them(agent, benchmark, model):
    use_models(agent, optimizer_model="openai/optimizer")
    meddling = rewrite("Be careful.") | {"files": [{"path": MODEL_OPTIONS, "text": "seed: 8"}]}
    model.script("optimizer", meddling, rewrite("Be careful, and route the ticket.") | {"seed": 8})
    first, second = optimize(benchmark, strategy="rewrite", rounds=2).rounds.all()
    assert (first.candidate, second.candidate.files[MODEL_OPTIONS]) == (None, TEXT)
    assert "top_k" not in str(model.received("optimizer"))


def test_the_editor_and_the_command_take_them(agent, owner, command, tmp_path):
    form_on(owner.get(reverse("propose", args=["router"])), "Propose").send(model_options="seed: 1")
    assert model_options.of(agent.proposals.get().candidate.files).seed == 1
    (tmp_path / "options.json").write_text('{"top_p": 1}')
    (tmp_path / "prompt.md").write_text("Help.")
    command(
        "create_agent",
        "new",
        "--prompt",
        tmp_path / "prompt.md",
        "--model-options",
        tmp_path / "options.json",
    )
    assert model_options.of(Agent.named("new").current.files).top_p == 1
