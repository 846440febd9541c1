from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from designer import gallery
from designer.importers import Imported, convert
from designer.importers.folder import read_paths
from swarmstudio.engine import lint, teamfile


class Command(BaseCommand):
    help = "Print the team file for a team file, an AutoGen JSON file or a CrewAI folder."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        about = "a file, a template's name, a CrewAI folder, or its agents.yaml and tasks.yaml"
        parser.add_argument("paths", metavar="PATH", nargs="+", type=Path, help=about)

    def handle(self, *args: Any, paths: list[Path], **options: Any) -> None:
        imported = _imported(paths)
        self.stdout.write(imported.commented or teamfile.dump(imported.document), ending="")
        for note in imported.notes:
            self.stderr.write(f"note: {note}", style_func=str)
        for problem in lint.errors(lint.check(imported.document)):
            self.stderr.write(f"error: {problem}")


def _imported(paths: list[Path]) -> Imported:
    if len(paths) == 1 and not paths[0].exists() and (template := gallery.find(str(paths[0]))):
        return Imported(template.document, [], "Swarm Studio")
    return convert(*read_paths(paths))
