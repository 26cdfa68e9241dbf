"""/v1/responses, through OpenAI's own client."""

import json

import openai
import pydantic
import pytest
from openai.types.responses import Response, ResponseStreamEvent

from agents.files import new_files
from agents.live import retention
from agents.live.responses import chains
from agents.models import Agent, ApiKey, Conversation, Reply, Secret, StoredResponse, Trace
from harness.db_threads import writes
from harness.llm import event_loop
from tests.helpers import calling, locked_database
from tests.scripted import Reply as Scripted

WEATHER = {"type": "function", "name": "weather", "parameters": {"type": "object"}, "strict": False}
EVENT = pydantic.TypeAdapter(ResponseStreamEvent)


@pytest.fixture(params=["whole", "streamed"])
def ask(request, served):
    """Everything that comes back is held to the client's own types, which it does not do itself."""

    def whole(**fields):
        return Response.model_validate_json(
            served.responses.with_raw_response.create(model="router", **fields).content
        )

    def streamed(**fields):
        events = [
            EVENT.validate_python(event.to_dict())
            for event in served.responses.create(model="router", stream=True, **fields)
        ]
        assert [event.sequence_number for event in events] == list(range(len(events)))
        final = events[-1].response
        assert [event.item for event in events if event.type == "response.output_item.done"] == final.output
        assert (
            "".join(event.delta for event in events if event.type == "response.output_text.delta")
            == final.output_text
        )
        return final

    return whole if request.param == "whole" else streamed


def saved():
    event_loop.run(writes.flush_all(30))


def said(request):
    return [(message["role"], message.get("content")) for message in request["messages"]]


def test_instructions_follow_the_prompt_and_the_reply_is_recorded(ask, model):
    model.script("agent", "One two three")
    response = ask(
        input="Hi", instructions="Mine.", max_output_tokens=50, reasoning={"effort": "low"}, user="u"
    )
    assert (response.output_text, response.status, response.usage.total_tokens) == (
        "One two three",
        "completed",
        12,
    )
    assert said(model.requests[0]) == [("system", "Route the ticket.\n\nMine."), ("user", "Hi")]
    assert (model.requests[0]["max_tokens"], model.requests[0]["reasoning_effort"]) == (50, "low")
    saved()
    reply = Reply.objects.get(public_id=response.id)
    assert (reply.message, reply.text, reply.state, reply.conversation.key) == (
        "Hi",
        "One two three",
        "waiting",
        "u",
    )


@pytest.mark.parametrize("process", ["the same", "another"])
def test_a_previous_response_brings_its_turns_and_conversation_but_not_its_instructions(ask, model, process):
    model.script("agent", "A", "B", "C", "D")
    first = ask(input="1", instructions="Only now.", safety_identifier="s")
    second = ask(input="2", previous_response_id=first.id)
    if process == "another":
        chains._recent.clear()
    ask(input="3", previous_response_id=second.id), ask(input="Branch", previous_response_id=first.id)
    assert [text for _, text in said(model.requests[2])] == ["Route the ticket.", "1", "A", "2", "B", "3"]
    assert [text for _, text in said(model.requests[3])] == ["Route the ticket.", "1", "A", "Branch"]
    saved()
    assert Conversation.objects.get().key == "s"


@pytest.mark.parametrize("way", ["by id", "sent again"])
def test_function_calls_go_out_and_their_results_come_back_with_the_providers_reasoning(ask, model, way):
    calls = calling(("weather", {"city": "Oslo"}), ("weather", {"city": "Rome"}))
    calls.tool_calls[0]["extra_content"] = {"google": {"thought_signature": "signed"}}
    calls.extra = {"reasoning_content": "Two cities."}
    model.script("agent", calls, "Cold and warm")
    first = ask(input="Weather?", tools=[WEATHER], tool_choice={"type": "function", "name": "weather"})
    made = [item for item in first.output if item.type == "function_call"]
    assert [json.loads(item.arguments)["city"] for item in made] == ["Oslo", "Rome"]
    assert model.requests[0]["tools"][0]["function"] == {
        "name": "weather",
        "parameters": {"type": "object"},
        "strict": False,
    }
    assert model.requests[0]["tool_choice"] == {"type": "function", "function": {"name": "weather"}}

    results = [{"type": "function_call_output", "call_id": item.call_id, "output": "5°"} for item in made]
    if way == "by id":
        second = ask(input=results, tools=[WEATHER], previous_response_id=first.id)
    else:
        second = ask(
            input=[{"role": "user", "content": "Weather?"}, *first.output, *results], tools=[WEATHER]
        )
    _, _, turn, *answers = model.requests[1]["messages"]
    assert (turn["tool_calls"], turn["reasoning_content"]) == (calls.tool_calls, "Two cities.")
    assert [answer["tool_call_id"] for answer in answers] == [item.call_id for item in made]
    saved()
    assert len(Reply.objects.get(public_id=second.id, state="waiting").tool_calls) == 2


