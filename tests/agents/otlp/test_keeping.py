import json
from datetime import timedelta

import pytest
from django.utils.timezone import now

from agents.live import retention, scoring
from agents.models import Erasure, Reply, Secret, Span, SpanGroup, Trace
from agents.otlp.expiry import delete_expired
from tests.spans import chat, deliver, send, settle, span, tool

ROOT = span(9, {"session.id": "ada@example.com"})


def test_a_secret_is_in_no_row_and_still_reaches_the_judge(api, agent, model):
    Secret.store(agent, "TOKEN", "hunter2-hunter2")
    deliver(api, tool(1, result="It is hunter2-hunter2"), chat(2, "Use hunter2-hunter2"))
    rows = [list(table.objects.values()) for table in (Span, SpanGroup, Reply, Trace)]
    assert "hunter2" not in json.dumps(rows, default=lambda x: str(bytes(x) if type(x) is memoryview else x))
    assert Reply.objects.get().message == "Use [secret]"
    scoring.score_waiting()
    assert model.received("judge")[0].material["message"] == "Use hunter2-hunter2"


@pytest.mark.parametrize("key", ["ada@example.com", "log:ada@example.com"])
@pytest.mark.parametrize("first_send", [send, deliver])
def test_erasing_takes_the_spans_and_sending_one_again_brings_nothing_back(api, agent, key, first_send):
    first_send(api, chat(1, parent=9), ROOT, chat(1, "Kept", trace=2))
    retention.erase(agent, key, "ada")
    assert "erased" in deliver(api, chat(1, parent=9))["errorMessage"]
    assert (Reply.objects.get().message, Span.objects.count()) == ("Kept", 1)


def test_spans_that_were_on_their_way_are_erased_too_but_a_new_turn_is_kept(api, agent):
    deliver(api, chat(1, parent=9))
    retention.erase(agent, "ada@example.com", "ada")
    deliver(api, ROOT)
    assert not Reply.objects.exists() and not Span.objects.exists()
    deliver(api, chat(1, more={"session.id": "ada@example.com"}, trace=2, at=(10_000, 10_001)))
    assert Reply.objects.get().conversation.key == "log:ada@example.com"


def test_a_trace_that_names_no_conversation_is_erased_by_its_own_key(api, agent):
    deliver(api, chat(1))
    retention.erase(agent, Reply.objects.get().conversation.key, "ada")
    deliver(api, chat(1))
    assert not Reply.objects.exists() and not Span.objects.exists()


def test_spans_go_after_a_day_unless_no_worker_has_seen_them(api, agent):
    deliver(api, chat(1))
    send(api, chat(1, trace=2))
    retention.erase(agent, "gone", "ada")
    delete_expired()
    assert Span.objects.count() == 2 and Erasure.objects.exists()
    SpanGroup.objects.update(last_span_at=now() - timedelta(hours=25))
    Erasure.objects.update(erased_at=now() - timedelta(days=31))
    delete_expired()
    assert Span.objects.count() == 1 and not Erasure.objects.exists()
    send(api, chat(1))
    settle()
    assert Reply.objects.count() == 2


def test_a_trace_that_cannot_be_read_again_costs_no_other(api, caplog):
    send(api, chat(1))
    Span.objects.update(sealed=b"Under another secret key")
    deliver(api, chat(1, trace=2))
    assert Reply.objects.count() == 1 and "another secret key" in caplog.text
    caplog.clear()
