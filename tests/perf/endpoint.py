"""The API under load, beside LiteLLM's proxy. Run: python -m tests.perf.endpoint [added calls reports streams]

With LITELLM set to the `litellm` command of an environment that has `litellm[proxy]`, that is measured too.
PROCESSES is the number of web processes that each gets (default 2). With TRIAL set, two versions share the traffic.
"""

import asyncio
import itertools
import json
import os
import re
import resource
import socket
import sqlite3
import subprocess
import sys
import time
from collections import Counter
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from statistics import median, quantiles
from typing import Any
from urllib.parse import urlsplit

import aiohttp
import psutil
import uvloop

from tests.perf.common import memory, scratch

PROCESSES = os.environ.get("PROCESSES", "2")
CLIENTS, SECONDS = 64, 15
STREAMS, PIECES, RAMP_SECONDS = 1000, 200, 4
numbers = itertools.count()


@dataclass
class Server:
    name: str
    url: str
    key: str
    process: Any = None

    def post(self, session, path, body):
        headers = {"Authorization": f"Bearer {self.key}", "Content-Type": "application/json"}
        return session.post(self.url + path, data=json.dumps(body), headers=headers)


def chat(text="Hello", **more):
    body = {"model": "router", "messages": [{"role": "user", "content": text}], "user": f"u{next(numbers)}"}
    return "/v1/chat/completions", body | more


def report():
    n = next(numbers)
    body = {"id": f"r{n}", "conversation": f"c{n // 2}", "version": 1, "message": "Hello", "reply": "Hi"}
    return "/api/agents/router/replies", body


async def milliseconds(request):
    started = time.perf_counter()
    async with request as response:
        assert response.ok, await response.text()
        await response.read()
    return 1000 * (time.perf_counter() - started)


async def added(session, mock, servers, install):
    """One call at a time, taking turns, so that a slow moment of the machine falls on all alike."""
    times = {server.name: [] for server in (mock, *servers)}
    for _ in range(600):
        for server in (mock, *servers):
            times[server.name].append(await milliseconds(server.post(session, *chat())))
    for server in servers:
        gaps = [ours - direct for ours, direct in zip(times[server.name], times[mock.name], strict=True)][
            100:
        ]
        print(
            f"{server.name} adds {median(gaps):.1f} ms at the median, {quantiles(gaps, n=20)[-1]:.1f} at the 95th"
        )


async def flood(server, request):
    """Return how many were answered, and in how many seconds. The clients are bare, since they share the cores."""
    address = urlsplit(server.url)
    headers = (
        f"Host: {address.netloc}\r\nAuthorization: Bearer {server.key}\r\nContent-Type: application/json"
    )

    async def client():
        reader, writer = await asyncio.open_connection(address.hostname, address.port)
        done = 0
        while time.perf_counter() < started + SECONDS:
            path, body = request()
            data = json.dumps(body)
            writer.write(
                f"POST {path} HTTP/1.1\r\n{headers}\r\nContent-Length: {len(data)}\r\n\r\n{data}".encode()
            )
            head = await reader.readuntil(b"\r\n\r\n")
            answer = await reader.readexactly(int(re.search(rb"(?i)content-length: (\d+)", head)[1]))
            assert head.startswith(b"HTTP/1.1 20"), answer
            done += 1
        writer.close()
        return done

    started = time.perf_counter()
    done = sum(await asyncio.gather(*(client() for _ in range(CLIENTS))))
    return done, time.perf_counter() - started


def stored(install):
    with closing(sqlite3.connect(install.folder / "home/ratchet.sqlite3")) as database:
        return database.execute("select count(*) from agents_reply").fetchone()[0]


async def flood_and_store(install, server, request, what):
    """The clock runs until the last one is in the database."""
    before = stored(install)
    done, seconds = await flood(server, request)
    ended = time.perf_counter()
    while stored(install) - before < done and time.perf_counter() < ended + 30:
        await asyncio.sleep(0.05)
    seconds += time.perf_counter() - ended
    print(f"Ratchet: {done / seconds:,.0f} {what} a second; {stored(install) - before:,} of {done:,} stored")


async def calls(session, mock, servers, install):
    await flood_and_store(install, servers[0], chat, "calls")
    for peer in servers[1:]:
        done, seconds = await flood(peer, chat)
        print(f"{peer.name}: {done / seconds:,.0f} calls a second, and it stores none")


async def reports(session, mock, servers, install):
    await flood_and_store(install, servers[0], report, "reports")


async def streams(session, mock, servers, install):
    for server in servers:
        paths = ["/healthz", "/", "/agents/router/", "/agents/router/live/", "/agents/router/replies/"]
        await streams_of(session, server, paths if server is servers[0] else ["/health/liveliness"])


