from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand

from swarmstudio.accounts import people, tokens


class Command(BaseCommand):
    help = "Print a new API token for a user, making the user if need be."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")
        parser.add_argument("--staff", action="store_true", help="make the user an admin")

    def handle(self, *args: Any, username: str, staff: bool, **options: Any) -> None:
        self.stdout.write(tokens.issue(people.ensure(username, admin=staff), "Command line"))
