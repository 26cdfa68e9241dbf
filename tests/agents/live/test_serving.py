"""The API on the real server: many calls at once, clients that leave, and a database that is away."""

import asyncio
import gc
import json
import socket
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor, wait

import httpx
import openai
import pytest
from django.db import IntegrityError, OperationalError, connection
from django.test.utils import CaptureQueriesContext

from agents.files import new_files
from agents.live import recorder, shortfalls
from agents.live.records import ConversationRef, Record
from agents.live.views import api_base
from agents.models import Agent, ApiKey, Conversation, Reply, Trace, Usage
from harness import fast_sql
from harness.db_threads import reads, writes
from harness.llm import event_loop
from harness.llm.calls import Call
from tests.banks import with_bank
from tests.helpers import eventually, locked_database, on_trial
from tests.scripted import Reply as Scripted

HI = [{"role": "user", "content": "Hi"}]
REPORT = {"conversation": "c", "version": 1, "message": "Hi", "reply": "Hello"}


def chat(client, user="ada", **more):
    return client.chat.completions.with_raw_response.create(model="router", messages=HI, user=user, **more)


@pytest.fixture
def http(served):
    headers = {"Authorization": f"Bearer {served.api_key}"}
    with httpx.Client(
        base_url=f"http://127.0.0.1:{served.base_url.port}", headers=headers, timeout=60
    ) as client:
        yield client


def report(http, **fields):
    return http.post("/api/agents/router/replies", json=REPORT | fields)


def stored():
    event_loop.run(writes.flush_all(30))
    return Reply.objects.order_by("pk")


def test_pages_answer_while_more_calls_are_open_than_there_are_threads(served, http, model):
    release = threading.Event()
    model.script("agent", lambda request: release.wait(60) and "Done")
    with ThreadPoolExecutor(80) as pool:
        calls = [pool.submit(chat, served, str(n)) for n in range(80)]
        eventually(lambda: model.in_flight == 80, 30)
        assert (http.get("/healthz").json()["database"], http.get("/login/").status_code) == (True, 200)
        release.set()
    assert {call.result().parse().choices[0].message.content for call in calls} == {"Done"}
    assert stored().filter(state="waiting").count() == Usage.objects.get().replies == 80


def test_a_client_that_leaves_a_stream_cancels_the_call_and_the_part_is_kept_unscored(served, agent, model):
    model.script("agent", Scripted("word " * 200, seconds_per_byte=0.0005))
    with chat(served, stream=True).parse() as stream:
        next(chunk for chunk in stream if chunk.choices[0].delta.content)
    eventually(lambda: model.hung_up_on, 20)
    reply = eventually(stored).get()
    assert reply.text.startswith("word") and len(reply.text) < 900
    assert shortfalls.by_version(agent) == {1: {"abandoned": 1}}


def test_a_client_that_stops_waiting_for_a_whole_reply_cancels_the_call(served, agent, model):
    chat(served)
    model.script("agent", Scripted("Slowly", seconds_per_byte=0.1))
    with pytest.raises(openai.APITimeoutError):
        chat(served, timeout=1)
    eventually(lambda: model.hung_up_on and stored().count() == 2, 20)
    assert shortfalls.by_version(agent) == {1: {"abandoned": 1}}


def test_with_a_locked_database_replies_go_on_keep_their_version_and_are_stored_later(served, http, agent):
    on_trial(agent, "New.")
    chat(served, "warm"), http.get("/api/agents/router/prompt?conversation=warm"), stored()
    with locked_database():
        first = [chat(served, f"u{n}", timeout=10).headers["X-Ratchet-Version"] for n in range(30)]
        again = [
            http.get(f"/api/agents/router/prompt?conversation=u{n}").json()["version"] for n in range(30)
        ]
        pieces = list(chat(served, "u0", stream=True, timeout=10).parse())
    assert (
        first == list(map(str, again))
        and set(first) == {"1", "2"}
        and pieces[1].choices[0].delta.content == "6"
    )
    assert stored().filter(counts=True).count() == 32


