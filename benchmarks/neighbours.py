"""How long one user's one-call run takes while another user loads the studio. The target is under a second.

Each load gets a studio of its own, with 1,024 file handles. All requests go to servers that this starts on loopback.
"""

import argparse
import asyncio
import math
import statistics
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, closing
from dataclasses import dataclass
from typing import Any

import aiohttp

from benchmarks.rig import load_server
from benchmarks.rig.studio import Rig, megabytes, new_studio, serving
from swarmstudio.bounded import raise_file_limit

TARGET_SECONDS = 1
BACKTRACKING = {"type": "string", "pattern": r"^(\w+\s?)*$"}
ALLOW_LOOPBACK = "from designer.toolshed.actions import allow_host; allow_host('127.0.0.1')"


def agent(model: str, **keys: Any) -> dict[str, Any]:
    return {"name": model, "model": f"openai/{model}", "nodes": {"a": {"prompt": "Answer.", **keys}}}


def steps(count: int, tool: str, arguments: dict[str, Any], **tools: Any) -> dict[str, Any]:
    """A team that runs so many tool steps side by side."""
    nodes = {f"s{n}": {"kind": "tool", "tool": tool, "arguments": arguments} for n in range(count)}
    return {
        "name": tool,
        "nodes": {"start": {"kind": "tool", "tool": "go"}, **nodes},
        "edges": [{"from": "start", "to": node, "kind": "flow"} for node in nodes],
        "tools": {"go": {"kind": "fixed", "reply": "Go."}, **tools},
        "limits": {"max_iterations": 1000, "max_handoffs": 1000},
    }


@dataclass
class User(Rig):
    scale: float = 1

    def many(self, count: int) -> range:
        return range(max(1, round(count * self.scale)))

    async def publish(self, team: dict[str, Any]) -> str:
        return str((await self.call("POST", "/teams", team))["id"])

    async def run(self, team: str, as_a_page: bool = False) -> str:
        """Gives how it ended."""
        run = (await self.call("POST", "/runs", {"team": team, "task": "Go."}))["id"]
        await self.watch(run, as_a_page)
        found = await self.call("GET", f"/runs/{run}")
        return f"{found['status']} ({found['reason']})"

    async def runs(self, count: int, team: dict[str, Any], as_a_page: bool = False) -> list[Awaitable[str]]:
        published = await self.publish(team)
        return [self.run(published, as_a_page) for _ in self.many(count)]

    async def post(self, path: str, **options: Any) -> str:
        async with self.http.post(path, raise_for_status=False, **options) as response:
            return f"HTTP {response.status}"

    @property
    def site(self) -> str:
        return self.model_url.removesuffix("/v1")


async def chats(user: User) -> list[Awaitable[str]]:
    body = {"model": await user.publish(agent("silent")), "messages": [{"role": "user", "content": "Go."}]}
    return [user.post("/v1/chat/completions", json=body) for _ in user.many(200)]


async def posted_patterns(user: User) -> list[Awaitable[str]]:
    tool = {"kind": "fixed", "parameters": {"type": "object", "properties": {"title": BACKTRACKING}}}
    team = steps(1, "file", {"title": "Quarterly revenue report for the northern region."}, file=tool)
    return [user.post("/api/v1/teams", json=team) for _ in user.many(10)]


async def bodies(user: User) -> list[Awaitable[str]]:
    async def gigabyte() -> AsyncIterator[bytes]:
        for _ in user.many(1000):
            yield bytes(1_000_000)

    return [user.post("/api/v1/runs", data=gigabyte(), headers={"Authorization": ""})]


async def idle(user: User) -> list[Awaitable[str]]:
    async def hold() -> str:
        reader, writer = await asyncio.open_connection("127.0.0.1", user.studio.port)
        with closing(writer):
            await reader.read()
        return "closed by the studio"

    return [hold() for _ in user.many(1100)]


