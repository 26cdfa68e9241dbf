"""Deleting an agent or a benchmark takes an approver, is logged, and can be undone for 30 days."""

from datetime import timedelta

import pytest
from django.utils.module_loading import import_string
from django.utils.timezone import now

from agents.files import new_files
from agents.live.scoring import score_waiting
from agents.models import Agent, Secret, Trace, Version
from benchmarks import start
from benchmarks.formats import agent_archive
from benchmarks.models import Benchmark, Case
from harness import archives
from harness.accounts.models import Access
from harness.jobs import runner
from tests.forms import forms_on, press, signed_in, words
from tests.helpers import converse, edit, evaluate, finish, make_benchmark, propose, routing_cases, use_models
from tests.routes import pages_of

DELETE_BENCHMARK = "/agents/router/benchmarks/cases/delete/"


def delete(client, url):
    return press(client.post(url), "Confirm")


def tables(agent):
    tree = archives.read_archive(agent_archive.export(Agent.named(agent.name)), "a.tar.gz")
    return {
        path: data for path, data in tree.items() if path not in ("decisions.jsonl", "ratchet-agent.json")
    }


@pytest.fixture
def proposal(agent, benchmark):
    converse(agent, 1, "Hello")
    return propose(agent, "Be careful.", benchmark)


def test_an_editor_cannot_delete_a_benchmark(benchmark):
    editor = signed_in("ed", Access.EDITOR)
    assert editor.post(DELETE_BENCHMARK, {"confirm": ""}).status_code == 403
    assert "Delete this benchmark" not in editor.get("/agents/router/benchmarks/cases/settings/").text


@pytest.mark.parametrize(("access", "tools"), [(Access.EDITOR, []), (Access.APPROVER, [["shell"]])])
def test_only_an_approver_switches_the_shell_on_in_a_draft(transactional_db, model, access, tools):
    model.script("m", {"description": "", "prompt": "Help.", "skills": [], "tools": []})
    client = signed_in("ed", access)
    client.post("/new/describe/", {"name": "new", "requirement": "Helps.", "model": "openai/m"})
    job = finish(runner.Job.objects.get())
    client.post(job.result["link"], {"name": "new", "prompt": "Help.", "tools": "shell"})
    assert list(Agent.objects.values_list("tools", flat=True)) == tools


def test_switching_the_shell_on_is_logged(owner, agent):
    press(owner.get("/agents/router/settings/"), "Save", tools=["shell"])
    assert "Switched the shell on" in owner.get("/activity/").text


def test_a_deleted_agent_is_gone_everywhere_until_it_is_restored_whole(
    owner, api, agent, benchmark, proposal, model
):
    use_models(agent, judge_model="openai/judge")
    Secret.store(agent, "CRM", "tok-0123456789")
    job = start.evaluate(benchmark, agent.current)
    pages, before = pages_of(agent, owner), tables(agent)
    delete(owner, "/agents/router/delete/")
    for name, url in pages.items():
        page = owner.get(url)
        assert page.status_code == 404 or name == "activity" or "router" not in page.text, name
        assert "deleted-" not in page.text, name
    score_waiting()
    assert api.get("/v1/models").status_code == 401 and not model.received("judge")
    log = words(owner.get("/activity/?agent=router"))
    assert "Deleted the agent" in log and "Created: v1" in log
    press(owner.get("/activity/"), "Restore")
    job.refresh_from_db()
    assert tables(agent) == before and job.state == "cancelled" and pages_of(agent, owner) == pages
    assert api.get("/v1/models").status_code == 200 and agent.open_vault() == {"CRM": "tok-0123456789"}


def test_a_deleted_benchmark_is_gone_everywhere_until_it_is_restored_whole(owner, agent, benchmark, proposal):
    evaluate(benchmark, edit(agent, "Second."))
    job = start.evaluate(benchmark, agent.current)
    pages, before = pages_of(agent, owner), tables(agent)
    delete(owner, DELETE_BENCHMARK)
    for name, url in pages.items():
        page = owner.get(url)
        assert page.status_code in (200, 404) and "deleted-" not in page.text, name
        assert "/evaluations/" not in page.text or page.status_code == 404 or "/jobs/" in url, name
    assert not tables(agent)["cases.jsonl"] and "Deleted the benchmark" in owner.get("/activity/").text
    agent_archive.take_in(archives.read_archive(agent_archive.export(agent), "a.tgz"), "a.tgz", "ada", "copy")
    assert "has been deleted" in owner.post(f"/jobs/{job.pk}/retry/", follow=True).text
    press(owner.get("/activity/"), "Restore")
    assert tables(agent) == before


def test_a_name_is_free_at_once_and_a_restored_one_gives_way(owner, agent, benchmark):
    delete(owner, DELETE_BENCHMARK)
    make_benchmark(agent, routing_cases(1))
    delete(owner, "/agents/router/delete/")
    Agent.create("router", new_files("Another."), "ada")
    assert len(forms_on(owner.get("/activity/"), "Restore")) == 1
    assert "Restored router as router-2" in press(owner.get("/activity/"), "Restore").text
    press(owner.get("/activity/"), "Restore")
    assert [found.name for found in Agent.named("router-2").benchmarks.all()] == ["cases", "cases-2"]


@pytest.mark.parametrize(("days", "kept"), [(29, True), (31, False)])
def test_after_30_days_only_the_activity_is_left(owner, agent, benchmark, proposal, days, kept):
    delete(owner, DELETE_BENCHMARK), delete(owner, "/agents/router/delete/")
    for rows, left in ((Benchmark, Case), (Agent, Version), (Agent, Trace)):
        rows._base_manager.update(deleted_at=now() - timedelta(days=days))
        for function in runner.background_functions:
            import_string(function)()
        assert left.objects.exists() == kept
    log = words(owner.get("/activity/?agent=router"))
    assert "Created: v1" in log and ("Erased the agent" in log) != kept


def test_it_can_be_erased_at_once(owner, agent):
    delete(owner, "/agents/router/delete/")
    page = press(press(owner.get("/activity/"), "Erase now"), "Confirm")
    assert not Version.objects.exists() and "Created: v1" in words(page)
