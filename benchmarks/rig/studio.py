"""The default studio (one process, SQLite) with a published ring team, driven over HTTP as any program would."""

import json
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import aiohttp
import psutil

from benchmarks.rig import ring_server
from tests.support.ports import free_port, is_open
from tests.support.studio import Studio
from tests.support.waiting import wait_for

TASK = "Design a small puzzle game."
# Whatever the shell has set, nothing but the benchmark's own data and servers is used.
ON_ITS_OWN = dict.fromkeys(["DATABASE_URL", "REDIS_URL", "SWARMSTUDIO_URL", "OLLAMA_HOST", "GEMINI_API_KEY"], "")


def prompt(agent: str) -> str:
    return f"You are {agent}. Do your part, then hand off."


TEAM = {
    "name": "Ring",
    "handoffs": "any",
    "limits": {"max_handoffs": 10_000, "max_iterations": 10_000},
    "nodes": {agent: {"prompt": prompt(agent)} for agent in ring_server.AGENTS},
}


@contextmanager
def serving(script: Path | str, **options: Any) -> Iterator[int]:
    """Runs a script that takes a port, and gives that port."""
    port = free_port()
    with subprocess.Popen([sys.executable, "-B", script, str(port)], **options) as server:
        try:
            wait_for(lambda: is_open(port), "the model server to start")
            yield port
        finally:
            server.kill()


@contextmanager
def new_studio(**env: str) -> Iterator[Studio]:
    with tempfile.TemporaryDirectory() as folder:
        studio = Studio(Path(folder), ON_ITS_OWN | env)
        try:
            yield studio
        finally:
            if studio.process:
                studio.stop()
                assert "Traceback" not in studio.output, studio.output


def megabytes(studio: Studio) -> float:
    return float(psutil.Process(studio.process.pid).memory_info().rss) / 1e6


@dataclass
class Rig:
    studio: Studio
    http: aiohttp.ClientSession
    model_url: str
    team: str = ""

    async def call(self, method: str, path: str, body: object = None) -> Any:
        async with self.http.request(method, f"/api/v1{path}", json=body) as response:
            return await response.json()

    async def start(self, handoffs: int, pace_ms: int = 0) -> str:
        request = {"team": self.team, "task": TASK, "model": f"openai/ring-{handoffs}-{pace_ms}"}
        return str((await self.call("POST", "/runs", request))["id"])

    async def watch(self, run: str, as_a_page: bool) -> list[tuple[int, float]]:
        """Reads the run's socket to its end. Gives the seq that each frame reached, and when it came."""
        async with self.http.ws_connect(f"/ws/runs/{run}", params={"view": int(as_a_page)}, max_msg_size=0) as socket:
            return [(json.loads(frame.data)["seq"], time.time()) async for frame in socket]

    async def finished(self, run: str, handoffs: int) -> Any:
        found = await self.call("GET", f"/runs/{run}")
        assert (found["status"], len(found["node_history"])) == ("completed", handoffs + 1), found
        return found

    def cpu_seconds(self) -> float:
        return float(sum(psutil.Process(self.studio.process.pid).cpu_times()[:2]))

    def stored_bytes(self) -> int:
        """The whole database, with its indexes and the slack in its pages."""
        with closing(sqlite3.connect(self.studio.folder / "data" / "studio.sqlite3")) as database:
            pages, free, size = (
                database.execute(f"PRAGMA {name}").fetchone()[0]
                for name in ("page_count", "freelist_count", "page_size")
            )
            return int((pages - free) * size)


@asynccontextmanager
async def rig() -> AsyncIterator[Rig]:
    with serving(ring_server.__file__) as port:
        url = f"http://127.0.0.1:{port}/v1"
        with new_studio(
            OPENAI_BASE_URL=url, OPENAI_API_KEY="none", SWARMSTUDIO_MAX_REQUESTS_A_SECOND="10000"
        ) as studio:
            headers = {"Authorization": f"Bearer {studio.command('token', 'owner').stdout.strip()}"}
            studio.start()
            connector = aiohttp.TCPConnector(limit=0)
            async with aiohttp.ClientSession(
                studio.url, headers=headers, connector=connector, raise_for_status=True
            ) as http:
                made = Rig(studio, http, url)
                made.team = (await made.call("POST", "/teams", TEAM))["id"]
                await made.watch(await made.start(10), as_a_page=True)
                yield made
