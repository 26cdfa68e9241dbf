"""A renamed agent or benchmark still answers to its old names."""

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from agents import snapshots
from agents.files import new_files
from agents.models import Agent, Secret
from benchmarks import start
from benchmarks.formats import agent_archive
from harness import archives
from harness.accounts.models import Access, Token
from harness.errors import RatchetError
from tests.forms import form_on, press, signed_in, words
from tests.helpers import converse, edit, finish, make_benchmark, routing_cases

SETTINGS = "/agents/router/settings/"


def renamed(row, *names):
    for name in names:
        row.rename(name, "ada")
    return row


def complete(api, name):
    body = {"model": name, "messages": [{"role": "user", "content": "Hi"}]}
    return api.post("/v1/chat/completions", body, content_type="application/json")


def test_an_agent_is_renamed_in_its_settings_and_that_is_logged(owner, agent):
    page = press(owner.get(SETTINGS), "Rename", name="triage")
    assert page.wsgi_request.path == "/agents/triage/settings/" and "answers to <b>router</b>" in page.text
    assert Agent.objects.get().name == "triage" and agent.decisions.first().note == "From router to triage."


def test_old_addresses_lead_to_the_new_ones_with_their_query(owner, benchmark):
    press(owner.get("/agents/router/benchmarks/cases/settings/"), "Rename", name="tickets")
    renamed(benchmark.agent, "triage", "desk")
    for name in ("router", "triage", "desk"):
        response = owner.get(f"/agents/{name}/benchmarks/cases/cases/?q=a+b&page=2")
        assert response.status_code == 302
        assert response.url == "/agents/desk/benchmarks/tickets/cases/?q=a+b&page=2"
    assert owner.get("/proposals/?agent=router&state=pending").url == "/proposals/?agent=desk&state=pending"
    assert Client().get("/agents/router/").url == "/login/?next=/agents/router/"


def test_a_form_from_before_the_rename_still_works(owner, benchmark):
    page = owner.get("/agents/router/propose/")
    renamed(benchmark, "tickets"), renamed(benchmark.agent, "triage")
    press(page, "Propose", prompt="Be careful.")
    assert benchmark.jobs().get().params["proposal"] == benchmark.agent.proposals.get().pk


def test_a_client_that_was_being_served_goes_on_under_either_name_until_one_is_released(owner, api, agent):
    assert complete(api, "router").status_code == 200
    renamed(agent, "triage")
    for name in ("router", "triage"):
        assert complete(api, name).json()["model"] == "triage"
        response = api.post("/v1/responses", {"model": name, "input": "Hi"}, content_type="application/json")
        assert response.json()["model"] == "triage"
        assert api.get(f"/v1/models/{name}").json()["id"] == "triage"
        assert api.get(f"/api/agents/{name}/prompt?conversation=a").json()["version"] == 1
    asked = press(owner.get("/agents/triage/settings/"), "Release")
    assert "will stop reaching triage" in words(asked) and complete(api, "router").status_code == 200
    press(asked, "Confirm")
    assert complete(api, "router").status_code == 404 and owner.get("/agents/router/").status_code == 404
    assert Agent.create("router", new_files("Hi."), "ada")


def test_a_current_name_is_found_with_one_query(agent):
    with CaptureQueriesContext(connection) as queries:
        Agent.named("router")
    assert len(queries) == 1


def test_the_management_api_and_commands_take_old_names(owner, command, benchmark, tmp_path):
    assert command("rename", "router", "tickets", "--benchmark", "cases")["benchmark"] == "tickets"
    assert command("rename", "router", "triage") == {"agent": "triage", "former_names": ["router"]}
    token = Token.issue(owner.get("/").wsgi_request.user)
    caller = Client(headers={"Authorization": f"Bearer {token}"})
    body = {"cases": [{"input": "Where is it?", "expected": "shipping"}]}
    caller.post("/api/v1/agents/router/benchmarks/cases/cases", body, content_type="application/json")
    (file := tmp_path / "cases.csv").write_text("input,expected\nI want it back,billing\n")
    command("import_benchmark", "router", file)
    assert benchmark.agent.benchmarks.get().cases().count() == 32


