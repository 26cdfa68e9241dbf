"""Every route, as a stranger, as each role, and with another agent's key."""

import pytest
from django.contrib.auth.models import User
from django.test import Client

from agents.files import new_files
from agents.models import Agent, ApiKey
from harness.accounts import team
from harness.accounts.models import Access
from tests.helpers import converse, propose
from tests.routes import filled, routes

POSTS = {
    Access.VIEWER: {"logout", "account", "revoke_token", "export_agent"},
    Access.APPROVER: {
        *(
            "approve",
            "reject",
            "override",
            "rollback",
            "reweight",
            "draft_dimensions",
            "policy",
            "live_settings",
            "agent_settings",
        ),
        *(
            "delete_agent",
            "rename_agent",
            "import_agent",
            "preview_snapshot",
            "vault",
            "delete_secret",
            "connect",
            "revoke_key",
            "skill",
            "merge_trial",
            "delete_benchmark",
            "restore",
            "erase",
            "erase_conversation",
            "remove_logs",
        ),
    },
    Access.OWNER: {
        "settings",
        "delete_provider",
        "prices",
        "delete_price",
        "people",
        "person",
        "webhook",
        "target",
        "allow_replays",
        "mcp",
        "scorer",
    },
}
OWNERS_PAGES = {"people", "prices", "webhook", "target", "mcp", "scorer"}
PAGES = [
    (name, filled(path, name="router"))
    for name, path in routes()
    if name not in (None, "login", "health", "metrics")
]


def member(access):
    team.add(user := User(username=access.label), access)
    client = Client()
    client.force_login(user)
    return client


def test_a_stranger_and_an_api_key_get_only_the_sign_in_page(api, owner):
    assert len(PAGES) > 90
    for _, path in PAGES:
        for response in (send(path) for client in (Client(), api) for send in (client.get, client.post)):
            assert response.status_code == 302 and response.url.startswith("/login/"), path
            assert "default-src 'self'" in response["Content-Security-Policy"]


@pytest.mark.parametrize("access", [Access.VIEWER, Access.EDITOR, Access.APPROVER])
def test_each_role_is_refused_exactly_what_is_above_it(agent, access):
    client = member(access)
    for name, path in (page for page in PAGES if page[0] not in ("logout", "setup")):
        needed = next((role for role, names in POSTS.items() if name in names), Access.EDITOR)
        assert (client.get(path).status_code == 403) == (name in OWNERS_PAGES), path
        assert (client.post(path).status_code == 403) == (access < needed), path


def test_another_agents_key_reaches_nothing(agent, owner):
    converse(agent, 1, 5)
    other = Agent.create("other", new_files("Hi."), "ada")
    theirs = Client(headers={"Authorization": f"Bearer {ApiKey.issue(other)[1]}"})
    body = {"model": "router", "messages": [{"role": "user", "content": "Hi"}], "rating": "up"}
    # Traces name no agent, and go to the key's own. The management API takes tokens.
    for path in (path for name, path in routes() if name is None and path not in ("/v1/traces", "/api/v1/")):
        path = filled(path, name="router", public_id=agent.replies.get().public_id)
        for client, refusals in ((Client(), {401}), (owner, {401}), (theirs, {403, 404, 405})):
            for response in (client.get(path), client.post(path, body, content_type="application/json")):
                assert response.status_code in refusals or response.json()["data"][0]["id"] == "other", path


def test_an_editors_edit_waits_for_an_approver_and_the_log_names_them(agent):
    member(Access.EDITOR).post("/agents/router/v1/edit/", {"prompt": "Be careful."})
    agent.refresh_from_db()
    assert agent.current.number == 1
    approver = member(Access.APPROVER)
    approver.post(f"/proposals/{agent.proposals.get().pk}/approve/", {"confirm": ""})
    approver.post("/agents/router/v1/rollback/")
    logged = [(entry.actor, entry.action) for entry in approver.get("/activity/").context["page"]]
    assert logged[:2] == [("Approver", "rolled back"), ("Approver", "approved")]


def test_a_viewer_is_shown_no_buttons_that_would_be_refused(agent):
    page = member(Access.VIEWER).get(propose(agent, "Be careful.").get_absolute_url()).text
    assert "waits for an approver" in page and "/approve/" not in page


def test_a_models_name_cannot_send_a_key_to_a_url(agent, model):
    page = member(Access.EDITOR).post("/settings/test/", {"model": f"huggingface/{model.url}"}).text
    assert "cannot hold a URL" in page and not model.requests
