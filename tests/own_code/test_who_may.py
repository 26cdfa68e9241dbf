"""Only the owner or a command sets code, and an import never switches any on."""

import sys

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from agents import connections, playground
from agents.models import Agent
from benchmarks import start
from benchmarks.formats import agent_archive, exports
from benchmarks.models import Benchmark, Evaluation
from harness import archives
from harness.accounts.models import Access
from harness.errors import RatchetError
from harness.programs.program import Program
from tests.forms import press, signed_in, words
from tests.helpers import evaluate, finish, make_benchmark, routing_cases

TARGET = "def run(case):\n  log(case)\n  return 'refund'"
SCORER = "def score(run):\n  log(run)\n  return 1"


def test_the_owner_sets_and_removes_a_target_in_the_browser(agent, app, owner):
    address = app.write(TARGET).address
    page = owner.get("/agents/router/target/")
    assert "Cannot read" in words(press(page, "Save", address="/no/app.py:run"))
    assert "router answers through app.py:run" in words(
        press(page, "Save", address=address, python=sys.executable)
    )
    press(owner.get("/agents/router/target/"), "Save", address="")
    agent.refresh_from_db()
    assert not agent.target and agent.decisions.filter(action__contains="the target").count() == 2


def test_an_approver_cannot_slip_code_into_a_form_that_is_theirs(agent, app, owner):
    address = app.write(TARGET).address
    approver = signed_in("lee", Access.APPROVER)
    new = {"name": "other", "prompt": "Hi", "target": address}
    assert approver.post("/new/", new).status_code == 403
    upload = {"file": SimpleUploadedFile("c.csv", b"input\nHello")}
    preview = approver.post("/agents/router/new-benchmark/", upload).url
    choices = {"input": "input", "runs": 1, "scorer": address, "import": ""}
    assert approver.post(preview, choices).status_code == 403
    assert Agent.objects.count() == 1 and not Benchmark.objects.exists()
    owner.post("/new/", new)
    owner.post(preview, choices)
    assert Agent.named("other").target["address"] == Benchmark.objects.get().scorer["address"] == address


def test_an_archive_keeps_the_code_and_runs_none_of_it_until_the_owner_saves_it(agent, app, scorer, owner):
    benchmark = make_benchmark(agent, routing_cases(1))
    app.as_target(agent, TARGET)
    scorer.as_scorer(benchmark, SCORER)
    evaluate(benchmark).runs.update(state="failed", trace=None)
    copy = agent_archive.take_in(archives.read_archive(agent_archive.export(agent), "a"), "a", "ada", "copy")
    with pytest.raises(RatchetError, match="target app.py:run came with an import"):
        playground.answers(copy, [copy.current], "Hello")
    assert "came with an import" in finish(start.complete_once(Evaluation.objects.last())).error
    assert len(app.calls) == 1

    press(owner.get("/agents/copy/target/"), "Save")
    with pytest.raises(RatchetError, match="scorer app.py:score came with an import"):
        evaluate(Benchmark.objects.last())
    assert len(scorer.calls) == 1
    press(owner.get("/agents/copy/benchmarks/cases/scorer/"), "Save")
    assert evaluate(Benchmark.objects.last()).percent == 100


def test_an_imported_mcp_server_is_not_started(agent, tmp_path):
    tool = {"type": "function", "function": {"name": "find"}}
    connections.set_mcp(agent, Program(address="touch started", folder=str(tmp_path), tools=[tool]), "ada")
    copy = agent_archive.take_in(archives.read_archive(agent_archive.export(agent), "a"), "a", "ada", "copy")
    with pytest.raises(RatchetError, match="came with an import"):
        playground.answers(copy, [copy.current], "Hello")
    assert not (tmp_path / "started").exists()


def test_exported_cases_ask_for_their_scorer_and_do_not_fall_back_to_equals(
    agent, benchmark, scorer, command, tmp_path
):
    scorer.as_scorer(benchmark, SCORER)
    (tmp_path / "again.csv").write_bytes(exports.cases(benchmark, "csv"))
    command("import_benchmark", "router", tmp_path / "again.csv")
    with pytest.raises(RatchetError, match="but no scorer"):
        evaluate(Benchmark.named(agent, "again"))
