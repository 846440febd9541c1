"""A loopback web server for tools to reach, and a stand-in resolver that knows no other machine."""

import socket
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest


@dataclass
class Received:
    method: str
    target: str
    headers: Message
    body: str


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode(errors="surrogateescape")
        received = Received(self.command, self.path, self.headers, body)
        self.server.requests.append(received)
        status, headers, content = self.server.pages.get(urlsplit(self.path).path, (200, {}, "ok"))
        content = content(received) if callable(content) else content
        if content is None:
            return
        self.send_response(status)
        for name, value in {"Content-Type": "text/plain", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content.encode() if isinstance(content, str) else content)

    do_GET = do_POST = do_PUT = do_DELETE = answer

    def log_message(self, *_):
        pass


class Website(ThreadingHTTPServer):
    """Records `requests`, and answers "ok" on every path that was not given a page."""

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.scheme = "https" if tls else "http"
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.port = self.server_port
        self.requests = []
        self.pages = {}

    def serve(self, path, content="", status=200, **headers):
        """`content` may be a function of the request. If that gives None, the connection is dropped."""
        self.pages[path] = (status, {name.replace("_", "-"): value for name, value in headers.items()}, content)

    def url(self, path="/", host="api.test"):
        return f"{self.scheme}://{host}:{self.port}{path}"

    @contextmanager
    def running(self):
        with self:
            threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
            yield self
            self.shutdown()


@pytest.fixture
def website(monkeypatch):
    """Every name under .test leads to it. Any other name, loopback apart, does not resolve."""
    resolve = socket.getaddrinfo

    def stand_in(host, port, *arguments, **options):
        host = host.decode() if isinstance(host, bytes) else host
        if host.endswith(".test") or host in ("localhost", "127.0.0.1"):
            return resolve("127.0.0.1", port, type=socket.SOCK_STREAM)
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")

    monkeypatch.setattr(socket, "getaddrinfo", stand_in)
    with Website().running() as server:
        yield server
