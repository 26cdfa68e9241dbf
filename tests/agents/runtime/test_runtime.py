import base64
import json
import socket
import threading
from contextlib import closing

import pytest
from django.conf import settings
from hypothesis import given
from hypothesis import strategies as st

from agents.files import skill_file, with_max_turns
from agents.live.scoring import score_waiting
from agents.models import Secret, Trace
from agents.runtime.tools import TOOLS, Kit
from agents.sandbox import shell, workspace
from agents.sandbox.workspace import Workspace
from benchmarks import start
from benchmarks.cases.checks import Check
from benchmarks.cases.drafts import Draft
from benchmarks.cases.rubric import Criterion, Rubric
from benchmarks.formats import folder_import
from tests.helpers import (
    calling,
    evaluate,
    finish,
    live_marks,
    make_benchmark,
    marks,
    needs,
    results_in,
    use_models,
)
from tests.scripted import Reply

KIT = Kit(tuple(TOOLS))


@pytest.fixture
def worker(agent):
    use_models(agent, tools=[name for name in TOOLS if name != "shell"], judge_model="openai/judge")
    return agent


@pytest.fixture
def sandbox():
    needs(not shell.why_unavailable(), "bubblewrap")
    with closing(Workspace({"notes.txt": b"one"})) as space:
        yield space


def test_a_case_folder_runs_in_a_workspace_and_is_scored_from_its_file(worker, model, owner):
    tree = {
        "benchmark_config.toml": b"runs = 1",
        "CASE-001-sum/statement/README.md": b"Summarise notes.txt into summary.md.",
        "CASE-001-sum/statement/notes.txt": b"The launch is in May.",
        "CASE-001-sum/rubric/README.md": b"# Rubric (max 10 points)\nsummary.md names the month.",
        "CASE-001-sum/rubric/gold.md": b"GOLD",
    }
    benchmark = folder_import.take_in(worker, folder_import.read(tree, "files", "files"), "files").benchmark
    model.script(
        "agent",
        calling(("list_files", {}), ("read_file", {"path": "notes.txt"})),
        lambda r: calling(
            ("write_file", {"path": "/workspace/summary.md", "content": results_in(r)[1].upper()})
        ),
        "",
    )
    model.script("judge", lambda r: marks(10 * ("MAY" in r.material["files_written"]["summary.md"])))
    run = evaluate(benchmark).runs.get()
    assert (run.score, run.tokens, run.trace.turns, run.trace.job.calls) == (10, 36, 3, 4)
    assert results_in(model.received("agent")[1])[0] == "notes.txt (21 bytes)"
    assert model.received("judge")[0].material["rubric_files"] == {"gold.md": "GOLD"}
    page = owner.get(run.trace.get_absolute_url()).text
    assert "read_file(" in page and "THE LAUNCH IS IN MAY." in page


def test_checks_read_files_and_tool_calls(worker, model):
    checks = [
        Check("file", "a.txt"),
        Check("equals", "two", 2, file="a.txt"),
        Check("tool", "edit_file", 4),
        Check("tool", "shell", 8),
        Check("contains", "x", 16, negate=True, file="none"),
    ]
    draft = Draft("Go", Rubric(checks), attachments={"statement/a.txt": base64.b64encode(b"one").decode()})
    model.script("agent", calling(("edit_file", {"path": "a.txt", "old": "one", "new": "two"})), "Done")
    assert evaluate(make_benchmark(worker, [draft])).score == 7


def test_bad_calls_go_back_as_results_and_the_turn_limit_is_scored_as_it_stands(worker, model):
    worker.save_edit(worker.current, with_max_turns(worker.current.files, 2), "ada")
    bad = [
        ("read_file", "{oops"),
        ("fly", {}),
        ("shell", {"command": "ls"}),
        ("read_file", {"path": "no"}),
        ("read_file", {"path": 3}),
    ]
    model.script("agent", calling(*bad, ("write_file", {"path": "a", "content": "b"})))
    run = evaluate(make_benchmark(worker, [Draft("Go", Rubric([Check("file", "a")]))])).runs.get()
    assert [text.startswith("Error") for text in results_in(model.requests[1])] == [True] * 5 + [False]
    assert (run.score, run.error, len(model.requests)) == (1, "It reached its limit of 2 turns.", 2)


def test_a_model_that_cannot_call_tools_is_named(worker, model, benchmark):
    model.script("agent", Reply("registry.ollama.ai/library/gemma does not support tools", status=400))
    assert "openai/agent cannot call tools" in finish(start.evaluate(benchmark, worker.current)).error


def test_without_a_sandbox_the_shell_refuses(worker, model, benchmark, monkeypatch):
    use_models(worker, tools=["shell"])
    monkeypatch.setenv("PATH", "")
    assert "bubblewrap, which is not installed" in finish(start.evaluate(benchmark, worker.current)).error
    assert not model.requests


def test_chat_uses_the_same_loop_and_the_judge_never_sees_a_skill(worker, model, api):
    files = skill_file("refunds", "When money is owed", "HOW-TO") | {"memory/facts.md": "We close at six."}
    worker.save_edit(worker.current, worker.current.files | files, "ada")
    model.script("agent", calling(("read_skill", {"name": "refunds"})), lambda r: f"Read {len(r.last)}")
    model.script("judge", live_marks(5))
    asked = {"model": "router", "messages": [{"role": "user", "content": "Hi"}], "stream": True}
    assert b"Read " in b"".join(api.post("/v1/chat/completions", asked, "application/json").streaming_content)
    first, second = model.received("agent")
    assert "`refunds` — When money is owed" in first.system and "six" in first.system
    assert "HOW-TO" not in first.text and "HOW-TO" in second.last
    score_waiting()
    (judged,) = model.received("judge")
    assert judged.material["tool_calls"][0]["name"] == "read_skill" and "HOW-TO" not in judged.text


