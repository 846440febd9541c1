"""A model and a web site for `benchmarks.neighbours`: python load_server.py PORT

The model's name says how it answers.
"""

import asyncio
import json
import sys
from contextlib import suppress

from aiohttp import web

TABLE = "|h" * 250 + "|\n" + "|-" * 250 + "|\n" + "|x\n" * 250 + "\n"
REPLIES = {
    "quick": ["Done."],
    "title": ['"Quarterly revenue report for the northern region."'],
    "tables": [TABLE * 8],
    "flood": ["word " * 200] * 50_000,
    "lump": ["word " * 10_000_000],
}
PAGE = "<html><body>" + "<p>A <b>bold</b> <a href='/next'>word</a></p>" * 100_000


def chunk(text: str, finish: str | None = None) -> bytes:
    choice = {"index": 0, "delta": {"content": text}, "finish_reason": finish}
    return f"data: {json.dumps({'choices': [choice]})}\n\n".encode()


CHUNKS = {name: chunk(pieces[0]) for name, pieces in REPLIES.items()}


async def complete(request: web.Request) -> web.StreamResponse:
    model = (await request.json())["model"]
    if model == "silent":
        return await silent(request)
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
    with suppress(ConnectionError):  # the studio may stop listening
        await response.prepare(request)
        for _ in REPLIES[model]:
            await response.write(CHUNKS[model])
        await response.write(chunk("", "stop") + b"data: [DONE]\n\n")
    return response


async def silent(request: web.Request) -> web.Response:
    await asyncio.sleep(100)
    return web.Response(status=504)


async def page(request: web.Request) -> web.Response:
    return web.Response(text=PAGE, content_type="text/html")


if __name__ == "__main__":
    app = web.Application()
    app.add_routes([web.post("/v1/chat/completions", complete), web.get("/silent", silent), web.get("/page", page)])
    web.run_app(app, host="127.0.0.1", port=int(sys.argv[1]), print=None, access_log=None, backlog=2048)
