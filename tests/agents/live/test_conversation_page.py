from datetime import timedelta

from django.utils.timezone import now

from agents.live import scoring
from agents.live.views import reply as views
from tests.forms import words
from tests.helpers import converse, judge_by_number, use_models
from tests.logs import add_logs, past, tool_turn


def opened(owner, reply, query=""):
    return owner.get(f"{reply.get_absolute_url()}conversation/{query}")


def test_each_turn_shows_its_version_score_and_thumb(agent, owner, model):
    use_models(agent, judge_model="openai/judge")
    model.script("judge", judge_by_number)
    converse(agent, 1, 2, 9, key="ticket-7", feedback={"rating": 0})
    converse(agent, 1, 5)
    scoring.score_waiting()
    reply = agent.replies.get(text="9")
    text = words(opened(owner, reply))
    assert "“ticket-7” has 2 replies" in text and text.index("<b>2.0") < text.index("<b>9.0")
    assert text.count("thumbs down") == text.count("<span>v1</span>") == 2
    assert f'id="reply-{reply.pk}" aria-current' in text and text.count("you came from here") == 1
    assert "thumbs down" in words(owner.get(reply.get_absolute_url()))


def test_a_long_one_is_in_order_of_time_and_opens_at_the_reply(agent, owner, monkeypatch):
    monkeypatch.setattr(views, "REPLIES_A_PAGE", 2)
    add_logs(agent, [past(n, conversation="c", time=now() - timedelta(hours=n)) for n in range(5)])
    reply = agent.replies.get(public_id="r1")
    for query, expected in (("", ["r2", "r1"]), ("?page=1", ["r4", "r3"])):
        assert [turn.reply.public_id for turn in opened(owner, reply, query).context["turns"]] == expected


def test_a_logged_reply_shows_its_history_and_tools_and_no_made_up_key(agent, owner):
    earlier = [{"role": "user", "content": "Good morning"}, {"role": "assistant", "content": "Hello"}]
    tools = tool_turn("close", {}, "It is closed")
    add_logs(agent, [past(1, conversation=f"alone:{'a' * 32}", before=earlier, after=tools)])
    reply = agent.replies.get()
    for page in (opened(owner, reply), owner.get(reply.get_absolute_url())):
        assert "Good morning" in page.text and "It is closed" in page.text and "alone:" not in page.text


def test_a_message_is_not_repeated_after_a_reply_that_only_calls_tools(agent, owner):
    asking, result = tool_turn("close", {}, "closed")
    step = past(1, "Close it", "", conversation="c", tool_calls=asking["tool_calls"])
    add_logs(agent, [step, past(2, "Close it", conversation="c", after=[asking, result])])
    assert opened(owner, agent.replies.last()).text.count("Close it") == 1
