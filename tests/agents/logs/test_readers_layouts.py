import json
from datetime import UTC, datetime

import pytest
from openai.types.chat import ChatCompletion

from agents.logs.readers import layouts
from agents.logs.readers.details import Details
from agents.logs.readers.drafts import exchange
from agents.logs.readers.payloads import Asked
from tests.agents.logs.samples import (
    CALL,
    CALLING,
    COMPLETION_ID,
    RESULT,
    SYSTEM,
    as_csv,
    assistant,
    chat,
    completion,
    flat,
    jsonl,
    only,
    read,
    replies,
    user,
)

MORNING = datetime(2026, 3, 4, 10, 15, tzinfo=UTC)


def test_each_answer_of_a_transcript_is_a_reply_and_the_last_gets_its_rating():
    messages = [SYSTEM, *chat("Hi", "Hello", "Order 7?"), CALLING, RESULT, assistant("Shipped.")]
    first, last = replies({"messages": messages, "rating": "down", "version": "v3", "region": "eu"})
    assert (first.messages, first.reply, first.feedback) == (messages[:2], "Hello", {})
    assert (last.messages, last.feedback, last.unused) == (messages[:-1], {"rating": 0}, ("region",))
    assert first.conversation == last.conversation and first.version == last.version == 3


def test_a_message_may_have_its_own_time_and_rating():
    rated = assistant("Hello") | {"rating": "up", "timestamp": "2026-03-04T10:15Z"}
    first, last = replies({"messages": [user("Hi"), rated, *chat("Bye", "Bye"), user("Wait")]})
    assert (first.time, first.feedback) == (MORNING, {"rating": 1})
    assert last.unused == ("messages after the last reply",)


def test_a_long_transcript_keeps_the_system_prompt_and_twenty_earlier_messages():
    turns = [message for n in range(300) for message in (user(f"q{n}"), CALLING, RESULT, assistant(f"a{n}"))]
    found = replies({"messages": [SYSTEM, *turns]})
    assert len(found) == 300 and found[-1].messages == [SYSTEM, *turns[-24:-1]]


def test_a_history_never_starts_with_the_result_of_a_call_that_was_cut_off():
    last = replies({"messages": [user("a"), CALLING, RESULT, assistant("b"), *chat(*"cd" * 10)]})[-1]
    assert last.messages[0] == assistant("b")


@pytest.mark.parametrize(
    "steps",
    [
        [
            {
                "role": "assistant",
                "content": [{"type": "tool_use", "id": "c1", "name": "find", "input": {"order": 7}}],
            },
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "content": "shipped"}]},
        ],
        [
            {"type": "reasoning", "summary": []},
            {"type": "function_call", "id": "fc_1", "call_id": "c1", **CALL["function"]},
            {"type": "function_call_output", "call_id": "c1", "output": "shipped"},
        ],
        [
            {
                "type": "ai",
                "data": {"content": "", "tool_calls": [{"id": "c1", "name": "find", "args": {"order": 7}}]},
            },
            {"role": "function", "name": "find", "content": "shipped"},
        ],
    ],
)
def test_other_spellings_of_tool_calls_become_openais(steps):
    past = only({"messages": [{"from": "human", "value": "Order 7?"}, *steps, assistant("Shipped.")]})
    assert past.messages == [user("Order 7?"), CALLING, RESULT]


def test_an_image_leaves_only_its_kind():
    parts = [
        {"type": "text", "text": "What is it?"},
        {"type": "image_url", "image_url": {"url": "data:AAAA"}},
    ]
    assert only({"messages": chat(parts, "A cat")}).messages == [user("What is it?\n[image_url]")]


REQUEST = {"model": "m", "messages": [SYSTEM, user("Hi")], "user": "u1"}
RESPONSE = completion(assistant("Hello"))
FROM_THE_SDK = ChatCompletion.construct(**RESPONSE).model_dump()


@pytest.mark.parametrize(
    "records",
    [
        [{"request": REQUEST, "response": RESPONSE}],
        [{"request": REQUEST, "response": FROM_THE_SDK}],
        [{"request": json.dumps(REQUEST), "response": json.dumps(RESPONSE)}],
        [{"request": {"body": REQUEST}, "response": {"status_code": 200, "body": RESPONSE}}],
        [REQUEST | {"response": RESPONSE, "metadata": {"user_api_key_hash": "88dc"}}],
        [REQUEST | RESPONSE],
        [
            {"custom_id": "1", "response": {"body": RESPONSE}, "error": None},
            {"custom_id": "1", "body": REQUEST},
        ],
    ],
)
def test_a_pair_is_the_same_in_any_wrapper(records):
    past = only(*records)
    assert (past.id, past.conversation, past.time, past.vars) == (COMPLETION_ID, "u1", MORNING, {})
    assert (past.messages, past.reply) == (REQUEST["messages"], "Hello")
    assert (past.model, past.input_tokens, past.output_tokens) == ("m", 12, 5)


