"""An OpenAI-compatible model for five agents in a ring: python ring_server.py PORT

The model `ring-N-MS` hands off N times and then stops. Each reply is 60 chunks of text, MS milliseconds apart.
It keeps no state: each handoff's message carries its number.
"""

import asyncio
import json
import re
import sys
from typing import Any

import uvloop
from aiohttp import web

AGENTS = [f"agent_{number}" for number in range(5)]
WORDS = 60


def chunk(delta: dict[str, Any] | None, finish: str | None = None, **more: Any) -> bytes:
    choices = [] if delta is None else [{"index": 0, "delta": delta, "finish_reason": finish}]
    head = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": "ring"}
    return f"data: {json.dumps(head | {'choices': choices} | more)}\n\n".encode()


def ending(lap: int, last: bool, prompt_tokens: int) -> list[bytes]:
    name = f"transfer_to_{AGENTS[lap % len(AGENTS)]}"
    opening = {"index": 0, "id": f"call_{lap}", "type": "function", "function": {"name": name, "arguments": ""}}
    arguments = {"index": 0, "function": {"arguments": json.dumps({"message": f"Go, lap-{lap}."})}}
    calls = [] if last else [chunk({"tool_calls": [opening]}), chunk({"tool_calls": [arguments]})]
    usage = {"prompt_tokens": prompt_tokens, "completion_tokens": WORDS, "total_tokens": prompt_tokens + WORDS}
    return [*calls, chunk({}, "stop" if last else "tool_calls"), chunk(None, usage=usage), b"data: [DONE]\n\n"]


def framed(*chunks: bytes) -> bytes:
    return b"".join(b"%x\r\n%s\r\n" % (len(piece), piece) for piece in chunks)


WORD = framed(chunk({"content": "word "}))


async def complete(request: web.Request) -> web.StreamResponse:
    body = await request.read()
    handoffs, pace = map(int, re.findall(rb'"ring-(\d+)-(\d+)"', body)[0])
    lap = int(body.rpartition(b"lap-")[2].partition(b".")[0]) if b"lap-" in body else 0
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
    await response.prepare(request)
    # Straight to the socket, so that an unpaced reply is one write and the client's own work is what is measured.
    socket, loop = request.transport, asyncio.get_running_loop()
    assert socket
    began = loop.time()
    for sent in range(WORDS if pace else 0):
        await asyncio.sleep(began + (sent + 1) * pace / 1000 - loop.time())
        socket.write(WORD)
    socket.write(WORD * (0 if pace else WORDS) + framed(*ending(lap + 1, lap == handoffs, len(body) // 4)))
    return response


if __name__ == "__main__":
    app = web.Application(client_max_size=2**26)
    app.router.add_post("/v1/chat/completions", complete)
    loop = uvloop.new_event_loop()  # 500 paced replies must leave the studio its share of two cores
    web.run_app(app, host="127.0.0.1", port=int(sys.argv[1]), print=None, access_log=None, backlog=1024, loop=loop)
