"""A crew as its Python wires it, with the texts of agents.yaml and tasks.yaml where it refers to them."""

import ast
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from typing import Any

from designer.importers.crewai import team
from designer.importers.crewai.python_tools import CrewTools
from designer.importers.fields import Fields, unused_name, without_blanks
from designer.importers.files import File
from designer.importers.notes import Notes
from designer.importers.python.reader import ProjectReader
from designer.importers.python.schemas import SchemaReader
from designer.importers.python.values import ConfigEntry, Definition, Instance, Made, Unknown
from swarmstudio import bounded
from swarmstudio.engine.spec import MAX_NODES
from swarmstudio.engine.teamfile import Document, TeamFileError, closest
from swarmstudio.errors import Refused

MAX_PYTHON_CHARACTERS = 500_000
BUDGET = bounded.Budget(seconds=5)
_MAKERS = {
    "ChatOpenAI": "openai",
    "ChatAnthropic": "anthropic",
    "ChatGroq": "groq",
    "ChatGoogleGenerativeAI": "gemini",
    "Ollama": "ollama",
    "ChatOllama": "ollama",
}


def convert(sources: Mapping[str, str], files: list[File], name: str) -> tuple[Document, list[str]] | None:
    """The team and the notes on it, or None if the Python makes no crew whose tasks can be told."""
    if sum(map(len, sources.values())) > MAX_PYTHON_CHARACTERS:
        raise _refused(f"Together these Python files are larger than {MAX_PYTHON_CHARACTERS // 1000} kB.")
    texts = {kind: (file.name, file.source.text) for kind, file in team.yaml_files(files).items()}
    try:
        return bounded.run(BUDGET, _convert, sources, texts, name)
    except RecursionError:
        raise _refused("This project's Python is nested too deeply to read.") from None
    except bounded.OverBudget as over:
        raise _refused(f"Reading this project's Python {over}. Give only the crew's files.") from None


def _convert(
    sources: Mapping[str, str], files: dict[str, tuple[str, str]], name: str
) -> tuple[Document, list[str]] | None:
    configs, notes = {kind: File(*file) for kind, file in files.items()}, Notes()
    trees = {path: _parse(path, text) for path, text in sources.items()}
    reader = ProjectReader(trees, {kind: file.value for kind, file in configs.items()})
    reader.read()
    crews = [(crew, owner) for crew, owner in reader.crews.values() if _made(crew.keywords.get("tasks"), "Task")]
    if not crews:
        return None
    if len(crews) > 1:
        notes.add(f"The Python makes {len(crews)} crews. Only the first was imported.")
    document = _PythonCrew(reader, *crews[0], configs, notes).document(name)
    return document, notes.sentences()


def _refused(message: str) -> Refused:
    return Refused(message, code="bad_team")


def _parse(path: str, text: str) -> ast.Module:
    try:
        return ast.parse(text.removeprefix("\ufeff"))
    except SyntaxError as error:
        place = f"{path}: line {error.lineno}" if error.lineno else path
        raise _refused(f"{place}: This is not valid Python: {error.msg}.") from None
    except (ValueError, MemoryError):
        raise _refused(f"{path}: This is not valid Python.") from None


def _made(value: Any, kind: str) -> list[Made]:
    items = value if isinstance(value, list) else []
    return [item for item in items if isinstance(item, Made) and item.kind.endswith(kind)]


