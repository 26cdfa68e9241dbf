"""A mock model that costs as little as it can, since it shares the cores with what is being measured."""

import asyncio
import json
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass

import uvloop
from aiohttp import web

USAGE = {"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 12}
CHUNK = b'data: {"id":"mock","object":"chat.completion.chunk","created":1,"model":"agent","choices":[%b]}\n\n'
PIECE = CHUNK % b'{"index":0,"delta":{"content":"@%.3f "}}'
END = CHUNK % b'{"index":0,"delta":{},"finish_reason":"stop"}' + b"data: [DONE]\n\n"


@dataclass
class Seen:
    """Since it was last asked. Times are Unix times."""

    first_at: float = 0
    last_at: float = 0
    accepted: int = 0
    refused: int = 0
    most_at_once: int = 0


class Bucket:
    """It holds a second's calls, and fills evenly."""

    def __init__(self, rate):
        self.rate, self.tokens, self.at = rate, rate, time.time()

    def admit(self, now):
        self.tokens, self.at = min(self.rate, self.tokens + (now - self.at) * self.rate), now
        if self.tokens < 1:
            return False
        self.tokens -= 1
        return True


class Window:
    """No more than `rate` in any one second."""

    def __init__(self, rate):
        self.times = deque([0] * rate, maxlen=rate)

    def admit(self, now):
        if now - self.times[0] < 1:
            return False
        self.times.append(now)
        return True


class Mock:
    def __init__(self, latency, limit):
        self.latency, self.limit = latency, limit
        self.seen, self.in_flight = Seen(), 0

    async def answer(self, request):
        if request.method != "POST":
            return web.Response(status=404)
        asked, now, seen = await request.json(), time.time(), self.seen
        seen.first_at, seen.last_at = seen.first_at or now, now
        if self.limit and not self.limit.admit(now):
            seen.refused += 1
            return web.json_response(
                {"error": {"message": "Slow down"}}, status=429, headers={"Retry-After": "1"}
            )
        seen.accepted += 1
        if asked.get("stream"):
            return await self.stream(request, int(asked["messages"][-1]["content"].split()[-1]))
        self.in_flight += 1
        seen.most_at_once = max(seen.most_at_once, self.in_flight)
        await asyncio.sleep(self.latency)
        self.in_flight -= 1
        message = {"role": "assistant", "content": asked["messages"][-1]["content"].split()[-1]}
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        head = {"id": "mock", "object": "chat.completion", "created": 1, "model": asked["model"]}
        return web.Response(
            text=json.dumps(head | {"choices": [choice], "usage": USAGE}), content_type="application/json"
        )

    async def stream(self, request, pieces):
        """Ten pieces a second, by the clock. Each holds the time at which it was sent."""
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        started = time.time()
        with suppress(ConnectionError):
            for n in range(pieces):
                await asyncio.sleep(started + n / 10 - time.time())
                await response.write(PIECE % time.time())
            await response.write(END)
        return response

    async def serve(self, connection):
        """Send the URL down the pipe, and then what has been seen whenever anything comes up it."""
        runner = web.ServerRunner(web.Server(self.answer, access_log=None))
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0, backlog=1024).start()
        connection.send(f"http://127.0.0.1:{runner.addresses[0][1]}/v1")
        while await asyncio.to_thread(connection.recv):
            connection.send(self.seen)
            self.seen = Seen()


def run(connection, latency, limit):
    uvloop.run(Mock(latency, limit).serve(connection))
