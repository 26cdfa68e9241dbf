"""A proxy on loopback before the real server. A test sets its `fault`, which is given each request in its place."""

import threading
from contextlib import closing, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        fault = self.server.fault or forward
        self.server.requests.append(self.path)
        with suppress(OSError):
            fault(self)

    do_POST = do_GET

    def ask_ratchet(self):
        with closing(HTTPConnection("127.0.0.1", self.server.ratchet_port)) as connection:
            connection.request(self.command, self.path, self.body, dict(self.headers))
            response = connection.getresponse()
            return response.status, response.read()

    def answer(self, status, body=b"", headers=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


class Proxy(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, ratchet_port, key):
        super().__init__(("127.0.0.1", 0), Handler)
        self.ratchet_port = ratchet_port
        self.key = key
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.fault = None
        self.requests = []
        self.closed = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.closed.set()
        self.shutdown()
        self.server_close()


def forward(request):
    request.answer(*request.ask_ratchet())


def answering(status, body=b"<html>Sorry</html>", headers=None):
    return lambda request: request.answer(status, body, headers)


def hang(request):
    request.server.closed.wait()


def hang_up(request):
    request.close_connection = True


def trickling(start):
    def trickle(request):
        request.wfile.write(start)
        while not request.server.closed.wait(0.02):
            request.wfile.write(b"x")

    return trickle
