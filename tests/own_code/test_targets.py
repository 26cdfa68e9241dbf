import json

import pytest

from agents import playground
from agents.files import PROMPT
from agents.models import Secret
from benchmarks import start
from benchmarks.cases.drafts import Draft
from benchmarks.cases.rubric import Criterion, Rubric
from harness.errors import RatchetError
from harness.programs.program import Program
from tests.banks import give_bank, ticket
from tests.forms import words
from tests.helpers import (
    evaluate,
    make_benchmark,
    marks,
    optimize,
    rewrite,
    routing_cases,
    use_models,
)
from tests.own_code.apps import ROUTER, at_url


def test_the_function_gets_the_version_and_the_case_and_never_the_answer(agent, app, model):
    files = {
        PROMPT: "Serve {{customer}}.",
        "prompts/router.md": "Route {{customer}}.",
        "examples.yaml": "- {input: a, output: b}",
    }
    agent.save_edit(agent.current, agent.current.files | files, "ada")
    app.as_target(agent, ROUTER)
    evaluate(make_benchmark(agent, [Draft("Hello", Rubric.expecting("PRIVATE"), vars={"customer": "Kim"})]))
    assert app.calls == [
        {
            "input": "Hello",
            "messages": [{"role": "user", "content": "Hello"}],
            "vars": {"customer": "Kim"},
            "prompt": "Serve Kim.",
            "prompts": {"router": "Route Kim."},
            "examples": [{"input": "a", "output": "b"}],
            "model": "openai/agent",
        }
    ]
    assert not model.requests


def test_steps_usage_and_prints_reach_the_trace_with_secrets_hidden(agent, app, owner):
    Secret.store(agent, "CRM", "crm-8f3k2j9d")
    source = """
        def run(case):
            print("key", os.environ["CRM"])
            step = {"name": "find", "arguments": {"id": os.environ["CRM"]}, "result": float("nan")}
            return {"reply": {"a": 1}, "steps": [step], "tokens": 30, "cost": 0.5, "mood": "fine"}
    """
    app.as_target(agent, source, env=["CRM"])
    trace = evaluate(make_benchmark(agent, routing_cases(1))).runs.get().trace
    assert (trace.reply, trace.tokens, trace.cost) == ('{"a": 1}', 30, 0.5)
    page = words(owner.get(trace.get_absolute_url()))
    assert "key [secret]" in page and '"name": "find"' in page and "returned: mood." in page
    assert "crm-8f3k2j9d" not in page


@pytest.mark.parametrize("usage", [{}, {"cost": -1, "tokens": "many"}])
def test_a_cost_that_is_missing_or_impossible_is_unknown(agent, app, usage):
    app.as_target(agent, f"def run(case): return {{'reply': 'refund', **{usage}}}")
    evaluation = evaluate(make_benchmark(agent, routing_cases(1)))
    assert (evaluation.percent, evaluation.cost) == (100, None)


def test_a_url_gets_the_same_json_with_headers_from_the_vault(agent, service):
    Secret.store(agent, "APP", "app-8f3k2j9d")
    service.answer = lambda case: (200, {"reply": "refund"} if "000" in case["input"] else "lost")
    at_url(agent, service.url, headers=["Authorization: Bearer {{APP}}"])
    assert evaluate(make_benchmark(agent, routing_cases(2))).percent == 100
    case, headers = service.received[0]
    assert case["prompt"] == "Route the ticket." and headers["Authorization"] == "Bearer app-8f3k2j9d"
    assert "app-8f3k2j9d" not in json.dumps(agent.target)


def test_the_judge_never_sees_a_prompt_among_the_steps(agent, app, model):
    source = """
        def run(case):
            steps = [{"prompt": "main", "input": "INNER"}, {"name": "llm", "arguments": {"system": case["prompt"]}}]
            return {"reply": "Hi", "steps": steps}
    """
    app.as_target(agent, source)
    use_models(agent, judge_model="openai/judge")
    model.script("judge", marks(1))
    evaluate(make_benchmark(agent, [Draft("Hello", Rubric(criteria=[Criterion("Polite")]))]))
    [asked] = model.received("judge")
    assert "llm" in asked.text and "Route the ticket" not in asked.text and "INNER" not in asked.text


