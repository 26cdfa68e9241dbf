import pytest
from django.urls import reverse
from hypothesis import given
from hypothesis import strategies as st

from agents.diff import diff_text
from agents.models import Agent
from harness.errors import RatchetError
from tests.helpers import edit, use_models


def test_an_agent_is_created_in_the_browser(owner):
    owner.post("/new/", {"name": "helper", "prompt": "One\r\nTwo", "max_tokens": 5})
    version = Agent.named("helper").current
    assert (version.number, version.prompt) == (1, "One\nTwo")


@pytest.mark.parametrize(
    ("name", "problem"), [("router", "already an agent"), ("my agent", "cannot be a name")]
)
def test_a_bad_name_is_refused_and_the_prompt_is_kept(owner, agent, name, problem):
    page = owner.post("/new/", {"name": name, "prompt": "A long day's work"})
    assert problem in page.text and "A long day" in page.text


def test_an_edit_makes_a_new_version_and_leaves_the_old_one(owner, agent):
    owner.post("/agents/router/v1/edit/", {"prompt": "Route each ticket."})
    agent.refresh_from_db()
    assert (agent.current.number, agent.current.parent.prompt) == (2, "Route the ticket.")
    assert (
        "Route <del>the</del><ins>each</ins> ticket." in owner.get("/agents/router/compare/?old=1&new=2").text
    )


def test_an_edit_that_changes_nothing_makes_no_version(owner, agent):
    assert (
        "Nothing differs" in owner.post("/agents/router/v1/edit/", {"prompt": "Route the ticket.\r\n"}).text
    )


def test_an_edit_does_not_silently_replace_a_newer_version(owner, agent):
    edit(agent, "Meanwhile.")
    page = owner.post("/agents/router/v1/edit/", {"prompt": "Mine.", "current": 1})
    assert "v2 became current" in page.text and "Mine." in page.text


def test_malformed_examples_are_refused(owner, agent):
    page = owner.post("/agents/router/v1/edit/", {"prompt": "P", "examples": "- input: hi"})
    assert "Example 1 in examples.yaml needs" in page.text


def test_a_version_cannot_be_changed(agent):
    with pytest.raises(TypeError):
        agent.current.save()


def test_a_rollback_is_recorded_and_numbers_are_not_reused(owner, agent):
    edit(agent, "Second.")
    owner.post("/agents/router/v1/rollback/")
    agent.refresh_from_db()
    decision = agent.decisions.first()
    assert (agent.current.number, decision.action, decision.actor) == (1, "rolled back", "ada")
    assert edit(agent, "Third.").number == 3


def test_settings_warn_of_a_judge_that_marks_itself_or_is_too_small(owner, agent):
    use_models(agent, judge_model="openai/agent", optimizer_model="local/HuggingFaceTB/SmolLM2-360M-Instruct")
    page = owner.get("/agents/router/settings/").text
    assert "flatter its own replies" in page and "is no rewriter" in page


texts = st.text("ab \n好", max_size=60)


@given(texts, texts)
def test_a_diff_holds_both_texts_whole(old, new):
    pieces = diff_text(old, new)
    assert "".join(piece.text for piece in pieces if piece.change != "added") == old
    assert "".join(piece.text for piece in pieces if piece.change != "removed") == new


def test_a_number_changes_as_a_whole():
    assert [piece.text for piece in diff_text("top_p: 0.9", "top_p: 0.5")] == ["top_p: ", "0.9", "0.5"]


def test_chinese_is_compared_by_character():
    assert [(p.change, p.text) for p in diff_text("请简短回答", "请详细回答") if p.change != "same"] == [
        ("removed", "简短"),
        ("added", "详细"),
    ]


def test_a_nul_is_refused_in_an_address_and_as_a_yaml_escape(owner, agent):
    assert owner.get("/jobs/?agent=a%00").status_code == 400
    with pytest.raises(RatchetError, match="not text"):
        agent.save_edit(agent.current, {"examples.yaml": '- {input: "a\\0", output: b}'}, "ada")


def test_the_config_cannot_be_renamed_away(owner, agent):
    url = reverse("edit_file", args=["router"]) + "?path=system_config.yaml"
    assert "cannot be removed or renamed" in owner.post(url, {"path": "other.yaml", "text": "a: 1"}).text
