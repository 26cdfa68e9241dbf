"""Two tabs and a double click, in Chromium. Set RATCHET_TEST_SHOTS to a folder to keep screenshots."""

import os
from datetime import timedelta
from pathlib import Path

from django.utils.timezone import now

from agents.models import Secret
from tests.browser import follow, press_twice
from tests.end_to_end.test_every_page import AUDIT, CHECKED, SHOTS
from tests.helpers import converse, edit, fail, judge_by_number, needs, on_trial, propose, use_models

PROMPT = (
    "You route tickets for an online shop.\n\nAnswer with one word.\n\nThe queues are refund, lost and close."
)


def test_a_conflict_a_held_trial_a_rollback_and_an_undone_deletion(shared, benchmark, model, owner, page):
    from playwright.sync_api import expect

    axe = Path(needs(os.environ.get("RATCHET_TEST_AXE"), "axe-core (RATCHET_TEST_AXE)")).read_text()
    agent = benchmark.agent
    use_models(agent, judge_model="openai/judge"), model.script("judge", judge_by_number)
    edit(agent, PROMPT), on_trial(agent, f"{PROMPT}\nBe careful."), Secret.store(agent, "DB_USER", "helpdesk")
    proposal = propose(agent, f"Be brief.\n{PROMPT}", benchmark)
    converse(agent, 2, 7, 8), converse(agent, 3, 9), fail(agent, 3, 4)
    shared.serve(has_owner=True)
    page.context.add_cookies(
        [{"name": "ratchet_session", "value": owner.session.session_key, "url": shared.url}]
    )
    home = f"{shared.url}/agents/router"

    def look(name):
        for scheme, width in reversed(CHECKED):
            page.emulate_media(color_scheme=scheme), page.set_viewport_size({"width": width, "height": 800})
            page.evaluate(axe)
            assert not page.evaluate(AUDIT) and page.evaluate("document.documentElement.scrollWidth") <= width
            if SHOTS:
                page.screenshot(path=f"{SHOTS}/two-tabs-{width}/{name}.png", full_page=True)

    def press(name):
        press_twice(page, name)

    page.goto(f"{home}/v2/edit/")
    edit(agent, PROMPT.replace("one word", "the name of a queue") + "\nNever promise a refund.")
    page.get_by_label("Prompt").fill(PROMPT.replace("one word", "one word, in lower case"))
    press("Save without testing")
    page.get_by_label("Write it yourself").check()
    page.get_by_label("Your own lines").fill("Answer with the name of a queue, in lower case.")
    look("conflict"), press("Go on")
    expect(page.get_by_text("It keeps the changes of v4")).to_be_visible()
    assert "in lower case" in agent.version(5).prompt and "Never promise" in agent.version(5).prompt
    look("saved")

    page.goto(f"{home}/live/"), look("held"), press("Merge the current version into it")
    expect(page.get_by_text("v6 is on trial against v5")).to_be_visible()
    page.goto(shared.url + proposal.get_absolute_url()), press("Approve"), look("approve")
    page.goto(f"{home}/v2/"), press("Make current"), look("rollback"), press("Confirm")
    expect(page.get_by_text("v2 is now current.")).to_be_visible()
    page.goto(f"{home}/vault/"), look("vault")

    page.goto(f"{home}/connect/"), press("Create a key")
    expect(page.locator("#new-key")).to_be_visible()
    assert agent.keys.count() == 1 and agent.last_number() == 6

    page.goto(f"{home}/settings/"), press("Delete this agent"), look("delete"), press("Confirm")
    follow(page, "Activity"), look("activity"), press("Restore")
    expect(page.get_by_text("Restored router.")).to_be_visible()


def test_a_job_that_ends_does_not_swallow_a_click_on_its_way(shared, agent, owner, page):
    job = agent.start_job("evaluate", "Waiting", {})
    job.row().update(state="paused", due_at=now() + timedelta(hours=1))
    shared.serve(has_owner=True)
    page.context.add_cookies(
        [{"name": "ratchet_session", "value": owner.session.session_key, "url": shared.url}]
    )
    page.goto(f"{shared.url}/agents/router/")
    held = []
    page.route("**/activity/", lambda route: held.append(route))
    page.get_by_role("link", name="Activity").click(no_wait_after=True)
    with page.expect_response(lambda response: "hx-refresh" in response.headers):
        job.row().update(state="cancelled")
    page.wait_for_timeout(300)
    held[0].continue_()
    page.wait_for_url("**/activity/", timeout=10_000)
