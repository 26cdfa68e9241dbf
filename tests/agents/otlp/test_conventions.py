import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.live.records import _for_judge
from agents.models import Reply
from agents.otlp import conventions, decoding
from agents.otlp.replies import replies_of
from harness.errors import RatchetError
from harness.llm.calls import Call
from tests.helpers import edit
from tests.spans import PROMPT, chat, deliver, request_of, said, span, tool

CALL = {"type": "tool_call", "id": "c1", "name": "lookup", "arguments": {}}
RESULT = said("tool", {"type": "tool_call_response", "id": "c1", "response": "Sent"})
LOOKED_UP = {"name": "lookup", "arguments": "{}", "result": "Sent"}
AGENT = {"gen_ai.operation.name": "invoke_agent"}
FAILED = {"code": 2, "message": "It broke."}


def read(*spans, resource=None):
    readers = decoding.spans_in(json.dumps(request_of(*spans, resource=resource)).encode(), is_json=True)
    operations = [conventions.operation_of(reader()) for reader in readers]
    return replies_of("t", list(filter(None, operations)))


def judged(past):
    """The message, the tool calls and the reply, as the judge gets them."""
    return _for_judge(past.messages, Call("m", past.messages, past.reply, past.tool_calls, steps=past.steps))[
        1:
    ]


def kind(name, **more):
    return {"openinference.span.kind": name} | {key.replace("_", "."): value for key, value in more.items()}