async def streams_of(session, server, paths):
    delays, waits, sizes, open_now = [], {path: [] for path in paths}, [], set()

    async def stream(n):
        await asyncio.sleep(RAMP_SECONDS * n / STREAMS)
        body = bytearray()
        with suppress(aiohttp.ClientError, TimeoutError):
            async with server.post(session, *chat(f"Stream {PIECES}", stream=True)) as response:
                open_now.add(n)
                while data := await response.content.readany():
                    body += data
                    if n % 50 == 0:
                        delays.extend(time.time() - float(sent) for sent in re.findall(rb"@([\d.]+) ", data))
        open_now.discard(n)
        return body.count(b'"@') == PIECES and b"[DONE]" in body

    all_streams = asyncio.gather(*map(stream, range(STREAMS)))
    most_open, failures = 0, Counter()
    for path in itertools.cycle(paths):
        if all_streams.done():
            break
        try:
            waits[path].append(await milliseconds(session.get(server.url + path, allow_redirects=False)))
        except aiohttp.ClientError:
            failures[path] += 1
        most_open = max(most_open, len(open_now))
        if path == paths[0]:
            sizes.append(sum(await asyncio.to_thread(memory, server.process)))
        await asyncio.sleep(0.25)
    print(
        f"{server.name}: {sum(all_streams.result()):,} of {STREAMS:,} streams whole, {most_open:,} open at once, "
        f"{max(sizes):.0f} MB. A piece is {1000 * median(delays):.0f} ms late at the median, "
        f"and at most {1000 * max(delays):.0f}"
    )
    for path, times in waits.items():
        print(
            f"    {path}: {median(times):.0f} ms at the median, at most {max(times):.0f}, {failures[path]} failed"
        )


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def litellm_proxy(folder):
    if "LITELLM" not in os.environ:
        yield []
        return
    route = {"model": "openai/agent", "api_base": os.environ["OPENAI_BASE_URL"], "api_key": "none"}
    config = {"model_list": [{"model_name": "router", "litellm_params": route}]}
    (folder / "proxy.yaml").write_text(json.dumps(config))
    port, key = free_port(), f"sk-{os.urandom(16).hex()}"
    flags = f"--config proxy.yaml --host 127.0.0.1 --port {port} --num_workers {PROCESSES}".split()
    quiet = {"LITELLM_OFFLINE_MODE": "true", "LITELLM_LOCAL_MODEL_COST_MAP": "True", "LITELLM_LOG": "ERROR"}
    process = subprocess.Popen(
        [os.environ["LITELLM"], *flags],
        cwd=folder,
        env=os.environ | quiet | {"LITELLM_MASTER_KEY": key},
        stdout=subprocess.DEVNULL,
    )
    try:
        yield [Server("LiteLLM", f"http://127.0.0.1:{port}", key, process)]
    finally:
        for child in psutil.Process(process.pid).children(recursive=True):
            child.kill()
        process.kill()


async def wait_until_up(session, server):
    for _ in range(240):
        with suppress(aiohttp.ClientError):
            return await milliseconds(server.post(session, *chat()))
        await asyncio.sleep(0.5)
    raise TimeoutError(server.name)


async def measure(names, servers, install, cookie):
    mock = Server("The mock", os.environ["OPENAI_BASE_URL"].removesuffix("/v1"), "none")
    async with aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0), headers={"Cookie": cookie}
    ) as session:
        for server in servers:
            await wait_until_up(session, server)
        await asyncio.sleep(5)  # For the workers to start.
        async with session.get(f"{servers[0].url}/", allow_redirects=False) as home:
            assert home.status == 200, "Not signed in"
        for name in names:
            await globals()[name](session, mock, servers, install)


SET_UP = """
from django.contrib.auth.models import User
from django.test import Client
client = Client()
client.force_login(User.objects.create_superuser("owner"))
open("cookie", "w").write(client.cookies.output(attrs=[], header="").strip())
settings = Agent.objects.get().settings
settings.requests_per_second = 100_000
settings.store()
"""
ON_TRIAL = """
from agents.live import traffic
agent = Agent.objects.get()
agent.save_edit(agent.current, agent.current.files | {"AGENTS.md": "Route it well."}, "owner")
traffic.reweight(agent, {1: 1, 2: 1}, "owner")
"""

if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_NOFILE, (8192, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    with scratch() as (install, _), litellm_proxy(install.folder) as peers:
        install.add_router()
        install.shell(SET_UP + (ON_TRIAL if "TRIAL" in os.environ else ""))
        key = install.run("create_key", "router")["key"]
        install.serve("--processes", PROCESSES, has_owner=True)
        ratchet = Server("Ratchet", install.url, key, install.server)
        names = sys.argv[1:] or ["added", "streams", "calls", "reports"]
        uvloop.run(measure(names, [ratchet, *peers], install, (install.folder / "cookie").read_text()))