def test_a_response_may_only_call_tools_or_be_a_failure():
    calling, failed = replies(
        {"request": REQUEST, "response": completion(CALLING)},
        {"request": REQUEST, "response": {"error": {"message": "Overloaded"}}},
    )
    assert (calling.reply, calling.tool_calls) == ("", [CALL])
    assert (failed.reply, failed.error) == ("", "Overloaded")


def test_the_chunks_of_a_stream_are_one_reply():
    chunks = [{"choices": [{"delta": {"content": text}}]} for text in ("Hel", "lo", None)]
    assert only({"request": REQUEST, "response": chunks}).reply == "Hello"


def test_half_of_a_batch_says_what_is_missing():
    assert (
        "one request and one response" in read(jsonl(flat(), {"custom_id": "1", "body": REQUEST}))[1].problem
    )


def responses_pair(said, answer, id, previous=None):
    output = [{"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": answer}]}]
    request = {"instructions": "Be kind.", "input": said, "previous_response_id": previous}
    return {"request": request, "response": {"id": id, "object": "response", "output": output}}


def test_a_response_goes_on_from_the_one_that_it_names():
    first, second, stray = replies(
        responses_pair("Hi", "Hello", "resp_1"),
        responses_pair([user("Bye")], "Goodbye", "resp_2", previous="resp_1"),
        responses_pair("And?", "That is all", "resp_9", previous="resp_8"),
    )
    assert second.messages == [SYSTEM, *chat("Hi", "Hello", "Bye")] and not second.lacks_history
    assert first.conversation == second.conversation != stray.conversation and stray.lacks_history


def test_a_flat_record_is_the_same_as_json_and_as_csv():
    record = {
        "Created At": "2026-03-04 11:15:00+01:00",
        "sessionId": 17,
        "Question": "Order 7?",
        "Answer": '{"status": "shipped"}',
        "thumbs": "👍🏽",
        "outcome": "Resolved",
        "version": 3,
        "vars": {"name": "Ann"},
        "metadata.plan": "pro",
        "tool_calls": [{"id": "c1", "name": "find", "arguments": {"order": 7}, "result": "shipped"}, "log"],
        "latency_ms": 840,
        "channel": "web",
    }
    past = only(record)
    assert read(as_csv(record), "logs.csv") == [past]
    assert (past.conversation, past.time, past.version, past.duration_ms) == ("17", MORNING, 3, 840)
    assert (past.messages, past.reply) == ([user("Order 7?"), CALLING, RESULT], record["Answer"])
    assert (past.steps, past.lacks_history, past.unused) == ([{"name": "log"}], True, ("channel",))
    assert (past.feedback, past.vars) == ({"rating": 1, "resolved": 1}, {"name": "Ann", "plan": "pro"})


def test_numbers_as_spreadsheets_write_them_are_read_or_named():
    past = only(flat(session="17.0", cost="0,25", latency_ms="1 200", input_tokens="1.200", version="1.0"))
    assert (past.conversation, past.cost, past.duration_ms) == ("17", 0.25, 1200)
    assert past.unused == ("input_tokens", "version")


def test_user_is_the_message_only_where_there_is_no_other():
    said, named = replies({"user": "Hi", "assistant": "Hello"}, flat(user="ann"))
    assert said.messages == named.messages and (said.conversation, named.conversation) != ("Hi", "ann")
    assert named.conversation == "ann"


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (["Up", "thumbs down", True, "FALSE", "👎", ""], [1, 0, 1, 0, 0, None]),
        ([1, 0], [1, 0]),
        ([1, 0, -1], [1, None, 0]),
        ([1, 2, 3, 4, "5"], [0, 0, None, 1, 1]),
        (["1/5", "4 stars"], [0, 1]),
        ([1, 9], [None, None]),
    ],
)
def test_the_whole_column_tells_what_a_rating_means(column, expected):
    assert [past.feedback.get("rating") for past in replies(*(flat(rating=v) for v in column))] == expected


def test_feedback_that_cannot_be_kept_is_named():
    outcomes = {"tool failures": 1, "people's marks": 1, "x" * 61: 1, "huge": 1e300, "paid": 12.5}
    past = only(flat(rating="meh", outcomes=outcomes, version="1.2"))
    assert (past.feedback, past.version) == ({"paid": 12.5}, None)
    assert set(past.unused) == {"tool failures", "people's marks", "x" * 60, "huge", "rating", "version"}


def test_a_layout_can_be_added(monkeypatch):
    class Arrows:
        def matches(self, fields):
            return fields.has("arrow")

        def group(self, fields):
            return ""

        def drafts(self, records):
            said, answer = records[0].take("arrow").split(" -> ")
            return [exchange(Asked([user(said)]), [assistant(answer)], Details())]

    monkeypatch.setitem(layouts.READERS, "arrows", Arrows())
    assert only({"arrow": "Hi -> Hello"}).reply == "Hello"
