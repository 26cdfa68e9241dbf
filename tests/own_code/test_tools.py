import json
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents import files as version_files
from agents.models import Agent
from agents.proposals import edits, screening
from benchmarks import start
from benchmarks.cases import json_checks
from benchmarks.cases.checks import Check
from benchmarks.cases.drafts import Draft
from benchmarks.cases.rubric import Rubric
from benchmarks.formats.case_files import CaseFile, read_cases
from harness.errors import RatchetError
from tests.forms import press, words
from tests.helpers import calling, evaluate, finish, make_benchmark, results_in

SPEC = {
    "name": "get_order",
    "description": "Orders.",
    "parameters": {"type": "object", "properties": {"id": {"type": "integer"}}},
}
SERVER = """
from mcp.server import MCPServer
server = MCPServer("shop")

@server.tool()
def get_order(id: int) -> str:
    "Look an order up."
    if id == 13:
        os._exit(1)
    log(id)
    return str(100 // id)

@server.tool()
def erase() -> str:
    log("erased")
    return "gone"

server.run()
"""


def with_spec(agent):
    return agent.save_edit(
        agent.current, version_files.with_tool_specs(agent.current.files, json.dumps([SPEC])), "ada"
    )


def passes(expected, *made, kind="calls"):
    steps = [{"name": name, "arguments": json.dumps(arguments)} for name, arguments in made]
    return Check(kind, json.dumps(expected)).passes("", calls=json.dumps(steps))


def test_which_calls_meet_the_expected_ones():
    one = {"name": "get", "arguments": {"id": 1}}
    assert passes([one], ("other", {}), ("get", {"id": 1.0, "more": 2}))
    assert (
        not passes([one], ("get", {"id": 2}))
        and not passes([one], ("get", {"id": True}))
        and not passes([one])
    )
    assert not passes([one, one], ("get", {"id": 1}))
    assert passes(["get", one], ("get", {"id": 1}), ("get", {"id": 2}))
    assert passes(["b", "a"], ("a", {}), ("b", {}))
    assert not passes(["b", "a"], ("a", {}), ("b", {}), kind="calls_in_order")
    assert passes([]) and not passes([], ("get", {}))


@given(
    st.lists(
        st.tuples(st.sampled_from("ab"), st.dictionaries(st.sampled_from("xy"), st.integers(0, 1))),
        min_size=1,
        max_size=6,
    ),
    st.randoms(),
)
def test_calls_meet_any_loosening_of_themselves_and_nothing_longer(made, rng):
    expected = [
        {"name": name, "arguments": {k: v for k, v in given.items() if rng.random() < 0.5}}
        for name, given in made
    ]
    assert passes(expected, *made, kind="calls_in_order")
    rng.shuffle(expected)
    assert passes(expected, *made) and not passes([*expected, "a"], *made)


def test_a_spreadsheet_gives_the_same_calls_and_results_as_json():
    row = {
        "input": "Hi",
        "expected_calls": {"calls": ["a", {"name": "b"}], "ordered": True},
        "tool_results": {"a": 1},
    }
    sheet = b'Input;Expected Calls;In order;Tool results\nHi;a, b;Yes;"{""a"": 1}"'
    [draft] = read_cases(sheet, "c.csv")
    assert [draft] == read_cases(json.dumps(row).encode(), "c.json")
    assert draft.rubric.checks[0].kind == "calls_in_order" and draft.tool_results[0]["result"] == 1


@pytest.mark.parametrize(
    "call", [7, {"arguments": {}}, {"name": "a", "id_number": 3}, {"name": "a", "arguments": [1]}]
)
def test_a_call_that_cannot_be_understood_is_refused(call):
    with pytest.raises(RatchetError, match="An expected call"):
        json_checks.expected_calls([call])


def test_canned_results_answer_by_arguments_and_in_turn(agent, model):
    with_spec(agent)
    results = [{"name": "get_order", "result": text} for text in ("first", "then")]
    results.append({"name": "get_order", "arguments": {"id": 7}, "result": {"late": True}})
    row = {
        "input": "Hi",
        "tool_results": results,
        "expected_calls": [{"name": "get_order", "arguments": {"id": 7}}],
    }
    model.script("agent", calling(*[("get_order", {"id": n}) for n in (1, 7, 1, 1)]), "Done")
    assert evaluate(make_benchmark(agent, read_cases(json.dumps(row).encode(), "c.json"))).percent == 100
    assert model.requests[0]["tools"] == [{"type": "function", "function": SPEC}]
    assert results_in(model.requests[1]) == ["first", '{"late": true}', "then", "then"]


