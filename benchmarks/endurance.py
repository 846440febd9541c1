"""The studio's memory over thousands of short runs, each with a viewer."""

import argparse
import asyncio

from benchmarks.rig.studio import Rig, megabytes, rig

AT_ONCE = 10
HANDOFFS = 2
READINGS = 10


async def one_after_another(studio: Rig, runs: int) -> None:
    for number in range(runs):
        run = await studio.start(HANDOFFS)
        await studio.watch(run, as_a_page=number % 2 == 0)
        await studio.finished(run, HANDOFFS)


async def measure(runs: int) -> None:
    each = runs // READINGS // AT_ONCE
    async with rig() as studio:
        for reading in range(1, READINGS + 1):
            await asyncio.gather(*(one_after_another(studio, each) for _ in range(AT_ONCE)))
            print(f"after {reading * each * AT_ONCE:>6,} runs: {megabytes(studio.studio):.1f} MB", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5000)
    asyncio.run(measure(parser.parse_args().runs))
