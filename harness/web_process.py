"""One web process: uvicorn, on the loop that also makes the model calls. It ends when its input closes."""

import asyncio
import logging
import os
import resource
import signal
import socket
import sys
import threading
from contextlib import suppress

import django
import uvicorn
import uvloop
from django.conf import settings
from django.core.signals import request_finished
from django.urls import get_resolver
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from harness.home import prefer_the_checkout

LARGEST_HEAD = 256 * 2**10
# Longer than the idle time of common proxies and clients, so that they, and not Ratchet, close a connection.
KEEP_ALIVE_SECONDS = 120
# After the last reply, for its record and those that wait before it.
SAVING_SECONDS = 10
OPEN_FILES = 65_536
ACCEPTED_AT_ONCE = 32


class Protocol(HttpToolsProtocol):
    """uvicorn's own puts no limit on the size of a request's head, or on the time that it takes."""

    # Bytes so far, or None while no head is being read.
    head_size: int | None = 0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._close_if_idle()

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        if self.head_size is None:
            return
        self.head_size += len(data)
        if self.head_size > LARGEST_HEAD:
            self.send_400_response(f"The headers are larger than the limit of {LARGEST_HEAD // 2**10} kB.")
        else:
            self._close_if_idle()

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self.head_size = 0

    def on_headers_complete(self) -> None:
        self.head_size = None
        super().on_headers_complete()

    def _close_if_idle(self) -> None:
        self.timeout_keep_alive_task = self.loop.call_later(
            KEEP_ALIVE_SECONDS, self.timeout_keep_alive_handler
        )


def make_server(grace_seconds: int) -> uvicorn.Server:
    from harness.asgi import Application

    config = uvicorn.Config(
        Application(),
        interface="asgi3",
        http=Protocol,
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=bool(settings.PUBLIC_URL.hostname),
        forwarded_allow_ips=os.environ.get("RATCHET_PROXY", "127.0.0.1"),
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=grace_seconds,
    )
    return uvicorn.Server(config)


async def serve(server: uvicorn.Server, listener: socket.socket) -> None:
    from harness.db_threads import writes

    # uvloop accepts one connection from each socket in a turn of the loop, and a busy turn can take 100 ms.
    await server.serve([listener, *(listener.dup() for _ in range(ACCEPTED_AT_ONCE - 1))])
    if server.server_state.tasks:
        # Those that outlasted the grace period were cancelled, and leave a record as they end.
        await asyncio.wait(server.server_state.tasks, timeout=1)
    await writes.flush_all(SAVING_SECONDS)
    writes.give_up_all()


def main(descriptor: int, grace_seconds: int) -> None:
    django.setup()
    from harness import gc_tuning
    from harness.llm import direct_transport, event_loop

    _allow_many_connections()
    server = make_server(grace_seconds)
    get_resolver().resolve("/healthz")  # Imports every view.
    direct_transport.load()
    gc_tuning.settle()
    request_finished.connect(gc_tuning.after_a_page)
    # A thread that holds the database's lock must not wait long behind the event loop.
    sys.setswitchinterval(0.001)

    def stop(*signalled: object) -> None:
        server.should_exit = True

    def stop_when_input_closes() -> None:
        os.read(sys.stdin.fileno(), 1)
        stop()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)
    threading.Thread(target=stop_when_input_closes, daemon=True).start()
    event_loop.start(uvloop.new_event_loop())
    event_loop.submit(_report_in())
    event_loop.run(serve(server, socket.socket(fileno=descriptor)))


async def _report_in() -> None:
    """`serve` replaces a process that falls silent. It may itself have been killed."""
    with suppress(BrokenPipeError):
        while True:
            os.write(sys.stdout.fileno(), b".")
            await asyncio.sleep(1)


def _allow_many_connections() -> None:
    """Each open call takes two files, and many systems start a process with 1,024 or fewer."""
    allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = OPEN_FILES if most == resource.RLIM_INFINITY else min(OPEN_FILES, most)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(allowed, wanted), most))


if __name__ == "__main__":
    prefer_the_checkout()
    try:
        main(*map(int, sys.argv[1:]))
    except Exception:
        logging.exception("A web process failed")
    finally:
        # Python would wait for any thread that is stuck on the database. Children, such as targets, go too.
        os.killpg(0, signal.SIGKILL)
