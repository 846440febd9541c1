"""The project that `crewai create crew` makes since CrewAI 1.15: crew.jsonc, and a file for each agent."""

from pathlib import PurePath

from designer.importers.crewai import team
from designer.importers.fields import Fields, unused_name
from designer.importers.files import File
from designer.importers.notes import Notes
from swarmstudio.engine.spec import MAX_NODES
from swarmstudio.engine.teamfile import Document


def recognises(file: File) -> bool:
    is_mapping = isinstance(file.value, dict) and "nodes" not in file.value
    return is_mapping and all(isinstance(file.value.get(key), list) for key in ("agents", "tasks"))


def convert(crew_file: File, files: list[File], name: str, notes: Notes) -> Document:
    crew = Fields(crew_file.value, ())
    with crew_file.blamed():
        name = crew.text("name") or name
        agent_files = _agent_files(crew, [file for file in files if file is not crew_file])
        entries = _task_entries(crew)
        manager, defaults = _manager(crew, notes), crew.take("inputs", dict) or {}
        crew.report(name, notes)
    agents = {key: _agent(key, file, notes) for key, file in agent_files.items()}
    with crew_file.blamed():
        document = team.team_of(name, agents, entries, notes, manager)
    for key, ask in document.get("inputs", {}).items():
        if isinstance(defaults.get(key), str | int | float):
            document["inputs"][key] = {"ask": ask, "default": str(defaults[key])}
    return document


def _agent_files(crew: Fields, files: list[File]) -> dict[str, File]:
    by_stem = {PurePath(file.name).stem: file for file in files}
    if not (names := crew.names("agents")):
        raise crew.fault("agents", "A crew needs at least one agent.")
    if missing := [f"agents/{name}.jsonc" for name in names if name not in by_stem]:
        raise crew.fault("agents", f"Give the project's folder, or also {', '.join(missing[:MAX_NODES])}.")
    return {name: by_stem[name] for name in names}


def _agent(name: str, file: File, notes: Notes) -> team.Node:
    with file.blamed():
        fields = Fields(file.value, ())
        fields.unread |= fields.take("settings", dict) or {}
        return team.agent_of(name, fields, notes)


def _task_entries(crew: Fields) -> dict[str, Fields]:
    if not 1 <= len(crew.unread["tasks"]) <= MAX_NODES:
        raise crew.fault("tasks", f"A crew needs from 1 to {MAX_NODES} tasks.")
    entries: dict[str, Fields] = {}
    for number, (value, place) in enumerate(crew.items("tasks"), 1):
        task = Fields(value, place)
        name = task.text("name") or f"task_{number}"
        entries[unused_name(name, entries) if name in entries else name] = task
    return entries


def _manager(crew: Fields, notes: Notes) -> team.Node | None:
    if crew.text("process") != "hierarchical":
        return None
    return team.agent_of("manager", Fields({"llm": crew.unread.pop("manager_llm", None)}, ()), notes)
