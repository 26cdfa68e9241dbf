"""Open the port, and keep web processes answering on it."""

import logging
import os
import select
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress

from django.conf import settings

from harness import metrics
from harness.errors import RatchetError
from harness.llm import event_loop

EVERY_ADDRESS = ("0.0.0.0", "::")
GRACE_SECONDS = 30
MOST_PROCESSES = 64
# Beyond the grace period: for a process to save its last records.
STOP_SECONDS = 15
# How long a process may take to be heard from at all, and how long it may be silent after that.
START_SECONDS = 180
SILENT_SECONDS = 20
BACKLOG = 2048

logger = logging.getLogger(__name__)


def listen(host: str, port: int) -> str:
    """Start a web server in the background of this process, and return its URL."""
    from harness import web_process

    listener = _bound(host, port)
    settings.ALLOWED_HOSTS.append(_allowed_host(host))
    event_loop.submit(web_process.serve(web_process.make_server(GRACE_SECONDS), listener))
    return _url(host, listener)


class WebProcesses:
    """They share one socket, which stays open while any of them is replaced."""

    def __init__(self, host: str, port: int, count: int = 1, grace_seconds: int = GRACE_SECONDS) -> None:
        if not 1 <= count <= MOST_PROCESSES:
            raise RatchetError(f"--processes takes a number from 1 to {MOST_PROCESSES}.")
        if not 0 <= grace_seconds <= 3600:
            raise RatchetError("--grace takes a number of seconds from 0 to 3,600.")
        self.listener = _bound(host, port)
        self.url = _url(host, self.listener)
        self.hosts = f"{os.environ.get('RATCHET_HOSTS', '')} {_allowed_host(host)}"
        self.grace_seconds = grace_seconds
        self.keepers = [threading.Thread(target=self._keep_one, daemon=True) for _ in range(count)]
        self.running: set[subprocess.Popen[bytes]] = set()
        self.lock = threading.Lock()
        self.stop_by: float | None = None

    def __enter__(self) -> "WebProcesses":
        for keeper in self.keepers:
            keeper.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.ask_to_stop()
        assert self.stop_by
        try:
            for keeper in self.keepers:
                keeper.join(self.stop_by - time.monotonic())
        finally:
            for process in list(self.running):
                _kill_group(process)

    def ask_to_stop(self) -> None:
        """New connections are refused from now on. Open ones get the grace period."""
        with self.lock:
            self.stop_by = self.stop_by or time.monotonic() + self.grace_seconds + STOP_SECONDS
            self.listener.close()
            for process in list(self.running):
                assert process.stdin
                process.stdin.close()

    def _keep_one(self) -> None:
        while process := self._start_one():
            started = time.monotonic()
            self._watch(process)
            _kill_group(process)
            process.wait()
            self.running.discard(process)
            if not self.stop_by:
                metrics.forget(process.pid)
                logger.warning("Web process %s ended or froze. Starting another.", process.pid)
                # One that cannot start is not tried again and again without a pause.
                time.sleep(max(0, started + 2 - time.monotonic()))

    def _watch(self, process: subprocess.Popen[bytes]) -> None:
        """Return when it has ended or frozen. Its event loop writes to its output every second."""
        assert process.stdout
        give_up = time.monotonic() + START_SECONDS
        has_started = False
        while process.poll() is None and time.monotonic() < give_up:
            if select.select([process.stdout], [], [], 1)[0]:
                if not os.read(process.stdout.fileno(), 4096):
                    return
                has_started = True
                give_up = time.monotonic() + SILENT_SECONDS
            elif self.stop_by and not has_started:
                return

    def _start_one(self) -> subprocess.Popen[bytes] | None:
        with self.lock:
            if self.stop_by:
                return None
            descriptor = self.listener.fileno()
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", "harness.web_process", str(descriptor), str(self.grace_seconds)],
                env=os.environ | {"RATCHET_HOSTS": self.hosts},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                pass_fds=[descriptor],
                # Its own group, so that Ctrl-C reaches it only by way of this process.
                start_new_session=True,
            )
            self.running.add(process)
            return process


def _kill_group(process: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)


def _bound(host: str, port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise RatchetError("The port must be between 0 and 65535.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=BACKLOG)
    except (OSError, TypeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (while attempting")[0]
        raise RatchetError(
            f"Cannot listen on {_in_a_url(host)}:{port}: {cause}. Choose another with --port "
            "or --host (with make: make run ARGS='--port 8001')."
        ) from None


def _in_a_url(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def _allowed_host(host: str) -> str:
    return "*" if host in EVERY_ADDRESS else _in_a_url(host)


def _url(host: str, listener: socket.socket) -> str:
    public_url = settings.PUBLIC_URL.geturl().rstrip("/")
    if public_url:
        return public_url
    name = "127.0.0.1" if host in EVERY_ADDRESS else _in_a_url(host)
    return f"http://{name}:{listener.getsockname()[1]}"
