"""A scripted model server on loopback that speaks all four wire formats, and refuses what strict ones refuse.

    def test_it(model_server):
        model_server.script(Say("Over to you.", handoff("flight")), Say(call("search", city="Oslo")), "Booked.")
        name = model_server.connect()        # a Connection row; gives "mock/test-model". Or, without Django:
        model = build(model_server.setup())  # both take provider="ollama", "anthropic" or "azure" (Responses)
        ...                                  # for another process: env=model_server.environment(), "openai/test-model"
        assert "You book" in model_server.requests[1].system

Call k gets step k. A step is a string (a plain reply), `Say`, `Fail`, `Raw`, or a function from the `Seen` request to
one of these. `model_server.answer(function)` serves every call that the script does not, however many come at once.
With neither, a call gets a 400. `Say` is written in whichever mode the request asks for.

    gate = Gate()                            # Say(..., gate=gate) is silent, and Say(..., pause=gate) stops
    gate.wait_for_caller(); gate.release()   # after its text, until the gate is released
    model_server.wait_for_requests(3)        # both waits block: from async code, use asyncio.to_thread

Set `tools = False` for a model that has none (llama.cpp ignores them, Ollama refuses), `schemas = False` to refuse
those too, `keeps_connections = False` to drop each one after a reply with no warning, as llama.cpp does,
`window` for a context size in tokens of four bytes, `key` to demand one, and `models` for its list.
"""

import json
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from swarmstudio.providers import ModelSetup
from tests.support import model_wire
from tests.support.model_wire import Seen

MODEL = "test-model"
PATIENCE = 60
_used_ports = set()


@dataclass
class Call:
    name: str
    arguments: dict | str  # a string is sent as it is, broken or not


def call(name, /, **arguments):
    return Call(name, arguments)


def handoff(to, message="Your turn.", **context):
    """`to` is the name as the tool has it: transfer_to_<to>."""
    return Call(f"transfer_to_{to}", {"message": message, **context})


def delegate(to, task="Do your part."):
    return Call(f"ask_{to}", {"task": task})


class Gate:
    def __init__(self):
        self.reached = threading.Event()
        self.released = threading.Event()

    def release(self):
        self.released.set()

    def wait_for_caller(self):
        assert self.reached.wait(PATIENCE), "no call reached the gate"


class Say:
    """A reply of text and calls. `delay` is seconds of silence first, `pace` seconds between words."""

    def __init__(self, *parts, reasoning="", finish=None, usage=(10, 5), delay=0, pace=0, gate=None, pause=None):
        self.text = "".join(part for part in parts if isinstance(part, str))
        self.calls = [part for part in parts if isinstance(part, Call)]
        self.reasoning, self.finish, self.usage = reasoning, finish, usage
        self.delay, self.pace, self.gate, self.pause = delay, pace, gate, pause


@dataclass
class Fail:
    status: int
    message: str = "scripted failure"
    code: str | None = None
    headers: dict = field(default_factory=dict)


class Raw:
    """Exact chunks: a dict is framed for the wire, bytes go as they are, a Gate waits. `drop` cuts the connection."""

    def __init__(self, *chunks, drop=False, status=200, content_type=None, headers=None):
        self.chunks, self.drop, self.status = chunks, drop, status
        self.content_type, self.headers = content_type, headers or {}


class ModelServer:
    def __init__(self):
        self.tools = self.schemas = self.keeps_connections = True
        self.vision = True  # only Ollama's metadata says so
        self.window = self.key = None
        self.models = [MODEL]
        self.version, self.loaded_window = "0.24.0", 8192  # Ollama's; None while its model is not loaded
        self.about = {"max_tokens": 64_000}  # what Anthropic says of the model
        self.pull = Raw({"status": "pulling manifest"}, {"status": "success"})
        self.requests = []  # the calls of a model, as Seen
        self.lookups = []  # every other request
        self.rejected = []  # why a request was malformed; the fixture fails the test if there is any
        self.active = self.most_at_once = 0
        self.changed = threading.Condition()
        self.closed = threading.Event()
        self._steps = []
        self._answer = lambda seen: Fail(400, "the script has no more steps")
        self._http = _listen()
        self._http.owner = self
        self.root = f"http://127.0.0.1:{self._http.server_port}"
        self.url = f"{self.root}/v1"
        threading.Thread(target=self._http.serve_forever, args=(0.02,), daemon=True).start()

    def script(self, *steps):
        self._steps = list(steps)

    def answer(self, function):
        self._answer = function

    def wait_for_requests(self, count):
        with self.changed:
            assert self.changed.wait_for(lambda: len(self.requests) >= count, PATIENCE), f"{len(self.requests)} came"

    def setup(self, provider="openai", **fields):
        url = self.url if provider in ("openai", "azure") else self.root
        usual = {"connection": "mock", "provider": provider, "url": url, "model": MODEL, "key": self.key or ""}
        return ModelSetup(**usual | fields)

    def connect(self, name="mock", provider="openai", max_calls=None, price=None, default=False):
        """Store a connection to this server. `price` is (input, output) in dollars for a million tokens."""
        from designer.connections.models import Connection, DefaultModel
        from swarmstudio import vault

        connection = Connection.objects.create(
            name=name,
            preset="other" if provider == "openai" else provider,
            provider=provider,
            url=self.setup(provider).url,
            sealed_key=vault.seal(self.key) if self.key else "",
            max_calls=max_calls,
            listed=self.models,
        )
        if price:
            connection.prices.create(input=price[0], output=price[1])
        if default:
            DefaultModel.objects.update_or_create(user=None, defaults={"name": f"{name}/{MODEL}"})
        return f"{name}/{MODEL}"

    def environment(self):
        """Gives a process the models openai/test-model and ollama/test-model."""
        return {"OPENAI_BASE_URL": self.url, "OPENAI_API_KEY": self.key or "test-key", "OLLAMA_HOST": self.root}

    def close(self):
        if not self.closed.is_set():
            self.closed.set()
            self._http.shutdown()
            self._http.server_close()

    def step_for(self, seen):
        with self.changed:
            self.requests.append(seen)
            self.changed.notify_all()
            if problem := model_wire.malformed(seen):
                self.rejected.append(problem)
                return Fail(400, problem)
            step = self._refusal(seen) or (self._steps.pop(0) if self._steps else self._answer)
        step = step(seen) if callable(step) else step
        return Say(step) if isinstance(step, str) else step

    def _refusal(self, seen):
        if not self.tools and seen.ollama and "tools" in seen.body:
            return Fail(400, f"{seen.body['model']} does not support tools")
        if not self.schemas and seen.schema is not None:
            return Fail(400, "format is not supported" if seen.ollama else "This response_format type is unavailable")
        if self.window and len(json.dumps(seen.messages)) // 4 > self.window:
            return Fail(400, "the input length exceeds the context length")
        return None

    def metadata(self, path):
        capabilities = ["completion", *["tools"] * self.tools, *["vision"] * self.vision]
        about = {"llama.context_length": self.window} if self.window else {}
        loaded = {"context_length": self.window or self.loaded_window}
        props = {"default_generation_settings": {"n_ctx": self.window}, "chat_template_caps": {"supports_tools": False}}
        return {
            "/v1/models": {"object": "list", "data": [{"id": name, "object": "model"} for name in self.models]},
            "/api/tags": {"models": [{"name": name, "model": name} for name in self.models]},
            "/api/version": {"version": self.version},
            "/api/ps": {"models": [loaded | {"model": name} for name in self.models if self.loaded_window]},
            f"/v1/models/{MODEL}": {"id": MODEL, "max_input_tokens": self.window, **self.about},
            "/api/show": {"capabilities": capabilities, "model_info": about},
            "/props": None if self.tools else props,
        }.get(path)