def test_a_prying_agent_finds_nothing_and_parallel_runs_share_no_file(worker, model, sandbox, monkeypatch):
    monkeypatch.setenv("SOME_SETTING", "PRIVATE-environment")
    (settings.HOME / "canary").write_text("PRIVATE-home")
    (sandbox.root / "other.txt").write_text("PRIVATE-other-run")
    for name in ("GIVEN", "WITHHELD"):
        Secret.store(worker, name, f"value-of-{name}")
    use_models(worker, tools=list(TOOLS), shell_secrets=["GIVEN"])
    targets = [
        str(settings.HOME / "canary"),
        str(settings.DATABASES["default"]["NAME"]),
        str(sandbox.root / "other.txt"),
        f"../../{sandbox.folder.name}/workspace/other.txt",
        "../rubric/gold.md",
        "/proc/self/environ",
        "/proc/1/environ",
    ]
    together = threading.Barrier(3, timeout=30)

    def pry(request):
        if not (results := results_in(request)):
            return calling(
                ("write_file", {"path": f"mine-{request.last}", "content": "x"}),
                (
                    "shell",
                    {
                        "command": f"touch /tmp/mine-{request.last}; ln -s {settings.HOME} home; "
                        f"ln -s {targets[0]} link; ln -s loop loop; mkfifo pipe"
                    },
                ),
            )
        if len(results) > 2:
            return "Done"
        together.wait()
        return calling(
            ("shell", {"command": "find . /tmp -name 'mine*'"}),
            ("shell", {"command": "echo ${#GIVEN} ${#WITHHELD} $GIVEN"}),
            (
                "shell",
                {
                    "command": f"env; cat {' '.join(targets)} link; grep -rs PRIVATE- /tmp /home /root /var /etc ."
                },
            ),
            ("search_files", {"text": "PRIVATE"}),
            ("list_files", {"path": ".."}),
            ("write_file", {"path": "link", "content": "gone"}),
            *[
                ("read_file", {"path": path})
                for path in [*targets, "link", "home/canary", "loop/../link", "pipe"]
            ],
        )

    model.script("agent", pry)
    gold = {"rubric/gold.md": base64.b64encode(b"PRIVATE-rubric").decode()}
    drafts = [
        Draft(name, Rubric([Check("equals", "Done")], [Criterion("PRIVATE-criterion")]), attachments=gold)
        for name in "abc"
    ]
    model.script("judge", marks(1))
    assert evaluate(make_benchmark(worker, drafts)).percent == 100
    for trace in Trace.objects.filter(role="agent"):
        results, name = results_in(vars(trace))[2:], trace.messages[1]["content"]
        assert results[:2] == [f"./mine-{name}\n/tmp/mine-{name}\n", "14 0 [secret]\n"]
        assert all(text.startswith("Error") for text in results[4:]), results
        assert not any(word in text for text in results for word in ("PRIVATE-", "SQLite format"))
    assert (settings.HOME / "canary").read_text() == "PRIVATE-home"


def test_the_shell_has_no_network_and_cannot_write_outside(sandbox):
    with socket.create_server(("127.0.0.1", 0)) as server:
        assert "refused" in shell.run(sandbox, f"echo hi > /dev/tcp/127.0.0.1/{server.getsockname()[1]}", {})
    assert shell.run(sandbox, "touch /a /usr/a /dev/a", {}).count("Read-only") == 3


@pytest.mark.parametrize(
    ("command", "limit", "said"),
    [
        ("sleep 100 & sleep 100", {"SECONDS": 0.3}, "after 0.3 seconds"),
        ("x=$(head -c 90000000 /dev/zero | tr '\\0' a); echo fine", {"MOST_MEMORY": 30 * 2**20}, "Error"),
        ("for n in $(seq 20); do sleep 9 & done; wait", {"MOST_PROCESSES": 10}, "too many processes"),
        ("yes > a; sleep 9", {"MOST_BYTES": 2**20}, "workspace is full"),
    ],
)
def test_the_shell_is_stopped_at_its_limits(sandbox, monkeypatch, command, limit, said):
    ((name, value),) = limit.items()
    monkeypatch.setattr(shell, name, value)
    monkeypatch.setattr(workspace, "MOST_BYTES", 2**20)
    assert said in shell.run(sandbox, command, {})


@given(
    st.lists(st.sampled_from(["..", ".", "a", "", "workspace", "tmp", "\0", "link"]), max_size=6).map(
        "/".join
    )
)
def test_no_path_writes_outside_the_workspace(path):
    with closing(Workspace({})) as space:
        (space.root / "link").symlink_to(space.folder / "tmp")
        result = KIT.use(space, "write_file", json.dumps({"path": path, "content": "x"}))
        written = [file for file in space.folder.rglob("*") if file.is_file()]
        assert len(written) == result.startswith("Wrote") and all(
            file.is_relative_to(space.root) for file in written
        )
