"""A command's TEAM argument: the path of a team file, or a template's name."""

from pathlib import Path

from designer import gallery
from swarmstudio.engine import teamfile
from swarmstudio.engine.teamfile import Document, TeamFileError
from swarmstudio.errors import Refused


def team_document(argument: str) -> Document:
    """The document of a well-formed team. Raises Refused, with the line and cause of each problem."""
    try:
        return teamfile.load_whole(team_text(argument))
    except TeamFileError as error:
        raise Refused(error.in_file(argument), code="bad_team") from None


def team_text(argument: str) -> str:
    """Raises TeamFileError."""
    path, template = Path(argument), gallery.find(argument)
    if template and not path.is_file():
        path = gallery.FOLDER / "teams" / f"{template.slug}.yaml"
    try:
        return teamfile.read_text(path)
    except TeamFileError as error:
        if not isinstance(error.__cause__, FileNotFoundError):
            raise
    meant = teamfile.closest(argument, gallery.PATTERNS)
    advice = f"Did you mean {meant}?" if meant else f"The templates are {', '.join(gallery.PATTERNS)}."
    raise teamfile.refusal(f"There is no such file or template. {advice}")
