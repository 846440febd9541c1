"""Many runs at once, each streaming 20 chunks a second to a viewer of its own."""

import argparse
import asyncio
import bisect
import os
import statistics
import time
from datetime import datetime

import uvloop

from benchmarks.rig.ring_server import WORDS
from benchmarks.rig.studio import Rig, megabytes, rig

PACE_MS = 50
TURN_SECONDS = WORDS * PACE_MS / 1000
STARTS_A_SECOND = 200 / 9
# Runs keep up if the slowest takes no more than this many times as long as its model.
KEEPS_UP = 1.1


async def delays(studio: Rig, run: str, frames: list[tuple[int, float]]) -> list[tuple[float, float]]:
    """When each handoff was made, which is before it is stored, and the milliseconds until its viewer had it."""
    found, seqs, after = [], [seq for seq, _ in frames], 0
    while page := (await studio.call("GET", f"/runs/{run}/events?after={after}"))["events"]:
        after = page[-1]["seq"]
        for event in page:
            if event["type"] == "handoff":
                came = frames[bisect.bisect_left(seqs, event["seq"])][1]
                made = datetime.fromisoformat(event["at"]).timestamp()
                found.append((made, 1000 * (came - made)))
    return found


def spread(found: list[float]) -> str:
    if len(found) < 2:
        return "none"
    p50, p99 = statistics.median(found), statistics.quantiles(found, n=100, method="inclusive")[98]
    return f"median {p50:.0f} ms, p99 {p99:.0f} ms, most {max(found):.0f} ms, of {len(found)}"


async def join(studio: Rig, delay: float, handoffs: int, as_a_page: bool) -> tuple[str, list[tuple[int, float]], float]:
    """The run, its frames, and the seconds from asking for it to its last frame, with any time in the queue."""
    await asyncio.sleep(delay)
    asked = time.time()
    run = await studio.start(handoffs, PACE_MS)
    frames = await studio.watch(run, as_a_page)
    return run, frames, frames[-1][1] - asked


async def measure(runs: int, handoffs: int, ramp: float, as_a_page: bool) -> None:
    async with rig() as studio:
        viewers = [asyncio.create_task(join(studio, n * ramp / runs, handoffs, as_a_page)) for n in range(runs)]
        readings = []
        while (await asyncio.wait(viewers, timeout=0.5))[1]:
            readings.append((time.time(), studio.cpu_seconds(), megabytes(studio.studio)))
        results = [viewer.result() for viewer in viewers]
        frames, seconds = {run: seen for run, seen, _ in results}, [taken for *_, taken in results]
        for run in frames:
            await studio.finished(run, handoffs)
        late = [delay for run in frames for delay in await delays(studio, run, frames[run])]
    full_from, full_to = max(seen[0][1] for seen in frames.values()), min(seen[-1][1] for seen in frames.values())
    full = [reading for reading in readings if full_from < reading[0] < full_to]
    print(f"{runs} runs (load {os.getloadavg()[0]:.1f}); peak memory {max(memory for *_, memory in readings):.0f} MB")
    alone = TURN_SECONDS * (handoffs + 1)
    verdict = "they kept up" if max(seconds) <= alone * KEEPS_UP else "they fell behind"
    print(f"  the model alone takes {alone:.1f} s a run; the slowest took {max(seconds):.1f} s, so {verdict}")
    print(f"  handoff to viewer, from first to last: {spread([delay for _, delay in late])}")
    if len(full) < 2:
        print("  the runs were never all going at once, so the target was not tried")
        return
    cores = (full[-1][1] - full[0][1]) / (full[-1][0] - full[0][0])
    print(f"  all were going at once for {full_to - full_from:.0f} s, on {cores:.2f} cores")
    print(f"  handoff to viewer, in that time: {spread([delay for made, delay in late if full_from < made < full_to])}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--handoffs", type=int, default=10)
    parser.add_argument("--ramp", type=float, help="the seconds over which the runs are started; 9 for each 200")
    parser.add_argument("--page", action="store_true", help="viewers get the run page's view, not the events")
    options = parser.parse_args()
    ramp = options.runs / STARTS_A_SECOND if options.ramp is None else options.ramp
    uvloop.run(measure(options.runs, options.handoffs, ramp, options.page))
