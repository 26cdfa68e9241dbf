import json

import pytest

from agents import connections, playground
from agents.files import PROMPT
from agents.models import Reply, Secret
from benchmarks import start
from benchmarks.cases.drafts import Draft
from benchmarks.cases.rubric import Criterion, Rubric
from benchmarks.models import Evaluation
from benchmarks.reports import warnings
from harness.errors import RatchetError
from harness.programs.program import Program
from tests.forms import press, words
from tests.helpers import (
    closed_port,
    edit,
    evaluate,
    finish,
    make_benchmark,
    marks,
    optimize,
    propose,
    rewrite,
    routing_cases,
    use_models,
)

ROUTER = """
    def run(case):
        log(case)
        return case["input"].split()[-1] if "careful" in case["prompt"] else "refund"
"""


def at_url(agent, url, **options):
    connections.set_target(agent, Program(address=url, **options).as_function(), "ada")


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


@pytest.mark.parametrize("line", ["1 / 0", "os._exit(1)", "return None", "return {'answer': 'refund'}"])
def test_a_crash_scores_nothing_and_costs_one_run(agent, app, owner, line):
    app.as_target(
        agent, f"def run(case):\n  if '001' in case['input']: {line}\n  return case['input'].split()[-1]"
    )
    evaluation = evaluate(make_benchmark(agent, routing_cases(4)), concurrency=2)
    assert (evaluation.percent, evaluation.runs_scored) == (75, 4)
    assert "crashed in 1 run" in words(owner.get(evaluation.get_absolute_url() + "?show=crashed"))
    assert "The target crashed" in words(owner.get(evaluation.runs.get(score=0).trace.get_absolute_url()))


def test_crashes_may_be_left_unscored_and_are_then_run_again_on_a_retry(agent, app):
    app.as_target(
        agent,
        "def run(case):\n  assert '001' not in case['input'] or os.path.exists('ok')\n  return 'lost'",
        crashes_count=False,
    )
    evaluation = evaluate(make_benchmark(agent, routing_cases(2)))
    assert evaluation.runs_scored == 1
    (app.folder / "ok").touch()
    finish(start.complete_once(evaluation))
    evaluation.refresh_from_db()
    assert (evaluation.runs_scored, evaluation.percent) == (2, 50)


def test_a_providers_failure_is_unscored(agent, app):
    app.as_target(
        agent,
        "def run(case): return {'provider_error': 'overloaded'} if '001' in case['input'] else 'refund'",
    )
    evaluation = evaluate(make_benchmark(agent, routing_cases(2)))
    assert evaluation.percent == 100 and not evaluation.is_reliable
    assert "overloaded" in evaluation.runs.get(state="failed").error


def test_an_outage_during_the_baseline_proves_nothing(agent, benchmark, app, owner):
    app.as_target(agent, "def run(case):\n  assert os.path.exists('up')\n  return case['input'].split()[-1]")
    assert evaluate(benchmark).percent == 0
    (app.folder / "up").touch()
    proposal = propose(agent, "Route the ticket, please.", benchmark)
    assert (proposal.verdict, proposal.challenges.get().result["before"]) == ("unproven", 100)


def test_the_comparison_page_proves_nothing_until_the_crashes_have_been_run_again(
    agent, benchmark, app, owner
):
    app.as_target(
        agent, "def run(case):\n  assert 'careful' in case['prompt']\n  return case['input'].split()[-1]"
    )
    evaluate(benchmark)
    evaluate(benchmark, edit(agent, "Be careful."))
    page = owner.get("/agents/router/compare/?old=1&new=2")
    assert "may have been an outage" in words(page)
    press(page, "Run the older side's crashes again")
    finish()
    assert "v2 beats v1" in words(owner.get("/agents/router/compare/?old=1&new=2"))


def test_a_gain_through_a_function_is_proven_and_an_edit_of_its_file_outdates_it(agent, benchmark, app):
    app.as_target(agent, ROUTER)
    proposal = propose(agent, "Be careful.", benchmark)
    assert proposal.verdict == "proven" and not warnings.about_proposal(proposal)
    app.write(ROUTER + "\n    # Edited.")
    assert "The target has changed" in proposal.why_stale
    assert evaluate(benchmark).series != proposal.challenges.get().before.series