def test_a_snapshot_under_the_old_name_goes_to_the_same_agent(command, agent, tmp_path):
    (file := tmp_path / "a.tar.gz").write_bytes(snapshots.export(agent.current))
    edit(agent, "Be careful."), renamed(agent, "triage")
    command("import_snapshot", "router", file, "--confirm")
    assert Agent.objects.get().current.number == 3


def test_a_job_and_the_vault_outlive_a_rename(benchmark):
    Secret.store(benchmark.agent, "CRM", "tok-stays-home")
    job = start.evaluate(benchmark, benchmark.agent.current)
    renamed(benchmark, "tickets"), renamed(benchmark.agent, "triage")
    assert finish(job).state == "done" and Agent.named("router").open_vault() == {"CRM": "tok-stays-home"}


def test_a_former_name_is_reserved_for_the_one_that_had_it(benchmark):
    agent = renamed(benchmark.agent, "triage")
    with pytest.raises(RatchetError, match="release this one in the settings of triage"):
        Agent.create("router", new_files("Hi."), "ada")
    renamed(benchmark, "tickets")
    with pytest.raises(RatchetError, match="The benchmark tickets used to be called cases"):
        agent.benchmarks.create(name="cases")
    assert Agent.objects.count() == agent.benchmarks.count() == 1
    assert renamed(agent, "router").former_names == ["triage"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("old", "used to be called old"),
        ("other", "Another agent"),
        ("a b", "cannot be"),
        ("a\0", "cannot be"),
    ],
)
def test_a_name_that_is_refused_stays_in_the_form(owner, agent, name, cause):
    renamed(Agent.create("old", new_files("Hi."), "ada"), "other")
    page = press(owner.get(SETTINGS), "Rename", name=name)
    form = form_on(page, "Rename")
    assert cause in page.text and form.values["name"] == name and form.url == "/agents/router/rename/"
    assert Agent.objects.get(pk=agent.pk).name == "router"


def test_a_prompt_that_holds_the_name_makes_it_ask(owner, agent):
    edit(agent, "You are {{AGENT_ID}}.")
    asked = press(owner.get(SETTINGS), "Rename", name="triage")
    assert "will be told the new name" in words(asked) and Agent.objects.get().name == "router"
    press(asked, "Confirm")
    assert Agent.objects.get().name == "triage"


def test_a_restored_agent_keeps_only_the_names_that_are_still_free(agent):
    renamed(agent, "triage", "desk").trash("ada")
    renamed(Agent.create("desk", new_files("Hi."), "ada"), "router")
    agent.restore("ada")
    assert (agent.name, Agent.named("triage").former_names) == ("desk-2", ["triage"])


def test_former_names_travel_in_an_archive_unless_they_are_taken(agent):
    renamed(make_benchmark(agent, routing_cases(2)), "tickets")
    tree = archives.read_archive(agent_archive.export(renamed(agent, "triage")), "file")
    copy = agent_archive.take_in(tree, "file", "ada", "copy")
    assert copy.former_names == [] and copy.benchmarks.get().former_names == ["cases"]
    agent.remove()
    assert agent_archive.take_in(tree, "file", "ada") == Agent.named("router")


def test_an_editor_is_offered_to_rename_a_benchmark_but_not_an_agent(benchmark):
    editor = signed_in("ed", Access.EDITOR)
    assert "Rename" not in editor.get(SETTINGS).text
    assert "Rename" in editor.get("/agents/router/benchmarks/cases/settings/").text


def test_the_benchmark_for_live_replies_is_offered_once_after_a_rename(owner, agent):
    converse(agent, 1, 5), renamed(make_benchmark(agent, routing_cases(2), name="from-live"), "real")
    page = owner.get("/agents/router/replies/").text
    assert page.count('<option value="real"') == 1 and "from-live" not in page
