"""The parts of large pages that come after the rest."""

import re

import pytest
from django.test import Client

from agents.live.views import pages as live_pages
from benchmarks.models import Evaluation
from harness import panels
from harness.accounts.models import Access
from tests.forms import signed_in, words
from tests.routes import panel_of
from tests.stories import a_busy_agent, a_week_later

STAND_IN = re.compile(r'<p class="later".*?</p>', re.DOTALL)
TOKEN = re.compile(r'"[A-Za-z0-9]{64}"')


def leave_everything_for_later(monkeypatch):
    monkeypatch.setattr(panels, "MOST_ROWS_AT_ONCE", 0)
    monkeypatch.setattr(live_pages, "MOST_REPLIES_AT_ONCE", 0)


def markup(text):
    return TOKEN.sub("", text).split()


def test_a_page_and_its_panel_are_the_page_that_is_drawn_at_once(model, owner, monkeypatch):
    agent = a_busy_agent(model)
    board = agent.benchmarks.first().get_absolute_url()
    compare = f"/agents/{agent.name}/compare/?old=1&new={agent.current.number}"
    measured = agent.proposals.filter(challenges__isnull=False).first().get_absolute_url()
    urls = [agent.get_absolute_url(), board, f"{board}?sort=score&rows=2", compare, measured]
    urls += [f"{compare}&cases=unchanged", f"{measured}?cases=unchanged"]
    for client in (owner, signed_in("vi", Access.VIEWER)):
        monkeypatch.setattr(panels, "MOST_ROWS_AT_ONCE", 10**6)
        at_once = {url: client.get(url).text for url in urls}
        leave_everything_for_later(monkeypatch)
        for url in urls:
            page = client.get(url)
            top, bottom = STAND_IN.split(page.text)
            panel = client.get(panel_of(page)).text
            assert "<table" in panel
            assert markup(top + panel + bottom) == markup(at_once[url]), url
            assert Client().get(panel_of(page)).status_code == 302


def test_the_live_page_claims_nothing_of_thumbs_until_they_are_counted(model, owner, monkeypatch):
    url = f"/agents/{a_week_later(model).name}/live/?sort=thumbs"
    at_once = owner.get(url)
    thumbs = at_once.context["figures"].total.thumbs
    leave_everything_for_later(monkeypatch)
    page = owner.get(url)
    assert thumbs.down and "Counting…" in page.text
    assert "None is rated" not in page.text and " down" not in words(page)
    table, tile = owner.get(panel_of(page)).text.split('<div id="thumbs"')
    assert " ".join(markup(table)) in " ".join(markup(at_once.text))
    assert f">{thumbs.up} up<" in tile and f">{thumbs.down} down<" in tile


@pytest.mark.parametrize("path", ["compare/?old=2&new=4", "benchmarks/tickets/"])
def test_a_panel_whose_results_have_gone_is_not_a_second_page(model, owner, monkeypatch, path):
    leave_everything_for_later(monkeypatch)
    page = owner.get(f"/agents/{a_week_later(model).name}/{path}")
    Evaluation.objects.all().delete()
    panel = owner.get(panel_of(page))
    assert panel.status_code == 200 and "<html" not in panel.text
