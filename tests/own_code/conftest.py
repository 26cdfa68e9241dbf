import json
import sys
import textwrap
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from agents import connections
from benchmarks.cases import scoring
from harness.programs import kept
from harness.programs.program import Program

# Each call adds a line to calls.jsonl, beside the file.
LOGGING = """
import json, os, sys, time
def log(given):
    with open("calls.jsonl", "a") as file:
        file.write(json.dumps(given) + "\\n")
"""


class Code:
    """A user's file, run by the real child processes."""

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()

    def write(self, source, function="run", **options):
        path = self.folder / "app.py"
        path.write_text(LOGGING + textwrap.dedent(source))
        return Program(address=f"{path}:{function}", **{"python": sys.executable} | options).as_function()

    def as_target(self, agent, source, **options):
        connections.set_target(agent, self.write(source, **options), "ada")

    def as_scorer(self, benchmark, source, **options):
        scoring.set_scorer(benchmark, self.write(source, "score", **options), "ada")

    @property
    def calls(self):
        path = self.folder / "calls.jsonl"
        return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


@pytest.fixture
def app(tmp_path):
    yield Code(tmp_path / "app")
    kept.release()


@pytest.fixture
def scorer(tmp_path):
    yield Code(tmp_path / "scorer")
    kept.release()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        given = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.received.append((given, self.headers))
        status, answer = self.server.answer(given)
        if status is None:
            return
        self.send_response(status)
        self.send_header("Content-Type", "text/plain" if isinstance(answer, str) else "application/json")
        self.end_headers()
        self.wfile.write((answer if isinstance(answer, str) else json.dumps(answer)).encode())

    def log_message(self, *args):
        pass


class Service(ThreadingHTTPServer):
    request_queue_size = 64


@pytest.fixture
def service():
    """A user's app behind a URL. Set `answer` to a function that returns a status and a body."""
    server = Service(("127.0.0.1", 0), Handler)
    server.url = f"http://127.0.0.1:{server.server_port}/run"
    server.received = []
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()
    kept.release()
