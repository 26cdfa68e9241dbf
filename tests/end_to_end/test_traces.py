from agents.models import Reply
from tests.helpers import eventually, judge_by_number
from tests.traced_app import CAPTURE, app_model, run_app


def test_a_real_exporters_traces_show_as_scored_replies(shared, model, owner):
    shared.env["RATCHET_JUDGE_MODEL"] = "openai/judge"
    model.script("app", app_model)
    model.script("judge", judge_by_number)
    shared.run("create_agent", "router", "--prompt", "prompt.md")
    key = shared.run("create_key", "router")["key"]
    shared.serve(has_owner=True)

    run_app(shared.url, key, "genai", "plain", "enclosed_loop", **CAPTURE)
    run_app(shared.url, key, "openinference", "streamed", OTEL_EXPORTER_OTLP_COMPRESSION="gzip")

    eventually(lambda: Reply.objects.filter(source="trace", composite=8).count() == 3)
    assert len(model.received("judge")) == 3
    page = owner.get("/agents/router/replies/").text
    assert all(message in page for message in ("Plain", "Streamed", "Order, enclosed"))
    assert "lookup" in owner.get(Reply.objects.get(version__number=1).get_absolute_url()).text
