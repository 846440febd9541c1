import os
import sys
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.core.management import BaseCommand

from swarmstudio.backup.actions import back_up
from swarmstudio.errors import Refused


class Command(BaseCommand):
    help = "Write the whole studio, with its secret key, to one file. The studio may be running."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", help="a file that does not exist yet, or - for standard output")

    def handle(self, *args: Any, file: str, **options: Any) -> None:
        if file == "-":
            back_up(sys.stdout.buffer)
            return
        if Path(file).exists():
            raise Refused(f"{file} already exists. Choose another name.")
        try:
            _write_whole(Path(file))
        except OSError as error:
            raise Refused(f"{file} cannot be written: {error.strerror}.") from None
        self.stdout.write(f"Wrote {file}. It holds the secret key, so keep it as you would a password.")


def _write_whole(path: Path) -> None:
    """The file appears under its name only once it is complete, and only its owner can read it."""
    with TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder) / path.name
        draft.touch(0o600)
        with draft.open("wb") as target:
            back_up(target)
            target.flush()
            os.fsync(target.fileno())
        draft.replace(path)
