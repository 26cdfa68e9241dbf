"""An app with a real instrumented `openai` client. It is a process of its own, so no instrumenting reaches a test."""

import os
import subprocess
import sys
from pathlib import Path

from tests.scripted import Reply

SYSTEM = {"role": "system", "content": "Keep this prompt private."}
LOOKUP = {"id": "call_1", "type": "function", "function": {"name": "lookup", "arguments": '{"order": 7}'}}
CAPTURE = {"OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT": "span_only"}


def app_model(request):
    """It looks an order up, and answers anything else with 8."""
    if request.last.startswith("Order"):
        return Reply(None, "tool_calls", tool_calls=[LOOKUP])
    return Reply("No.", status=400) if request.last == "Fail" else "8"


def run_app(url, key, instrumentation, *scenes, **env):
    """`url` is Ratchet's, without a path. The app's model is the scripted one called "app"."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("OTEL_")}
    env |= {
        "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": f"{url}/v1/traces",
        "OTEL_EXPORTER_OTLP_TRACES_HEADERS": f"Authorization=Bearer%20{key}",
        "OPENAI_API_KEY": "none",
    }
    command = [sys.executable, "-m", "tests.traced_app", instrumentation, *scenes]
    done = subprocess.run(
        command,
        env=inherited | env,
        cwd=Path(__file__).parents[1],
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0 and "Failed to export" not in done.stderr, done.stderr
    return done.stdout


def instrument(instrumentation):
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    if instrumentation == "openinference":
        from openinference.instrumentation.openai import OpenAIInstrumentor
    else:
        from opentelemetry.instrumentation.genai.openai import OpenAIInstrumentor
    provider = TracerProvider()
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    OpenAIInstrumentor().instrument(tracer_provider=provider)
    return provider.get_tracer("app")


class Scenes:
    def __init__(self, tracer):
        import openai

        self.tracer = tracer
        self.client = openai.OpenAI(base_url=os.environ["OPENAI_BASE_URL"], max_retries=0)

    def ask(self, text, *more, history=(), **options):
        messages = [SYSTEM, *history, {"role": "user", "content": text}, *more]
        return self.client.chat.completions.create(model="app", messages=messages, **options)

    def plain(self):
        self.ask("Plain")

    def streamed(self):
        list(self.ask("Streamed", stream=True))

    def failed(self):
        try:
            self.ask("Fail")
        except Exception as error:
            print(error)

    def bare_loop(self, text="Order, bare"):
        called = self.ask(text).choices[0].message
        list(
            self.ask(text, called, {"role": "tool", "tool_call_id": "call_1", "content": "Sent"}, stream=True)
        )

    def enclosed_loop(self):
        labels = {"session.id": "s1", "ratchet.version": 1}
        with self.tracer.start_as_current_span("POST /chat", attributes=labels):
            self.ask("Which team is this for?")
            self.bare_loop("Order, enclosed")

    def long(self):
        said = [{"role": "user", "content": "Before"}, {"role": "assistant", "content": "Yes"}]
        self.ask("Long", history=said * 50)

    def with_context(self):
        from openinference.instrumentation import using_attributes

        metadata = {"ratchet.version": "v1", "arm": "b"}
        with using_attributes(user_id="ada", metadata=metadata, prompt_template_variables={"shop": "Acme"}):
            self.ask("Context")

    def through_ratchet(self):
        url = os.environ["OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"].removesuffix("/traces")
        key = os.environ["OTEL_EXPORTER_OTLP_TRACES_HEADERS"].partition("%20")[2]
        client = self.client.with_options(base_url=url, api_key=key)
        client.chat.completions.create(model="router", messages=[{"role": "user", "content": "Through"}])


if __name__ == "__main__":
    scenes = Scenes(instrument(sys.argv[1]))
    for name in sys.argv[2:]:
        getattr(scenes, name)()