def test_the_very_first_call_needs_no_write(served, agent):
    if connection.vendor != "sqlite":
        pytest.skip("The lock there stops reads too.")
    with locked_database():
        assert chat(served, timeout=10).status_code == 200
    assert stored().get().conversation.period == agent.periods.get()


def test_a_report_is_acknowledged_only_once_it_is_committed(served, http):
    chat(served), stored()
    with ThreadPoolExecutor() as pool:
        with locked_database():
            sending = pool.submit(report, http, id="r")
            assert not wait([sending], 1.5).done
        assert sending.result().status_code == 201
    assert Reply.objects.filter(public_id="r").exists()


def test_a_report_that_cannot_be_committed_is_refused_and_can_be_sent_again(served, http, monkeypatch):
    chat(served), stored()
    with monkeypatch.context() as patch, locked_database():
        patch.setattr(writes, "LONGEST_WAIT", 0.2)
        assert report(http, id="r").json()["error"]["code"] == "database_error"
    assert report(http, id="r").is_success and stored().filter(public_id="r").count() == 1


def test_records_past_what_can_be_held_are_lost_and_counted(served, http, owner, monkeypatch):
    def lost():
        (line,) = [
            line
            for line in http.get("/metrics").text.split("\n")
            if 'lost_records_total{agent="router",version="1"' in line
        ]
        return float(line.split()[-1])

    chat(served), stored()
    before = lost()
    monkeypatch.setattr(writes, "MOST_HELD", 4)
    with locked_database():
        assert [chat(served, timeout=10).status_code for _ in range(10)] == [200] * 10
        assert "ratchet_waiting_writes 4.0" in http.get("/metrics").text
    stored(), chat(served)
    missing = 12 - stored().count()
    assert 6 <= missing == lost() - before == Usage.objects.get().lost
    assert f"could not store {missing} replies" in owner.get("/agents/router/live/").text


def test_reports_that_come_together_are_each_counted_once(http):
    with ThreadPoolExecutor(16) as pool:
        sent = list(pool.map(lambda n: report(http, id=f"r{n // 3}", conversation=f"c{n % 5}"), range(90)))
    assert sorted(response.status_code for response in sent) == [200] * 60 + [201] * 30
    assert Reply.objects.count() == Trace.objects.count() == Usage.objects.get().replies == 30


def test_reports_in_one_batch_see_each_other_and_a_bad_one_costs_no_other(http, agent):
    report(http, reply="First")
    version = agent.current

    def record(text, version_id=version.pk):
        ref = ConversationRef(agent, "c" if version_id else "bad", version_id, None)
        return Record(ref, version, HI, Call("m", HI, text), text, earlier_replies=5)

    async def together(*records):
        return await asyncio.gather(*map(recorder.writer.commit, records), return_exceptions=True)

    event_loop.run(together(record("Second"), record("Third")))
    assert [turn["content"] for turn in stored().last().context] == ["Hi", "First", "Hi", "Second"]
    bad, good = event_loop.run(together(record("Bad", 0), record("Good")))
    assert isinstance(bad, IntegrityError) and good.reply == stored().get(text="Good")


def test_feedback_may_follow_its_completion_at_once(served, http):
    for _ in range(3):
        assert http.post(f"/api/replies/{chat(served).parse().id}/feedback", json={"rating": "up"}).is_success


def test_a_revoked_key_and_a_new_version_take_effect_with_the_next_call(served, agent):
    chat(served)
    agent.save_edit(agent.current, new_files("New."), "ada")
    stored()
    assert chat(served).headers["X-Ratchet-Version"] == "2"
    assert (stored().last().counts, Conversation.objects.get().version.number) == (False, 2)
    ApiKey.objects.get().revoke()
    with pytest.raises(openai.AuthenticationError):
        chat(served)


def test_a_model_is_retrieved_by_its_id(served):
    assert served.models.retrieve("router") == served.models.list().data[0]
    with pytest.raises(openai.NotFoundError, match="belongs to router"):
        served.models.retrieve("openai/gpt-4o")


