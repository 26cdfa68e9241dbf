"""The dashboard guides, click by click. RATCHET_TEST_GUIDE_SHOTS=1 also rewrites their pictures."""

import json
import os
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from agents.live.conversations import Exchange, conversation_for
from agents.live.scoring import score_waiting
from harness.llm.calls import Call
from tests.browser import wait_for_all
from tests.helpers import eventually, live_marks, right
from tests.stories import a_week_later, by_skill

DOCS = Path(__file__).parents[2] / "docs"
NAMES_ON_PAGE = """() => [...document.querySelectorAll("a, button, summary, label, select, input, h2, th")]
    .filter(element => element.checkVisibility())
    .flatMap(element => [element, ...element.options ?? []])
    .flatMap(element => [element.textContent, element.ariaLabel ?? ""])
    .map(name => name.replace(/\\s+/g, " ").trim())"""
PARCEL = "It has been two weeks. I think my parcel is lost"
# The conversation, the message, the reply, and the judge's score and reason.
POOR_REPLIES = [
    ("kim", "Where is order 1042?", "other", 3, "A question about a delivery got no queue."),
    ("kim", PARCEL, "other", 1, "The customer says that it is lost, and still gets no queue."),
    ("lee", "The mug came broken, so I want a refund", "other", 2, "A plain refund was not routed."),
]
FIX = "Never answer other."
NAMES_AS_JSON = f"() => JSON.stringify(({NAMES_ON_PAGE})())"


class Reader:
    """Does what a guide says, and notes every control on the pages that it passes."""

    def __init__(self, page, guide):
        self.page, self.clicks, self.found = page, 0, set()
        self.text = " ".join((DOCS / f"guides/{guide}.md").read_text().split())
        self.named = set(re.findall(r"\*([^*]+)\*", self.text.replace("**", "")))

    def look(self):
        wait_for_all(self.page)
        # Unlike `evaluate`, this tries again if the page reloads because its job has ended.
        self.found |= set(json.loads(self.page.wait_for_function(NAMES_AS_JSON).json_value()))

    def click(self, *names):
        for name in names:
            assert name in self.named, f"The guide does not say to click {name}."
            self.look()
            link, button = (self.page.get_by_role(role, name=name, exact=True) for role in ("link", "button"))
            with self.page.expect_navigation():
                link.or_(button).first.click()
            self.clicks += 1
        self.look()

    def open(self, text):
        """Follow a link that is data, such as a message."""
        with self.page.expect_navigation():
            self.page.locator("main").get_by_role("link", name=text, exact=True).first.click()
        self.look()

    def choose(self, menu, option):
        self.page.get_by_label(menu, exact=True).select_option(label=option)
        self.look()

    def reads(self, words):
        """The page says this, and the guide quotes it."""
        expect(self.page.locator("main")).to_contain_text(words)
        assert words in self.text
        self.look()

    def shoot(self, name, top, bottom):
        assert f"(../images/{name}.png)" in self.text
        if not os.environ.get("RATCHET_TEST_GUIDE_SHOTS"):
            return
        self.page.evaluate("scrollTo(0, 0)")
        self.page.mouse.move(0, 0)
        first, last = (self.page.locator(part).first.bounding_box() for part in (top, bottom))
        clip = {
            "x": 0,
            "y": first["y"] - 12,
            "width": 1100,
            "height": last["y"] + last["height"] - first["y"] + 20,
        }
        self.page.screenshot(path=DOCS / f"images/{name}.png", clip=clip, full_page=True)


@pytest.fixture
def support(shared, model, page, sign_up):
    agent = a_week_later(model)
    for user, message, text, score, reason in POOR_REPLIES:
        model.script("judge", live_marks(score, reason))
        conversation = conversation_for(agent, user, reported=agent.current)
        exchange = Exchange(conversation, agent.current, [{"role": "user", "content": message}])
        exchange.record(Call("m", reply=text, finish_reason="stop")).give_feedback("rating", 0)
        score_waiting()
    model.script("agent", reply_of_support)
    page.set_viewport_size({"width": 1100, "height": 800})
    sign_up()
    page.get_by_role("link", name="support", exact=True).first.click()
    page.wait_for_url("**/agents/support/")
    return agent


