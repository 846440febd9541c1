"""Many runs at once, each streaming 20 chunks a second to a viewer of its own."""

import argparse
import asyncio
import bisect
import os
import statistics
import time
from datetime import datetime

from benchmarks.rig.ring_server import WORDS
from benchmarks.rig.studio import Rig, megabytes, rig

PACE_MS = 50
TURN_SECONDS = WORDS * PACE_MS / 1000


async def delays(studio: Rig, run: str, frames: list[tuple[int, float]]) -> list[float]:
    """From the moment each handoff was made, which is before it is stored, until its viewer had it."""
    found, seqs, after = [], [seq for seq, _ in frames], 0
    while page := (await studio.call("GET", f"/runs/{run}/events?after={after}"))["events"]:
        after = page[-1]["seq"]
        for event in page:
            if event["type"] == "handoff":
                came = frames[bisect.bisect_left(seqs, event["seq"])][1]
                found.append(1000 * (came - datetime.fromisoformat(event["at"]).timestamp()))
    return found


async def measure(runs: int, handoffs: int, as_a_page: bool) -> None:
    async with rig() as studio:
        viewers, peak = {}, 0.0
        began, cpu = time.monotonic(), studio.cpu_seconds()
        for number in range(runs):
            await asyncio.sleep(began + number * TURN_SECONDS / runs - time.monotonic())
            run = await studio.start(handoffs, PACE_MS)
            viewers[run] = asyncio.create_task(studio.watch(run, as_a_page))
        ramp = time.monotonic() - began
        while (await asyncio.wait(viewers.values(), timeout=0.5))[1]:
            peak = max(peak, megabytes(studio.studio))
        cores = (studio.cpu_seconds() - cpu) / (time.monotonic() - began)
        seconds = [(await studio.finished(run, handoffs))["seconds"] for run in viewers]
        late = sorted(
            [delay for run, viewer in viewers.items() for delay in await delays(studio, run, viewer.result())]
        )
    print(f"{runs} runs, started over {ramp:.1f} s (load {os.getloadavg()[0]:.1f})")
    print(f"  the model alone takes {TURN_SECONDS * (handoffs + 1):.1f} s a run; the slowest took {max(seconds):.1f} s")
    print(f"  peak memory {peak:.0f} MB; {cores:.2f} cores")
    p50, p99 = statistics.median(late), statistics.quantiles(late, n=100)[98]
    print(f"  handoff to viewer, of {len(late)}: median {p50:.0f} ms, p99 {p99:.0f} ms, most {late[-1]:.0f} ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--handoffs", type=int, default=10)
    parser.add_argument("--page", action="store_true", help="viewers get the run page's view, not the events")
    options = parser.parse_args()
    asyncio.run(measure(options.runs, options.handoffs, options.page))
