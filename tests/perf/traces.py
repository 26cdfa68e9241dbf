"""Full batches from the real SDK and instrumentations: their size, the time to take them, and to make their replies.

python -m tests.perf.traces
"""

import os
import random
import sqlite3
import time
from contextlib import closing

import httpx
import openai
from openinference.instrumentation.openai import OpenAIInstrumentor as OpenInference
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.instrumentation.genai.openai import OpenAIInstrumentor as GenAI
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from tests.perf.common import scratch
from tests.scripted import ScriptedModel
from tests.traced_app import CAPTURE

BATCH = 512


def batch(instrumentor, characters):
    """With no instrumentor, plain spans."""
    exporter = InMemorySpanExporter()
    provider = TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    if instrumentor:
        instrumentor.instrument(tracer_provider=provider)
        call_model(characters)
        instrumentor.uninstrument()
    else:
        for _ in range(BATCH):
            provider.get_tracer("http").start_span("GET /", attributes={"http.route": "/"}).end()
    return encode_spans(exporter.get_finished_spans()).SerializeToString()


def call_model(characters):
    with closing(ScriptedModel()) as model:
        model.script("app", "An answer. " * 40)
        client = openai.OpenAI(base_url=model.url, api_key="none")
        for _ in range(BATCH):
            prompt = {"role": "system", "content": random.randbytes(characters // 2).hex()}
            client.chat.completions.create(model="app", messages=[prompt, {"role": "user", "content": "Hi"}])


def replies(install):
    with closing(sqlite3.connect(install.folder / "home/ratchet.sqlite3")) as database:
        return database.execute("select count(*) from agents_reply where source = 'trace'").fetchone()[0]


def seconds_to_assemble(install, before):
    while replies(install) == before:
        time.sleep(0.02)
    started = time.monotonic()
    while replies(install) < before + BATCH:
        time.sleep(0.02)
    return time.monotonic() - started


def main():
    os.environ.update(CAPTURE)
    rows = [("GenAI", GenAI(), 8000), ("OpenInference", OpenInference(), 8000)]
    rows += [("OpenInference", OpenInference(), 40_000), ("plain", None, 0)]
    with scratch() as (install, _):
        install.run("create_agent", "router", "--prompt", "prompt.md")
        install.shell("AgentSettings(agent=Agent.objects.get(), sampled_share=0).store()")
        key = install.run("create_key", "router")["key"]
        install.serve()
        headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/x-protobuf"}
        client = httpx.Client(base_url=install.url, headers=headers, timeout=60)
        client.post("/v1/traces").raise_for_status()
        for name, instrumentor, characters in rows:
            body = batch(instrumentor, characters)
            before = replies(install)
            taken = client.post("/v1/traces", content=body).raise_for_status().elapsed.total_seconds()
            line = f"{name}, {characters:,} characters: {len(body) / 2**20:.2f} MB, taken in {taken:.2f} s"
            if instrumentor:
                line += f", replies made in {seconds_to_assemble(install, before):.1f} s"
            print(line, flush=True)


if __name__ == "__main__":
    main()
