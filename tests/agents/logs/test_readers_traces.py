import io
import json
from datetime import UTC, datetime
from decimal import Decimal

import pyarrow
import pytest
from pyarrow import parquet

from agents.logs.readers import files
from tests.agents.logs.samples import (
    CALL,
    CALLING,
    RESULT,
    SYSTEM,
    UUID,
    as_csv,
    assistant,
    chat,
    flat,
    jsonl,
    only,
    outline,
    read,
    replies,
    user,
)

MORNING = datetime(2026, 3, 4, 10, 15, tzinfo=UTC)
TRACE = {
    "id": UUID,
    "timestamp": "2026-03-04T10:15:00.000Z",
    "name": "support",
    "userId": "ann",
    "sessionId": "s1",
    "version": "7",
    "bookmarked": False,
    "input": json.dumps({"args": ["Order 7?"], "kwargs": {"plan": "pro"}}),
    "output": json.dumps("Shipped."),
    "metadata": {"ratchet_version": 2, "shop": "eu", "scope": {"name": "langfuse-sdk"}},
    "user-feedback": [0],
    "accuracy": [0.5, 1],
    "unscored": None,
}


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("t.jsonl", jsonl(TRACE)),
        ("t.json", json.dumps({"data": [TRACE], "meta": {}})),
        ("t.csv", as_csv(TRACE)),
    ],
)
def test_a_langfuse_trace(name, data):
    (past,) = read(data, name)
    assert (past.id, past.conversation, past.time, past.version) == (UUID, "s1", MORNING, 2)
    assert (past.messages, past.reply, past.lacks_history) == ([user("Order 7?")], "Shipped.", True)
    assert (past.vars, past.feedback) == ({"plan": "pro", "shop": "eu"}, {"rating": 0, "accuracy": 0.75})


def test_a_tools_own_version_is_not_ratchets():
    past = only(TRACE | {"metadata": {"version": 4}})
    assert past.version is None and "version" in past.unused


def observation(second, kind, given, made, parent="o0", **more):
    times = {"start_time": f"2026-03-04 10:15:0{second}.000000", "end_time": "2026-03-04 10:15:09.000000"}
    ids = {"id": f"o{second}", "trace_id": UUID, "parent_observation_id": parent}
    return ids | times | {"type": kind, "input": json.dumps(given), "output": json.dumps(made)} | more


HISTORY = [SYSTEM, *chat("Hi", "Hello", "Order 7?")]
USAGE = {"usage_details": {"input": 10, "output": 2}, "total_cost": 0.25, "provided_model_name": "m"}
ROOT = observation(0, "SPAN", "Order 7?", "Shipped.", parent="", session_id="s1")
ASKING = observation(1, "GENERATION", HISTORY, CALLING, **USAGE)
TOOL = observation(2, "TOOL", {"order": 7}, "shipped", name="find")
SEARCH = observation(3, "RETRIEVER", "delays", ["None today."], name="faq")
ANSWERING = observation(
    4, "GENERATION", {"messages": [*HISTORY, CALLING, RESULT]}, assistant("Shipped."), **USAGE
)
GUARD = observation(5, "GENERATION", [user("Is this polite?")], "yes", **USAGE)


def test_the_observations_of_a_trace_are_one_reply_in_any_order():
    score = {"id": "s", "trace_id": UUID, "name": "thumbs", "value": 1, "data_type": "BOOLEAN"}
    _, past = replies(GUARD, ANSWERING, score, flat(), ROOT, SEARCH, TOOL, ASKING, ASKING)
    assert (past.id, past.conversation, past.reply, past.feedback) == (UUID, "s1", "Shipped.", {"rating": 1})
    assert past.messages == [*HISTORY, CALLING, RESULT] and not past.lacks_history
    assert past.steps == [{"name": "faq", "arguments": '{"input": "delays"}', "result": '["None today."]'}]
    assert (past.input_tokens, past.cost, past.duration_ms, past.model) == (30, 0.75, 9000, "m")


def test_a_trace_may_hold_its_observations_and_scores():
    scores = [{"name": "tone", "value": 3, "dataType": "CATEGORICAL", "stringValue": "curt"}]
    past = only(TRACE | {"observations": [TOOL], "scores": scores})
    assert past.messages[1]["tool_calls"][0]["function"] == CALL["function"]
    assert past.messages[2]["content"] == "shipped" and "tone" in past.unused


