import signal
import threading
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand
from django.db import connection

from runs import worker
from swarmstudio.errors import Refused


class Command(BaseCommand):
    help = "Start a worker, where REDIS_URL is set."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--concurrency",
            type=int,
            default=worker.CONCURRENCY,
            metavar="N",
            help=f"hold at most this many runs (default: {worker.CONCURRENCY})",
        )
        parser.add_argument(
            "--heartbeat", type=Path, metavar="FILE", help="touch this file every few seconds while well"
        )

    def handle(self, *args: Any, concurrency: int, heartbeat: Path | None, **options: Any) -> None:
        if not settings.REDIS_URL:
            raise Refused("A worker needs REDIS_URL. Without it, `swarmstudio start` has a worker inside it.")
        if concurrency < 1:
            raise Refused("--concurrency must be at least 1.")
        if heartbeat:
            _check_writable(heartbeat)
        connection.close()
        asked_to_stop = threading.Event()
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, lambda *_: asked_to_stop.set())
        worker.start_embedded(concurrency, heartbeat.touch if heartbeat else None)
        self.stdout.write(f"The worker is ready for {concurrency} runs at once (Ctrl-C hands them over and stops it).")
        self.stdout.flush()
        asked_to_stop.wait()
        worker.stop()


def _check_writable(file: Path) -> None:
    try:
        file.touch()
    except OSError as error:
        raise Refused(f"--heartbeat cannot write {file}: {error.strerror}.") from error
