"""A studio in the benchmark's own process, for timing pages over many stored runs."""

import argparse
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import django


@contextmanager
def empty_studio(about: str | None, runs: int, folder: Path | None = None) -> Iterator[int]:
    """Reads the command line, and gives the number of runs to store. Models can be imported only inside.

    With a folder, the studio is the one in it, and stays.
    """
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("--runs", type=int, default=runs)
    parser.add_argument("--postgres", default="")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        data = str(folder or temporary)
        os.environ.update(DJANGO_SETTINGS_MODULE="swarmstudio.settings", SWARMSTUDIO_DATA=data, SWARMSTUDIO_URL="")
        os.environ.update(DATABASE_URL=options.postgres, REDIS_URL="")
        django.setup()
        from swarmstudio.database import prepare

        prepare.prepare()
        yield options.runs


def timed_page(user: Any, path: str, repeats: int) -> tuple[Any, list[float]]:
    """The page as this user gets it, and the milliseconds that each request took."""
    from django.test import Client

    client = Client(headers={"Host": "localhost"})
    client.force_login(user)
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        page = client.get(path)
        times.append(1000 * (time.perf_counter() - began))
    return page, times