LOADS: dict[str, Callable[[User], Awaitable[list[Awaitable[str]]]]] = {
    "none": lambda user: asyncio.sleep(0, []),
    "chats": chats,
    "pattern": lambda user: user.runs(10, agent("title", output_schema=BACKTRACKING)),
    "posted-pattern": posted_patterns,
    "tables": lambda user: user.runs(10, agent("tables"), as_a_page=True),
    "body": bodies,
    "idle": idle,
    "python": lambda user: user.runs(12, steps(10, "run_python", {"code": "import time\ntime.sleep(9)"})),
    "pages": lambda user: user.runs(2, steps(10, "read_web_page", {"url": f"{user.site}/page"})),
    "flood": lambda user: user.runs(1, agent("flood")),
    "lump": lambda user: user.runs(1, agent("lump")),
    "http": lambda user: user.runs(11, steps(100, "get", {}, get={"kind": "http", "url": f"{user.site}/silent"})),
}


@asynccontextmanager
async def two_users(url: str, scale: float) -> AsyncIterator[list[User]]:
    with new_studio(OPENAI_BASE_URL=url, OPENAI_API_KEY="none", SWARMSTUDIO_MAX_REQUESTS_A_SECOND="10000") as studio:
        tokens = [studio.token(name) for name in ("loader", "neighbour")]
        studio.command("shell", "-c", ALLOW_LOOPBACK).check_returncode()
        studio.program = ("sh", "-c", 'ulimit -n 1024; exec "$@"', "sh", *studio.program)
        studio.start()
        async with AsyncExitStack() as sessions:
            users = []
            for token in tokens:
                headers, connector = (
                    {"Authorization": f"Bearer {token}"},
                    aiohttp.TCPConnector(limit=0, force_close=True),
                )
                http = aiohttp.ClientSession(studio.url, headers=headers, connector=connector, raise_for_status=True)
                users.append(User(studio, await sessions.enter_async_context(http), url, scale=scale))
            yield users


async def measure(name: str, url: str, seconds: float, scale: float) -> bool:
    async with two_users(url, scale) as (loader, neighbour):
        # Beside sleeping Python, the one call is of Python too.
        team = await neighbour.publish(steps(1, "run_python", {"code": "1+1"}) if name == "python" else agent("quick"))
        await neighbour.run(team)
        load = [asyncio.ensure_future(each) for each in await LOADS[name](loader)]
        times, memory, end = [], 0.0, time.monotonic() + seconds
        while (began := time.monotonic()) < end:
            run = asyncio.ensure_future(asyncio.wait_for(neighbour.run(team, as_a_page=True), 30))
            await asyncio.wait([run])
            times.append(time.monotonic() - began)
            if not fate(run).startswith("completed"):
                print(f"{name}: the neighbour's run: {run.exception() or fate(run)!r}\n{loader.studio.output[-2000:]}")
                times[-1] = math.inf
            memory = max(memory, megabytes(loader.studio))
            await asyncio.sleep(0.1)
        fates = Counter(map(fate, load))
        for task in load:
            task.cancel()
        await asyncio.gather(*load, return_exceptions=True)
    met = max(times) < TARGET_SECONDS
    print(
        f"{name:<15}median {statistics.median(times):.2f} s, slowest {max(times):.2f} s of {len(times)}"
        f"{'' if met else ' MISSED'}; {memory:.0f} MB; the load: {dict(fates)}",
        flush=True,
    )
    return met


def fate(task: asyncio.Future[str]) -> str:
    if not task.done():
        return "still going"
    return type(task.exception()).__name__ if task.exception() else task.result()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("loads", nargs="*", default=list(LOADS), help=f"of: {', '.join(LOADS)} (default: all)")
    parser.add_argument("--seconds", type=float, default=10, help="for how long each load is measured, from its start")
    parser.add_argument("--scale", type=float, default=1, help="a fraction of each load's size")
    options = parser.parse_args()
    raise_file_limit()
    with serving(load_server.__file__) as port:
        url = f"http://127.0.0.1:{port}/v1"
        results = [asyncio.run(measure(name, url, options.seconds, options.scale)) for name in options.loads]
    raise SystemExit(not all(results))