class _Listener(ThreadingHTTPServer):
    request_queue_size = 1024


def _listen():
    # What a process learns of a model goes by its address, so no two servers of one test run share a port.
    while (listener := _Listener(("127.0.0.1", 0), _Handler)).server_port in _used_ports:
        listener.server_close()
    _used_ports.add(listener.server_port)
    return listener


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *args):
        pass

    def handle(self):
        try:
            super().handle()
        except ConnectionError:
            self.close_connection = True

    def do_POST(self):
        owner = self.server.owner
        content = self.rfile.read(int(self.headers.get("content-length", 0)))
        if owner.closed.is_set():
            raise ConnectionAbortedError
        headers = {name.lower(): value for name, value in self.headers.items()}
        seen = Seen(self.path.partition("?")[0], headers, json.loads(content or "{}"))
        given = headers.get("x-api-key" if "anthropic-version" in headers else "authorization", "")
        if owner.key and given != (owner.key if "anthropic-version" in headers else f"Bearer {owner.key}"):
            owner.lookups.append(seen)
            self._send(seen, Fail(401, f"Incorrect API key provided: {given.removeprefix('Bearer ')}"))
        elif seen.path in ("/v1/chat/completions", "/api/chat", "/v1/responses", "/v1/messages"):
            self._chat(owner, seen)
        else:
            owner.lookups.append(seen)
            found = owner.metadata(seen.path)
            usual = _whole(found) if found else Fail(404, "no such route")
            self._send(seen, owner.pull if seen.path == "/api/pull" else usual)

    do_GET = do_POST

    def _chat(self, owner, seen):
        with owner.changed:
            owner.active += 1
            owner.most_at_once = max(owner.most_at_once, owner.active)
        try:
            self._send(seen, owner.step_for(seen), last_chunk=False)
        finally:
            with owner.changed:
                owner.active -= 1
        self.wfile.write(b"0\r\n\r\n")
        if not owner.keeps_connections:
            self.rfile.read(1)  # the worst moment: once the next request is on its way, if there is one
            raise ConnectionAbortedError

    def _send(self, seen, step, last_chunk=True):
        pace = 0
        if isinstance(step, Fail):
            error = step.message if seen.ollama else {"message": step.message, "code": step.code}
            step = _whole({"error": error}, status=step.status, headers=step.headers)
        elif isinstance(step, Say):
            self.server.owner.closed.wait(step.delay)
            self._wait(step.gate)
            step, pace = Raw(*model_wire.chunks(step, seen)), step.pace
        self.send_response(step.status)
        streamed = "application/x-ndjson" if seen.ollama else "text/event-stream"
        usual = {"Content-Type": step.content_type or streamed, "Transfer-Encoding": "chunked"}
        for name, value in (usual | step.headers).items():
            self.send_header(name, value)
        self.end_headers()
        for chunk in step.chunks:
            if isinstance(chunk, Gate):
                self._wait(chunk)
            elif data := model_wire.framed(chunk, seen):
                self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
                if pace:
                    time.sleep(pace)
        if step.drop:
            raise ConnectionAbortedError
        if last_chunk:
            self.wfile.write(b"0\r\n\r\n")

    def _wait(self, gate):
        if gate:
            gate.reached.set()
            while not gate.released.wait(0.25):
                if self.server.owner.closed.is_set():
                    raise ConnectionAbortedError


def _whole(value, **options):
    return Raw(json.dumps(value).encode(), content_type="application/json", **options)


@pytest.fixture
def model_server():
    server = ModelServer()
    yield server
    server.close()
    assert not server.rejected, "a strict provider would have refused these requests"
