"""A replay reuses recorded results, and never runs what could have an effect."""

import pytest

from agents import connections
from agents.files import with_tool_specs
from benchmarks.replay import start as replays
from harness.accounts.models import Access
from harness.errors import RatchetError
from harness.programs.program import Program
from tests.forms import press, signed_in, words
from tests.helpers import calling, closed_port, finish, live_marks, propose, results_in, use_models
from tests.logs import BETTER, add_logs, past, tool_turn


def using(name, arguments):
    return lambda request: results_in(request)[-1] if results_in(request) else calling((name, arguments))


def replay(agent):
    return finish(replays.replay(propose(agent, BETTER)))


def spec(name):
    return {
        "type": "function",
        "function": {"name": name, "parameters": {"type": "object", "properties": {}}},
    }


@pytest.mark.parametrize("arguments, result", [({"id": 2}, "lost"), ({"id": 7}, "shipped" * 1000)])
def test_a_logged_tool_is_offered_and_answered_from_the_log(agent, model, arguments, result):
    steps = tool_turn("get_order", {"id": 1}, "shipped" * 1000) + tool_turn("get_order", {"id": 2}, "lost")
    add_logs(agent, [past(1, after=steps), past(2, after=tool_turn("refund", {"ids": [1]}, "done"))])
    model.script("agent", using("get_order", arguments))
    replay(agent)
    requests = model.received("agent")
    assert all([tool["function"]["name"] for tool in r["tools"]] == ["get_order", "refund"] for r in requests)
    assert {results_in(r)[0] for r in requests if results_in(r) and "order 1" in r.text} == {result}


@pytest.mark.parametrize("tool", ["refund", "shell"])
def test_an_mcp_server_and_the_shell_are_never_run(agent, model, tool):
    server = Program(address=f"http://127.0.0.1:{closed_port()}/mcp", tools=[spec("refund")])
    use_models(agent, mcp=server, tools=["shell"])
    add_logs(agent, 1)
    model.script("agent", using(tool, {"command": "echo ran"}))
    assert replay(agent).state == "done"
    results = {result for request in model.received("agent") for result in results_in(request)}
    assert results == {f"Error: {tool} has no result for this call."}


def test_a_candidate_does_not_gain_because_its_parents_tool_was_not_recorded(agent, model, owner):
    agent.save_edit(agent.current, with_tool_specs(agent.current.files, '[{"name": "look"}]'), "ada")
    add_logs(agent, 20)
    model.script(
        "agent", lambda request: "Guess." if "steps" in request.system else using("look", {})(request)
    )
    model.script("judge", lambda request: live_marks(1 if "Error" in request.material["reply"] else 6))
    job = replay(agent)
    assert job.result["verdict"] == "unproven" and job.result["gain"]["mean"] == 0
    assert "In 20 conversations, a version crashed or called a tool" in words(owner.get(job.result["link"]))


@pytest.fixture
def target(agent, tmp_path):
    path = tmp_path / "app.py"
    path.write_text("def run(case):\n    return case['tool_results'][0]['result']\n\nother = run\n")
    connections.set_target(agent, Program(address=f"{path}:run").as_function(), "ada")
    add_logs(agent, [past(1, after=tool_turn("get_order", {"id": 1}, "shipped"))])
    return path


def test_a_target_is_replayed_only_with_the_owners_consent(agent, target, owner, model):
    proposal = propose(agent, BETTER)
    with pytest.raises(RatchetError, match="owner can allow"):
        replays.replay(proposal)
    approver = signed_in("ap", Access.APPROVER)
    assert "the owner's consent" in words(approver.get(proposal.get_absolute_url()))
    assert approver.post("/agents/router/target/replays/", {"allow": ""}).status_code == 403
    press(owner.get("/agents/router/target/"), "Allow replays")
    assert finish(replays.replay(proposal)).result["compared"] == 1
    assert model.received("judge")[0].material["reply"] == "shipped"


def test_consent_lapses_with_the_targets_address_and_stops_a_queued_job(agent, target):
    connections.allow_replays(agent, True, "ada")
    job = replays.replay(propose(agent, BETTER))
    connections.set_target(agent, Program(address=f"{target}:other").as_function(), "ada")
    assert finish(job).state == "failed" and "owner can allow" in job.error and not job.calls
