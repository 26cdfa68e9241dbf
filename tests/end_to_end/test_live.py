import itertools
import sqlite3
import threading
from contextlib import closing

import openai
import pytest

from tests.helpers import eventually, judge_by_number, rewrite, router
from tests.scripted import Reply
from tests.slack_stand_in import Slack

HI = [{"role": "user", "content": "Hi"}]


@pytest.fixture
def live(install, model):
    install.env |= {"RATCHET_JUDGE_MODEL": "openai/judge", "RATCHET_OPTIMIZER_MODEL": "openai/optimizer"}
    wobble = itertools.cycle([0, 0.5, 1])
    model.script(
        "agent",
        lambda r: str((8 if "better" in r.system else 1 if "worse" in r.system else 5) + next(wobble)),
    )
    model.script("judge", judge_by_number)
    model.script("optimizer", rewrite("Be better."))
    install.add_router()
    return install


def connect(install):
    install.serve()
    return openai.OpenAI(
        base_url=f"{install.url}/v1", api_key=install.run("create_key", "router")["key"], max_retries=0
    )


def ask(install, query):
    with closing(sqlite3.connect(install.folder / "home/ratchet.sqlite3")) as database:
        return [row[0] for row in database.execute(query)]


def test_from_chat_to_promotion_and_a_worse_trial_retires(live):
    client, users = connect(live), itertools.count()

    def talk(conversations):
        for _ in range(conversations):
            client.chat.completions.create(model="router", messages=HI, user=str(next(users)))
        eventually(lambda: not ask(live, "select id from agents_reply where state = 'waiting'"))

    talk(10)
    live.shell("from django.utils.timezone import now; AgentSettings.objects.update(next_cycle_at=now())")
    (proposal,) = eventually(lambda: ask(live, "select id from agents_proposal where state = 'pending'"))
    live.run("approve", proposal, "--trial")
    talk(70)
    assert live.run("run_pipeline", "router")["current"] == 2

    (live.folder / "worse.md").write_text("Be worse.")
    live.run("approve", live.run("propose", "router", "--prompt", "worse.md")["proposal"], "--trial")
    talk(70)
    eventually(lambda: ask(live, "select state from agents_trial order by id") == ["promoted", "worse"])
    versions = live.run("show_agent", "router")["versions"]
    assert [version["weight"] for version in versions] == [0, 1, 0]
    assert sum(version["scores"] for version in versions) == 150


def test_the_official_client_streams_and_uses_its_own_tools(live, model):
    client = connect(live)
    call = {
        "id": "call_1",
        "type": "function",
        "function": {"name": "weather", "arguments": '{"city": "Oslo"}'},
    }
    tools = [{"type": "function", "function": {"name": "weather", "parameters": {"type": "object"}}}]
    model.script(
        "agent",
        lambda r: Reply(None, "tool_calls", tool_calls=[call]) if r.last == "Hi" else f"It is {r.last}",
    )

    first = client.chat.completions.create(model="router", messages=HI, tools=tools).choices[0]
    assert (first.finish_reason, model.requests[0]["tools"]) == ("tool_calls", tools)
    with client.chat.completions.stream(model="router", messages=HI, tools=tools) as stream:
        streamed = stream.get_final_completion().choices[0].message
    assert (
        streamed.tool_calls[0].function.arguments
        == first.message.tool_calls[0].function.arguments
        == '{"city": "Oslo"}'
    )

    messages = [*HI, first.message, {"role": "tool", "tool_call_id": "call_1", "content": "cold"}]
    chunks = list(
        client.chat.completions.create(
            model="router", messages=messages, stream=True, stream_options={"include_usage": True}
        )
    )
    assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks[:-1]) == "It is cold"
    assert chunks[-1].usage.total_tokens == 12
    with pytest.raises(openai.NotFoundError, match="belongs to router"):
        client.chat.completions.create(model="gpt-4o", messages=HI)


def test_scoring_goes_on_while_every_job_worker_is_busy(live, model):
    live.env["RATCHET_WORKERS"] = "1"
    client, busy, release = connect(live), threading.Event(), threading.Event()
    model.script("agent", lambda r: "5" if r.last == "Hi" else busy.set() or release.wait(90) and router(r))
    evaluating = live.start("evaluate", "router", "cases")
    assert busy.wait(90)
    client.chat.completions.create(model="router", messages=HI)
    assert eventually(lambda: ask(live, "select composite from agents_score")) == [5]
    release.set()
    assert "33.3%" in evaluating.communicate(timeout=90)[0]


def test_slack(live, model):
    with closing(Slack()) as slack:
        live.env |= {
            "SLACK_BOT_TOKEN": "xoxb-test",
            "SLACK_APP_TOKEN": "xapp-test",
            "SLACK_API_URL": slack.url,
        }
        acknowledged = threading.Event()
        model.script("agent", lambda r: acknowledged.wait(60) and f"<!channel> {len(r['messages'])} {r.last}")
        live.serve()
        mention = {"channel": "C1", "ts": "1.0", "text": "<@UBOT> a &amp; b"}
        for kind in ("app_mention", "message", "app_mention"):
            slack.send(type=kind, **mention)
        acknowledged.set()
        (first,) = slack.posts(1)
        assert (first["thread_ts"], first["text"]) == ("1.0", "&lt;!channel&gt; 2 a &amp; b")
        assert first["blocks"] == [{"type": "markdown", "text": "&lt;!channel> 2 a & b"}]

        slack.send(type="message", channel="C1", ts="2.0", text="Not for the bot")
        slack.send(type="message", channel="C1", ts="3.0", thread_ts="1.0", text="More")
        assert [post["text"].split(" ", 1)[1] for post in slack.posts(2)] == ["2 a &amp; b", "4 More"]

        reaction = {"reaction": "+1::skin-tone-3", "item": {"channel": "C1", "ts": first["ts"]}}
        slack.send(type="reaction_added", **reaction)
        assert eventually(lambda: ask(live, "select value from agents_feedback")) == [1]
        slack.send(type="reaction_removed", **reaction)
        eventually(lambda: not ask(live, "select value from agents_feedback"))
        assert len(model.received("agent")) == 2 and len(ask(live, "select id from agents_conversation")) == 1
        live.stop()
