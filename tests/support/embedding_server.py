"""An embedding server on loopback, in OpenAI's format and Ollama's. Texts are alike as far as they share words.

def test_it(embedding_server):
    embedding_server.connect()               # a Connection row, and the studio's encoder
    encoder = embedding_server.encoder()     # or without Django
    assert embedding_server.texts == [...]   # all that it was sent

Set `answer` to (status, body) to have it send that instead.
"""

import json
import re
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from uuid import uuid4

import pytest

from swarmstudio.encoders.remote import RemoteEncoder
from swarmstudio.providers import Endpoint

SIZE = 512


def vector(text):
    counts = [0.0] * SIZE
    for word in re.findall(r"[\u4e00-\u9fff]|[^\W\u4e00-\u9fff]+", text.lower()):
        counts[zlib.crc32(word.encode()) % SIZE] += 1
    return counts


class EmbeddingServer:
    def __init__(self):
        self.texts, self.answer = [], None
        self.model = f"embed-{uuid4().hex[:8]}"  # a process remembers vectors by the model's name and address
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self.root = f"http://127.0.0.1:{self._http.server_port}"
        self.url = f"{self.root}/v1"
        threading.Thread(target=self._http.serve_forever, args=(0.02,), daemon=True).start()

    def encoder(self, provider="openai", key=""):
        url = self.url if provider == "openai" else self.root
        return RemoteEncoder(Endpoint("vectors", provider, url, key), self.model)

    def connect(self, chosen=True):
        from designer.connections.models import Connection
        from designer.encoder.models import EncoderChoice

        Connection.objects.create(name="vectors", provider="openai", url=self.url, listed=[self.model])
        if chosen:
            EncoderChoice.objects.update_or_create(pk=1, defaults={"name": f"vectors/{self.model}"})
        return f"vectors/{self.model}"

    def close(self):
        self._http.shutdown()
        self._http.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def do_POST(self):
        owner = self.server.owner
        texts = json.loads(self.rfile.read(int(self.headers["content-length"])))["input"]
        owner.texts += texts
        rows = [{"index": index, "embedding": vector(text)} for index, text in enumerate(texts)]
        formats = {"/v1/embeddings": {"data": rows[::-1]}, "/api/embed": {"embeddings": list(map(vector, texts))}}
        status, body = owner.answer or (200, formats[self.path])
        content = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)


@pytest.fixture
def embedding_server():
    server = EmbeddingServer()
    yield server
    server.close()