def test_the_clients_own_helpers_parse_a_structured_reply(served, model):
    class Ticket(pydantic.BaseModel):
        queue: str

    model.script("agent", {"queue": "refund"})
    assert (
        served.responses.parse(model="router", input="Hi", text_format=Ticket).output_parsed.queue == "refund"
    )
    with served.responses.stream(model="router", input="Hi", text_format=Ticket) as stream:
        assert stream.get_final_response().output_parsed.queue == "refund"
    assert model.requests[0]["response_format"]["json_schema"]["schema"]["required"] == ["queue"]


def test_parts_become_chat_parts(served, model):
    image = {"type": "input_image", "image_url": "data:image/png;base64,AA==", "detail": "low"}
    served.responses.create(
        model="router", input=[{"role": "user", "content": [{"type": "input_text", "text": "See"}, image]}]
    )
    assert model.requests[0].last == [
        {"type": "text", "text": "See"},
        {"type": "image_url", "image_url": {"url": image["image_url"], "detail": "low"}},
    ]


@pytest.mark.parametrize("text", ["Cut", ""])
def test_a_reply_that_was_cut_off_is_incomplete(ask, model, text):
    model.script("agent", Scripted(text, "length"))
    response = ask(input="Hi")
    assert (response.status, response.incomplete_details.reason, response.output_text) == (
        "incomplete",
        "max_output_tokens",
        text,
    )


def test_a_providers_failure_raises_in_the_client_even_in_the_middle_of_a_stream(served, model):
    model.script(
        "agent",
        Scripted("No", status=401),
        Scripted.events({"choices": [{"delta": {"content": "Half"}}]}, ending=""),
    )
    with pytest.raises(openai.InternalServerError):
        served.responses.create(model="router", input="Hi", stream=True)
    with pytest.raises(openai.APIError, match="broke off"):
        list(served.responses.create(model="router", input="Hi", stream=True))
    saved()
    assert (
        set(Reply.objects.values_list("state", flat=True)) == {"failed"}
        and not StoredResponse.objects.exists()
    )


def test_a_conversation_goes_on_while_the_database_is_locked(served, model):
    response = served.responses.create(model="router", input="1")
    saved()
    with locked_database():
        for text in "23":
            response = served.responses.create(
                model="router", input=text, previous_response_id=response.id, timeout=10
            )
    assert len(model.requests[-1]["messages"]) == 6


def test_only_the_agents_own_stored_responses_can_be_continued(served, agent, monkeypatch):
    monkeypatch.setattr(chains.recorder, "LONGEST_LAG", 0.1)
    kept, erased = (served.responses.create(model="router", input="Hi", user=user).id for user in "ab")
    erased = served.responses.create(model="router", input="Hi", user="c", previous_response_id=erased).id
    unstored = served.responses.create(model="router", input="Hi", store=False).id
    saved(), retention.erase(agent, "b", "ada")
    other = served.with_options(api_key=ApiKey.issue(Agent.create("other", new_files("Hi"), "ada"))[1])
    for client, name, previous in (
        (served, "router", erased),
        (served, "router", unstored),
        (other, "other", kept),
    ):
        with pytest.raises(openai.BadRequestError, match="was not stored or has been erased"):
            client.responses.create(model=name, input="More", previous_response_id=previous)


def test_a_secret_reaches_the_model_again_and_is_stored_in_no_readable_form(served, agent, model):
    Secret.store(agent, "TOKEN", "tok-93jd8s7d6f")
    first = served.responses.create(model="router", input="Use tok-93jd8s7d6f")
    chains._recent.clear()
    served.responses.create(model="router", input="Again", previous_response_id=first.id)
    saved()
    assert "tok-93jd8s7d6f" in model.requests[1].text
    rows = [
        *Trace.objects.values(),
        *Reply.objects.values(),
        *(bytes(row.sealed) for row in StoredResponse.objects.all()),
    ]
    assert "tok-93jd8s7d6f" not in str(rows)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"input": []}, "empty"),
        ({"input": 5}, "input"),
        ({"input": [{"role": "king", "content": "Hi"}]}, "item 1, role"),
        ({"input": [{"type": "function_call", "name": "f"}]}, "call_id"),
        ({"input": [{"type": "item_reference", "id": "msg_1"}]}, "store=false"),
        ({"input": [{"type": ["odd"]}]}, "not supported"),
        (
            {"input": [{"role": "user", "content": [{"type": "input_file", "file_id": "f"}]}]},
            "keeps no files",
        ),
        ({"tools": [{"type": "web_search"}]}, "Only function tools"),
        ({"tool_choice": {"type": "allowed_tools"}}, "one function"),
        ({"background": True}, "Stream"),
        ({"conversation": "conv_1"}, "previous_response_id"),
    ],
)
def test_what_cannot_be_done_is_refused_by_name(api, model, fields, cause):
    response = api.post("/v1/responses", {"model": "router", "input": "Hi"} | fields, "application/json")
    assert (response.status_code, model.requests) == (400, []) and cause in response.json()["error"][
        "message"
    ]


def test_what_is_passed_over_is_named(api):
    fields = {"truncation": "auto", "include": [], "text": {"verbosity": "low"}}
    response = api.post("/v1/responses", {"model": "router", "input": "Hi"} | fields, "application/json")
    assert response["X-Ratchet-Unused"] == "truncation, text.verbosity"