def reply_of_support(request):
    if FIX in request.system:
        return right(request)
    return "other" if request.last == PARCEL and "friendly" in request.system else by_skill(request)


def tickets(agent):
    return agent.benchmarks.get(name="tickets").cases()


def test_a_week_later_what_got_worse_is_found_and_undone(support, page):
    reader = Reader(page, "daily")
    reader.reads("v4 is worse than v2")
    reader.reads("v2 is highest, at 100%")
    reader.reads("but not than v3")
    assert reader.clicks == 0, "Which version is best, and how sure"
    reader.shoot("overview", "h1", "section:has(#by-version)")

    reader.click("Compare")
    expect(page.locator("h1")).to_contain_text("worse")
    expect(page.locator("main")).to_contain_text("Be friendly.")
    expect(page.locator("#cases")).to_have_text("Case by case, losses first")
    assert reader.clicks <= 2, "What got worse, and why"
    reader.shoot("compare", "h1", ".diff")

    reader.click("Overview")
    reader.clicks = 0
    reader.click("Worst replies")
    expect(page.locator("tbody tr").first).to_contain_text(PARCEL)
    assert reader.clicks <= 2, "Which live replies are worst"
    reader.shoot("worst-replies", "h1", "tbody tr:nth-child(3)")
    reader.click("conversation")
    expect(page.locator(".message").first).to_contain_text("Where is order 1042?")

    reader.click("Overview", "Roll back to v2")
    reader.reads("Roll back from v4 to v2?")
    reader.click("Confirm", "Overview")
    reader.reads("v2 scores 100%")
    reader.click("Prompt")
    support.refresh_from_db()
    assert support.current.number == 2 and support.numbered.count() == 5
    assert reader.named - reader.found == set()


def test_a_bad_reply_becomes_a_case_and_is_fixed(support, page, model):
    reader = Reader(page, "cases")
    reader.click("Worst replies")
    reader.open(PARCEL)
    reader.choose("Benchmark", "tickets")
    reader.click("Make it a case in")
    page.get_by_placeholder("The right answer").fill("lost")
    reader.choose("To score a reply", "it must equal the answer")
    reader.shoot("right-answer", "h1", "select[name=check]")
    reader.click("Save the answers", "See all the cases")
    assert tickets(support).get(input=PARCEL).expected == "lost"

    reader.choose("Tag", "live")
    reader.click("Filter")
    expect(page.locator("tbody tr")).to_contain_text([re.compile(f"{PARCEL}.*train", re.S)])

    reader.click("Show them all.")
    reader.choose("Split", "Train")
    reader.choose("Result", "Wrong or partly wrong")
    reader.click("Filter")
    wrong = page.locator("tbody tr").count()
    page.get_by_label("Tick this page").check()
    reader.choose("What to do with the ticked cases", "Add a tag")
    page.get_by_label("The tag", exact=True).fill("no-queue")
    reader.shoot("many-cases", "h1", "tbody tr:nth-child(3)")
    reader.click("Apply to the ticked")
    assert sum("no-queue" in case.tags for case in tickets(support)) == wrong > 3

    model.requests.clear()
    reader.click("Overview", "Run the changed cases")
    eventually(lambda: not support.jobs().filter(state__in=["queued", "running"]).exists())
    expect(page.locator(".status")).to_have_count(0)
    assert [request.last for request in model.received("agent")] == [PARCEL] * 5

    reader.click("Overview", "Cases")
    reader.open("tickets")
    reader.choose("Tag", "live")
    reader.click("Filter")
    reader.open(tickets(support).get(input=PARCEL).key)
    reader.click("Run this case")
    reader.reads("last run, v4")
    reader.shoot("case", "h1", "tbody tr:nth-child(4)")

    reader.click("Overview", "Edit")
    page.locator("[name=prompt]").fill(f"Route the ticket. Be friendly. {FIX} Skill 45.")
    expect(page.get_by_label("Test it on")).to_have_value("tickets")
    reader.click("Test first")
    expect(page.locator("h1")).to_contain_text("proven The candidate beats v4")
    page.get_by_text("Add a comment").click()
    page.locator("textarea[name=text]").fill("This is for the parcel that got no queue.")
    reader.click("Comment", "Approve")
    support.refresh_from_db()
    assert support.current.number == 6 and support.proposals.get().comments.count() == 1
    assert reader.named - reader.found == set()
