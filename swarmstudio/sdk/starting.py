"""From a program's arguments to a run that can start. What would be found wrong later is refused here."""

import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any
from uuid import uuid4

from swarmstudio import plugins, telemetry
from swarmstudio.engine import lint, tasks, teamfile, threads
from swarmstudio.engine.events import RunStarted
from swarmstudio.engine.graph import Graph
from swarmstudio.environment import BadVariable
from swarmstudio.errors import Refused
from swarmstudio.sdk import supplies
from swarmstudio.sdk.execution import Execution, Result
from swarmstudio.sdk.files import Attachment, MemoryFiles
from swarmstudio.sdk.models import RunModels
from swarmstudio.text import as_text, shorten

TeamSource = str | os.PathLike[str] | Mapping[str, Any]
Inputs = Mapping[str, object]


class RunOptions(supplies.ToolOptions, total=False):
    after: Result | None  # the run before this one in its thread
    files: Iterable[Attachment]
    encoder: str | Path | None  # connection/model, or the folder that holds the built-in one
    studio: bool | str  # where to send the run: an address, or True for SWARMSTUDIO_URL


def prepare(
    team: TeamSource,
    task: str,
    model: str | None,
    inputs: Inputs | None,
    tools: supplies.Functions,
    options: RunOptions,
) -> Execution:
    known = {"model", "inputs", "tools", *RunOptions.__optional_keys__}
    for name in options.keys() - known:
        meant = teamfile.closest(name, known)
        raise TypeError(f"There is no option called {name}." + (f" Did you mean {meant}?" if meant else ""))
    try:
        return _prepare(team, task, model, inputs or {}, tools, options)
    except BadVariable as error:
        raise Refused(str(error)) from None


def _prepare(
    team: TeamSource, task: str, model: str | None, inputs: Inputs, tools: supplies.Functions, options: RunOptions
) -> Execution:
    texts = {name: as_text(value) for name, value in inputs.items() if value is not None}
    tasks.check_size(task, texts)
    functions = supplies.functions_of(tools)
    graph = _graph(team, functions)
    models = RunModels(graph, model or None, options.get("encoder"))
    earlier = _ended(options.get("after"))
    files = MemoryFiles(options.get("files", ()))
    given = {name: text for name, text in texts.items() if text.strip()}
    start = RunStarted(task=task, inputs=given, default_model=models.default, model=model or None, files=files.attached)
    if earlier:
        _continue(start, graph, earlier)
        files.carry_on(earlier.files, start.thread_files)
    start.inputs = graph.input_defaults | start.inputs
    tasks.check_inputs(graph, start.inputs)
    held = supplies.gather(graph, functions, options, models.is_dry_run)
    execution = Execution(graph, start, earlier.thread if earlier else uuid4(), models, held, files)
    if options.get("studio") or telemetry.has_endpoint():
        from swarmstudio.sdk import sending

        execution.sender = sending.sender(execution, options.get("studio", False))
    return execution


def _graph(team: TeamSource, functions: Mapping[str, plugins.PluginTool]) -> Graph:
    document = _document(team)
    supplies.replace_tools(document, functions)
    setup = lint.Setup(plugin_tools=frozenset([*plugins.tool_names(), *functions]))
    if errors := lint.errors(lint.check(document, setup)):
        lines = ["This team cannot run yet.", *map(str, errors)]
        if any(error.code == "missing_tool" for error in errors):
            lines.append("To use a function of that name, pass it in tools=[...].")
        raise Refused("\n".join(lines), code="invalid_team")
    return Graph(teamfile.parse(document))


def _document(team: TeamSource) -> teamfile.Document:
    if isinstance(team, Mapping):
        # A copy in plain values, as a file would give: the caller may change theirs while the run goes on.
        text = json.dumps(team, default=lambda value: dict(value) if isinstance(value, Mapping) else str(value))
        return dict(json.loads(text))
    path = os.fspath(team)
    if "\n" in path:
        raise Refused("A team is a path or a mapping, not a file's text.", code="bad_team")
    try:
        return teamfile.load_whole(teamfile.read_text(Path(path).expanduser()))
    except teamfile.TeamFileError as error:
        raise Refused(error.in_file(shorten(path, 200)), code="bad_team") from None


def _ended(result: Result | None) -> Execution | None:
    if result and result._execution.state.ended is None:
        raise Refused("The run before this one has not ended. Answer it with resume().", 409, "thread_busy")
    return result._execution if result else None


def _continue(start: RunStarted, graph: Graph, earlier: Execution) -> None:
    carried = threads.carry_on(graph, earlier.graph, earlier.state)
    start.history = [each.model_copy(update={"number": number}) for number, each in enumerate(carried.history, 1)]
    start.entry, start.inputs = carried.entry, carried.inputs | start.inputs
    start.state = dict(carried.state)
    start.memory = {scope: dict(facts) for scope, facts in carried.memory.items()}
