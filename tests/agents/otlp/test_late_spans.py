import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.utils.timezone import now
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agents.live import scoring, tallies
from agents.models import Conversation, Feedback, Reply, Score, Span, SpanGroup, Tally, Trace, Usage
from agents.otlp.assembling import assemble_due
from tests.helpers import eventually, live_marks
from tests.spans import chat, deliver, said, send, settle, span, tool

LONG_ID = "chatcmpl-" + "a" * 24
CALL = {"type": "tool_call", "id": "c1", "name": "lookup", "arguments": {}}
RESULT = {"type": "tool_call_response", "id": "c1", "response": "Sent"}
LOOP = [said("user", "Hi"), said("assistant", CALL), said("tool", RESULT)]
ONE_TURN = [
    chat(1, "Route this", "3", {"gen_ai.response.id": "chatcmpl-" + "b" * 24}, parent=8),
    tool(2, "search", "Error: down", parent=8),
    chat(3, answer=CALL, parent=8),
    tool(4, more={"gen_ai.tool.call.id": "c1"}, parent=8),
    chat(5, LOOP, more={"gen_ai.response.id": LONG_ID}, parent=8),
    chat(6, "Name this chat", "4", parent=8),
    span(8, {"openinference.span.kind": "AGENT", "output.value": "8"}, parent=9, at=(0.5, 7)),
    span(9, {"session.id": "s", "ratchet.version": 1}, at=(0, 8)),
]
SECOND_TURN = chat(10, [*LOOP, said("assistant", "8"), said("user", "And?")], "9")


def stored():
    words = ("public_id", "state", "composite", "message", "text", "tool_calls", "context", "created_at")
    links = ("version", "conversation__key", "trace__messages", "trace__input_tokens", "trace__duration_ms")
    return {
        "replies": list(Reply.objects.order_by("created_at").values_list(*words, *links)),
        "feedback": list(Feedback.objects.values_list("name", "value", "version_number", "reply_day")),
        "conversations": list(Conversation.objects.values_list("key", flat=True)),
        "traces": Trace.objects.count(),
        "scores": [(tally.version_id, tally.sums["composite"]) for tally in Tally.objects.all()],
        "usage": list(Usage.objects.exclude(replies=0).values_list("replies", "tokens", "duration_ms")),
    }


def outcome_of(api, requests):
    for model in (SpanGroup, Conversation, Trace, Tally, Usage):
        model.objects.all().delete()
    for spans in requests:
        deliver(api, *spans)
        scoring.score_waiting()
    return stored()


@pytest.mark.parametrize(("spans", "texts"), [(ONE_TURN, ["8"]), ([*ONE_TURN, SECOND_TURN], ["8", "9"])])
def test_any_order_split_and_repetition_gives_the_same_replies(api, spans, texts):
    expected = outcome_of(api, [spans])
    assert [reply.text for reply in Reply.objects.filter(state="scored").order_by("pk")] == texts

    @settings(max_examples=12, suppress_health_check=list(HealthCheck))
    @given(st.lists(st.sampled_from(spans), max_size=3), st.data())
    def check(repeated, data):
        requests = [[]]
        for one in data.draw(st.permutations(spans + repeated)):
            requests[-1].append(one)
            if data.draw(st.booleans()):
                requests.append([])
        assert outcome_of(api, requests) == expected

    check()


def test_a_trace_settles_before_it_makes_its_reply_and_sooner_once_its_root_has_come(api, model):
    send(api, chat(1, parent=9))
    assert SpanGroup.objects.get().due_at > now() + timedelta(seconds=10)
    send(api, span(9))
    assert SpanGroup.objects.get().due_at < now() + timedelta(seconds=10)
    assemble_due()
    assert not Reply.objects.exists()


def test_a_late_step_has_the_reply_scored_again_and_keeps_its_feedback(api, agent, model):
    model.script("judge", live_marks(2), live_marks(9))
    deliver(api, chat(2, more={"gen_ai.response.id": LONG_ID}))
    scoring.score_waiting()
    first = Reply.objects.get()
    api.post(f"/api/replies/{LONG_ID}/feedback", {"rating": "up"}, "application/json")
    deliver(api, tool(1))
    assert not Tally.objects.exists()
    scoring.score_waiting()
    reply = Reply.objects.get(pk=first.pk, feedback__name="rating")
    assert (first.composite, reply.composite, len(reply.tool_calls)) == (2, 9, 1)
    assert tallies.composites(Score.objects.get().judge, 1) == {tallies.NO_VERSION: 9}


def test_a_late_span_that_the_judge_would_not_see_costs_no_second_call(api, model):
    for one in (chat(2), chat(2), chat(1, "Route this", "3")):
        deliver(api, one)
        scoring.score_waiting()
    assert (len(model.received("judge")), Reply.objects.get().trace.tokens) == (1, 24)


def in_a_thread(function, *arguments):
    try:
        return function(*arguments)
    finally:
        connection.close()


def test_a_judgement_in_flight_for_the_old_text_is_not_saved(api, model):
    asked, may_answer = threading.Event(), threading.Event()

    def slow(request):
        asked.set()
        may_answer.wait(30)
        return live_marks(1)

    model.script("judge", slow, live_marks(9))
    deliver(api, chat(2))
    with ThreadPoolExecutor() as threads:
        scorer = threads.submit(in_a_thread, scoring.score_waiting)
        assert asked.wait(30)
        deliver(api, tool(1))
        # By the time that it has scored another reply, the same worker has had the chance to claim this one again.
        deliver(api, chat(1, trace=2))
        eventually(lambda: Reply.objects.filter(state="scored", tool_calls=[]).exists())
        assert len(model.received("judge")) == 2
        may_answer.set()
        scorer.result()
    assert list(Score.objects.values_list("composite", flat=True)) == [9, 9]


def test_nor_is_one_that_was_given_just_before_the_rewrite(api, monkeypatch):
    def rewritten_first(reply):
        monkeypatch.setattr(scoring, "save_score", save_score)
        deliver(api, chat(2, answer="9"))
        save_score(reply)

    save_score = scoring.save_score
    monkeypatch.setattr(scoring, "save_score", rewritten_first)
    deliver(api, chat(1, answer="1"))
    scoring.score_waiting()
    assert Score.objects.get().composite == 9


def test_senders_and_workers_at_once_make_one_reply(api):
    expected = outcome_of(api, [ONE_TURN])
    outcome_of(api, [])
    with ThreadPoolExecutor(6) as threads:
        list(threads.map(lambda one: in_a_thread(deliver, api, one), ONE_TURN * 3))
    settle()
    scoring.score_waiting()
    assert stored() == expected and Span.objects.count() == len(ONE_TURN)


def test_a_helpers_reply_goes_when_the_answer_turns_out_to_be_stored_already(api):
    report = {"id": LONG_ID, "conversation": "c", "version": 1, "message": "Hi", "reply": "8"}
    api.post("/api/agents/router/replies", report, "application/json")
    deliver(api, ONE_TURN[0])
    scoring.score_waiting()
    deliver(api, ONE_TURN[4])
    assert (Reply.objects.get().source, Conversation.objects.get().key) == ("live", "c")
    assert Tally.objects.get().version.number == 1
