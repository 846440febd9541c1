from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from designer.gallery.argument import team_text
from designer.readiness import setup_for
from swarmstudio.accounts import people
from swarmstudio.engine import lint, teamfile
from swarmstudio.engine.teamfile import TeamFileError
from swarmstudio.errors import Refused
from swarmstudio.text import counted


class Command(BaseCommand):
    help = "Check a team file or a template. Exits with 2 if it cannot run."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("team", metavar="TEAM", help="a team file, or a template's name")
        parser.add_argument(
            "--user", help="whose secrets and MCP servers count as set up; by default the first admin's"
        )

    def handle(self, *args: Any, team: str, user: str | None, **options: Any) -> None:
        try:
            source = teamfile.Source(team_text(team))
            document = teamfile.document_of(source)
        except TeamFileError as error:
            raise Refused(error.in_file(team)) from None
        problems = lint.check(document, setup_for(people.named(user)))
        for problem in problems:
            line = source.line(problem.place)
            where = f"{team}: line {line}" if line else team
            self.stdout.write(f"{where}: {problem.severity}: {problem} [{problem.code}]")
        errors = len(lint.errors(problems))
        summary = f"{team}: {_count(errors, 'error')}, {_count(len(problems) - errors, 'warning')}."
        if errors:
            raise Refused(summary)
        self.stdout.write(summary)


def _count(number: int, noun: str) -> str:
    return counted(number, noun) if number else f"no {noun}s"
