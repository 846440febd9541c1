import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand

from runs.models import Lease, Run
from runs.store import ending
from swarmstudio.backup.actions import restoring
from swarmstudio.engine.ports import Stop
from swarmstudio.errors import Refused

_RESTORED = Stop(
    "cancelled",
    "The studio was restored from a backup made during this run. Its tools may have acted since, so it was stopped.",
)


class Command(BaseCommand):
    help = "Fill a new, stopped studio from a backup, on either kind of database."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", help="what `swarmstudio backup` wrote, or - for standard input")
        parser.add_argument(
            "--resume",
            action="store_true",
            help="carry on the runs that were under way; safe only if the old studio was stopped before the backup",
        )

    def handle(self, *args: Any, file: str, resume: bool, **options: Any) -> None:
        try:
            with sys.stdin.buffer if file == "-" else Path(file).open("rb") as source, restoring(source):
                under_way = list(Lease.objects.select_for_update().filter(waiting=False))
                for lease in () if resume else under_way:
                    ending.end(lease, _RESTORED)
        except OSError as error:
            raise Refused(f"Nothing was restored: {error}") from None
        fate = "will carry on" if resume else "stopped"
        self.stdout.write(f"Restored. Runs: {Run.objects.count()}. Under way, and {fate}: {len(under_way)}.")
