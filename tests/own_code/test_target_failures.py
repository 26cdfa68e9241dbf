import pytest

from agents.models import Reply
from benchmarks import start
from benchmarks.models import Evaluation
from tests.forms import press, words
from tests.helpers import (
    closed_port,
    edit,
    evaluate,
    finish,
    make_benchmark,
    propose,
    routing_cases,
)
from tests.own_code.apps import ROUTER, at_url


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


@pytest.mark.parametrize("start_of_line", ["def run(case): ", ""])
def test_a_live_crash_is_a_failed_reply_whose_traceback_the_caller_never_gets(agent, app, api, start_of_line):
    app.as_target(agent, start_of_line + "raise ValueError('inner detail')")
    asked = {"model": "router", "messages": [{"role": "user", "content": "Hi"}]}
    answer = api.post("/v1/chat/completions", asked, "application/json")
    assert answer.status_code == 502 and "inner detail" not in answer.text
    reply = Reply.objects.get()
    assert reply.state == "failed" and "Traceback" in reply.trace.error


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
