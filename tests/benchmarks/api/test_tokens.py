import re

import pytest
from django.contrib.auth.models import User

from agents.models import ApiKey
from harness.accounts import team
from harness.accounts.models import Access, Token
from tests.forms import form_on, press, signed_in, words


@pytest.fixture
def bob(transactional_db):
    return signed_in("bob", Access.VIEWER)


@pytest.fixture
def token(bob):
    return press(bob.get("/account/"), "Create a token", label="CI").context["new_token"]


def test_a_viewer_makes_a_token_that_is_shown_once_and_not_stored(bob, token, with_secret):
    assert with_secret(token).ask("/me").json() == {"username": "bob", "role": "viewer"}
    page = bob.get("/account/")
    assert token not in page.text and f"rt-…{token[-4:]}" in page.text and "CI" in page.text
    assert token not in str(Token.objects.values().get())
    assert "no-store" in page["Cache-Control"]


def test_a_double_click_makes_one_token(bob):
    form = form_on(bob.get("/account/"), "Create a token")
    form.send(label="a\0b")
    assert "counted once" in form.send(label="a\0b").text
    assert Token.objects.get().label == "a\ufffdb"


def test_revoking_asks_first(bob, token, with_secret):
    question = press(bob.get("/account/"), "Revoke")
    assert "stops working at once" in words(question) and with_secret(token).ask("/me").status_code == 200
    bob.post(question.wsgi_request.path, {"confirm": ""})
    assert "has been revoked" in with_secret(token).ask("/me").json()["error"]["message"]


def test_nobody_else_sees_or_revokes_it(token):
    eve = signed_in("eve", Access.APPROVER)
    assert "rt-…" not in eve.get("/account/").text
    assert eve.post(f"/account/tokens/{Token.objects.get().pk}/revoke/", {"confirm": ""}).status_code == 404


def test_it_has_the_role_that_its_person_has_now(token, with_secret):
    team.set_access(User.objects.get(username="bob"), Access.EDITOR)
    assert with_secret(token).ask("/me").json()["role"] == "editor"


@pytest.mark.parametrize("button", ["reset", "remove"])
def test_it_dies_when_the_owner_resets_the_password_or_removes_the_account(token, with_secret, button):
    owner = signed_in("ada", Access.VIEWER)
    User.objects.filter(username="ada").update(is_superuser=True)
    owner.post(f"/settings/people/{Token.objects.get().user_id}/", {button: "", "confirm": ""})
    assert with_secret(token).ask("/me").status_code == 401


def test_the_commands_make_one_and_end_it(bob, command, with_secret):
    caller = with_secret(command("create_token", "bob", "--label", "cron")["token"])
    assert caller.ask("/me").status_code == 200 and Token.objects.get().label == "cron"
    command("reset_password", "bob")
    assert caller.ask("/me").status_code == 401
    assert "The accounts are: bob" in command("create_token", "bbo")["error"]


def test_each_wrong_credential_is_told_which_is_needed(agent, bob, token, with_secret):
    mistakes = {
        "agent's key.*personal token": with_secret(ApiKey.issue(agent)[1]).ask("/me"),
        "signed in.*personal token": bob.get("/api/v1/me"),
        "personal token.*create_key": with_secret(token).get("/api/agents/router/prompt"),
        "personal token.*create_key AGENT": with_secret(token).get("/v1/models"),
    }
    for pattern, response in mistakes.items():
        assert response.status_code == 401 and response["WWW-Authenticate"] == "Bearer"
        assert re.search(pattern, response.json()["error"]["message"])


def test_a_token_opens_no_page(token, with_secret):
    assert with_secret(token).get("/account/").url.startswith("/login/")
