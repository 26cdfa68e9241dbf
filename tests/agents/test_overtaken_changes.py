"""No change that a person made leaves the current version unseen."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from agents import snapshots
from agents.files import new_files
from agents.models import Agent, Secret
from harness import archives
from harness.accounts.models import Access
from tests.forms import form_on, forms_on, press, signed_in, words
from tests.helpers import (
    edit,
    finish,
    on_trial,
    propose,
    use_models,
)

FIRST, CAREFUL, NO_REFUND = "Route the ticket.", "Be careful.", "Never promise a refund."


def lines(agent):
    agent.refresh_from_db()
    return agent.current.prompt.splitlines()


@pytest.fixture
def stale(agent, benchmark):
    proposal = propose(agent, f"{FIRST}\n{CAREFUL}", benchmark)
    edit(agent, f"{FIRST}\n{NO_REFUND}")
    return proposal


def test_re_evaluating_keeps_both_changes(owner, agent, stale):
    owner.post(f"/proposals/{stale.pk}/reevaluate/"), finish()
    successor = stale.replacements.get()
    owner.post(f"/proposals/{successor.pk}/approve/", {"confirm": ""})
    assert lines(agent) == [FIRST, NO_REFUND, CAREFUL]


def test_approving_a_stale_proposal_merges_it_and_does_not_log_it_as_proven(owner, agent, stale):
    asked = press(owner.get(stale.get_absolute_url()), "Approve")
    assert "merged with the changes in v2" in words(asked)
    press(asked, "Confirm")
    assert lines(agent) == [FIRST, NO_REFUND, CAREFUL]
    assert "proven" not in agent.decisions.first().note
    page = words(owner.get(stale.get_absolute_url()))
    assert ">outdated<" in page and "was not measured in that form" in page and ">v3</a>" in page
    finish()
    assert agent.current.evaluations.get().is_full


def test_the_trial_of_a_stale_proposal_has_both_changes(owner, agent, stale):
    press(owner.get(stale.get_absolute_url()), "Start a live trial")
    assert agent.trials.get().version.prompt.splitlines() == [FIRST, NO_REFUND, CAREFUL]


def test_a_confirmation_lists_the_lines_that_would_go(owner, agent, command):
    edit(agent, f"{FIRST}\nSay hello.")
    proposal = propose(agent, f"{FIRST}\n{CAREFUL}")
    assert "− Say hello." in words(press(owner.get(proposal.get_absolute_url()), "Approve"))
    assert "− Say hello." in command("approve", proposal.pk)["error"]


@pytest.mark.parametrize(
    ("choice", "kept"),
    [("current", "Route it fast."), ("changed", "Route it well."), ("own", "Route it so.")],
)
@pytest.mark.parametrize("button", ["Approve", "Re-evaluate", "Start a live trial"])
def test_a_conflict_shows_both_sides_for_a_person_to_settle(owner, agent, button, choice, kept):
    edit(agent, f"{FIRST}\n\nEnd.")
    proposal = propose(agent, f"Route it well.\n\nEnd.\n{CAREFUL}")
    edit(agent, "Route it fast.\n\nEnd.")
    page = press(owner.get(proposal.get_absolute_url()), button)
    assert "Route it fast." in page.text and "Route it well." in page.text and agent.versions.count() == 4
    key = form_on(page, "Go on").radios[0]
    page = press(page, "Go on", **{key: choice, f"{key}-text": "Route it so."})
    if button == "Approve":
        press(page, "Confirm")
    assert agent.versions.latest("pk").prompt == f"{kept}\n\nEnd.\n{CAREFUL}"


def test_a_command_does_not_settle_a_conflict_by_itself(agent, command):
    proposal = propose(agent, "Route it well.")
    edit(agent, "Route it fast.")
    error = command("approve", proposal.pk, "--confirm").get("error", "")
    assert "Route it fast." in error and "Route it well." in error and lines(agent) == ["Route it fast."]


def test_a_conflict_hides_a_secret_and_keeps_it(owner, agent):
    Secret.store(agent, "CRM", "tok-0123456789")
    proposal = propose(agent, "Route it well.")
    edit(agent, "Use tok-0123456789.")
    page = press(owner.get(proposal.get_absolute_url()), "Start a live trial")
    assert "tok-0123456789" not in page.text
    press(page, "Go on", **{form_on(page, "Go on").radios[0]: "own"})
    assert agent.version(3).prompt == "Use tok-0123456789.\nRoute it well."


def test_a_line_that_was_rolled_back_does_not_return_with_a_proposal(owner, agent):
    edit(agent, f"{NO_REFUND}\n{FIRST}")
    proposal = propose(agent, f"{NO_REFUND}\n{FIRST}\n{CAREFUL}")
    agent.roll_back(agent.version(1), "ada")
    owner.post(f"/proposals/{proposal.pk}/approve/", {"confirm": ""})
    assert lines(agent) == [FIRST, CAREFUL]


@pytest.mark.parametrize("path", ["memory/notes.md", "skills/refunds/SKILL.md"])
def test_two_people_who_save_one_file_both_keep_their_change(owner, agent, path):
    text = "---\nname: refunds\ndescription: Refunds\n---\nOne.\nTwo.\nThree."
    agent.save_edit(agent.current, agent.current.files | {path: text}, "ada")
    url = f"/agents/router/files/edit/?path={path}"
    first, second, third = (client.get(url) for client in (owner, signed_in("bo", Access.APPROVER), owner))
    press(first, "Save as a new version", text=text.replace("One", "First"))
    press(second, "Save as a new version", text=text.replace("Three", "Third"))
    agent.refresh_from_db()
    assert agent.current.files[path].endswith("First.\nTwo.\nThird.")
    assert "Which lines should stay?" in press(third, "Remove").text and agent.last_number() == 4


def test_two_people_who_add_one_path_are_asked(owner, agent):
    first, second = (owner.get("/agents/router/files/edit/?new=memory") for _ in range(2))
    press(first, "Save as a new version", text="Mine.")
    page = press(second, "Save as a new version", text="Theirs.")
    assert "Mine." in page.text and "Theirs." in page.text and agent.last_number() == 2


@pytest.mark.parametrize(("url", "button"), [("v1/edit/", "Save without testing"), ("propose/", "Propose")])
def test_a_form_that_was_open_during_an_edit_keeps_that_edit(owner, agent, url, button):
    page = owner.get(f"/agents/router/{url}")
    edit(agent, f"{FIRST}\n{NO_REFUND}")
    press(page, button, prompt=f"{CAREFUL}\n{FIRST}")
    assert agent.versions.latest("pk").prompt.splitlines() == [CAREFUL, FIRST, NO_REFUND]


def test_editing_an_old_version_shows_what_the_current_one_loses(owner, agent):
    edit(agent, f"{FIRST}\n{NO_REFUND}")
    asked = press(owner.get("/agents/router/v1/edit/"), "Save without testing", prompt=CAREFUL)
    assert f"− {NO_REFUND}" in words(asked)
    press(asked, "Confirm")
    assert lines(agent) == [CAREFUL]


def test_a_rollback_shows_what_goes_and_asks_again_if_more_would(owner, agent):
    edit(agent, f"{FIRST}\n{CAREFUL}")
    asked = press(owner.get("/agents/router/versions/"), "Roll back to v1")
    edit(agent, f"{FIRST}\n{CAREFUL}\n{NO_REFUND}")
    assert f"− {CAREFUL}" in words(asked)
    asked = press(asked, "Confirm")
    assert f"− {NO_REFUND}" in words(asked) and len(lines(agent)) == 3
    press(asked, "Confirm")
    assert lines(agent) == [FIRST]


def test_a_snapshot_asks_again_if_its_preview_is_out_of_date(owner, agent):
    other = Agent.create_empty("other").versions.create(number=9, files=new_files(CAREFUL))
    file = SimpleUploadedFile("router-v9.tar.gz", snapshots.export(other))
    preview = owner.post("/import/", {"file": file}, follow=True)
    edit(agent, NO_REFUND)
    asked = press(preview, "Import")
    assert lines(agent) == [NO_REFUND] and f"− {NO_REFUND}" in words(asked)
    press(asked, "Confirm")
    assert lines(agent) == [CAREFUL]


def test_a_workspace_does_not_replace_a_change_that_was_made_here(owner, agent):
    edit(agent, NO_REFUND)
    file = SimpleUploadedFile("router-workspace.tar.gz", archives.pack({"SOUL.md": CAREFUL.encode()}))
    page = owner.post("/import/", {"file": file}, follow=True)
    assert lines(agent) == [NO_REFUND] and "default is v3" in words(page)


def test_approving_a_proposal_that_is_on_trial_makes_it_current(agent, command):
    version = on_trial(agent, CAREFUL)
    assert command("approve", version.proposal.pk, "--confirm")["version"] == 2
    assert lines(agent) == [CAREFUL] and not agent.trials.filter(state="running").exists()
    assert "ends the trial" in command("approve", on_trial(agent, NO_REFUND).proposal.pk)["error"]


@pytest.mark.parametrize("flags", [["--confirm"], ["--confirm", "--trial"]])
def test_approving_a_proposal_that_was_rolled_back_fails_and_says_how(agent, command, flags):
    proposal = propose(agent, CAREFUL)
    command("approve", proposal.pk, "--confirm"), command("rollback", "router", 1)
    assert "ratchet rollback router 2" in command("approve", proposal.pk, *flags).get("error", "")


@pytest.mark.parametrize("for_good", [False, True])
def test_deleting_a_benchmark_does_not_make_its_proposal_fresh(owner, agent, benchmark, for_good):
    proposal = propose(agent, CAREFUL, benchmark)
    use_models(agent, model="openai/other")
    if for_good:
        benchmark.remove()
    else:
        owner.post("/agents/router/benchmarks/cases/delete/", {"confirm": ""})
    asked = owner.post(f"/proposals/{proposal.pk}/approve/")
    assert lines(agent) == [FIRST] and "has been deleted" in asked.text
    assert ">proven<" not in owner.get("/proposals/").text
    owner.post(f"/proposals/{proposal.pk}/approve/", {"confirm": ""})
    assert "outdated" in agent.decisions.first().note


@pytest.mark.parametrize(
    ("url", "first", "second"),
    [
        ("policy/", {"guards": None}, {"day_calls": "50"}),
        ("settings/", {"tools": ["read_file"]}, {"description": "Routes"}),
        ("live/settings/", {"cron": ""}, {"target": "8.0"}),
        ("benchmarks/cases/settings/", {"runs": "2"}, {"description": "Tickets"}),
    ],
)
def test_saving_settings_keeps_what_another_tab_changed(owner, benchmark, url, first, second):
    tabs = [owner.get(f"/agents/router/{url}") for _ in range(2)]
    press(tabs[0], "Save", **first), press(tabs[1], "Save", **second)
    [form] = forms_on(owner.get(f"/agents/router/{url}"), "Save")
    assert {name: form.values.get(name) for name in first | second} == first | second


def test_two_people_who_change_one_of_ratchets_skills_are_asked(owner):
    tabs = [owner.get("/settings/skills/live-judge/") for _ in range(2)]
    press(tabs[0], "Save", text="Mine.")
    asked = press(tabs[1], "Save", text="Theirs.")
    assert "changed this to “Mine.” meanwhile" in asked.text
    assert form_on(press(asked, "Save"), "Save").values["text"] == "Theirs."
