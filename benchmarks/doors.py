"""Every interface that users call, on a studio of a usual size and again at ten times that.

Each figure is a median by the clock, and a mean of the CPU of the studio and its child processes, or of the command.
The model answers at once, with one handoff. Stored runs are copies of two real ones.
"""

import argparse
import asyncio
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from uuid import uuid4

import psutil

from benchmarks.rig.studio import TASK, Rig, prompt, rig
from tests.runs.traces import spans
from tests.support.studio import ROOT

USUAL = {"teams": 10, "agents": 5, "runs": 250, "guests": 250, "turns": 20, "messages": 10, "cases": 20}
USUAL |= {"documents": 10, "traces": 5}
SECONDS_A_DOOR = 0.3
READS = {
    "page: teams": "/teams/",
    "page: designer": "/teams/{team}/",
    "page: YAML": "/teams/{team}/yaml/",
    "page: versions": "/teams/{team}/versions/",
    "page: Use it": "/teams/{team}/use/",
    "page: deliveries": "/teams/{team}/use/notifications/log/",
    "page: evals": "/teams/{team}/evals/",
    "page: corrections": "/teams/{team}/routes/",
    "page: insights": "/teams/{team}/insights/",
    "page: runs": "/runs/",
    "page: runs, searched": "/runs/?q=puzzle",
    "page: a thread's last run": "/runs/{last}/",
    "page: review board": "/review/",
    "page: review charts": "/review/charts/?since=",
    "page: needs you": "/needs-you/",
    "page: memory": "/memory/",
    "page: documents, searched": "/documents/{collection}/?q={words}",
    "REST: teams": "/api/v1/teams",
    "REST: runs": "/api/v1/runs",
    "REST: a guest's runs": "/api/v1/runs?team={team}&guest=regular",
    "REST: threads": "/api/v1/threads",
    "REST: a long run's events": "/api/v1/runs/{long}/events",
    "REST: a long run's export": "/api/v1/runs/{long}/export?format=json",
    "REST: cases": "/api/v1/teams/{team}/cases",
    "REST: search documents": "/api/v1/collections/{collection}/search?q={words}",
    "OpenAI: models": "/v1/models",
    "metrics": "/metrics",
}
SDK = "import sys; from swarmstudio import sdk; assert sdk.run(sys.argv[1], sys.argv[2]).status == 'completed'"

Door = Callable[[], Awaitable[object]]
Figures = tuple[float, float]


