"""A large page's panel, in Chromium."""

import pytest
from playwright.sync_api import expect

from agents.live.views.pages import MOST_REPLIES_AT_ONCE
from agents.models import Usage
from tests.browser import follow, visit
from tests.stories import a_week_later


@pytest.fixture
def agent_url(shared, model, owner, page):
    agent = a_week_later(model)
    shared.serve(has_owner=True)
    page.context.add_cookies(
        [{"name": "ratchet_session", "value": owner.session.session_key, "url": shared.url}]
    )
    return shared.url + agent.get_absolute_url()


def test_a_panel_comes_by_itself_keeps_its_anchor_and_says_if_it_fails(agent_url, page):
    page.set_viewport_size({"width": 1200, "height": 500})
    board = f"{agent_url}benchmarks/tickets/"
    with page.expect_request("**/?panel=1"):
        visit(page, board)
    assert page.evaluate("scrollY") == 0
    follow(page, "Score")
    assert page.url == f"{board}?sort=-score#evaluations"
    expect(page.get_by_role("heading", name="Evaluations")).to_be_in_viewport()
    expect(page.locator("time").first).not_to_contain_text("UTC")
    assert not page.problems

    page.route("**/?panel=1", lambda route: route.abort())
    page.goto(board)
    expect(page.locator(".later")).to_contain_text("This part did not load")
    page.close()
    page.problems.clear()


def test_the_thumbs_of_heavy_traffic_fill_their_tile_afterwards(agent_url, page):
    visit(page, f"{agent_url}live/")
    counted = page.locator("#thumbs").inner_text()
    Usage.objects.update(replies=MOST_REPLIES_AT_ONCE)
    with page.expect_request("**/?panel=1"):
        visit(page, f"{agent_url}live/")
    assert "down" in counted and page.locator("#thumbs").inner_text() == counted
    expect(page.get_by_role("heading", level=1)).to_contain_text(" up and ")
    expect(page.get_by_role("heading", name="Versions")).to_be_visible()