def test_generations_alone_give_the_reply_that_their_trace_would():
    assert (only(ANSWERING, ASKING).id, only(ANSWERING, ASKING).reply) == (UUID, "Shipped.")
    assert only(ASKING).id != UUID


def test_a_step_beside_a_generation_is_not_taken_for_the_root():
    lookup = observation(0, "SPAN", "orders", "3 rows", parent="")
    assert only(lookup, ANSWERING | {"parent_observation_id": ""}).reply == "Shipped."


def test_an_observation_that_failed_is_a_failed_reply():
    assert only(ROOT | {"output": "", "level": "ERROR", "status_message": "Timed out"}).error == "Timed out"


def serialised(kind, **fields):
    return {"lc": 1, "type": "constructor", "id": ["langchain", "schema", "messages", kind], "kwargs": fields}


RUN = {
    "id": UUID,
    "trace_id": UUID,
    "parent_run_id": None,
    "run_type": "chain",
    "name": "agent",
    "session_id": "the project",
    "start_time": "2026-03-04T10:15:00",
    "end_time": "2026-03-04T10:15:02.500000",
    "inputs": {"question": "Order 7?", "plan": "pro"},
    "outputs": {"output": "Shipped."},
    "extra": {"metadata": {"thread_id": "t1", "ls_method": "traceable"}},
    "feedback_stats": {"user_score": {"n": 1, "avg": 1.0}, "correctness": {"n": 2, "avg": 0.5}},
    "total_cost": "0.002",
}
SAID = [
    serialised("SystemMessage", content="Be kind."),
    serialised("HumanMessage", content="Order 7?"),
    serialised("AIMessage", content="", tool_calls=[{"id": "c1", "name": "find", "args": {"order": 7}}]),
    serialised("ToolMessage", content="shipped", tool_call_id="c1"),
]
MODEL_RUN = {
    "id": "child",
    "trace_id": UUID,
    "parent_run_id": UUID,
    "run_type": "llm",
    "inputs": {"messages": [SAID]},
    "outputs": {
        "generations": [[{"text": "Shipped.", "message": serialised("AIMessageChunk", content="Shipped.")}]]
    },
}


@pytest.mark.parametrize("runs", [[MODEL_RUN, RUN], [RUN | {"child_runs": [MODEL_RUN]}]])
def test_a_langsmith_run_and_its_children_are_one_reply(runs):
    past = only(*runs)
    assert (past.id, past.conversation, past.time, past.duration_ms) == (UUID, "t1", MORNING, 2500)
    assert (past.messages, past.reply) == ([SYSTEM, user("Order 7?"), CALLING, RESULT], "Shipped.")
    assert (past.vars, past.feedback, past.cost) == (
        {"plan": "pro"},
        {"rating": 1, "correctness": 0.5},
        0.002,
    )


def test_a_langsmith_project_is_no_conversation():
    assert only(RUN | {"extra": {}}).conversation.startswith("alone:")


def test_a_graphs_state_gives_its_last_answer_with_the_steps():
    state = [*SAID[1:], {"type": "ai", "content": "Shipped."}]
    past = only(RUN | {"inputs": {"messages": [["user", "Order 7?"]]}, "outputs": {"messages": state}})
    assert (past.messages, past.reply) == ([user("Order 7?"), CALLING, RESULT], "Shipped.")


def test_a_child_without_its_trace_is_named():
    assert outline(read(jsonl(MODEL_RUN | {"run_type": "tool"}, flat()))) == ["Hello", "line 1"]


def test_runs_in_parquet_or_as_pandas_writes_them_read_as_in_json():
    row = {name: json.dumps(value) if isinstance(value, dict) else value for name, value in RUN.items()}
    file = io.BytesIO()
    parquet.write_table(
        pyarrow.Table.from_pylist([row | {"start_time": MORNING, "total_cost": Decimal("0.002")}]), file
    )
    assert list(files.read(file, "runs.parquet")) == [only(RUN)] and not file.closed
    assert read(as_csv({name: str(value) for name, value in RUN.items()}), "runs.csv") == [only(RUN)]
