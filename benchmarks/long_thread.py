"""How the database grows with each message of a long thread, and what deleting the thread gives back."""

import argparse
import asyncio
import random
import re
from pathlib import Path

from benchmarks.rig import ring_server
from benchmarks.rig.studio import Rig, rig

EXCHANGE = 2200  # characters
WORDS = re.findall(r"[a-z]+", (Path(__file__).parents[1] / "docs" / "architecture.md").read_text())
CHANCE = random.Random(1)
STRIDE = 20
SETTLE_SECONDS = 6  # the search index is compacted by a job, a little after the last deletion


def task() -> str:
    return " ".join(CHANCE.choices(WORDS, k=EXCHANGE))[: EXCHANGE - len("word ") * ring_server.WORDS]


def on_disk(studio: Rig) -> int:
    return sum(file.stat().st_size for file in (studio.studio.folder / "data").glob("studio.sqlite3*"))


async def measure(messages: int) -> None:
    async with rig() as studio:
        empty = before = studio.stored_bytes()
        runs, thread = [], None
        for number in range(1, messages + 1):
            request = {"team": studio.team, "task": task(), "model": "openai/ring-0-0", "thread": thread}
            run = (await studio.call("POST", "/runs", request))["id"]
            await studio.watch(run, as_a_page=True)
            thread = (await studio.finished(run, 0))["thread"]
            runs.append(run)
            if number % STRIDE == 0:
                now = studio.stored_bytes()
                print(f"messages {number - STRIDE + 1} to {number}: {(now - before) / STRIDE / 1000:.1f} kB each")
                before = now
        print(f"the thread takes {(studio.stored_bytes() - empty) / 1e6:.2f} MB")
        for run in runs:
            (await studio.http.delete(f"/api/v1/runs/{run}")).release()
        await asyncio.sleep(SETTLE_SECONDS)
        print(f"once it is deleted, the files are {(on_disk(studio) - empty) / 1e6:.2f} MB larger than before it")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=500)
    asyncio.run(measure(parser.parse_args().messages))
