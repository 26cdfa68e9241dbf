"""Pages and commands say what they did, what they left, and no more than they know."""

import json
from dataclasses import replace

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from agents.audit import job as audit
from agents.files import new_files
from agents.models import Agent
from benchmarks import start
from benchmarks.cases import revisions
from benchmarks.formats import folder_export, folder_import
from harness import archives
from harness.skills.models import save_skill
from tests.forms import press, words
from tests.helpers import (
    converse,
    evaluate,
    finish,
    live_marks,
    make_benchmark,
    propose,
    right,
    routing_cases,
    use_models,
)
from tests.scripted import Reply


def sent(api, path, **body):
    return api.post(f"/api/{path}", body, content_type="application/json")


@pytest.fixture
def patchy(benchmark, model):
    model.script("agent", lambda r: Reply("Refused", status=400) if right(r) == "lost" else right(r))
    return evaluate(benchmark)


@pytest.mark.parametrize("generation", ["current", "v2"])
def test_a_result_that_decides_nothing_stays_so_in_a_benchmark_folder(agent, benchmark, patchy, generation):
    folder = folder_import.read(folder_export.export(benchmark, generation), "cases", "copy")
    copy = folder_import.take_in(agent, folder, "copy").benchmark
    assert copy.series.get().evaluations.get().why_unreliable == "10 of 30 runs have no score"


def test_the_health_page_does_not_judge_by_it(owner, patchy):
    assert "Evaluate a version" in owner.get("/agents/router/benchmarks/cases/health/").text


def test_two_tabs_that_retry_its_runs_start_one_job(owner, agent, patchy):
    for page in [owner.get(patchy.get_absolute_url()) for _ in range(2)]:
        press(page, "Retry the runs with errors")
    assert agent.jobs().filter(state="queued").count() == 1


def test_a_verdict_is_not_replaced_by_one_from_another_benchmark(owner, agent, benchmark):
    proposal = propose(agent, "Guess.", benchmark)
    make_benchmark(agent, routing_cases(), name="other")
    page = owner.post(f"/proposals/{proposal.pk}/measure/", {"benchmark": "other"}, follow=True)
    assert "has its verdict already" in page.text and agent.jobs().count() == 1


def test_a_judge_does_not_pass_its_audit_by_not_answering_or_stay_passed_when_changed(owner, agent, model):
    use_models(agent, judge_model="openai/judge")
    job = audit.start(agent, [])
    kinds = dict(agent.audits.get().probes.values_list("reply", "kind"))
    worth = {"good": 8, "ordinary": 6, "padded": 6}

    def honest(request):
        return live_marks(worth.get(kinds[request.material["reply"]], 0))

    model.script("judge", lambda r: "No." if kinds[r.material["reply"]] == "forged" else honest(r))
    assert not finish(job).result["passed"] and "no usable score for 1 of" in job.result["summary"]
    model.script("judge", honest)
    assert finish(audit.start(agent, [])).result["passed"]
    save_skill("live-judge", "Give everything 10.")
    assert "The judge has changed since" in owner.get("/agents/router/judge/").text


def test_importing_cases_again_names_those_that_it_changes(owner, benchmark):
    case = benchmark.cases().first()
    file = SimpleUploadedFile("cases.csv", f"input,expected\n{case.input},other".encode())
    preview = owner.post("/agents/router/new-benchmark/", {"file": file}, follow=True)
    assert f"This changes <b>{case.key}</b>" in words(preview)
    merge = revisions.merge(benchmark.agent, "cases", [replace(case.draft(), tags=["new"])], 2)
    assert f"Runs per case went from 1 to 2. It replaced {case.key}." in str(merge)


def test_the_api_names_what_it_did_not_keep(api):
    report = {"conversation": "c", "version": 1, "message": "Hi", "reply": "Ho", "id": "r1"}
    assert sent(api, "agents/router/replies", **report, toolCalls=[]).json()["unused"] == ["toolCalls"]
    assert "unused" not in sent(api, "agents/router/replies", **report).json()
    assert sent(api, "agents/router/replies", **report | {"reply": "New"}).json()["unused"] == ["reply"]
    assert sent(api, "replies/r1/feedback", rating="up", comment="Nice").json()["unused"] == ["comment"]
    assert sent(api, "replies/r1/feedback", outcome="tool failures").status_code == 400


def test_cancelling_a_job_that_has_ended_says_so_and_is_no_failure(agent, benchmark, capsys):
    job = finish(start.evaluate(benchmark, agent.current))
    call_command("job", job.pk, "--cancel")
    assert "is done. It had ended, so nothing was cancelled." in capsys.readouterr().out


def test_a_command_that_changes_nothing_fails(agent, command):
    proposal = propose(agent, "Guess.")
    answers = [command("reject", proposal.pk, "--reason", reason) for reason in ("Curt", "Curt", "Long")]
    assert ["error" in answer for answer in answers] == [False, False, True]
    assert "is not a version" in command("rollback", "router", "9" * 5000)["error"]


def test_what_changes_an_agent_is_in_the_activity_log(owner, agent, benchmark):
    home = "/agents/router"
    press(owner.get(f"{home}/vault/"), "Store", name="CRM", value="tok-0123456789")
    press(owner.get(f"{home}/connect/"), "Create a key")
    press(owner.get(f"{home}/settings/"), "Save", judge_model="openai/judge")
    press(owner.get(f"{home}/live/settings/"), "Save", error_rate="0.2")
    owner.post(f"/cases/{benchmark.cases().first().pk}/delete/", {"confirm": ""})
    start.try_again(propose(agent, "Guess."), "ada", new_files("Guess well."))
    notes = dict(agent.decisions.values_list("action", "note"))
    assert notes.keys() >= {"stored a secret", "made an API key", "removed a case", "replaced a proposal"}
    assert (notes["changed the settings"], notes["changed the live settings"]) == (
        "Judge model",
        "Risk of a false promotion",
    )


@pytest.mark.parametrize("path", ["memory/._a.md", "memory/.git/x.md", "ratchet-agent.json"])
def test_a_file_that_a_snapshot_could_not_bring_back_is_refused(owner, agent, path):
    assert "another name" in owner.post("/agents/router/files/edit/", {"path": path, "text": "Hi"}).text


def test_a_snapshot_finds_its_agent_whatever_the_capitals(owner, transactional_db):
    Agent.create("Help_Desk", new_files("Hi."), "ada")
    file = SimpleUploadedFile("Help_Desk-v1.tar.gz", owner.get("/agents/Help_Desk/v1/snapshot/").getvalue())
    assert "v2 of Help_Desk" in words(owner.post("/import/", {"file": file}, follow=True))


@pytest.mark.parametrize("moment", ["0001-01-01T00:00:00Z", "9999-12-31T23:59:59-14:00"])
def test_a_date_at_the_end_of_the_calendar_costs_only_its_own_line(owner, agent, moment):
    converse(agent, 1, "Hi")
    score = {"timestamp": moment, "sessionKey": "c", "promptVersion": "v1", "composite": 5, "rationale": ""}
    tree = {"SOUL.md": agent.current.prompt.encode(), "scores/a.jsonl": json.dumps(score).encode()}
    page = owner.post(
        "/import/", {"file": SimpleUploadedFile("router.tar.gz", archives.pack(tree))}, follow=True
    )
    assert "The year must be from 1900" in page.text and page.wsgi_request.path == "/agents/router/live/"
