"""CPU and bytes for a fan of 100 items and of 1,000, each item one model call, and then one agent that is shown all.

The figure is the whole studio process: starting the run, storing every event, and feeding one viewer's page.
"""

import argparse
import asyncio
import statistics

from benchmarks.rig.studio import TASK, Rig, rig


def team(items: int) -> dict[str, object]:
    each = [f"Question {number}" for number in range(items)]
    return {
        "name": f"Fan of {items}",
        "limits": {"max_items": items},
        "nodes": {"start": {"kind": "reply", "text": "Go."}, "work": {"task": "Answer {item}."}, "write": {}},
        "edges": [
            {"from": "start", "to": "work", "kind": "flow", "each": each},
            {"from": "work", "to": "write", "kind": "flow"},
        ],
    }


async def measure(studio: Rig, items: int, repeats: int) -> tuple[float, float]:
    """The median CPU seconds of a run, and its mean stored bytes."""
    studio.team = (await studio.call("POST", "/teams", team(items)))["id"]
    stored, seconds = studio.stored_bytes(), []
    for _ in range(repeats):
        began = studio.cpu_seconds()
        run = (await studio.call("POST", "/runs", {"team": studio.team, "task": TASK, "model": "openai/ring-0-0"}))[
            "id"
        ]
        await studio.watch(run, as_a_page=True)
        seconds.append(studio.cpu_seconds() - began)
        await studio.finished(run, items + 1)
    return statistics.median(seconds), (studio.stored_bytes() - stored) / repeats


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, nargs=2, default=[100, 1000])
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    async with rig() as studio:
        small, large = [await measure(studio, items, options.repeats) for items in options.items]
    for items, (seconds, stored) in zip(options.items, (small, large), strict=True):
        print(f"{items:>6,} items: {seconds:6.2f} s of CPU, {stored / 1000:8,.0f} kB stored")
    print(f"The larger costs {large[0] / small[0]:.1f} times the CPU and {large[1] / small[1]:.1f} times the bytes.")


if __name__ == "__main__":
    asyncio.run(main())
