import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.helpers import edit, eventually, finish

SAID = [{"role": "user", "content": "Hi"}]
REPORT = {"conversation": "c", "version": 1, "message": "Hi", "reply": "Hello"}


@pytest.mark.parametrize(
    "path, body",
    [
        ("/v1/chat/completions", {"model": "router", "messages": SAID, "user": "kim"}),
        ("/v1/responses", {"model": "router", "input": "Hi", "safety_identifier": "kim"}),
        ("/api/agents/router/replies", REPORT | {"user": "kim"}),
    ],
)
def test_the_user_is_kept_beside_a_conversation_of_another_name(agent, api, path, body):
    api.post(path, body, "application/json", headers={"X-Ratchet-Conversation": "c"})
    reply = eventually(agent.replies.first)
    assert (reply.user, reply.conversation.key) == ("kim", "c")


def test_a_user_that_no_column_takes_costs_no_reply(agent, api):
    body = {"model": "router", "messages": SAID, "user": "\0" + "k" * 500}
    api.post("/v1/chat/completions", body, "application/json", headers={"X-Ratchet-Conversation": "c"})
    assert eventually(agent.replies.first).user == "\ufffd" + "k" * 199


def test_a_chat_is_with_whoever_is_signed_in(agent, owner):
    owner.post("/agents/router/chat/abc/", {"message": "Hi"})
    assert agent.replies.get().user == "ada"


def import_row(owner, row, **choices):
    file = SimpleUploadedFile("a.jsonl", json.dumps({"message": "Hi", "reply": "Hello", **row}).encode())
    owner.post(owner.post("/agents/router/logs/", {"file": file}).url, {"sample": 0, **choices})
    finish()


def test_a_masked_user_is_not_stored_and_can_still_be_found(agent, owner):
    import_row(owner, {"session_id": "s", "user_email": "kim@example.com"}, mask="on")
    assert "kim" not in agent.replies.get().user
    assert len(owner.get("/agents/router/replies/?user=kim@example.com").context["replies"]) == 1


def test_a_column_that_names_the_user_also_fills_a_variable(agent, owner):
    edit(agent, "Greet {{username}}.")
    import_row(owner, {"session_id": "s", "username": "kim"})
    reply = agent.replies.get()
    assert (reply.user, reply.vars) == ("kim", {"username": "kim"})
