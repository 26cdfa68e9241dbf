import re
from datetime import UTC, datetime
from html import unescape

import pytest

from agents.files import new_files
from agents.live import reply_filter, reply_query
from agents.live.views import replies as views
from agents.models import Agent
from harness.accounts.models import Access
from tests.forms import form_on, press, signed_in, words
from tests.logs import add_logs, past

REPLIES = "/agents/router/replies/"


def day(number):
    return datetime(2024, 5, number, tzinfo=UTC)


def listed(page):
    return " ".join(reply.public_id for reply in page.context["replies"])


def follow(page, label):
    address = re.search(rf'href="([^"]*)"[^>]*>\s*{label}', page.text)[1]
    return page.client.get(REPLIES + unescape(address).removeprefix(REPLIES))


@pytest.fixture
def replies(agent):
    """Another agent has the same replies, which no list may show."""
    for each in (agent, Agent.create("other", new_files("Other."), "ada", model="openai/agent")):
        add_logs(
            each,
            [
                past(1, time=day(1), user="kim", version=1),
                past(2, time=day(2), feedback={"rating": 0}),
                past(3, time=day(3), error="It timed out."),
                past(4, time=day(4), user="kim", feedback={"rating": 1}),
                past(6, time=day(6), feedback={"resolved": 1}),
                past(5, time=day(5), user="lee", version=1, feedback={"rating": 0}),
            ],
        )
        for public_id, score in (("r1", 2), ("r4", 9), ("r5", 5)):
            each.replies.filter(public_id=public_id).update(state="scored", composite=score)


@pytest.mark.parametrize("rare_below", [1, 3, 10_000])
def test_filters_and_sorts_give_the_same_replies_however_they_are_read(
    replies, owner, monkeypatch, rare_below
):
    monkeypatch.setattr(reply_query, "RARE_BELOW", rare_below)
    expected = {
        "": "r6 r5 r4 r3 r2 r1",
        "sort=time": "r1 r2 r3 r4 r5 r6",
        "sort=score": "r1 r5 r4 r2 r3 r6",
        "sort=-score": "r4 r5 r1 r6 r3 r2",
        "sort=rating": "r5 r2 r4 r6 r3 r1",
        "sort=score&version=1": "r1 r5",
        "sort=score&since=2024-05-03&until=2024-05-05": "r5 r4 r3",
        "sort=score&q=order&at_least=3": "r5 r4",
        "rating=down&since=2024-05-03": "r5",
        "user=kim": "r4 r1",
        "user=kim&version=1": "r1",
        "version=0&state=failed": "r3",
        "signal=resolved": "r6",
        "version=7": "",
        f"log={Agent.objects.get(name='other').log_imports.get().pk}": "",
    }
    assert {query: listed(owner.get(f"{REPLIES}?{query}")) for query in expected} == expected


def test_the_worst_are_found_among_all_replies_and_not_only_the_newest(replies, owner, monkeypatch):
    monkeypatch.setattr(views, "FIRST_LISTED", 2)
    monkeypatch.setattr(views, "A_PAGE", 1)
    page = follow(owner.get(REPLIES), "Worst first")
    assert listed(page) == "r1" and "The worst 2 replies" in words(page)
    assert listed(owner.get(f"{REPLIES}?sort=score&page=3")) == "r4"


def test_only_a_list_by_a_common_rating_starts_shorter(replies, owner, monkeypatch):
    monkeypatch.setattr(views, "FIRST_LISTED_IF_SLOW", 2)
    monkeypatch.setattr(views, "A_PAGE", 1)
    assert "<h1> 6 replies" in words(owner.get(f"{REPLIES}?sort=rating"))
    monkeypatch.setattr(reply_query, "RARE_BELOW", 1)
    assert "The first 2 replies" in words(owner.get(f"{REPLIES}?sort=rating"))
    assert "<h1> 6 replies" in words(owner.get(REPLIES))
    assert listed(owner.get(f"{REPLIES}?sort=rating&page=3")) == "r4"


def test_thumbs_down_and_a_user_are_one_click_away_and_the_form_keeps_the_sort(replies, owner):
    page = owner.get(f"{REPLIES}?sort=score")
    assert listed(follow(page, "Thumbs down")) == "r5 r2"
    assert listed(follow(page, "kim")) == "r4 r1"
    assert form_on(page, "Filter").values["sort"] == "score"


def test_a_search_says_how_far_it_went_and_goes_on_from_there(agent, owner, monkeypatch):
    monkeypatch.setattr(reply_filter, "MOST_SEARCHED", 2)
    add_logs(agent, [past(number, time=day(1)) for number in range(5)])
    first = owner.get(f"{REPLIES}?q=order")
    assert listed(first) == "r4 r3" and "Only the newest 2 replies" in words(first)
    assert listed(follow(first, "Search all")) == "r4 r3 r2 r1 r0"
    agent.replies.filter(public_id="r3").delete()
    second = follow(first, "Search older")
    third = follow(second, "Search older")
    assert (listed(second), listed(third)) == ("r2 r1", "r0") and "Search older" not in third.text
    press(second, "Add all that match")
    assert {case.input for case in agent.benchmarks.get().cases()} == {
        "Where is order 1?",
        "Where is order 2?",
    }


def test_an_action_leaves_out_replies_that_came_after_the_list_was_drawn(agent, owner):
    add_logs(agent, [past(1, user="kim"), past(2, user="lee")])
    page = owner.get(f"{REPLIES}?user=kim")
    add_logs(agent, [past(3, user="kim")])
    press(page, "Add all that match")
    assert [case.input for case in agent.benchmarks.get().cases()] == ["Where is order 1?"]


def test_no_address_breaks_the_list_or_its_export(replies, owner):
    for name in [*reply_filter.ReplyFilter.base_fields, "page", "format"]:
        for value in ("9" * 30, "-" + "9" * 30, "\0", "0001-01-01", f"9999-12-31_{'9' * 30}"):
            for path in (REPLIES, f"{REPLIES}export/"):
                assert owner.get(path, {"q": "order", name: value}).status_code < 500, (name, value)
    assert "is not valid" in words(owner.get(f"{REPLIES}?before=soon"))


def test_a_viewer_is_offered_nothing_that_is_refused(replies, agent):
    viewer = signed_in("vic", Access.VIEWER)
    reply = f"{REPLIES}{agent.replies.first().pk}/"
    for path in (REPLIES, reply, f"{reply}conversation/", f"{reply}footer/", "/agents/router/chat/a/"):
        content = viewer.get(path).text.rpartition("<main")[2]
        assert set(re.findall(r"([^>]*)</button>", content)) <= {"Filter"}, path


def test_dates_in_the_wrong_order_are_named(agent, owner):
    assert "must not be after the last" in owner.get(f"{REPLIES}?since=2027-01-01&until=2020-01-01").text
