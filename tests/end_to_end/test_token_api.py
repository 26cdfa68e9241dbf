"""A person makes a token in Chromium, and a script uses it against the real server and its workers."""

import httpx
from django.contrib.auth.models import User

from harness.accounts.models import Token
from tests.browser import press, press_twice
from tests.helpers import eventually, routing_cases


def test_a_script_goes_from_cases_to_an_approved_prompt(shared, agent):
    User.objects.create_superuser("ada")
    token = shared.run("create_token", "ada")["token"]
    shared.serve(has_owner=True)
    headers = {"Authorization": f"Bearer {token}"}
    with httpx.Client(base_url=f"{shared.url}/api/v1", headers=headers, timeout=60) as api:
        cases = [{"input": draft.input, "expected": draft.rubric.expected} for draft in routing_cases()]
        path = "/agents/router/benchmarks/cases/cases"
        assert api.post(path, json={"cases": cases, "runs_per_case": 1}).json()["added"] == 30
        made = api.post(
            "/agents/router/proposals", json={"prompt": "Be careful.", "benchmark": "cases"}
        ).json()
        eventually(lambda: not api.get(f"/jobs/{made['job']['id']}").json()["active"])
        approved = api.post(f"/proposals/{made['proposal']['id']}/approve").json()["proposal"]
        assert (approved["verdict"], approved["version"], approved["decided_by"]) == ("proven", 2, "ada")
        for too_large in (b" " * 5 * 2**20, iter([b" " * 2**20] * 5)):
            assert api.post(path, content=too_large).json()["error"]["code"] == "request_too_large"


def test_a_token_is_made_once_and_revoked_on_a_phone(shared, owner, page):
    shared.serve(has_owner=True)
    page.context.add_cookies(
        [{"name": "ratchet_session", "value": owner.session.session_key, "url": shared.url}]
    )
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(f"{shared.url}/account/")
    page.get_by_label("What will use the token").fill("Nightly job")
    press(page, "Create a token")
    headers = {"Authorization": f"Bearer {page.locator('#new-token').inner_text()}"}
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert httpx.get(f"{shared.url}/api/v1/me", headers=headers).json()["username"] == "ada"
    press(page, "Revoke")
    press(page, "Confirm")
    assert httpx.get(f"{shared.url}/api/v1/me", headers=headers).status_code == 401
    press_twice(page, "Create a token")
    assert Token.objects.count() == 2
