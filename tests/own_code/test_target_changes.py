import pytest

from agents import playground
from benchmarks import start
from benchmarks.models import Evaluation
from benchmarks.reports import warnings
from tests.forms import words
from tests.helpers import (
    edit,
    evaluate,
    finish,
    propose,
)
from tests.own_code.apps import ROUTER, at_url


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


def test_versions_are_never_compared_across_revisions(agent, benchmark, service):
    service.answer = lambda case: (200, {"reply": "refund", "revision": "a"})
    at_url(agent, service.url)
    first = evaluate(benchmark)
    assert len(service.received) == 30 and "(build a)" in str(first.series)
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
    assert "from build “a” to “b”" in job.error
    assert Evaluation.objects.get().runs.filter(state="scored").count() == 9
    agent.refresh_from_db()
    assert evaluate(benchmark).runs_scored == 30


def test_a_url_that_starts_to_report_a_revision_gets_a_new_series(agent, benchmark, service):
    service.answer = lambda case: (200, "refund")
    at_url(agent, service.url)
    first = evaluate(benchmark)
    service.answer = lambda case: (200, {"reply": "lost", "revision": "a"})
    job = finish(start.evaluate(benchmark, agent.current, 1))
    assert "now reports build “a”" in job.error and job.calls == 1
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
    assert "does not say which build" in warning


def test_a_tie_is_no_sign_of_an_ignored_prompt_once_a_version_has_changed_the_replies(agent, benchmark, app):
    app.as_target(agent, ROUTER)
    first = evaluate(benchmark)
    evaluate(benchmark, edit(agent, "Route it."))
    assert "probably ignores" in warnings.about(first)[0]
    evaluate(benchmark, edit(agent, "Be careful."))
    assert not warnings.about(first)
