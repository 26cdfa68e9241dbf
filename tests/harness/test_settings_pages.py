import pytest

from harness.llm.models import Provider
from harness.skills.models import shipped_text, skill_text


def test_a_provider_key_is_encrypted_and_never_shown(owner, model):
    page = owner.post(
        "/settings/", {"name": "mine", "base_url": model.url, "key": " sk-mine-12345\n"}, follow=True
    )
    assert "sk-mine" not in page.text + Provider.objects.get().encrypted_key
    model.script("m", "OK")
    assert "mine/m works" in owner.post("/settings/test/", {"model": "mine/m"}).text
    assert {request.key for request in model.requests} == {"sk-mine-12345"}


def test_a_bad_url_is_refused_and_kept_in_the_form(owner):
    page = owner.post("/settings/", {"name": "mine", "base_url": "localhost:11434"})
    assert "starts with http" in page.text and "localhost:11434" in page.text


@pytest.mark.parametrize("login", ["ada:hunter2@", ":hunter2@", "hunter2@"])
def test_a_url_is_never_stored_with_a_password_in_it(owner, login):
    page = owner.post("/settings/", {"name": "mine", "base_url": f"http://{login}localhost/v1"})
    assert "no password" in page.text and not Provider.objects.exists()


def test_testing_a_model_that_does_not_work_says_why(owner, model):
    assert (
        "has no model called openai/absent" in owner.post("/settings/test/", {"model": "openai/absent"}).text
    )


def test_a_skill_can_be_edited_and_reset(owner):
    owner.post("/settings/skills/agent-optimization/", {"text": "Be brief."})
    assert skill_text("agent-optimization") == "Be brief."
    owner.post("/settings/skills/agent-optimization/", {"reset": "", "confirm": ""})
    assert skill_text("agent-optimization") == shipped_text("agent-optimization")