@dataclass
class Desk:
    """One team with all that has piled up around it, and the ways to call it."""

    rig: Rig
    sizes: dict[str, int]
    ids: dict[str, str] = field(default_factory=dict)
    conversation: list[dict[str, str]] = field(default_factory=list)

    async def ask(self, method: str, path: str, token: str = "", **options: Any) -> str:
        headers = options.pop("headers", {}) | ({"Authorization": f"Bearer {token}"} if token else {})
        request = self.rig.http.request(
            method, path.format(**self.ids), headers=headers, raise_for_status=False, allow_redirects=False, **options
        )
        async with request as response:
            text = await response.text()
        assert response.status < 300, (path, response.status, text[:500])
        return text

    async def post(self, path: str, body: object, token: str = "") -> Any:
        return json.loads(await self.ask("POST", path, token, json=body))

    async def fill(self) -> None:
        agents = [f"agent_{number}" for number in range(self.sizes["agents"])]
        document = {
            "name": f"Desk of {len(agents)}",
            "model": "openai/ring-1-0",
            "limits": {"max_handoffs": 10_000, "max_iterations": 10_000},
            "nodes": {agent: {"prompt": prompt(agent)} for agent in agents},
            "edges": [{"from": a, "to": b} for a, b in zip(agents, [*agents[1:], agents[0]], strict=True)],
        }
        (self.rig.studio.folder / "team.json").write_text(json.dumps(document))
        ids = self.ids
        ids["team"] = (await self.post("/api/v1/teams", document))["id"]
        ids["token"] = (await self.post("/api/v1/teams/{team}/tokens", {"name": "Benchmark"}))["token"]
        ids["hook"] = (
            "/hooks/"
            + (await self.post("/api/v1/teams/{team}/triggers", {"kind": "webhook"}))["url"].split("/hooks/")[1]
        )
        own, guests = await self.run(), await self.run(ids["token"], guest="first")
        script = f"from benchmarks.rig.stock import fill; fill(*{[own, guests, self.rig.model_url, self.sizes]})"
        ids |= json.loads(await self.command("shell", "--no-imports", "-c", script))
        ids["long"] = await self.rig.start(self.sizes["turns"])
        await self.rig.watch(ids["long"], as_a_page=False)
        ids["regular"] = await self.guest("regular")
        ids["thread"] = (await self.rig.call("GET", f"/runs/{await self.chat(ids['regular'])}"))["thread"]
        for _ in range(self.sizes["messages"]):
            ids["last"] = await self.run(ids["token"], thread=ids["thread"])
            self.conversation += [{"role": "user", "content": TASK}, {"role": "assistant", "content": "word " * 60}]

    async def command(self, *arguments: str) -> str:
        done = await asyncio.to_thread(self.rig.studio.command, *arguments)
        assert done.returncode == 0, done.stderr
        return str(done.stdout)

    async def ended(self, run: str) -> str:
        await self.rig.watch(run, as_a_page=False)
        assert (await self.rig.call("GET", f"/runs/{run}"))["status"] == "completed"
        return run

    async def run(self, token: str = "", **more: str) -> str:
        return await self.ended(
            (await self.post("/api/v1/runs", {"team": self.ids["team"], "task": TASK, **more}, token))["id"]
        )

    async def guest(self, name: str) -> str:
        return str((await self.post("/api/v1/teams/{team}/guest-tokens", {"guest": name}))["token"])

    async def chat(self, token: str = "") -> str:
        token = token or await self.guest(uuid4().hex)
        sent = await self.post("/chat/{chat}/messages", {"text": TASK}, token)
        assert '"done"' in await self.ask("GET", "/chat/{chat}/conversation", token)
        return str(sent["run"])

    async def complete(self, earlier: list[dict[str, str]]) -> None:
        body = {"model": self.ids["team"], "messages": [*earlier, {"role": "user", "content": TASK}], "stream": True}
        assert '"stop"' in await self.ask("POST", "/v1/chat/completions", self.ids["token"], json=body)

    async def mcp(self, method: str, **params: object) -> None:
        body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        reply = await self.ask("POST", "/mcp", json=body, headers={"Accept": "application/json, text/event-stream"})
        assert '"result"' in reply and '"isError":true' not in reply, reply

    async def hook(self) -> None:
        await self.ended((await self.post(self.ids["hook"], {"task": TASK}))["id"])

    async def traces(self) -> None:
        body = spans.request([span for _ in range(self.sizes["traces"]) for span in spans.flatten(spans.SWARMS[0]())])
        await self.ask("POST", "/v1/traces", data=body, headers={"Content-Type": "application/x-protobuf"})

    async def sdk(self) -> None:
        studio = self.rig.studio
        command = [sys.executable, "-c", SDK, str(studio.folder / "team.json"), TASK]
        await asyncio.to_thread(subprocess.run, command, cwd=ROOT, env=studio.env, check=True)

    def doors(self) -> dict[str, Door]:
        ids, login = self.ids, {"Cookie": self.ids["cookie"]}
        return {name: partial(self.ask, "GET", path, headers=login) for name, path in READS.items()} | {
            "socket: a long run's view": partial(self.rig.watch, ids["long"], as_a_page=True),
            "chat: open a thread": partial(self.ask, "GET", "/chat/{chat}/conversation", ids["regular"]),
            "chat: a new guest's message": self.chat,
            "REST: a run": self.run,
            "REST: a thread's next run": partial(self.run, ids["token"], thread=ids["thread"]),
            "OpenAI: a first message": partial(self.complete, []),
            "OpenAI: with earlier messages": partial(self.complete, self.conversation),
            "MCP: list tools": partial(self.mcp, "tools/list"),
            "MCP: call": partial(
                self.mcp, "tools/call", name=f"desk_{ids['team'].replace('-', '')[:12]}", arguments={"task": TASK}
            ),
            "trigger: a webhook's run": self.hook,
            "traces: a batch": self.traces,
        }

    def commands(self) -> dict[str, Door]:
        return {
            "command: lint": partial(self.command, "lint", "team.json"),
            "command: run": partial(self.command, "run", "team.json", TASK),
            "SDK: import and run": self.sdk,
        }


def studio_cpu(studio: Rig) -> float:
    seconds = studio.cpu_seconds()
    for child in psutil.Process(studio.studio.process.pid).children():
        with suppress(psutil.NoSuchProcess):
            seconds += sum(child.cpu_times()[:2])
    return seconds


def commands_cpu() -> float:
    return os.times().children_user + os.times().children_system


async def timed(door: Door, cpu_seconds: Callable[[], float]) -> Figures:
    times, before = list[float](), cpu_seconds()
    while sum(times) < SECONDS_A_DOOR:
        began = time.perf_counter()
        await door()
        times.append(time.perf_counter() - began)
    return 1000 * statistics.median(times), 1000 * max(cpu_seconds() - before, 0) / len(times)


async def measure(studio: Rig, scale: int, only: str) -> dict[str, Figures]:
    desk, figures = Desk(studio, {name: size * scale for name, size in USUAL.items()}), {}
    print(f"Adding {', '.join(f'{size:,} {name}' for name, size in desk.sizes.items())}.", flush=True)
    await desk.fill()
    for name, door in desk.doors().items():
        if only in name:
            await door()  # the first call loads code and templates
            figures[name] = await timed(door, partial(studio_cpu, studio))
    return figures | {name: await timed(door, commands_cpu) for name, door in desk.commands().items() if only in name}


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--times", type=int, default=10, help="how much larger the second size is")
    parser.add_argument("--only", default="", help="the doors that have this in their name")
    options = parser.parse_args()
    async with rig() as studio:
        usual, large = [await measure(studio, scale, options.only) for scale in (1, options.times)]
    print(f"{f'ms; load {os.getloadavg()[0]:.1f}':<32}{'usual':>7}{'CPU':>7}{f'{options.times} ×':>9}{'CPU':>7}")
    for name, (wall, cpu) in usual.items():
        print(f"{name:<32}{wall:7.0f}{cpu:7.0f}{large[name][0]:9.0f}{large[name][1]:7.0f}")


if __name__ == "__main__":
    asyncio.run(main())
