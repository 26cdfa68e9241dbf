"""What Ratchet makes of Slack's events. Its answers go through Slack's own client, to the stand-in."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count

import pytest
from django.db import connection
from slack_sdk import WebClient

from agents.live import slack
from agents.models import Conversation, Feedback, SlackMessage
from tests.helpers import eventually
from tests.slack_stand_in import Slack


@pytest.fixture
def send(agent, model):
    """Deliver a message, and return what was posted in answer."""
    model.script(
        "agent", lambda request: " ".join(message["content"] for message in request["messages"][1::2])
    )
    times = count(1)
    with closing(Slack()) as stand_in:
        client = WebClient("xoxb-test", base_url=stand_in.url)

        def send(text, channel="C1", **more):
            before = len(stand_in.log)
            event = {
                "type": "message",
                "user": "U1",
                "channel": channel,
                "ts": f"{next(times)}.0",
                "text": text,
            }
            slack.on_message(event | more, client, {"bot_user_id": "UBOT"})
            return stand_in.log[before:]

        yield send


def test_direct_messages_are_one_conversation_and_are_answered_where_they_were_asked(send):
    direct = {"channel": "D1", "channel_type": "im"}
    posts = send("One", **direct) + send("Two", **direct) + send("Three", thread_ts="2.0", **direct)
    assert [(post["text"], post.get("thread_ts")) for post in posts] == [
        ("One", None),
        ("One Two", None),
        ("One Two Three", "2.0"),
    ]
    assert (
        send("Mine", channel="D2", channel_type="im")[0]["text"] == "Mine"
        and Conversation.objects.count() == 2
    )


def test_a_line_that_comes_while_the_last_is_being_answered_still_follows_it(send, model):
    release = threading.Event()
    model.script("agent", lambda request: release.wait(30) and "First", "Second")

    def say(text):
        send(text, channel="D1", channel_type="im"), connection.close()

    with ThreadPoolExecutor() as pool:
        pool.submit(say, "One"), eventually(lambda: model.in_flight)
        pool.submit(say, "Two"), eventually(lambda: SlackMessage.objects.count() >= 2)
        release.set()
    assert [message["content"] for message in model.requests[1]["messages"][1:]] == ["One", "First", "Two"]


@pytest.mark.parametrize(
    ("text", "is_answered"),
    [
        ("More", True),
        ("<@U2> can you look?", False),
        ("Thanks <@U2>", False),
        ("<!here> anyone?", False),
        ("<!subteam^S1|ops> yours", False),
        ("<@UBOT> ask <@U2>", True),
        ("See <#C2|general>", True),
    ],
)
def test_in_a_thread_it_leaves_what_is_addressed_to_others(send, text, is_answered):
    send("<@UBOT> Hi", type="app_mention")
    assert bool(send(text, thread_ts="1.0")) == is_answered


def test_markdown_goes_as_markdown_and_long_code_stays_code(send, model):
    model.script(
        "agent",
        "# Steps\n\n**Run** [this](https://example.com/?a=1&b=2):\n\n```sh\n" + "echo a < b\n" * 400 + "```",
    )
    first, second = (post["blocks"][0]["text"] for post in send("<@UBOT> How?")[-2:])
    assert all(
        piece.startswith("```sh\necho a < b") and piece.endswith("b\n```") for piece in (first, second)
    )
    assert (first + second).count("echo a < b") == 400


def test_markdown_that_slack_refuses_goes_as_text(send, model):
    model.script("agent", "# A\n" * 60 + "<!channel>")
    (post,) = send("<@UBOT> Hi")
    assert "blocks" not in post and post["text"].endswith("&lt;!channel&gt;")


@pytest.mark.parametrize(
    ("events", "rating"),
    [
        ("add +1 1, add -1 2", [0]),
        ("add +1 1, add -1 2, remove -1 3", [1]),
        ("add +1 1, add -1 2, remove +1 3", [0]),
        ("add +1 1, add -1 2, remove -1 3, remove +1 4", []),
        ("add +1 1, add +1::skin-tone-3 2, remove +1 3", [1]),
        ("remove +1 2, add +1 1", []),
        ("add tada 1", []),
    ],
)
def test_a_rating_is_the_newest_reaction_that_stands(send, events, rating):
    (post,) = send("<@UBOT> Hi")
    for action, emoji, moment in map(str.split, events.split(", ")):
        kind = {"add": "reaction_added", "remove": "reaction_removed"}[action]
        item = {"channel": "C1", "ts": post["ts"]}
        slack.on_reaction({"type": kind, "user": "U1", "reaction": emoji, "item": item, "event_ts": moment})
    assert list(Feedback.objects.values_list("value", flat=True)) == rating
