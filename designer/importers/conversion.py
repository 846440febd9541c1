"""Telling what kind of files these are, by their content, and converting them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from designer.importers import autogen
from designer.importers.crewai import json_project, python_project, team
from designer.importers.files import File, refused, text_of
from designer.importers.notes import Notes
from swarmstudio.engine import lint, teamfile
from swarmstudio.engine.spec import MAX_FILE_BYTES, MAX_NODES, Team
from swarmstudio.engine.teamfile import Document, TeamFileError
from swarmstudio.engine.teamfile.shape import keys_of
from swarmstudio.errors import Refused

Origin = Literal["Swarm Studio", "AutoGen", "CrewAI"]

_WHAT_TO_GIVE = "Give one team file, or a CrewAI project: crew.jsonc and its agents' files, or its Python and YAML."


@dataclass(frozen=True)
class Imported:
    document: Document
    notes: list[str]  # whatever was left out or works differently here; names stand in `backticks`
    origin: Origin
    commented: str = ""  # the document as YAML with its file's comments, if that had any


def convert(files: Mapping[str, str | bytes], name: str = "", as_draft: bool = False) -> Imported:
    """`files` go by their names, and `name` is for a team that has none. Raises Refused with the line and cause.

    With `as_draft`, a team file of our own may be unfinished, as the export of a draft can be.
    """
    if not 1 <= len(files) <= MAX_NODES + 1:
        raise Refused(_WHAT_TO_GIVE, code="bad_team")
    if len(files) > 2 and sum(map(len, files.values())) > MAX_FILE_BYTES:
        raise Refused(f"Together these files are larger than {MAX_FILE_BYTES // 10**6} MB.", code="bad_team")
    python = {path: text_of(path, content) for path, content in files.items() if path.lower().endswith(".py")}
    notes, read = Notes(), [File(*file) for file in files.items() if file[0] not in python]
    document, origin = _convert(read, python, name, notes, as_draft)
    for file in read:
        for repeat in file.source.repeats[:MAX_NODES]:
            if origin != "CrewAI":
                raise refused(file.name, repeat)
            notes.add(f"{repeat.in_file(file.name)} The last counts, as in CrewAI.")
    for problem in list(lint.keys_in(document)):
        document = problem.fix.apply(document) if problem.fix else document
        place = teamfile.spell_place(problem.place)
        notes.add(f"A key at `{place}` was not kept. Keys go on the Secrets page.")
    try:
        if origin != "Swarm Studio":
            teamfile.parse(document)
    except TeamFileError as error:
        raise Refused(f"This does not make a valid team here.\n{error}", code="bad_team") from None
    document = teamfile.tidy(document, {})
    commented = _commented(document, read[0], notes) if origin == "Swarm Studio" else ""
    return Imported(document, notes.sentences(), origin, commented)


def _commented(document: Document, file: File, notes: Notes) -> str:
    text = {"text": teamfile.with_comments(document, file.source.text)}
    for problem in list(lint.keys_in(text)):
        text = problem.fix.apply(text) if problem.fix else text
        notes.add("A key in a comment was not kept. Keys go on the Secrets page.")
    return text["text"]


def _convert(
    files: list[File], python: dict[str, str], name: str, notes: Notes, as_draft: bool
) -> tuple[Document, Origin]:
    if crew := next(filter(json_project.recognises, files), None):
        return json_project.convert(crew, files, name or "Imported crew", notes), "CrewAI"
    if len(files) > 2:
        raise Refused(_WHAT_TO_GIVE, code="bad_team")
    if python and (crew_and_notes := python_project.convert(python, files, name or "Imported crew")):
        notes.add(*crew_and_notes[1])
        return crew_and_notes[0], "CrewAI"
    if not files:
        raise Refused(
            "This Python makes no `Crew(...)` with a list of tasks. Give the project's folder.", code="bad_team"
        )
    if len(files) == 2 or team.recognises(files[0]):
        return team.convert(files, name or "Imported crew", notes), "CrewAI"
    (file,) = files
    with file.blamed():
        if autogen.recognises(file.value):
            return autogen.convert(file.value, name or "Imported team", notes), "AutoGen"
        document = teamfile.document_of(file.source)
        if not (as_draft and _is_a_draft(document)):
            teamfile.parse(document)
        return document, "Swarm Studio"


def _is_a_draft(document: Document) -> bool:
    """Most of its keys are a team's, which tells it from another program's file that also has `nodes`."""
    ours = document.keys() & keys_of(Team).keys()
    return bool(ours & {"name", "nodes"}) and 2 * len(ours) > len(document)
