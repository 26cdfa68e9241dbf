"""A model's reasoning is kept apart from its reply, and goes back to the provider that wants it."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.live import conversations
from benchmarks.cases.checks import Check
from benchmarks.cases.drafts import Draft
from benchmarks.cases.rubric import Rubric
from benchmarks.reports import warnings
from harness.llm.reply_forms import ReasoningFilter, split_reasoning
from tests.helpers import calling, evaluate, make_benchmark, routing_cases, use_models
from tests.providers import call, chunk, error, joined, stream
from tests.scripted import Reply

SIGNED = {"extra_content": {"google": {"thought_signature": "c2lnbmVk"}}}
# On the message, and on its tool call.
STATES = {
    "DeepSeek": ({"reasoning_content": "I should look."}, {}),
    "DeepSeek with nothing to think": ({"reasoning_content": ""}, {}),
    "Gemini": ({}, SIGNED),
    "OpenRouter": (
        {"reasoning_details": [{"type": "reasoning.encrypted", "data": "c2VjcmV0", "index": 0}]},
        {},
    ),
    "Anthropic behind a proxy": (
        {"thinking_blocks": [{"type": "thinking", "thinking": "Look.", "signature": "c2ln"}]},
        {},
    ),
}
TOOLS = [{"type": "function", "function": {"name": "list_files", "parameters": {"type": "object"}}}]


def wanting_back(on_message, on_call):
    made = {
        "id": "call_1",
        "type": "function",
        "function": {"name": "list_files", "arguments": "{}"},
    } | on_call

    def script(request):
        if request["messages"][-1]["role"] != "tool":
            return Reply(None, "tool_calls", tool_calls=[made], extra=on_message)
        said = request["messages"][-2]
        is_whole = said["tool_calls"] == [made] and all(
            said.get(key) == on_message[key] for key in on_message
        )
        return "refund" if is_whole else error(400, "The reasoning must be passed back to the API.")

    return script


def post(api, messages, **more):
    asked = {"model": "router", "messages": messages, "tools": TOOLS} | more
    return api.post("/v1/chat/completions", asked, content_type="application/json")


def second_turn(api, ask_first):
    messages = [{"role": "user", "content": "Hello"}]
    said = ask_first(messages)
    messages += [said, {"role": "tool", "tool_call_id": said["tool_calls"][0]["id"], "content": "None"}]
    return post(api, messages).json()["choices"][0]["message"]["content"]


@pytest.mark.parametrize("state", STATES.values(), ids=STATES)
def test_ratchets_own_loop_sends_it_back(agent, model, transport, state):
    use_models(agent, tools=["list_files"])
    model.script("agent", wanting_back(*state))
    assert evaluate(make_benchmark(agent, routing_cases(1))).percent == 100


@pytest.mark.parametrize("state", STATES.values(), ids=STATES)
def test_a_client_gets_it_and_can_send_it_back(agent, api, model, transport, state):
    model.script("agent", wanting_back(*state))
    assert second_turn(api, lambda messages: post(api, messages).json()["choices"][0]["message"]) == "refund"


@pytest.mark.parametrize("own_tools", [[], ["read_file"]])
@pytest.mark.parametrize("name", ["DeepSeek", "Gemini", "OpenRouter"])
def test_and_so_can_one_that_streams(agent, api, model, transport, name, own_tools):
    def streamed(messages):
        events = b"".join(post(api, messages, stream=True).streaming_content).decode().split("data: ")[1:-1]
        said = {}
        for event in events:
            said |= json.loads(event)["choices"][0]["delta"]
        return said

    use_models(agent, tools=own_tools)
    model.script("agent", wanting_back(*STATES[name]))
    assert second_turn(api, streamed) == "refund"


def anthropic(request):
    thinking = {"type": "thinking", "thinking": "I should look.", "signature": "c2lnbmVk"}
    hidden = {"type": "redacted_thinking", "data": "c2VjcmV0"}
    content = [thinking, hidden, {"type": "tool_use", "id": "toolu_1", "name": "list_files", "input": {}}]
    stop = "tool_use"
    if len(request["messages"]) > 1:
        if request["messages"][1]["content"] != content:
            return error(400, "Expected `thinking` or `redacted_thinking`, but found `tool_use`.")
        content, stop = [{"type": "text", "text": "refund"}], "end_turn"
    usage = {"input_tokens": 10, "output_tokens": 5, "cache_read_input_tokens": 90}
    head = {"id": "msg_1", "type": "message", "role": "assistant", "model": request["model"]}
    return Reply.json(head | {"content": content, "stop_reason": stop, "usage": usage})


def gemini(request):
    parts = [{"functionCall": {"name": "list_files", "args": {}}, "thoughtSignature": "c2lnbmVk"}]
    if len(request["contents"]) > 1:
        if [part.get("thoughtSignature") for part in request["contents"][1]["parts"]] != ["c2lnbmVk"]:
            return error(400, "Function call is missing a thought_signature.")
        parts = [{"text": "refund"}]
    usage = {"promptTokenCount": 10, "candidatesTokenCount": 5, "totalTokenCount": 15}
    candidate = {"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}
    return Reply.json({"candidates": [candidate], "usageMetadata": usage})


@pytest.mark.parametrize(
    ("name", "script"),
    [
        ("anthropic/claude-sonnet-4-5", anthropic),
        ("gemini/gemini-2.5-flash", gemini),
        ("deepseek/deepseek-reasoner", wanting_back(*STATES["DeepSeek"])),
        ("openrouter/openai/gpt-4o-mini", wanting_back(*STATES["OpenRouter"])),
    ],
    ids=["anthropic", "gemini", "deepseek", "openrouter"],
)
def test_it_survives_litellms_own_formats(agent, api, model, monkeypatch, name, script):
    provider, _, model_id = name.partition("/")
    monkeypatch.setenv(f"{provider.upper()}_API_BASE", model.url)
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", "not-needed")
    model.script(model_id, script)
    use_models(agent, model=name)
    assert second_turn(api, lambda messages: post(api, messages).json()["choices"][0]["message"]) == "refund"
    use_models(agent, tools=["list_files"])
    evaluation = evaluate(make_benchmark(agent, routing_cases(1)))
    assert evaluation.percent == 100


@pytest.mark.parametrize(
    "reply",
    [
        Reply("<think>It may be a refund, or", "length"),
        Reply("\n<think>It may be a refund, or", "stop"),
        Reply(None, "length", extra={"reasoning_content": "It may be a refund, or"}),
    ],
)
def test_a_reply_that_is_cut_off_while_it_thinks_scores_nothing(agent, model, transport, reply):
    model.script("agent", reply)
    benchmark = make_benchmark(agent, [Draft("Money back", Rubric([Check("contains", "refund")]))])
    run = evaluate(benchmark).runs.get()
    assert (run.state, run.score, run.trace.reasoning) == ("scored", 0, "It may be a refund, or")
    assert "still reasoning. Raise max tokens" in run.error
    assert warnings.about(run.evaluation) == [f"1 run gave no answer, and scored 0. {run.error}"]


def test_the_summary_of_such_replies_does_not_blame_their_format(benchmark, model):
    model.script("agent", Reply("<think>It may be a refund, or", "length"))
    assert evaluate(benchmark).summary.endswith("before any answer: raise max tokens.")


def test_the_chat_page_says_why_such_a_reply_is_empty(agent, model, owner):
    model.script("agent", Reply("<think>It may be a refund, or", "length"))
    page = owner.post("/agents/router/chat/talk1/", {"message": "Money back"}, follow=True)
    assert "Raise max tokens" in page.text


def test_nor_does_such_a_reply_from_a_target_pass_a_check():
    assert Check("contains", "refund").mark("<think>A refund, or", {}, set(), "[]")["points"] == 0


def test_openais_refusal_for_want_of_tokens_is_a_reply_that_was_cut_off(db, model, transport):
    model.script(
        "m", error(400, "Could not finish the message because max_tokens or model output limit was reached.")
    )
    assert "Raise max tokens" in call().error and "Raise max tokens" in stream()[1].error


@pytest.mark.parametrize(
    "reply",
    [
        Reply("<think>Let me see.</think>\n\nrefund"),
        Reply("Let me see.\n</think>\n\nrefund"),
        Reply("refund", extra={"reasoning": "Let me see."}),
        Reply(
            [
                {"type": "thinking", "thinking": [{"type": "text", "text": "Let me see."}]},
                {"type": "text", "text": "refund"},
            ]
        ),
    ],
)
def test_it_is_shown_in_the_trace_and_is_not_in_the_reply(agent, owner, model, transport, reply):
    model.script("agent", reply)
    said = conversations.say(agent, "one", "Hello")
    assert (said.text.strip(), said.trace.reasoning) == ("refund", "Let me see.")
    assert "<pre>Let me see.</pre>" in owner.get(said.trace.get_absolute_url()).text


def in_pieces(*texts):
    return Reply.events(*[chunk({"content": text}) for text in texts], chunk({}, "stop"))


def test_streamed_thinking_goes_to_the_client_as_reasoning(db, model, transport):
    model.script("m", in_pieces("\n<th", "ink>Let me", " see.</thi", "nk>\n", "\nYes", " indeed"))
    deltas, whole = stream()
    assert (joined(deltas), joined(deltas, "reasoning_content")) == ("Yes indeed", "Let me see.")
    assert (whole.reply, whole.reasoning) == ("Yes indeed", "Let me see.")


def test_a_model_that_has_sent_only_a_closing_tag_is_waited_for_from_then_on(db, model, transport):
    model.script(
        "m",
        in_pieces("Let me see.\n", "</think>", "Yes"),
        in_pieces("Hmm.</", "think>", "No"),
        in_pieces("A", "B"),
    )
    assert stream()[1].reply == "Yes"
    assert [joined(stream()[0]), joined(stream()[0])] == ["No", "AB"]
    assert len(stream()[0]) == 2


def test_and_when_it_is_cut_off_before_the_tag_it_has_given_no_answer(db, model, transport):
    model.script("m", "Let me see.\n</think>Yes", Reply("It may be a refund, or", "length"))
    assert (call().reply, call().reply, joined(stream()[0])) == ("Yes", "", "")


def test_a_reply_that_speaks_of_the_tag_teaches_nothing(db, model, transport):
    model.script("m", "Close it with the </think> tag.", Reply("Half a reply", "length"))
    assert [call().reply, call().reply][1] == "Half a reply"


def test_a_signature_on_a_call_that_the_client_never_sees_moves_to_one_that_it_does(agent, api, model):
    use_models(agent, tools=["read_file"])
    reply = calling(("read_file", {"path": "a"}), ("list_files", {}))
    reply.tool_calls[0] |= SIGNED
    model.script("agent", reply)
    [made] = post(api, [{"role": "user", "content": "Hello"}]).json()["choices"][0]["message"]["tool_calls"]
    assert (made["function"]["name"], made["extra_content"]) == ("list_files", SIGNED["extra_content"])


@given(
    st.lists(
        st.sampled_from(["<think>", "</think>", "<", "/", "think>", "</th", "ink>", " ", "\n", "a", "b c"])
    )
)
def test_however_a_reply_is_cut_into_pieces_the_answer_is_the_same(pieces):
    text = "".join(pieces)
    for cut in (pieces, list(text), [text]):
        thinking = ReasoningFilter(thinks_unannounced=True)
        passed = [*map(thinking.add, cut), thinking.end()]
        assert "".join(answer for _, answer in passed) == split_reasoning(text)[1]
        assert "".join(reasoning for reasoning, _ in passed).strip() == split_reasoning(text)[0]
