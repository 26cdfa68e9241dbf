from datetime import UTC, date, datetime

from agents.live import thumbs
from agents.live.reply_filter import ReplyFilter
from agents.live.tallies import NO_VERSION
from agents.live.thumbs import Thumbs
from agents.logs import storing
from agents.logs.past_replies import PastReply
from benchmarks.formats import agent_archive
from harness import archives
from tests.helpers import converse


def rated(agent, *ratings, **fields):
    converse(agent, 1, 5)
    agent.replies.filter(pk=agent.replies.latest("pk").pk).update(**fields)
    reply = agent.replies.latest("pk")
    for who, rating in enumerate(ratings):
        reply.give_feedback("rating", rating, f"user {who}")
    return reply


def test_replies_are_counted_and_not_ratings(agent):
    rated(agent, 0, 0, 1)
    rated(agent, 0.5).give_feedback("resolved", 0)
    rated(agent, 0, version=None)
    assert thumbs.by_version(agent) == {1: Thumbs(2, 1), NO_VERSION: Thumbs(0, 1)}


def test_a_changed_rating_counts_once(agent):
    rated(agent, 0).give_feedback("rating", 1, "user 0")
    assert thumbs.by_version(agent) == {1: Thumbs(1, 0)}


def test_the_dates_are_the_replys_as_in_the_list_of_replies(agent):
    for moment in [(1, 23, 59), (2, 0, 0), (3, 23, 59), (4, 0, 0)]:
        rated(agent, 0, created_at=datetime(2025, 3, *moment, tzinfo=UTC))
    days = {"since": date(2025, 3, 2), "until": date(2025, 3, 3)}
    assert thumbs.by_version(agent, **days) == {1: Thumbs(0, 2)}
    assert len(ReplyFilter({"rating": "down", "version": 1, **days}).newest(agent)) == 2


def test_thumbs_from_a_log_survive_an_archive(agent):
    hello = [{"role": "user", "content": "Hi"}]
    storing.add(
        agent, [PastReply(id="a", conversation="c", messages=hello, reply="7", feedback={"rating": 0})]
    )
    rated(agent, 1)
    restored = agent_archive.take_in(
        archives.read_archive(agent_archive.export(agent), "a.tar.gz"), "a", "ada", "copy"
    )
    for each in (agent, restored):
        assert thumbs.by_version(each, since=date(2025, 1, 1)) == {1: Thumbs(1, 0), NO_VERSION: Thumbs(0, 1)}
