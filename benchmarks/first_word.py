"""Our share of the time to the first word of a streamed chat completion.

The same model is asked directly and through a team of one agent, in turns. Our share is the difference. The studio's
CPU time until the first word is given too, since a busy machine changes that much less.
"""

import argparse
import asyncio
import json
import statistics
import time

import aiohttp

from benchmarks.rig.studio import TASK, Rig, rig

MODEL = "ring-0-10"
TARGET_MS = 50


async def first_word(studio: Rig, http: aiohttp.ClientSession, url: str, body: object) -> tuple[float, float, str]:
    """Milliseconds until the first text, by the clock and of the studio's CPU, and the whole reply."""
    cpu, began, taken, reply = studio.cpu_seconds(), time.perf_counter(), (0.0, 0.0), ""
    async with http.post(url, json=body) as response:
        async for line in response.content:
            choices = json.loads(line[6:])["choices"] if line.startswith(b"data: {") else []
            if text := choices and choices[0]["delta"].get("content"):
                taken = taken if reply else (time.perf_counter() - began, studio.cpu_seconds() - cpu)
                reply += text
    return taken[0] * 1000, taken[1] * 1000, reply


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=40, help="of each kind")
    options = parser.parse_args()
    document = {"name": "Desk", "model": f"openai/{MODEL}", "output": "conversation", "nodes": {"desk": {}}}
    asked = {"role": "user", "content": TASK}
    async with rig() as studio, aiohttp.ClientSession() as bare:
        team = (await studio.call("POST", "/teams", document))["id"]
        token = (await studio.call("POST", f"/teams/{team}/tokens", {"name": "Benchmark"}))["token"]
        studio.http.headers["Authorization"] = f"Bearer {token}"
        for kind in ("a first message", "the next message of one thread"):
            shares, cpus, earlier = [], [], list[dict[str, str]]()
            for _ in range(options.messages + 1):
                direct, _, _ = await first_word(studio, bare, f"{studio.model_url}/chat/completions", {"model": MODEL})
                body = {"model": team, "messages": [*earlier, asked], "user": "guest", "stream": True}
                ours, cpu, reply = await first_word(studio, studio.http, "/v1/chat/completions", body)
                shares.append(ours - direct)
                cpus.append(cpu)
                earlier += [asked, {"role": "assistant", "content": reply}] if "thread" in kind else []
            median, slowest, cpu = statistics.median(shares[1:]), max(shares[1:]), statistics.fmean(cpus[1:])
            print(f"{kind}: median {median:.0f} ms, slowest {slowest:.0f} ms, mean CPU {cpu:.0f} ms")
    print(f"The target is {TARGET_MS} ms.")


if __name__ == "__main__":
    asyncio.run(main())
