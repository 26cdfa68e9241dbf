import pytest

from agents.live.scoring import score_waiting
from agents.models import Reply, SpanGroup
from agents.otlp import views
from tests.spans import settle
from tests.traced_app import CAPTURE, SYSTEM, app_model, run_app


@pytest.fixture
def app(served, model):
    def run(*arguments, **env):
        run_app(str(served.base_url).removesuffix("/v1/"), served.api_key, *arguments, **env)
        settle()
        score_waiting()

    model.script("app", app_model)
    return run


@pytest.mark.parametrize(("instrumentation", "compression"), [("genai", "gzip"), ("openinference", "none")])
def test_a_real_clients_calls_are_each_scored_once(app, model, instrumentation, compression):
    scenes = ("plain", "streamed", "failed", "bare_loop", "enclosed_loop", "long", "through_ratchet")
    app(instrumentation, *scenes, OTEL_EXPORTER_OTLP_COMPRESSION=compression, **CAPTURE)
    assert SpanGroup.objects.count() == 8
    assert sorted(Reply.objects.values_list("message", "text", "state", "source")) == [
        ("Fail", "", "failed", "trace"),
        ("Long", "8", "scored", "trace"),
        ("Order, bare", "", "skipped", "trace"),
        ("Order, bare", "8", "scored", "trace"),
        ("Order, enclosed", "8", "scored", "trace"),
        ("Plain", "8", "scored", "trace"),
        ("Streamed", "8", "scored", "trace"),
        ("Through", "6", "scored", "live"),
    ]
    for reply in Reply.objects.filter(message__startswith="Order", state="scored"):
        assert [(call["name"], call["result"]) for call in reply.tool_calls] == [("lookup", "Sent")]
    enclosed = Reply.objects.get(message="Order, enclosed")
    assert (enclosed.conversation.key, enclosed.version.number, enclosed.trace.tokens) == ("log:s1", 1, 36)
    assert (enclosed.trace.model, enclosed.trace.messages[0]) == ("app", SYSTEM)
    assert len(model.received("judge")) == 6
    assert not [request for request in model.received("judge") if SYSTEM["content"] in request.text]


def test_openinferences_context_gives_the_user_the_version_and_the_variables(app):
    app("openinference", "with_context", OTEL_EXPORTER_OTLP_COMPRESSION="deflate")
    reply = Reply.objects.get()
    assert (reply.conversation.key, reply.version.number, reply.vars) == ("log:ada", 1, {"shop": "Acme"})


@pytest.mark.parametrize(
    ("instrumentation", "env"), [("genai", {}), ("openinference", {"OPENINFERENCE_HIDE_OUTPUT_TEXT": "true"})]
)
def test_calls_without_content_make_no_reply_and_the_log_says_why(
    app, caplog, monkeypatch, instrumentation, env
):
    monkeypatch.setattr(views, "_logged_at", {})
    app(instrumentation, "plain", **env)
    assert not Reply.objects.exists()
    assert "CAPTURE_MESSAGE_CONTENT=span_only" in caplog.text
