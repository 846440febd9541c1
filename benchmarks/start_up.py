"""From `swarmstudio start` to its first page, its memory and CPU when idle, and from Ctrl-C to its exit."""

import os
import time

import httpx
import psutil

from benchmarks.rig.studio import megabytes, new_studio

IDLE_SECONDS = 5


def main() -> None:
    print(f"load {os.getloadavg()[0]:.1f}")
    with new_studio() as studio, httpx.Client(follow_redirects=True, trust_env=False) as browser:
        for start in ("first start, making the database", "later start", "later start"):
            began = time.monotonic()
            studio.start()
            browser.get(studio.url).raise_for_status()
            seconds, process = time.monotonic() - began, psutil.Process(studio.process.pid)
            cpu = sum(process.cpu_times()[:2])
            time.sleep(1)
            idle_cpu, idle_memory = process.cpu_percent(IDLE_SECONDS), megabytes(studio)
            began = time.monotonic()
            studio.stop()
            print(f"{start}: first page in {seconds:.1f} s ({cpu:.1f} s of CPU)", end="; ")
            print(f"idle at {idle_memory:.0f} MB and {idle_cpu:.1f}% CPU; stops in {time.monotonic() - began:.1f} s")


if __name__ == "__main__":
    main()