class _PythonCrew:
    def __init__(
        self, reader: ProjectReader, crew: Made, owner: Instance | None, files: Mapping[str, File], notes: Notes
    ) -> None:
        self._reader, self._crew, self._owner, self._files, self._notes = reader, crew, owner, files, notes
        self._schemas = SchemaReader()
        self._tools = CrewTools(self._schemas, notes)
        self._agent_names: dict[Made, str] = {}
        self._task_names: dict[Made, str] = {}
        self._agents: dict[str, team.Node] = {}
        self._task_keys: dict[str, team.Node] = {}

    def document(self, name: str) -> Document:
        keywords = dict(self._crew.keywords)
        listed, members = keywords.pop("tasks"), keywords.pop("agents", [])
        tasks = _made(listed, "Task")
        if len(tasks) > MAX_NODES:
            raise _refused(f"This crew has {len(tasks):,} tasks; a team's limit is {MAX_NODES} nodes.")
        if len(tasks) < len(listed):
            self._notes.add("Some of the crew's tasks are only known when it runs, and were left out.")
        for task in tasks:
            self._task_names[task] = self._task_names.get(task) or unused_name(_name(task), self._task_names.values())
        for agent in _made(members, "Agent")[:MAX_NODES]:
            self._agent(agent)
        entries = {self._task_names[task]: self._task(task) for task in tasks}
        manager = self._manager(keywords)
        Fields(self._plain(name, keywords), ()).report(name, self._notes)
        with self._blamed("tasks"):
            document = team.team_of(name, self._agents, entries, self._notes, manager, self._task_keys)
        self._note_the_unread(document)
        used = {tool for node in document["nodes"].values() for tool in node.get("tools", ())}
        tools = {key: tool for key, tool in self._tools.defined.items() if key in used}
        return document | ({"tools": tools} if tools else {})

    def _manager(self, keywords: dict[str, Any]) -> team.Node | None:
        process, agent, llm = (keywords.pop(key, None) for key in ("process", "manager_agent", "manager_llm"))
        spelt = process.spelling if isinstance(process, Unknown) else process
        if spelt not in (None, "sequential", "hierarchical"):
            self._notes.add("The crew's process is only known when it runs. Here its tasks run in order.")
        if spelt != "hierarchical":
            return None
        if isinstance(agent, Made):
            return self._agents.pop(self._agent(agent))
        return team.agent_of("manager", Fields(self._plain("manager", {"llm": _llm(llm)}), ()), self._notes)

    def _agent(self, agent: Made) -> str:
        if agent not in self._agent_names:
            name = self._agent_names[agent] = unused_name(_name(agent), self._agent_names.values())
            keys = self._keys(agent, "agents", name)
            tools = self._tools.names(name, self._resolve_all(keys.pop("tools", None) or []))
            keys["llm"] = _llm(self._resolve(keys.get("llm")))
            with self._blamed("agents"):
                node = team.agent_of(name, Fields(self._plain(name, keys), _place(agent, name)), self._notes)
            self._agents[name] = node | {"tools": list(dict.fromkeys([*tools, *node.get("tools", ())]))}
        return self._agent_names[agent]

    def _task(self, task: Made) -> Fields:
        name = self._task_names[task]
        keys = self._keys(task, "tasks", name)
        if isinstance(agent := self._resolve(keys.get("agent")), Made):
            keys["agent"] = self._agent(agent)
        if isinstance(keys.get("context"), list):
            context = [
                self._task_names.get(item) if isinstance(item, Made) else None
                for item in self._resolve_all(keys["context"])
            ]
            if None in context:
                self._notes.add(f"Some of the context of `{name}` is no task of this crew, and was left out.")
            keys["context"] = list(filter(None, context))
        if task.kind != "Task":
            self._notes.add(f"The condition of `{name}` is Python, so here it always runs. Give its edge an `if`.")
        tools = self._tools.names(name, self._resolve_all(keys.pop("tools", None) or []))
        model = self._resolve(keys.pop("output_pydantic", None) or keys.pop("output_json", None))
        if model and not isinstance(model, Definition):
            self._notes.add(f"The output model of `{name}` is in a file that was not given, so it was left out.")
        if isinstance(keys.get("description"), Unknown | ConfigEntry):
            self._notes.add(f"The description of `{name}` is only known when the crew runs, so a run asks for it.")
            keys["description"] = f"{{{name}}}"
        schema = self._schemas.of_model(model) if isinstance(model, Definition) else None
        self._task_keys[name] = without_blanks({"tools": tools, "output_schema": schema})
        return Fields(self._plain(name, keys), _place(task, name))

    def _keys(self, made: Made, kind: str, name: str) -> dict[str, Any]:
        """The keywords, over the entry of the YAML file that `config` names."""
        keywords = {key: value for key, value in made.keywords.items() if value is not None}
        config = keywords.pop("config", {})
        if (
            isinstance(config, ConfigEntry)
            and config.value is not None
            and (config.is_nested or kind not in self._files)
        ):
            config = config.value
        elif isinstance(config, ConfigEntry):
            if kind not in self._files:
                raise _refused(f"The Python takes `{name}` from {kind}.yaml. Give that file too.")
            file, key = self._files[kind], config.key
            entries = file.value if isinstance(file.value, dict) else {}
            if not isinstance(config := entries.get(key), dict):
                advice = f" Did you mean `{meant}`?" if (meant := closest(key, entries)) else ""
                raise _refused(f"{file.name}: The Python asks for `{key}`, which this file does not have.{advice}")
        elif not isinstance(config, dict):
            self._notes.add(f"The `config` of `{name}` is only known when the crew runs, and was left out.")
            config = {"description": Unknown("")} if kind == "tasks" else {}
        return {**config, **keywords}

    def _resolve(self, value: Any) -> Any:
        """In the YAML files, a name stands for the crew class's method or attribute of that name."""
        if not (isinstance(value, str) and self._owner):
            return value
        found = self._reader.attribute(self._owner, value)
        if isinstance(found, Definition) and found.bound_to:
            return self._reader.call(found, [], {})
        return self._owner.definition.names.get(value, value) if isinstance(found, Unknown) else found

    def _resolve_all(self, values: Any) -> list[Any]:
        resolved = map(self._resolve, values if isinstance(values, list) else [values])
        return [Unknown(value) if isinstance(value, str) else value for value in resolved]

    def _plain(self, owner: str, keys: Mapping[str, Any]) -> dict[str, Any]:
        """Only the keys whose values are known. The others are named in a note."""
        for key in (key for key, value in keys.items() if not _is_known(value)):
            self._notes.left_out(owner, key)
        return {key: value for key, value in keys.items() if _is_known(value) and key != "verbose"}

    def _note_the_unread(self, document: Document) -> None:
        if asked := [f"`{name}`" for name in self._reader.texts.unknown_parts if name in document.get("inputs", ())]:
            self._notes.add(f"The Python works out {', '.join(asked)} when it runs. Here a run asks for each.")
        if unread := [f"`{name}`" for name in self._schemas.unread]:
            self._notes.add(f"These types were not read, so a schema takes any value for them: {', '.join(unread)}.")
        used = {
            config.key for task in self._task_names if isinstance(config := task.keywords.get("config"), ConfigEntry)
        }
        entries = self._files["tasks"].value if "tasks" in self._files else None
        for key in entries if isinstance(entries, dict) else ():
            if key not in used | self._reader.configs.keys_read:
                self._notes.add(f"The crew does not run the task `{key}`, so it was left out.")
        for first, *again in self._reader.tasks.values():
            if "config" not in first.keywords and self._task_names.keys().isdisjoint([first, *again]):
                self._notes.add(f"The crew does not run the task `{_name(first)}`, so it was left out.")
        if variables := [f"`{name}`" for name in self._reader.built_ins.variables]:
            self._notes.add(f"The Python's defaults were taken for these variables: {', '.join(variables)}.")

    @contextmanager
    def _blamed(self, kind: str) -> Iterator[None]:
        try:
            with self._files[kind].blamed() if kind in self._files else nullcontext():
                yield
        except TeamFileError as error:
            raise _refused(error.in_file("The crew's Python")) from None


def _name(made: Made) -> str:
    config = made.keywords.get("config")
    named = config.key if isinstance(config, ConfigEntry) else made.keywords.get("name") or made.keywords.get("role")
    return made.name or (named if isinstance(named, str) and named.strip() else made.kind.lower())


def _place(made: Made, name: str) -> tuple[str]:
    return (config.key if isinstance(config := made.keywords.get("config"), ConfigEntry) else name,)


def _is_known(value: Any, depth: int = 3) -> bool:
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return depth > 0 and len(items) <= MAX_NODES and all(_is_known(item, depth - 1) for item in items)
    return value is None or isinstance(value, str | int | float)


def _llm(client: Any) -> Any:
    """A model client as the mapping that agents.yaml would hold."""
    if not isinstance(client, Made):
        return Unknown("llm") if isinstance(client, str) and "{" in client else client
    keys = {key: value for key, value in client.keywords.items() if _is_known(value)}
    model = keys.pop("model_name", None) or keys.get("model") or next(iter(client.arguments), None)
    maker = {"provider": _MAKERS[client.kind]} if client.kind in _MAKERS else {}
    return keys | maker | {"model": model} if isinstance(model, str) and "{" not in model else Unknown("llm")
