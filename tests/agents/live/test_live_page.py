import re
from datetime import timedelta

import pytest
from django.utils.timezone import now

from agents.live import figures, plain_figures
from agents.live.scoring import score_waiting
from agents.logs import storing
from agents.logs.past_replies import PastReply
from agents.models import Feedback, Judge, Tally, Usage
from harness.accounts.models import Access
from tests.forms import signed_in, words
from tests.helpers import converse, edit, fail, on_trial

LIVE = "/agents/router/live/"


def headline(page):
    return re.search(r"<h1>(.*?)</h1>", words(page))[1].strip()


def age(agent, days):
    """Make all that the agent has so far older."""
    score_waiting()
    moment = now() - timedelta(days=days)
    agent.replies.update(created_at=moment)
    Feedback.copy_from_replies()
    for totals in (Tally, Usage):
        totals.objects.update(day=moment.date())


@pytest.fixture
def history(agent):
    converse(agent, 1, 2, 2, feedback={"rating": 0, "stars": 1.5})
    fail(agent, 1, 3)
    age(agent, 40)
    converse(agent, 1, 8, feedback={"rating": 1, "stars": 4.5})
    score_waiting()


def test_it_opens_on_the_last_thirty_days_with_thumbs_as_counts(history, owner):
    page = owner.get(LIVE)
    assert headline(page) == "Replies scored 8.0 out of 10 in the last 30 days, with 1 thumb up and 0 down"
    assert "Rating" not in page.text and "pipeline" not in page.text


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("days=7", (8, 1, 1, 0, 0, 4.5, 1)),
        ("days=90", (4, 6, 1, 2, 3, 3, 2)),
        ("days=all", (4, 6, 1, 2, 3, 3, 2)),
        (f"until={now().date() - timedelta(days=9)}", (2, 5, 0, 2, 3, 1.5, 1)),
    ],
    ids=["week", "quarter", "all", "until"],
)
def test_the_range_applies_to_every_figure_and_to_its_link(history, owner, query, expected):
    context = owner.get(f"{LIVE}?{query}").context
    details = owner.get(f"{LIVE}?{query}&details=1")
    (row,) = details.context["rows"]
    assert "Stars" in details.text and "Rating" not in details.text
    for main in (context["figures"].total, row.main):
        counts = (main.replies, main.thumbs.up, main.thumbs.down, main.shortfalls["failed"])
        assert (
            main.score.mean,
            *counts,
            row.signals["stars"][0].mean,
            len(context["chart"]["labels"]),
        ) == expected
        listed = [owner.get(main.urls[name]).context["page"] for name in ("replies", "up", "down", "failed")]
        assert tuple(map(len, listed)) == counts


def test_many_failures_show_beside_the_score(history, owner):
    assert "3 failed" in headline(owner.get(f"{LIVE}?days=all"))


def test_the_first_line_points_to_a_serious_warning(history, owner):
    Usage.objects.update(lost=1)
    page = owner.get(LIVE)
    assert "needs attention" in headline(page) and "could not store 1 reply" in page.text


def test_old_logs_alone_are_shown_and_no_version_is_said_to_serve(agent, owner):
    hello = [{"role": "user", "content": "Hi"}]
    storing.add(
        agent, [PastReply(id="a", conversation="c", messages=hello, reply="7", feedback={"rating": 0})]
    )
    age(agent, 400)
    page = owner.get(LIVE)
    assert headline(page) == "Replies scored 7.0 out of 10 so far, with 0 thumbs up and 1 down"
    assert "serves" not in page.text
    assert headline(owner.get(f"{LIVE}?days=7")) == "There were no replies in the last 7 days"


@pytest.mark.parametrize(
    "query", ["since=2025-02-30", "until=soon", "days=99999999999", "since=2025-02-02&until=2025-02-01"]
)
def test_a_bad_range_is_named_and_the_usual_one_is_shown(history, owner, query):
    assert "These are the figures in the last 30 days" in words(owner.get(f"{LIVE}?{query}"))


def test_the_widest_range_is_taken(history, owner):
    assert owner.get(f"{LIVE}?since=0001-01-01&until=9999-12-31").context["figures"].total.replies == 6


def test_versions_sort_and_a_trial_is_the_same_in_any_range(agent, owner):
    on_trial(agent, "New.")
    converse(agent, 1, 9), converse(agent, 2, 3)
    score_waiting()
    best_first = owner.get(f"{LIVE}?sort=-score").context
    assert [row.number for row in best_first["rows"]] == [1, 2]
    assert owner.get(f"{LIVE}?until=2001-01-01").context["running"] == best_first["running"]


def test_versions_beyond_the_table_and_the_chart_still_count(agent, owner, monkeypatch):
    monkeypatch.setattr(figures, "RETIRED_SHOWN", 0)
    converse(agent, 1, 2)
    edit(agent, "New.")
    converse(agent, 2, 6)
    score_waiting()
    page = owner.get(LIVE)
    assert "scored 4.0" in headline(page) and "also count 1 older version" in words(page)
    assert [line["label"] for line in page.context["chart"]["lines"]] == ["Other versions", "v2"]


def test_conversations_from_before_the_range_never_make_it_look_certain(agent, owner):
    converse(agent, 1, 9, 9, 9, key="long")
    age(agent, 40)
    converse(agent, 1, 4, key="long"), converse(agent, 1, 5), converse(agent, 1, 6)
    score_waiting()
    score = owner.get(LIVE).context["figures"].total.score
    assert score.low < 4 and score.high > 6


def test_only_those_who_may_are_offered_controls(agent, owner):
    on_trial(agent, "New.")
    converse(agent, 1, 5)
    score_waiting()
    viewer = signed_in("vic", Access.VIEWER)
    for url, controls in [
        (LIVE, ["Save weights", "Run a cycle now", "Add a missing price"]),
        ("/agents/router/judge/", ["Audit the judge", "Mark some replies", "Add the price"]),
        ("/agents/router/judge/review/", ['name="mark"']),
    ]:
        offered, withheld = owner.get(url).text, viewer.get(url).text
        assert all(control in offered and control not in withheld for control in controls)


def test_a_program_gets_a_chart_however_old_the_traffic_is(agent):
    converse(agent, 1, 5)
    age(agent, 400)
    chart = plain_figures.chart(agent, Judge.deciding(agent))
    assert len(chart["labels"]) == 1 and chart["lines"][0]["points"][0]["composite"] == [pytest.approx(5)]


def test_a_second_judge_on_the_same_model_gets_an_ordinal(agent):
    first = Judge.configured(agent)
    second = agent.judges.create(key="other", model=first.model, dimensions=[])
    assert (str(first), str(second)) == ("openai/judge", "openai/judge (2nd)")


def test_a_fall_in_the_last_week_is_told_and_each_day_has_its_interval(agent, owner):
    for score in [8, 9] * 10:
        converse(agent, 1, score)
    age(agent, 10)
    for score in [3, 4] * 10:
        converse(agent, 1, score)
    score_waiting()
    page = owner.get(LIVE)
    assert "from 8.5 to 3.5 in the last 7 days" in words(page)
    mean, low, high = page.context["chart"]["lines"][0]["points"][-1]["composite"]
    assert 2.5 < low < mean == pytest.approx(3.5) and mean < high < 4.5
    for query in ("days=7", f"until={now().date() - timedelta(days=1)}"):
        assert "The score fell" not in owner.get(f"{LIVE}?{query}").text
