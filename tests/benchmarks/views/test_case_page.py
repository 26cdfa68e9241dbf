"""A case's lasting page, and running one case from it."""

import sys
from dataclasses import replace

import pytest

from agents import connections
from agents.models import Agent, Trace
from benchmarks import start
from benchmarks.cases import live_cases, revisions
from benchmarks.cases.drafts import Draft
from benchmarks.cases.rubric import Rubric
from benchmarks.models import Evaluation, Run
from harness.accounts.models import Access
from harness.jobs.models import Job
from harness.programs.program import Program
from tests.forms import signed_in, words
from tests.helpers import (
    converse,
    edit,
    evaluate,
    finish,
    judged_cases,
    make_benchmark,
    marks,
    propose,
    routing_cases,
    set_policy,
    use_models,
)
from tests.scripted import Reply


@pytest.fixture
def case(agent):
    """v1 gets it wrong, and a careful version right."""
    return make_benchmark(agent, routing_cases(1, first=1)).cases().get()


def change(case, **changes):
    return revisions.edit(case, replace(case.draft(), **changes))


def run(client, case, **form):
    client.post(f"/cases/{case.pk}/run/", form)
    return finish(Job.objects.filter(kind="run_case").first())


def listed(page):
    return [(answer.version, answer.run.score, answer.state.difference) for answer, _ in page.context["rows"]]


def test_the_page_says_whether_the_current_version_is_right_and_lists_the_newest_first(agent, case, owner):
    url = case.get_absolute_url()
    assert "v1 has not been run on CASE-001 yet" in owner.get(url).text
    evaluate(case.benchmark)
    assert "v1 gets CASE-001 wrong" in owner.get(url).text
    evaluate(case.benchmark, edit(agent, "Be careful."))
    page = owner.get(url)
    assert "v2 gets CASE-001 right" in page.text and listed(page) == [(2, 1, ""), (1, 0, "")]
    assert all(trace.get_absolute_url() in page.text for trace in Trace.objects.filter(role="agent"))
    assert listed(owner.get(url, {"sort": "score"})) == [(1, 0, ""), (2, 1, "")]


@pytest.mark.parametrize("key", ["new", "../a/b.csv", "é ?#<b>"])
def test_the_address_survives_an_edit_whatever_the_key(agent, owner, key):
    case = make_benchmark(agent, [Draft("First words", Rubric.expecting("lost"), key=key)]).cases().get()
    evaluate(case.benchmark)
    new = change(case, input="Second words")
    page = owner.get(case.get_absolute_url())
    assert page.context["case"] == new and f"/cases/{new.pk}/?back=case" in page.text
    assert "since the case was changed" in page.text and listed(page) == [(1, 0, "wording")]


def test_an_old_rows_form_leads_to_that_state_on_the_page(case, owner):
    change(case, rubric=Rubric.expecting("elsewhere"))
    page = owner.get(f"/cases/{case.pk}/", follow=True)
    assert "With an earlier rubric" in page.text.split('id="earlier" open')[1]


def test_a_move_to_another_split_keeps_the_replies_as_they_are(case, owner):
    evaluate(case.benchmark)
    page = owner.get(change(case, split="holdout").get_absolute_url())
    assert listed(page) == [(1, 0, "")] and "It was in train before" in page.text


def test_a_reused_reply_is_listed_once_with_its_newest_marks(case, owner):
    evaluate(case.benchmark)
    evaluate(change(case, rubric=Rubric.expecting("refund")).benchmark)
    assert Run.objects.count() == 2 and listed(owner.get(case.get_absolute_url())) == [(1, 1, "")]


def test_a_candidates_replies_stay_out(agent, benchmark, owner):
    propose(agent, "Be careful.", benchmark)
    case = benchmark.cases().filter(split="holdout").first()
    assert case.runs.count() == 2 and len(listed(owner.get(case.get_absolute_url()))) == 1


def test_a_deleted_case_keeps_its_history_and_cannot_be_run(case, owner):
    evaluate(case.benchmark)
    revisions.revise(case.benchmark, remove=[case])
    page = owner.get(case.get_absolute_url())
    assert "CASE-001 has been deleted" in page.text and len(listed(page)) == 1
    assert "Run this case" not in page.text and run(owner, case) is None


def test_a_case_links_to_the_live_reply_that_it_was_made_from(agent, owner):
    converse(agent, 1, 2)
    reply = agent.replies.get()
    case = change(live_cases.from_reply(reply), input="Reworded")
    assert f'href="{reply.get_absolute_url()}"' in owner.get(case.get_absolute_url()).text