def test_a_file_that_is_edited_while_its_job_waits_stops_the_job(agent, benchmark, app):
    app.as_target(agent, ROUTER)
    job = start.evaluate(benchmark, agent.current)
    app.write(ROUTER + "\n    # Edited.")
    assert "has changed since this began" in finish(job).error and not app.calls


def test_a_target_that_ignores_the_prompt_is_pointed_out(agent, benchmark, app, owner):
    app.as_target(agent, "def run(case): return case['input'][:10]")
    proposal = propose(agent, "Be careful.", benchmark)
    assert "probably ignores the prompt" in words(owner.get(proposal.get_absolute_url()))


def test_a_url_gets_the_same_json_with_headers_from_the_vault(agent, service):
    Secret.store(agent, "APP", "app-8f3k2j9d")
    service.answer = lambda case: (200, {"reply": "refund"} if "000" in case["input"] else "lost")
    at_url(agent, service.url, headers=["Authorization: Bearer {{APP}}"])
    assert evaluate(make_benchmark(agent, routing_cases(2))).percent == 100
    case, headers = service.received[0]
    assert case["prompt"] == "Route the ticket." and headers["Authorization"] == "Bearer app-8f3k2j9d"
    assert "app-8f3k2j9d" not in json.dumps(agent.target)


@pytest.mark.parametrize(
    ("status", "state"), [(500, "scored"), (None, "scored"), (503, "failed"), (429, "failed")]
)
def test_a_urls_crash_scores_nothing_and_its_being_busy_is_unscored(agent, service, status, state):
    service.answer = lambda case: (status, "Oh no") if "001" in case["input"] else (200, "refund")
    at_url(agent, service.url)
    run = evaluate(make_benchmark(agent, routing_cases(2))).runs.get(case__expected="lost")
    assert run.state == state and not run.score and run.error


@pytest.mark.parametrize("is_up", [True, False])
def test_a_url_that_is_down_or_refuses_our_headers_scores_nothing(agent, benchmark, service, is_up):
    service.answer = lambda case: (401, "Who?")
    at_url(agent, service.url if is_up else f"http://127.0.0.1:{closed_port()}/")
    job = finish(start.evaluate(benchmark, agent.current))
    assert job.state == "failed" and ("status 401" if is_up else "cannot be reached") in job.error
    assert not Evaluation.objects.get().runs.filter(state="scored").exists()


def test_versions_are_never_compared_across_revisions(agent, benchmark, service):
    service.answer = lambda case: (200, {"reply": "refund", "revision": "a"})
    at_url(agent, service.url)
    first = evaluate(benchmark)
    assert len(service.received) == 30 and "(a)" in str(first.series)
    service.answer = lambda case: (200, {"reply": case["input"].split()[-1], "revision": "b"})
    agent.refresh_from_db()
    proposal = propose(agent, "Route the ticket, please.", benchmark)
    assert (proposal.verdict, proposal.challenges.get().result["before"]) == ("unproven", 100)
    assert "The target has changed" in Evaluation.objects.get(pk=first.pk).series.why_outdated()


def test_a_new_revision_in_the_middle_of_a_job_stops_it(agent, benchmark, service):
    service.answer = lambda case: (
        200,
        {"reply": "x", "revision": "a" if len(service.received) < 10 else "b"},
    )
    at_url(agent, service.url)
    job = finish(start.evaluate(benchmark, agent.current, 1))
    assert "from revision “a” to “b”" in job.error
    assert Evaluation.objects.get().runs.filter(state="scored").count() == 9
    agent.refresh_from_db()
    assert evaluate(benchmark).runs_scored == 30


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


@pytest.mark.parametrize("start_of_line", ["def run(case): ", ""])
def test_a_live_crash_is_a_failed_reply_whose_traceback_the_caller_never_gets(agent, app, api, start_of_line):
    app.as_target(agent, start_of_line + "raise ValueError('inner detail')")
    asked = {"model": "router", "messages": [{"role": "user", "content": "Hi"}]}
    answer = api.post("/v1/chat/completions", asked, "application/json")
    assert answer.status_code == 502 and "inner detail" not in answer.text
    reply = Reply.objects.get()
    assert reply.state == "failed" and "Traceback" in reply.trace.error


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


