import sys
from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand

from swarmstudio.backup import lost_key
from swarmstudio.errors import Refused
from swarmstudio.text import shorten


class Command(BaseCommand):
    help = "After the secret key is lost: drop the stored keys and secrets, and make a new key."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--yes", action="store_true", help="do not ask first")

    def handle(self, *args: Any, yes: bool, **options: Any) -> None:
        lost = lost_key.unreadable()
        self.stdout.write("Without the old key, these must be entered again:" if lost else "Nothing was encrypted.")
        for line in lost:
            self.stdout.write(f"  {shorten(line, 200)}")
        if not (yes or (sys.stdin.isatty() and input("Type yes to drop them and make a new key: ").strip() == "yes")):
            raise Refused("Nothing was changed. If the old key cannot be found, run `swarmstudio resetkey --yes`.")
        lost_key.reset()
        self.stdout.write("The studio has a new key. Everyone logs in again; passwords and API tokens still work.")