def test_a_viewer_can_neither_edit_nor_run(case):
    page = signed_in("vic", Access.VIEWER).get(case.get_absolute_url()).text
    assert "Ticket 001" in page and "back=case" not in page and "/run/" not in page


def test_running_a_case_shows_progress_and_then_a_fresh_judged_reply(agent, model, owner):
    use_models(agent, judge_model="openai/judge")
    model.script("agent", "Stored", "Fresh")
    model.script("judge", marks(4, reason="Too short."))
    case = make_benchmark(agent, judged_cases()).cases().get()
    evaluate(case.benchmark)
    assert "Waiting for a free worker" in owner.post(f"/cases/{case.pk}/run/", follow=True).text
    job = finish(Job.objects.first())
    page = words(owner.get(job.result["link"]))
    last_run = page.split("last run, v1")[1].split("<h2")[0]
    assert all(part in last_run for part in ("4/10", "Fresh", "Too short."))
    assert "v1 gets 40% of the points" in page
    assert job.calls == 2
    assert "Too short." in owner.get(job.traces.get(role="agent").get_absolute_url()).text


def test_the_chosen_version_runs_on_the_case_as_it_stands(agent, case, model, owner):
    edit(agent, "Be careful.")
    change(case, input="Reworded")
    run(owner, case, version=1)
    [request] = model.received("agent")
    assert (request.system, request.last) == ("Route the ticket.", "Reworded")


def test_a_run_that_passes_changes_no_score_and_is_never_reused(agent, case, model, owner):
    model.script("agent", "lost", "refund")
    run(owner, case)
    assert not Evaluation.objects.exists()
    finish(*start.measure_missing(case.benchmark, [agent.current]))
    model.script("agent", "lost")
    run(owner, case, version=1)
    assert Evaluation.objects.get().score == 0 and Run.objects.get().trace.reply == "refund"
    assert "right in 2 of 3 runs" in owner.get(case.get_absolute_url()).text


def test_two_presses_start_one_job(case, owner):
    for tab in ("one", "two"):
        owner.post(f"/cases/{case.pk}/run/", {"version": 1, "tab": tab})
    assert Job.objects.count() == 1


@pytest.mark.parametrize("version", ["9", "9" * 30, "", "\0"])
def test_a_version_that_does_not_exist_starts_nothing(case, owner, version):
    assert run(owner, case, version=version) is None


def test_the_daily_cap_stops_a_run(agent, case, model, owner):
    set_policy(agent, day_calls=1)
    run(owner, case)
    assert run(owner, case, version=1).state == "failed" and len(model.received("agent")) == 1
    assert "daily cap" in owner.get(case.get_absolute_url()).text


def test_a_judge_that_is_down_gives_no_score_and_a_retry_keeps_the_reply(agent, model, owner):
    use_models(agent, judge_model="openai/judge")
    model.script("judge", Reply("No such key", status=401))
    case = make_benchmark(agent, judged_cases()).cases().get()
    job = run(owner, case)
    assert job.state == "failed" and listed(owner.get(case.get_absolute_url())) == []
    model.script("judge", marks(10))
    job.retry()
    finish()
    assert listed(owner.get(case.get_absolute_url())) == [(1, 10, "")] and len(model.received("agent")) == 1


def test_a_judges_nonsense_is_an_error_and_no_score(agent, model, owner):
    use_models(agent, judge_model="openai/judge")
    model.script("judge", "Nonsense")
    case = make_benchmark(agent, judged_cases()).cases().get()
    run(owner, case)
    page = owner.get(case.get_absolute_url())
    assert listed(page) == [(1, None, "")] and "its runs ended in errors" in page.text


def test_a_pruned_reply_keeps_its_score(case, owner):
    evaluate(case.benchmark)
    run(owner, case)
    Trace.objects.all().delete()
    assert listed(owner.get(case.get_absolute_url())) == [(1, 0, ""), (1, 0, "")]


def test_the_users_own_code_answers_whichever_revision_it_reports(agent, case, owner, tmp_path):
    app = tmp_path / "app.py"
    app.write_text('def run(case):\n    return {"reply": "lost", "revision": "second"}\n')
    connections.set_target(agent, Program(address=f"{app}:run", python=sys.executable).as_function(), "ada")
    Agent.objects.update(target_revision="first")
    run(owner, case)
    assert listed(owner.get(case.get_absolute_url())) == [(1, 1, "")]