def test_an_outage_that_outlasts_one_verdict_proves_nothing_in_the_next(agent, benchmark, app):
    app.as_target(agent, "def run(case):\n  assert os.path.exists('up')\n  return case['input'].split()[-1]")
    propose(agent, "Route the ticket, please.", benchmark)
    (app.folder / "up").touch()
    assert propose(agent, "Route the ticket now.", benchmark).verdict == "unproven"


def test_a_crash_that_came_back_while_the_app_was_up_is_not_run_a_third_time(agent, benchmark, app):
    app.as_target(
        agent,
        "def run(case):\n  log(case['prompt'])\n  assert 'careful' in case['prompt']\n  return 'refund'",
    )
    propose(agent, "Be careful.", benchmark)
    propose(agent, "Be very careful.", benchmark)
    assert app.calls.count("Route the ticket.") == 60


def test_in_an_app_that_fails_by_itself_both_sides_get_the_second_try(agent, benchmark, app):
    source = """
        def run(case):
            seen = os.path.exists("calls.jsonl") and json.dumps(case) in open("calls.jsonl").read()
            log(case)
            assert seen
            return case["input"].split()[-1]
    """
    app.as_target(agent, source)
    result = propose(agent, "Route the ticket, please.", benchmark).challenges.get().result
    assert (result["before"], result["after"]) == (100, 100)


def test_crashes_keep_their_scores_if_the_app_was_edited_before_they_could_run_again(
    agent, benchmark, app, owner
):
    app.as_target(agent, "def run(case): 1 / 0")
    evaluation = evaluate(benchmark)
    app.write(ROUTER)
    owner.post(f"/evaluations/{evaluation.pk}/crashes/")
    assert "The target has changed" in finish(agent.jobs().first()).error
    assert evaluation.runs.filter(state="scored").count() == 30


def test_a_url_that_starts_to_report_a_revision_gets_a_new_series(agent, benchmark, service):
    service.answer = lambda case: (200, "refund")
    at_url(agent, service.url)
    first = evaluate(benchmark)
    service.answer = lambda case: (200, {"reply": "lost", "revision": "a"})
    job = finish(start.evaluate(benchmark, agent.current, 1))
    assert "now at revision “a”" in job.error and job.calls == 1
    agent.refresh_from_db()
    assert evaluate(benchmark).series != first.series


@pytest.mark.parametrize(
    "line", ["from bot.util import WORD", "from bot import (\n  util,\n)\nWORD = util.WORD"]
)
def test_an_edit_of_a_module_that_it_imports_proves_nothing_and_reaches_live_traffic(
    agent, benchmark, app, line
):
    (app.folder / "bot").mkdir()
    (app.folder / "bot/util.py").write_text("from .words import WORD")
    (app.folder / "bot/words.py").write_text("WORD = 'nothing'")
    app.as_target(agent, f"{line}\ndef run(case): return WORD or case['input'].split()[-1]")
    assert evaluate(benchmark).percent == 0
    assert playground.answers(agent, [agent.current], "Hello")[0].reply == "nothing"
    (app.folder / "bot/words.py").write_text("WORD = ''")
    assert playground.answers(agent, [agent.current], "Hello")[0].reply == "Hello"
    assert propose(agent, "Route the ticket!", benchmark).verdict == "unproven"


def test_a_verdict_on_an_old_baseline_says_so_if_the_target_reports_no_revision(agent, benchmark, service):
    service.answer = lambda case: (200, "nothing")
    at_url(agent, service.url)
    evaluate(benchmark)
    service.answer = lambda case: (200, case["input"].split()[-1])
    [warning] = warnings.about_proposal(propose(agent, "Route the ticket!", benchmark))
    assert "reports no revision" in warning


def test_a_tie_is_no_sign_of_an_ignored_prompt_once_a_version_has_changed_the_replies(agent, benchmark, app):
    app.as_target(agent, ROUTER)
    first = evaluate(benchmark)
    evaluate(benchmark, edit(agent, "Route it."))
    assert "probably ignores" in warnings.about(first)[0]
    evaluate(benchmark, edit(agent, "Be careful."))
    assert not warnings.about(first)
