"""Telling what kind of files these are, by their content, and converting them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from designer.importers import autogen, crewai
from designer.importers.files import File
from designer.importers.notes import Notes
from swarmstudio.engine import lint, teamfile
from swarmstudio.engine.teamfile import Document, TeamFileError
from swarmstudio.errors import Refused

Origin = Literal["Swarm Studio", "AutoGen", "CrewAI"]


@dataclass(frozen=True)
class Imported:
    document: Document
    notes: list[str]  # whatever was left out or works differently here; names stand in `backticks`
    origin: Origin


def convert(files: Mapping[str, str | bytes], name: str = "") -> Imported:
    """`files` go by their names, and `name` is for a team that has none. Raises Refused with the line and cause."""
    if not 1 <= len(files) <= 2:
        raise Refused("Give one team file, or a CrewAI project's agents.yaml and tasks.yaml.", code="bad_team")
    notes = Notes()
    document, origin = _convert([File(*file) for file in files.items()], name, notes)
    for problem in list(lint.keys_in(document)):
        document = problem.fix.apply(document) if problem.fix else document
        place = teamfile.spell_place(problem.place)
        notes.add(f"A key at `{place}` was not kept. Keys go on the Secrets page.")
    try:
        teamfile.parse(document)
    except TeamFileError as error:
        raise Refused(f"This does not make a valid team here.\n{error}", code="bad_team") from None
    return Imported(teamfile.tidy(document, {}), notes.sentences(), origin)


def _convert(files: list[File], name: str, notes: Notes) -> tuple[Document, Origin]:
    if len(files) == 2 or crewai.recognises(files[0]):
        return crewai.convert(files, name or "Imported crew", notes), "CrewAI"
    (file,) = files
    with file.blamed():
        if autogen.recognises(file.value):
            return autogen.convert(file.value, name or "Imported team", notes), "AutoGen"
        document = teamfile.document_of(file.source)
        teamfile.parse(document)
        return document, "Swarm Studio"
