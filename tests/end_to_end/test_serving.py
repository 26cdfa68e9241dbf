"""`serve` as it is run in production: stopped, killed, on a full disk, and called by openai-agents."""

import json
import os
import resource
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import httpx
import openai
import psutil
import pytest

from agents.models import ApiKey, Reply
from tests.helpers import calling, eventually, needs, results_in
from tests.kills import family, kill, web_processes
from tests.scripted import Reply as Scripted

HI = [{"role": "user", "content": "Hi"}]


def connect(install, agent, *arguments):
    install.serve(*arguments, has_owner=True)
    return openai.OpenAI(base_url=f"{install.url}/v1", api_key=ApiKey.issue(agent)[1], max_retries=0)


def chat(client, **more):
    return client.chat.completions.create(model="router", messages=HI, **more)


def is_refused(client):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", client.base_url.port)) != 0


def test_on_sigterm_a_stream_finishes_within_the_grace_period_and_a_longer_one_is_kept_as_cut(
    shared, agent, model
):
    client = connect(shared, agent, "--grace", 8)
    model.script(
        "agent", Scripted("a b c d", seconds_per_byte=0.002), Scripted("word " * 500, seconds_per_byte=0.001)
    )
    short, long = chat(client, stream=True), chat(client, stream=True)
    processes = family(shared)
    shared.server.send_signal(signal.SIGTERM)
    eventually(lambda: is_refused(client), 5)
    assert "".join(chunk.choices[0].delta.content or "" for chunk in short) == "a b c d"
    with pytest.raises(openai.APIError, match="was stopped"):
        list(long)
    assert shared.server.wait(30) == 0 and not psutil.wait_procs(processes, 10)[1]
    whole, cut = Reply.objects.order_by("pk")
    assert (whole.text, cut.state, cut.text[:4]) == (
        "a b c d",
        "failed",
        "word",
    ) and "was stopped" in cut.note


def test_processes_share_the_port_their_counters_outlive_them_and_they_end_with_serve(shared, agent, model):
    shared.env |= {
        "RATCHET_METRICS_KEY": "for-the-scraper",
        "RATCHET_LOG_FORMAT": "json",
        "RATCHET_LOG_LEVEL": "info",
    }
    shared.server = shared.start("serve", "--port", 0, "--processes", 2)
    shared.url = json.loads(shared.server.stdout.readline())["message"].split()[4]
    client = openai.OpenAI(base_url=f"{shared.url}/v1", api_key=ApiKey.issue(agent)[1])
    with ThreadPoolExecutor(5) as pool:
        list(pool.map(lambda _: chat(client), range(20)))
    first = web_processes(shared)
    assert len(first) == 2
    kill(*first)
    chat(client)
    scraped = httpx.get(
        f"{shared.url}/metrics", headers={"Authorization": "Bearer for-the-scraper"}, timeout=60
    ).text
    assert 'ratchet_calls_total{agent="router",outcome="answered",version="1"} 21.0' in scraped

    processes = family(shared)
    shared.server.terminate()
    log = [json.loads(line) for line in shared.server.communicate(timeout=60)[1].splitlines()]
    assert sum(entry.get("route") == "chat_completions" and entry["status"] == 200 for entry in log) == 21
    assert sum("Starting another" in entry["message"] for entry in log) == 2
    assert not psutil.wait_procs(processes, 10)[1]


def test_a_full_disk_fails_no_reply_and_acknowledges_no_report(shared, agent, model):
    client = connect(shared, agent)
    chat(client), eventually(Reply.objects.exists)
    (web,) = web_processes(shared)
    web.rlimit(psutil.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
    assert [chat(client, user=str(n)).choices[0].finish_reason for n in range(10)] == ["stop"] * 10
    report = {"conversation": "c", "version": 1, "message": "Hi", "reply": "Hello"}
    headers = {"Authorization": f"Bearer {client.api_key}"}
    assert (
        httpx.post(f"{shared.url}/api/agents/router/replies", json=report, headers=headers).status_code == 503
    )
    assert Reply.objects.count() == 1
    web.rlimit(psutil.RLIMIT_FSIZE, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))
    eventually(lambda: Reply.objects.count() == 11, 20)


APP = """
import asyncio, json
from agents import Agent, Runner, function_tool, set_tracing_disabled

set_tracing_disabled(True)

@function_tool
def weather(city: str) -> str:
    return f"cold in {city}"

async def main():
    agent = Agent(name="Helper", model="router", instructions="Be brief.", tools=[weather])
    whole = await Runner.run(agent, "Weather?")
    streamed = Runner.run_streamed(agent, "Weather?")
    events = [event.data async for event in streamed.stream_events() if event.type == "raw_response_event"]
    pieces = "".join(event.delta for event in events if event.type == "response.output_text.delta")
    chained = await Runner.run(agent, "And now?", previous_response_id=whole.last_response_id)
    print(json.dumps([whole.final_output, streamed.final_output, pieces, chained.final_output]))

asyncio.run(main())
"""


def test_openai_agents_works_with_only_its_base_url_and_key_changed(shared, agent, model, tmp_path):
    python = needs(
        os.environ.get("RATCHET_TEST_AGENTS_PYTHON"), "openai-agents, in RATCHET_TEST_AGENTS_PYTHON,"
    )
    client = connect(shared, agent)
    asks = calling(("weather", {"city": "Oslo"}))
    asks.extra = {"reasoning_content": "Look it up."}
    model.script(
        "agent", lambda r: asks if r.last == "Weather?" else f"{len(r['messages'])}: {results_in(r)[0]}"
    )
    env = os.environ | {"OPENAI_BASE_URL": str(client.base_url), "OPENAI_API_KEY": client.api_key}
    ran = subprocess.run(
        [python, "-I", "-c", APP], env=env, cwd=tmp_path, capture_output=True, text=True, timeout=120
    )
    assert ran.returncode == 0, ran.stderr
    assert json.loads(ran.stdout) == ["4: cold in Oslo"] * 3 + ["6: cold in Oslo"]
    assert {request.system for request in model.requests} == {"Route the ticket.\n\nBe brief."}
    assert model.requests[1]["messages"][2]["reasoning_content"] == "Look it up."


def test_a_web_process_that_freezes_is_replaced(shared, agent, model):
    client = connect(shared, agent)
    chat(client)
    (frozen,) = web_processes(shared)
    frozen.suspend()
    assert httpx.get(f"{shared.url}/healthz?only=web", timeout=60).is_success
    assert not frozen.is_running()