OPENAI_CALL = {"id": "c1", "function": {"name": "lookup", "arguments": "{}"}}
OPENAI_MESSAGES = [
    {"role": "developer", "content": PROMPT},
    {"role": "user", "content": [{"type": "text", "text": "Hi"}]},
    {"role": "assistant", "content": None, "tool_calls": [OPENAI_CALL]},
    {"role": "tool", "tool_call_id": "c1", "content": "Sent"},
]
LAYOUTS = {
    "structured, with a result in a user's message": span(
        1,
        {
            "gen_ai.input.messages": [
                said("system", PROMPT),
                said("user", "Hi"),
                said("assistant", CALL),
                RESULT | {"role": "user"},
            ],
            "gen_ai.output.messages": [
                said("assistant", {"type": "reasoning", "content": "Hm"}, "8"),
                said("assistant", "Another choice"),
            ],
        },
    ),
    "indexed, with no ids": span(
        1,
        {
            "gen_ai.prompt.0.role": "system",
            "gen_ai.prompt.0.content": PROMPT,
            "gen_ai.prompt.2.role": "user",
            "gen_ai.prompt.2.content": '[{"type": "text", "text": "Hi"}]',
            "gen_ai.prompt.10.role": "assistant",
            "gen_ai.prompt.10.tool_calls.0.name": "lookup",
            "gen_ai.prompt.11.role": "tool",
            "gen_ai.prompt.11.content": "Sent",
            "gen_ai.completion.0.content": "8",
        },
    ),
    "an event for each message": span(
        1,
        events=[
            ("gen_ai.system.message", {"content": PROMPT}),
            ("gen_ai.user.message", {"gen_ai.event.content": '{"content": "Hi"}'}),
            ("gen_ai.assistant.message", {"tool_calls": json.dumps([OPENAI_CALL])}),
            ("gen_ai.tool.message", {"id": "c1", "content": "Sent"}),
            ("gen_ai.choice", {"message": '{"role": "assistant", "content": "8"}'}),
        ],
    ),
    "two content events": span(
        1,
        events=[
            ("gen_ai.content.prompt", {"gen_ai.prompt": json.dumps(OPENAI_MESSAGES)}),
            ("gen_ai.content.completion", {"gen_ai.completion": '[{"role": "assistant", "content": "8"}]'}),
        ],
    ),
    "only an input and an output": span(
        1, kind("LLM", input_value=json.dumps({"messages": OPENAI_MESSAGES}), output_value="8")
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_gives_the_same_exchange(layout):
    (past,) = read(LAYOUTS[layout])
    assert past.messages[0] == {"role": "system", "content": PROMPT}
    assert judged(past) == ("Hi", [LOOKED_UP], "8")


def test_a_tool_that_is_in_the_messages_and_has_a_span_is_one_step():
    for tool_span in (tool(2), tool(2, "Lookup tool", more={"gen_ai.tool.call.id": "c1"})):
        asked = [said("user", "Hi"), said("assistant", CALL), RESULT]
        (past,) = read(chat(1, answer=CALL), tool_span, chat(3, asked))
        assert judged(past) == ("Hi", [LOOKED_UP], "8")
        assert (past.input_tokens, past.output_tokens, past.duration_ms, past.cost) == (20, 4, 2500, None)


def test_retrievals_and_failed_tools_are_steps_and_helper_calls_are_not():
    documents = {f"retrieval.documents.{n}.document.content": f"Page {n}" for n in (0, 1)}
    (past,) = read(
        chat(1, "Rewrite: Hi", "hello"),
        span(2, kind("RETRIEVER", input_value="hello") | documents, name="search"),
        span(3, kind("TOOL", tool_name="refund", input_value="7"), status=FAILED),
        chat(4),
    )
    assert judged(past)[1] == [
        {"name": "search", "arguments": "hello", "result": "Page 0\n\nPage 1"},
        {"name": "refund", "arguments": "7", "result": "Error: It broke."},
    ]
    assert (past.reply, past.error) == ("8", "")


@pytest.mark.parametrize(
    "around",
    [
        [span(8, kind("CHAIN", output_value="8"), at=(0, 4)), span(9, kind("CHAIN"), parent=8, at=(2, 3))],
        [span(8, kind("AGENT", output_value='{"answer": "8"}'), at=(0, 4)), span(9, kind("CHAIN"), parent=8)],
        [span(9, kind("GUARDRAIL"))],
        [span(9, {"ratchet.helper": True})],
        [tool(9)],
    ],
)
def test_a_helper_call_after_the_answer_is_not_taken_for_it(around):
    (past,) = read(chat(1, parent=8), chat(2, "Name this chat", "Greeting", parent=9), *around)
    assert past.reply == "8"


def test_each_user_turn_of_one_trace_is_a_reply_unless_they_are_one_run_of_an_agent():
    history = [said("user", "Hi"), said("assistant", "8"), said("user", "And?")]
    spans = [chat(1, parent=9), tool(2, parent=9), chat(3, history, "9", parent=9)]
    first, second = read(*spans, span(9, kind("CHAIN"), at=(0, 4)))
    assert [judged(first), judged(second)] == [("Hi", [], "8"), ("And?", [LOOKED_UP], "9")]
    assert first.id != second.id and (first.duration_ms, second.duration_ms) == (500, 1500)
    assert [past.reply for past in read(*spans, span(9, AGENT, at=(0, 4)))] == ["9"]


def test_a_call_that_sends_only_results_gets_its_question_from_the_call_before():
    (past,) = read(chat(1, answer=CALL), chat(2, [RESULT]))
    assert judged(past) == ("Hi", [LOOKED_UP], "8")


def test_an_agents_own_span_serves_where_there_is_no_model_call_but_a_chains_does_not():
    assert judged(*read(chat(1, more=AGENT))) == ("Hi", [], "8")
    assert judged(*read(span(1, kind("AGENT", input_value="Hi", output_value="8")))) == ("Hi", [], "8")
    assert not read(span(1, kind("CHAIN", input_value="Hi", output_value="8")), tool(2))


def test_a_run_that_failed_gave_no_reply_but_a_call_that_was_retried_did():
    assert read(chat(1, parent=9), span(9, AGENT, status=FAILED))[0].error == "It broke."
    assert read(chat(1, status=FAILED), chat(2))[0].error == ""


def test_a_call_that_two_instrumentations_saw_counts_once():
    inner = chat(2, more={"gen_ai.response.id": "chatcmpl-" + "a" * 24}, parent=1)
    (past,) = read(chat(1, at=(1, 3)), inner)
    assert (past.id, past.input_tokens) == ("chatcmpl-" + "a" * 24, 10)


def test_a_short_response_id_is_not_trusted():
    assert read(chat(1, more={"gen_ai.response.id": "chatcmpl-123"}))[0].id == "trace-t"


def test_a_span_names_a_version_before_its_resource_and_a_session_before_a_user():
    root = span(9, {"ratchet.version": "v3", "gen_ai.conversation.id": "c"})
    (past,) = read(chat(1, more={"user.id": 5}, parent=9), root, resource={"ratchet.version": "2"})
    assert (past.version, past.conversation, past.user) == (3, "c", "5")
    (past,) = read(chat(1, more={"user.id": 5}), resource={"ratchet.version": "2"})
    assert (past.version, past.conversation) == (2, "5")


def test_metadata_fills_only_the_variables_that_the_prompt_has(api, agent):
    edit(agent, "Serve {{shop}}.")
    deliver(api, chat(1, more={"metadata": '{"shop": "Acme", "prompt_version": 2, "thread_id": "t1"}'}))
    reply = Reply.objects.get()
    assert (reply.vars, reply.conversation.key, reply.version) == ({"shop": "Acme"}, "log:t1", None)


def test_spans_that_are_each_others_parents_still_make_a_reply():
    assert read(chat(1, parent=2), span(2, AGENT, parent=1))[0].reply == "8"


KEYS = "role parts content contents type text tool_calls id function message messages choices 0"
VALUES = "user tool assistant tool_call tool_call_response"
WORDS = st.sampled_from(KEYS.split() + VALUES.split())
JUNK = st.recursive(
    WORDS | st.integers(-1, 1),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=8,
)
NAMES = """
    gen_ai.input.messages gen_ai.output.messages gen_ai.system_instructions gen_ai.prompt gen_ai.prompt.0
    gen_ai.completion.0.content llm.input_messages.0.message llm.output_messages.0.message.contents.0
    input.value output.value metadata ratchet.version ratchet.vars session.id llm.cost.total
"""


@settings(max_examples=200)
@given(st.dictionaries(st.sampled_from(NAMES.split()), JUNK | JUNK.map(json.dumps), max_size=3))
def test_attributes_of_any_shape_make_text_or_are_refused(attributes):
    plain = kind("LLM", input_value="Hi", output_value="8")
    try:
        replies = read(chat(1), span(2, plain | attributes))
    except RatchetError:
        return
    message, steps, text = judged(replies[-1])
    assert {type(value) for value in (message, text, *(step["result"] for step in steps))} == {str}