def test_the_optimizer_takes_the_prompts_one_at_a_time_and_first_the_one_that_the_steps_name(
    agent, benchmark, app, model
):
    files = {"prompts/greeter.md": "Greet.", "prompts/router.md": "Pick a queue."}
    agent.save_edit(agent.current, agent.current.files | files, "ada")
    source = """
        def run(case):
            queue = case["input"].split()[-1] if "careful" in case["prompts"]["router"] else "refund"
            return {"reply": queue, "steps": [{"prompt": "router", "output": queue}]}
    """
    app.as_target(agent, source)
    use_models(agent, optimizer_model="openai/optimizer")
    model.script(
        "optimizer",
        rewrite("Pick one queue."),
        rewrite("Route it."),
        rewrite("Pick a queue, and be careful."),
    )
    assert optimize(benchmark).result["verdict"] == "proven"
    assert [request.material.get("prompt_name") for request in model.received("optimizer")] == [
        "router",
        None,
        "router",
    ]
    changed = agent.proposals.get().candidate.files.items() - agent.current.files.items()
    assert changed == {("prompts/router.md", "Pick a queue, and be careful.")}


@pytest.mark.parametrize("stream", [False, True])
def test_live_completions_and_the_playground_run_the_target(agent, app, api, stream):
    app.as_target(agent, "def run(case): return 'Hello ' + case['vars']['who']")
    asked = {
        "model": "router",
        "messages": [{"role": "user", "content": "Hi"}],
        "metadata": {"who": "Kim"},
        "stream": stream,
    }
    assert b"Hello Kim" in api.post("/v1/chat/completions", asked, "application/json").getvalue()
    assert playground.answers(agent, [agent.current], "Hi", {"who": "Lee"})[0].reply == "Hello Lee"


def test_a_missing_vault_entry_stops_a_job_before_it_starts(agent, benchmark, service):
    at_url(agent, service.url, headers=["X-Key: {{APP}}"])
    with pytest.raises(RatchetError, match="needs APP"):
        start.evaluate(benchmark, agent.current)


def test_a_prompt_that_the_app_fills_in_itself_does_not_reach_the_judge_either(agent, app, model):
    files = {"prompts/answer.md": "Answer like a pirate would, from {{passages}} alone."}
    agent.save_edit(agent.current, agent.current.files | files, "ada")
    source = """
        def run(case):
            filled = case["prompts"]["answer"].replace("{{passages}}", "the atlas")
            return {"reply": "Hi", "steps": [{"name": "answer", "input": "INNER"}, {"name": "llm", "input": filled}]}
    """
    app.as_target(agent, source)
    use_models(agent, judge_model="openai/judge")
    model.script("judge", marks(1))
    evaluate(make_benchmark(agent, [Draft("Hello", Rubric(criteria=[Criterion("Polite")]))]))
    [asked] = model.received("judge")
    assert "the atlas" in asked.text and "pirate" not in asked.text and "INNER" not in asked.text


@pytest.mark.parametrize(
    "line",
    [
        "raise ValueError('x' * 280 + KEY)",
        "return {'provider_error': 'x' * 985 + KEY}",
        "return {'reply': 'a', 'steps': [{KEY: 1}]}",
    ],
)
def test_no_part_of_a_secret_is_stored(agent, app, line):
    Secret.store(agent, "CRM", "crm-8f3k2j9d-77aa01bc-0042")
    app.as_target(agent, f"KEY = os.environ['CRM']\ndef run(case): {line}", env=["CRM"])
    evaluation = evaluate(make_benchmark(agent, routing_cases(1)))
    assert "crm-8f" not in str([*agent.traces.values(), *evaluation.runs.values()])


def test_a_commands_label_holds_none_of_its_options():
    assert Program(address="/bin/crm-server --token abc123", folder="/").label == "crm-server"
    assert Program(address="python tools/server.py abc123", folder="/").label == "python server.py"


def test_the_function_gets_the_examples_nearest_to_its_case(agent, app, embedder):
    give_bank(agent, count=1)
    app.as_target(agent, ROUTER)
    evaluation = evaluate(make_benchmark(agent, [Draft("Ticket 110 was lost", Rubric.expecting("lost"))]))
    assert app.calls[0]["examples"] == [ticket(109).to_json()]
    assert evaluation.runs.get().trace.messages[1]["content"] == ticket(109).input
