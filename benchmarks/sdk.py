"""The SDK's import time, and its CPU for each handoff of a ring of five agents against the bare `openai` client."""

import argparse
import asyncio
import os
import statistics
import subprocess
import sys
import time

from openai import AsyncOpenAI

from benchmarks.handoffs import bare
from benchmarks.rig import ring_server
from benchmarks.rig.studio import TASK, TEAM, serving
from swarmstudio import sdk

TIMED_IMPORT = "import time; began = time.process_time(); import {}; print(time.process_time() - began)"


def import_seconds(module: str, passes: int) -> float:
    command = [sys.executable, "-c", TIMED_IMPORT.format(module)]
    return statistics.median(float(subprocess.check_output(command)) for _ in range(passes))


def ours(handoffs: int) -> float:
    began = time.process_time()
    result = sdk.run(TEAM, TASK, model=f"openai/ring-{handoffs}-0")
    assert (result.status, len(result.node_history)) == ("completed", handoffs + 1), result
    return (time.process_time() - began) * 1000 / handoffs


async def floor(url: str, handoffs: int) -> float:
    async with AsyncOpenAI(base_url=url, api_key="none") as client:
        return await bare(client, handoffs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--handoffs", type=int, default=50)
    parser.add_argument("--passes", type=int, default=5)
    options = parser.parse_args()
    print(f"Median of {options.passes}; load {os.getloadavg()[0]:.1f}")
    for module in ("swarmstudio.sdk", "openai"):
        print(f"  import {module:<20}{import_seconds(module, options.passes):6.2f} s of CPU")
    with serving(ring_server.__file__) as port:
        url = f"http://127.0.0.1:{port}/v1"
        os.environ.update(OPENAI_BASE_URL=url, OPENAI_API_KEY="none")
        sizes = [10, *[options.handoffs] * options.passes]  # the first loads the libraries
        rounds = [(asyncio.run(floor(url, size)), ours(size)) for size in sizes][1:]
    least, figure = map(statistics.median, zip(*rounds, strict=True))
    print(f"  {'bare client':<27}{least:6.2f} ms of CPU a handoff")
    print(f"  {'sdk.run':<27}{figure:6.2f} ms of CPU a handoff ({figure / least:.2f} × the bare client)")


if __name__ == "__main__":
    main()