def test_the_safety_identifier_names_the_conversation_and_unused_parameters_are_named(served):
    response = chat(served, openai.omit, safety_identifier="s", logprobs=True, extra_body={"a\r\nb": 1})
    chat(served, "u", safety_identifier="passed over")
    assert response.headers["X-Ratchet-Unused"] == "logprobs, a??b"
    assert [reply.conversation.key for reply in stored()] == ["s", "u"]


def test_bodies_may_come_in_chunks_and_what_is_too_large_is_refused(http):
    whole = json.dumps(REPORT).encode()
    assert http.post("/api/agents/router/replies", content=iter([whole[:9], whole[9:]])).status_code == 201
    for content in (b"x" * 5_000_000, iter([b"x" * 1_000_000] * 5)):
        assert http.post("/v1/responses", content=content).json()["error"]["code"] == "request_too_large"
    assert http.get("/v1/models", headers={"Host": "elsewhere.example"}).status_code == 400
    assert "default-src" in http.get("/v1/models").headers["Content-Security-Policy"]


@pytest.mark.parametrize(
    ("rest", "status"),
    [("X-Long: " + "x" * 270_000, b" 400 "), (f"Content-Length: {2**40}\r\n\r\n", b" 413 ")],
    ids=["head", "upload"],
)
def test_a_request_past_a_limit_is_refused_before_it_ends(served, rest, status):
    with socket.create_connection(("127.0.0.1", served.base_url.port), 30) as raw:
        raw.sendall(f"POST /login/ HTTP/1.1\r\nHost: localhost\r\n{rest}".encode())
        assert status in raw.recv(100)


def test_a_batch_finds_its_rows_by_their_keys_however_many_the_agent_has(agent):
    if connection.vendor != "sqlite":
        pytest.skip("It is SQLite's planner that needs the hint.")
    with CaptureQueriesContext(connection) as queries:
        fast_sql.find(Reply, None, agent_id=agent.pk, public_id={"a", "b", "c"})
    with connection.cursor() as cursor:
        assert "public_id=?" in str(cursor.execute(f"EXPLAIN QUERY PLAN {queries[0]['sql']}").fetchall())


def test_an_embedder_that_hangs_costs_no_other_agent_its_replies(served, agent, model):
    release = threading.Event()
    model.script("embedder", lambda text: release.wait(60) and [1.0, 0.0])
    agent.save_edit(agent.current, with_bank(agent.current.files), "ada")
    other = Agent.create("other", new_files("Hi."), "ada", model="openai/agent")
    theirs = served.with_options(api_key=ApiKey.issue(other)[1], timeout=10)
    with ThreadPoolExecutor(12) as pool:
        calls = [pool.submit(chat, served) for _ in range(12)]
        try:
            eventually(lambda: model.embedded)
            assert theirs.chat.completions.create(model="other", messages=HI).choices
        finally:
            release.set()
    assert {call.result().status_code for call in calls} == {200}


def test_reads_that_keep_failing_leave_nothing_behind(transactional_db):
    def fail():
        raise OperationalError("Down")

    remembered = reads.Remembered(reads.quick)
    event_loop.run(remembered.get(lambda: "known"))
    assert event_loop.run(remembered.get(fail)) == "known"
    first_failure = weakref.ref(remembered.newest_read)
    assert [event_loop.run(remembered.get(fail)) for _ in range(10)] == ["known"] * 10
    gc.collect()
    assert first_failure() is None


def test_a_read_only_postgresql_is_an_outage(served, http):
    if connection.vendor != "postgresql":
        pytest.skip("It is a state of PostgreSQL's.")
    chat(served), stored()
    read_only = "SET default_transaction_read_only = on"
    event_loop.run(recorder.writer.pool.run(lambda: connection.cursor().execute(read_only)))
    chat(served)
    assert stored().count() == 2


def test_a_reply_that_another_process_may_be_holding_is_not_called_unknown(http, monkeypatch):
    monkeypatch.setattr(recorder, "LONGEST_LAG", 0.5)
    monkeypatch.setattr(api_base, "LONGEST_WAIT", 1)
    url = f"/api/replies/chatcmpl-{'0' * 24}/feedback"
    assert http.post(url, json={"rating": "up"}).status_code == 404
    with locked_database():
        assert http.post(url, json={"rating": "up"}).status_code == 503
