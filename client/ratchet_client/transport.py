"""HTTP with a deadline, over connections that are kept open. Redirects are never followed."""

from __future__ import annotations

# A lookup would import this in a thread, and a fork at that moment would leave its import lock held.
import encodings.idna  # noqa: F401
import io
import json
import socket
import ssl
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import mktime_tz, parsedate_tz
from functools import partial
from http.client import HTTPConnection, HTTPResponse, HTTPSConnection
from typing import Any
from urllib.parse import quote, urlsplit

LARGEST_RESPONSE = 32 * 2**20
PIECE = 2**16
LONGEST_PROBLEM = 300
# A firewall may forget a connection that has been idle for longer, and tell neither end.
LONGEST_IDLE = 30


@dataclass(frozen=True)
class Response:
    # 0 if there was no answer.
    status: int
    # What went wrong, in words, for when the response is not the one that was wanted.
    problem: str
    # Empty unless it was a JSON object.
    body: dict[str, Any] = field(default_factory=dict)
    retry_after: float = 0

    @property
    def error_code(self) -> str:
        """Blank unless Ratchet itself refused, rather than a proxy."""
        return str(_error_in(self.body).get("code") or "")

    @property
    def is_refusal(self) -> bool:
        """Ratchet is up, and asking again would change nothing."""
        return bool(self.error_code) and 400 <= self.status < 500 and self.status not in (408, 429)


class Server:
    """Where Ratchet is, and the key for it."""

    def __init__(self, url: str, key: str) -> None:
        parts = urlsplit(str(url).strip())
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.username or parts.query:
            raise ValueError(
                "Give Ratchet's URL like https://ratchet.example.com, with no password or query."
            )
        self.host = parts.hostname
        self.port = parts.port or (443 if parts.scheme == "https" else 80)
        self.prefix = quote(parts.path.rstrip("/"), safe="/%")
        self.tls = ssl.create_default_context() if parts.scheme == "https" else None
        self.key = str(key or "").strip()

    def connection(self) -> HTTPConnection:
        if self.tls:
            return HTTPSConnection(self.host, self.port, context=self.tls)
        return HTTPConnection(self.host, self.port)

    def headers(self) -> dict[str, str]:
        headers = {"Content-Type": "application/json", "User-Agent": "ratchet-client"}
        # http.client would refuse any other key with an error that quotes it. Without one, Ratchet says what to do.
        if self.key.isascii() and self.key.isprintable():
            headers["Authorization"] = f"Bearer {self.key}"
        return headers

    def for_log(self, text: str) -> str:
        if self.key:
            text = text.replace(self.key, "[key]")
        return " ".join(text[:LONGEST_PROBLEM].split())


class Transport:
    def __init__(self, server: Server) -> None:
        self.server = server
        # Each with the time at which it was last used, the newest last.
        self.idle: deque[tuple[HTTPConnection, float]] = deque()

    def request(self, method: str, path: str, body: bytes | None, deadline: float) -> Response:
        """It never raises, and may send the request twice. Looking up and reaching the host can outlast the deadline."""
        try:
            kept = self._kept_connection()
            if kept:
                # The server may have closed it since.
                with suppress(ConnectionError, ssl.SSLError):
                    return self._exchange(kept, method, path, body, deadline)
            return self._exchange(self.server.connection(), method, path, body, deadline)
        except Exception as error:
            self.close_idle()
            where = f"{self.server.host}:{self.server.port}"
            return Response(
                0, self.server.for_log(f"No answer from {where} ({type(error).__name__}: {error}).")
            )

    def close_idle(self) -> None:
        with suppress(IndexError):
            while True:
                self.idle.pop()[0].close()

    def _kept_connection(self) -> HTTPConnection | None:
        with suppress(IndexError):
            while True:
                connection, used_at = self.idle.pop()
                if time.monotonic() - used_at < LONGEST_IDLE:
                    return connection
                connection.close()
        return None

    def _exchange(
        self, connection: HTTPConnection, method: str, path: str, body: bytes | None, deadline: float
    ) -> Response:
        try:
            if connection.sock is None:
                connection.timeout = _seconds_left(deadline)
                connection.connect()
            connection.sock.settimeout(_seconds_left(deadline))
            connection.response_class = partial(_TimedResponse, deadline=deadline)  # type: ignore[assignment]
            # A proxy that refuses a large body answers and hangs up before it has all been sent.
            with suppress(ConnectionError):
                connection.request(method, self.server.prefix + path, body, self.server.headers())
            with connection.getresponse() as response:
                data = _read(response)
                can_be_kept = response.isclosed() and not response.will_close
        except Exception:
            connection.close()
            raise
        if can_be_kept:
            self.idle.append((connection, time.monotonic()))
        else:
            connection.close()
        parsed = _json_object(data)
        problem = self.server.for_log(_problem(response, parsed))
        return Response(response.status, problem, parsed, _retry_after(response))


class _TimedResponse(HTTPResponse):
    def __init__(self, sock: socket.socket, *arguments: Any, deadline: float, **options: Any) -> None:
        super().__init__(sock, *arguments, **options)
        self.fp = io.BufferedReader(_TimedReader(sock, self.fp.detach(), deadline))


class _TimedReader(io.RawIOBase):
    """A socket's own timeout starts again with every byte, so a server that trickles would never reach it."""

    def __init__(self, sock: socket.socket, raw: io.RawIOBase, deadline: float) -> None:
        self.sock = sock
        self.raw = raw
        self.deadline = deadline

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int | None:
        self.sock.settimeout(_seconds_left(self.deadline))
        return self.raw.readinto(buffer)

    def close(self) -> None:
        self.raw.close()
        super().close()


def _seconds_left(deadline: float) -> float:
    seconds = deadline - time.monotonic()
    if seconds <= 0:
        raise TimeoutError("timed out")
    return seconds


def _read(response: HTTPResponse) -> bytes:
    """In pieces, since Python 3.9 allocates all that it is asked to read, however little has come."""
    data = bytearray()
    while len(data) < LARGEST_RESPONSE and (piece := response.read(PIECE)):
        data += piece
    return bytes(data)


def _json_object(data: bytes) -> dict[str, Any]:
    try:
        value = json.loads(data)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def _error_in(body: dict[str, Any]) -> dict[str, Any]:
    error = body.get("error")
    return error if isinstance(error, dict) else {}


def _problem(response: HTTPResponse, body: dict[str, Any]) -> str:
    message = _error_in(body).get("message")
    if message:
        return f"HTTP {response.status}: {message}"
    if 300 <= response.status < 400:
        target = response.getheader("Location")
        return f"HTTP {response.status}: redirects are not followed, so give the final URL. This one leads to {target}"
    return f"HTTP {response.status}, with a body that is not Ratchet's. Check the URL, RATCHET_HOSTS and any proxy."


def _retry_after(response: HTTPResponse) -> float:
    """In seconds. The header has those, or a date."""
    header = response.getheader("Retry-After", "")
    with suppress(ValueError):
        return max(0, float(header))
    with suppress(ValueError, OverflowError):
        date = parsedate_tz(header)
        if date:
            return max(0, mktime_tz(date) - time.time())
    return 0
