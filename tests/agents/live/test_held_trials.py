"""A trial is never promoted over a change that a person made."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from agents.files import PROMPT
from agents.models import Proposal
from harness import archives
from tests.agents.test_overtaken_changes import CAREFUL, FIRST, NO_REFUND, lines
from tests.forms import press, words
from tests.helpers import (
    converse,
    cycle,
    edit,
    finish,
    judge_by_number,
    on_trial,
    rewrite,
    set_policy,
    use_models,
)


def let_win(agent, model, number):
    use_models(agent, judge_model="openai/judge")
    model.script("judge", judge_by_number)
    for n in range(28):
        converse(agent, agent.current.number, 7 + n % 2 / 10), converse(agent, number, 10)
    return cycle(agent)


@pytest.mark.parametrize("how", ["edit", "correction", "rollback"])
def test_a_trial_is_held_after_a_persons_change_until_it_is_merged(owner, agent, model, how):
    edit(agent, f"Be rude.\n{FIRST}")
    trial = on_trial(agent, f"Be rude.\n{FIRST}\n{CAREFUL}")
    wanted = ["Be rude.", FIRST, NO_REFUND]
    if how == "edit":
        page = press(owner.get("/agents/router/v2/edit/"), "Save without testing", prompt="\n".join(wanted))
    elif how == "correction":
        use_models(agent, optimizer_model="openai/optimizer")
        model.script("optimizer", rewrite("\n".join(wanted)))
        owner.post("/agents/router/correct/", {"correction": NO_REFUND}), finish()
        page = owner.post(f"/proposals/{agent.proposals.first().pk}/approve/", follow=True)
    else:
        wanted = [FIRST]
        page = owner.post("/agents/router/v1/rollback/", follow=True)
    assert lines(agent) == wanted
    job = let_win(agent, model, trial.number)
    assert lines(agent) == wanted and "will not be promoted as it is" in job.result["outcome"]
    assert "v3 is on trial without this change" in page.text
    press(owner.get("/agents/router/live/"), "Merge the current version into it")
    let_win(agent, model, agent.last_number())
    assert lines(agent) == [*wanted, CAREFUL]


def test_one_trial_is_not_promoted_over_a_persons_change_that_won_another(agent, model):
    first, second = (on_trial(agent, f"{FIRST}\n{line}") for line in (NO_REFUND, CAREFUL))
    let_win(agent, model, first.number), let_win(agent, model, second.number)
    assert lines(agent) == [FIRST, NO_REFUND]


def test_models_rewrites_still_replace_each_other_on_proof(agent, model):
    set_policy(agent, error_rate=0.2)
    for prompt in ("One way.", "Another way."):
        Proposal.submit(agent, agent.current.files | {PROMPT: prompt}, "rewrite", "").approve_for_trial("ada")
    let_win(agent, model, 2), let_win(agent, model, 3)
    assert lines(agent) == ["Another way."]


def test_a_persons_line_that_won_inside_a_models_rewrite_is_not_promoted_away(agent, model):
    set_policy(agent, error_rate=0.2)
    Proposal.submit(agent, agent.current.files | {PROMPT: "Another way."}, "rewrite", "").approve_for_trial(
        "ada"
    )
    persons = on_trial(agent, f"{FIRST}\n{NO_REFUND}")
    files = persons.files | {PROMPT: f"{persons.prompt}\n{CAREFUL}"}
    Proposal.submit(agent, files, "rewrite", "", persons).approve_for_trial("ada")
    let_win(agent, model, 4), let_win(agent, model, 2)
    assert lines(agent) == [FIRST, NO_REFUND, CAREFUL]


@pytest.mark.parametrize("number", [1, 3])
def test_an_old_or_imported_version_on_trial_waits_to_be_made_current(owner, agent, model, number):
    edit(agent, f"{FIRST}\n{NO_REFUND}")
    owner.post(
        "/import/", {"file": SimpleUploadedFile("router.tar.gz", archives.pack({"SOUL.md": b"Theirs."}))}
    )
    owner.post("/agents/router/live/weights/", {"v2": 50, f"v{number}": 50})
    let_win(agent, model, number)
    page = owner.get("/agents/router/live/")
    assert agent.current.number == 2 and "Merge the current" not in page.text
    asked = press(page, "Make it current as it is")
    assert f"− {NO_REFUND}" in words(asked) and f"v{number} is now current" in press(asked, "Confirm").text
