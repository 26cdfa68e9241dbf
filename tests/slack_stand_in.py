"""Enough of Slack, on loopback, for slack-bolt: three Web API methods and a Socket Mode connection."""

import asyncio
import itertools
import threading

from aiohttp import web

from tests.helpers import closed_port, eventually


class Slack:
    def __init__(self):
        self.port, self.socket, self.log, self.ids = closed_port(), None, [], itertools.count(100)
        self.url = f"http://127.0.0.1:{self.port}/api/"
        self.loop = asyncio.new_event_loop()
        threading.Thread(target=self.loop.run_forever, daemon=True).start()
        self.call(self.listen())

    def call(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self.loop).result(30)

    async def listen(self):
        app = web.Application()
        app.add_routes([web.post("/api/{method}", self.method), web.get("/socket", self.connect)])
        self.runner = web.AppRunner(app, shutdown_timeout=0.1)
        await self.runner.setup()
        await web.TCPSite(self.runner, "127.0.0.1", self.port).start()

    async def method(self, request):
        answer = {
            "user_id": "UBOT",
            "bot_id": "BBOT",
            "team_id": "T1",
            "url": f"ws://127.0.0.1:{self.port}/socket?ticket=1",
        }
        if request.match_info["method"] == "chat.postMessage":
            blocks = (await request.json()).get("blocks", [])
            if sum(block["text"].count("# ") for block in blocks) > 50:
                return web.json_response({"ok": False, "error": "invalid_blocks"})
            answer = {"ts": f"{next(self.ids)}.0"}
            self.log.append(await request.json() | answer)
        return web.json_response({"ok": True} | answer)

    async def connect(self, request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_json({"type": "hello"})
        self.socket = socket
        async for message in socket:
            self.log.append(message.json())
        return socket

    def send(self, **event):
        """Deliver an event, and wait for its acknowledgement."""
        envelope = f"envelope-{next(self.ids)}"
        payload = {
            "type": "event_callback",
            "team_id": "T1",
            "event_id": envelope,
            "event": {"user": "U1"} | event,
        }
        self.call(
            eventually(lambda: self.socket).send_json(
                {"type": "events_api", "envelope_id": envelope, "payload": payload}
            )
        )
        eventually(lambda: {"envelope_id": envelope} in self.log)

    def posts(self, count):
        return eventually(
            lambda: len(found := [entry for entry in self.log if "text" in entry]) >= count and found
        )

    def close(self):
        self.call(self.runner.cleanup())
        self.loop.call_soon_threadsafe(self.loop.stop)
