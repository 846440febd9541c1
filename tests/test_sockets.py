import os
import re
import sys

import pytest
from websockets.sync.client import connect

from tests.support.ports import free_port, is_open
from tests.support.studio import ROOT, Process
from tests.support.waiting import wait_for

pytestmark = pytest.mark.slow

# The studio's server, with an application that sends for as long as it is let and says how far it has come.
FLOOD = """
import asyncio, sys
from swarmstudio.web import server

async def flood(scope, receive, send):
    await receive()
    await send({"type": "websocket.accept"})
    sent = [0]
    asyncio.get_running_loop().call_soon(lambda: print("held at", sent[0], flush=True))
    for sent[0] in range(100):
        await send({"type": "websocket.send", "text": "x" * 2_000_000})
    await send({"type": "websocket.close"})

server.application = flood
server.serve("127.0.0.1", int(sys.argv[1]), lambda *_: None)
"""


def test_sending_waits_for_the_reader_and_ends_quietly_when_it_leaves(tmp_path):
    port = free_port()
    server = Process([sys.executable, "-c", FLOOD, str(port)], tmp_path, os.environ | {"PYTHONPATH": str(ROOT)})
    try:
        wait_for(lambda: is_open(port), "the server to start")
        with connect(f"ws://127.0.0.1:{port}", max_size=None, compression=None, proxy=None) as reader:
            wait_for(lambda: re.search(r"held at \d+\n", server.output))

            assert "held at 1\n" in server.output
            assert sum(1 for _ in reader) == 100
        with connect(f"ws://127.0.0.1:{port}", max_size=None, max_queue=None, proxy=None) as leaver:
            leaver.recv()
        with connect(f"ws://127.0.0.1:{port}", max_size=None, proxy=None) as reader:
            assert sum(1 for _ in reader) == 100
        assert "Traceback" not in server.output
    finally:
        server.kill()
        server.wait()