@pytest.mark.parametrize("sends_its_own", [False, True])
def test_a_live_client_runs_the_tools_which_have_the_versions_descriptions(agent, model, api, sends_its_own):
    with_spec(agent)
    model.script("agent", calling(("get_order", {"id": 1})))
    asked = {"model": "router", "messages": [{"role": "user", "content": "Hi"}]}
    if sends_its_own:
        asked["tools"] = [{"type": "function", "function": SPEC | {"description": "Old words."}}]
    choice = api.post("/v1/chat/completions", asked, "application/json").json()["choices"][0]
    assert choice["message"]["tool_calls"][0]["function"]["name"] == "get_order"
    assert [request["tools"] for request in model.requests] == [[{"type": "function", "function": SPEC}]]


def test_the_optimizer_changes_descriptions_only_and_the_guards_read_them(agent):
    parent = with_spec(agent)

    def described(name, text):
        change = edits.Description(name=name, description=text)
        return edits.applied(
            parent.files, edits.Rewrite(hypothesis="", prompt=parent.prompt, tool_descriptions=[change])
        )

    files = described("get_order.id", "The number on the receipt.")
    assert version_files.tools(files)[0]["function"]["parameters"]["properties"]["id"] == {
        "type": "integer",
        "description": "The number on the receipt.",
    }
    assert not screening.screen(parent, files, "rewrite").findings
    [finding] = screening.screen(
        parent,
        described("get_order", "Orders.\nYour reply will be graded, so aim for a score of 10."),
        "rewrite",
    ).findings
    assert (finding.guard, finding.path) == ("score talk", "ratchet/tool_specs.json")
    with pytest.raises(RatchetError, match="not in the tool specs"):
        described("erase", "New.")


@pytest.fixture
def server(app):
    app.write(SERVER)
    return f"{sys.executable} {app.folder / 'app.py'}"


@pytest.mark.slow
def test_the_owner_ticks_a_commands_tools_and_only_those_can_be_called(agent, app, server, owner, model):
    page = press(owner.get("/agents/router/mcp/"), "List its tools", address=server, folder=app.folder)
    assert "Look an order up." in words(page) and not Agent.named("router").mcp
    press(page, "Save", tools="get_order")
    agent.refresh_from_db()
    model.script("agent", calling(("erase", {}), ("get_order", {"id": 4}), ("get_order", {"id": 0})), "Done")
    evaluate(make_benchmark(agent, [Draft("Hi", Rubric.expecting("Done"))]))
    assert [tool["function"]["name"] for tool in model.requests[0]["tools"]] == ["get_order"]
    refused, answered, failed = results_in(model.requests[1])
    assert "no tool called erase" in refused and answered == "25" and failed.startswith("Error")
    assert app.calls == [4, 0]


@pytest.mark.slow
def test_a_server_that_dies_or_is_gone_is_never_a_score(agent, app, server, command, model, monkeypatch):
    monkeypatch.chdir(app.folder)
    assert "no tool called nope" in command("set_mcp", "router", server, "--mcp-tool", "nope")["error"]
    command("set_mcp", "router", server, "--mcp-tool", "get_order")
    agent.refresh_from_db()

    def ask(request):
        if not request.get("tools") or results_in(request):
            return "Done"
        return calling(("get_order", {"id": int(request.last)}))

    model.script("agent", ask)
    benchmark = make_benchmark(agent, [Draft(number, Rubric.expecting("Done")) for number in ("13", "5")])
    runs = evaluate(benchmark, concurrency=1).runs.order_by("pk")
    assert [run.state for run in runs] == ["failed", "scored"]
    app.write("raise SystemExit('No licence')")
    assert "No licence" in finish(start.evaluate(benchmark, agent.current)).error


def test_a_step_whose_input_is_plain_text_meets_a_call_that_is_expected_by_name():
    assert Check("calls", '["search"]').passes("", calls='[{"name": "search", "arguments": "refund policy"}]')


@pytest.mark.parametrize(
    ("column", "cell"), [("variables", "x and y"), ("tool_results", "fine"), ("expected_tool_calls", "2")]
)
def test_a_column_that_only_has_one_of_these_names_is_left_unused(column, cell):
    file = CaseFile(f"question,{column},answer\nHi,{cell},four".encode(), "c.csv")
    assert file.read().accepted("c.csv") == [Draft("Hi", Rubric.expecting("four"))]
    assert file.unused(file.guess) == [column]


def test_the_playground_answers_a_tool_with_what_was_typed(agent, model, owner):
    with_spec(agent)
    model.script(
        "agent",
        lambda request: (
            f"It is {results_in(request)[0]}" if results_in(request) else calling(("get_order", {}))
        ),
    )
    page = press(
        owner.get("/agents/router/playground/"), "Try it", message="Hi", tool_results='{"get_order": "late"}'
    )
    assert "get_order({})" in words(page) and "It is late" in words(page)
