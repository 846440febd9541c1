"""A crew's agents and tasks, as a flow with one node for each task."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from pathlib import PurePath
from typing import Any

from designer.importers import model_choice
from designer.importers.fields import Fields, unused_name, without_blanks
from designer.importers.files import File
from designer.importers.notes import Notes
from swarmstudio.engine.spec import END, MAX_NODES
from swarmstudio.engine.teamfile import Document, closest, refusal
from swarmstudio.errors import Refused

_MARKS = {"agents": {"role", "goal", "backstory"}, "tasks": {"expected_output", "agent"}}
_INPUT = re.compile(r"\{([A-Za-z_][A-Za-z0-9_-]*)\}")
_FILLED_KEYS = ("role", "goal", "backstory", "task", "expected_output")
_ACCEPT = "ok"
# The providers that CrewAI and the Models page name differently.
_CONNECTIONS = {"ollama_chat": "ollama", "google": "gemini", "hosted_vllm": "vllm", "dashscope": "qwen"}

Node = dict[str, Any]


@dataclass
class _Task:
    name: str
    agent: str | None
    keys: Node
    context: list[str] | None
    side_by_side: bool
    reviewed: bool


def recognises(file: File) -> bool:
    return _holds(file) is not None and "nodes" not in file.value


def _holds(file: File) -> str | None:
    entries = file.value.values() if isinstance(file.value, dict) else ()
    keys = {key for entry in entries if isinstance(entry, dict) for key in entry}
    return next((kind for kind, marks in _MARKS.items() if marks & keys), None)


def yaml_files(files: list[File]) -> dict[str, File]:
    """Under `agents` and `tasks`, told apart by their content."""
    return {_holds(file) or PurePath(file.name).stem.lower(): file for file in files}


def convert(files: list[File], name: str, notes: Notes) -> Document:
    """From agents.yaml and tasks.yaml alone."""
    found = yaml_files(files)
    if missing := [f"{kind}.yaml" for kind in _MARKS if kind not in found]:
        message = f"A CrewAI project is two files, agents.yaml and tasks.yaml; {' and '.join(missing)} not found."
        raise Refused(message, code="bad_team")
    with found["agents"].blamed():
        agents = {key: agent_of(key, fields, notes) for key, fields in _entries(found["agents"]).items()}
    notes.add(
        "No crew was read from Python. Give crew.py too, for the agents, order, tools and output models set there."
    )
    with found["tasks"].blamed():
        return team_of(name, agents, _entries(found["tasks"]), notes)


def team_of(
    name: str,
    agents: dict[str, Node],
    task_entries: dict[str, Fields],
    notes: Notes,
    manager: Node | None = None,
    task_keys: Mapping[str, Node] | None = None,
) -> Document:
    """With a `manager`, it takes each task and delegates. `task_keys` are for a task's node, over its agent's."""
    tasks = _tasks(task_entries, agents, notes)
    for task in tasks:
        task.keys |= (task_keys or {}).get(task.name, {})
    if manager is None:
        names, delegations = _assign(tasks, agents, notes), []
        nodes = {names[task.name]: _node(task, agents.get(task.agent or "", {}), names) for task in tasks}
    else:
        names = _node_names(tasks, {})
        nodes = {names[task.name]: _node(task, manager, names) for task in tasks}
        delegations = _add_delegates(tasks, agents, names, nodes)
    texts = [node.get(key, "") for node in nodes.values() for key in _FILLED_KEYS]
    inputs = {key: re.sub("[_-]", " ", key).capitalize() for text in texts for key in _INPUT.findall(text)}
    shared = model_choice.lift_shared_model(nodes)
    edges = _wire(_stages(tasks, notes), names, nodes) + delegations
    return without_blanks({"format": 1, "name": name, **shared, "inputs": inputs, "nodes": nodes, "edges": edges})


def _entries(file: File) -> dict[str, Fields]:
    if not file.value or not isinstance(file.value, dict):
        raise refusal("This file must be a mapping with one entry for each agent or task.")
    if len(file.value) > MAX_NODES:
        raise refusal(f"This file has {len(file.value):,} entries; a team's limit is {MAX_NODES} nodes.")
    return {key: Fields(value, (key,)) for key, value in file.value.items()}


def agent_of(name: str, fields: Fields, notes: Notes) -> Node:
    agent = {key: fields.text(key) for key in ("role", "goal", "backstory")} | _model(name, fields, notes)
    if fields.flag("allow_code_execution"):
        agent["tools"] = ["run_python"]
    if fields.flag("allow_delegation"):
        notes.add(f"`{name}` was allowed to delegate. Draw a delegate edge to each teammate that it should ask.")
    _note_tools(name, fields, notes)
    fields.report(name, notes)
    return agent


def _model(name: str, agent: Fields, notes: Notes) -> Node:
    llm = agent.unread.pop("llm", None)
    client = Fields(llm if isinstance(llm, dict) else {"model": llm}, (*agent.place, "llm"))
    model, server = client.text("model"), model_choice.own_server(client, notes)
    if provider := client.text("provider"):
        bare = model.removeprefix(f"{provider}/")
    else:
        provider, _, bare = model.partition("/") if "/" in model else (model_choice.maker_of(model) or "", "", model)
    connection = server or _CONNECTIONS.get(provider, provider)
    chosen = f"{connection}/{bare}" if bare and connection else None
    if model and not chosen:
        notes.add(f"The llm `{model}` of `{name}` names no provider, so it uses your default model.")
    settings = model_choice.settings_of(client)
    client.report(name, notes)
    return {"model": chosen, "settings": settings}


def _note_tools(owner: str, fields: Fields, notes: Notes) -> None:
    if isinstance(tools := fields.unread.get("tools"), list) and tools and all(isinstance(tool, str) for tool in tools):
        named = ", ".join(f"`{tool}`" for tool in fields.names("tools"))
        notes.add(f"The tools of `{owner}` are Python, and were not imported: {named}.")


def _tasks(entries: dict[str, Fields], agents: dict[str, Node], notes: Notes) -> list[_Task]:
    tasks: list[_Task] = []
    for name, fields in entries.items():
        agent = _assignee(fields, agents)
        keys = {"task": fields.needed_text("description"), "expected_output": fields.text("expected_output")}
        if fields.flag("markdown"):
            keys["expected_output"] = f"{keys['expected_output']}\nFormat it as Markdown.".lstrip()
        context = _context(fields, [task.name for task in tasks])
        tasks.append(_Task(name, agent, keys, context, fields.flag("async_execution"), fields.flag("human_input")))
        _note_tools(name, fields, notes)
        fields.report(name, notes)
    return tasks


def _assignee(task: Fields, agents: dict[str, Node]) -> str | None:
    wanted = task.text("agent")
    known = {agent["role"]: name for name, agent in agents.items()} | {name: name for name in agents}
    if wanted and wanted not in known:
        advice = f" Did you mean `{meant}`?" if (meant := closest(wanted, agents)) else ""
        raise task.fault("agent", f"There is no agent called `{wanted}`.{advice}")
    return known[wanted] if wanted else None


def _context(task: Fields, earlier: list[str]) -> list[str] | None:
    if "context" not in task.unread:
        return None
    context = task.names("context")
    if unknown := next((name for name in context if name not in earlier), None):
        advice = f" Did you mean `{meant}`?" if (meant := closest(unknown, earlier)) else ""
        raise task.fault("context", f"No task called `{unknown}` comes before this one.{advice}")
    return context


def _assign(tasks: list[_Task], agents: dict[str, Node], notes: Notes) -> dict[str, str]:
    """Gives each task's node a name. A task that names no agent gets none, unless there is only one."""
    for task in (task for task in tasks if task.agent is None):
        if len(agents) == 1:
            (task.agent,) = agents
        else:
            notes.add(f"Nothing that was read gives the task `{task.name}` an agent, so its node has no role yet.")
    for idle in (key for key in agents if all(task.agent != key for task in tasks)):
        notes.add(f"The agent `{idle}` has no task, so it was left out.")
    return _node_names(tasks, Counter(task.agent for task in tasks if task.agent))


def _node_names(tasks: list[_Task], load: Mapping[str, int]) -> dict[str, str]:
    """A node is named after its task, or after its agent where that has no other."""
    names: dict[str, str] = {}
    for task in tasks:
        wanted = task.agent if task.agent and load.get(task.agent) == 1 else task.name
        names[task.name] = unused_name(wanted, names.values())
    return names


def _add_delegates(
    tasks: list[_Task], agents: dict[str, Node], names: dict[str, str], nodes: dict[str, Node]
) -> list[Node]:
    """The manager may ask a task's own agent or, where it has none, any. The task's tools go to whom it asks."""
    members: dict[str, str] = {}
    edges: list[Node] = []
    for task in tasks:
        tools = nodes[names[task.name]].pop("tools", [])
        for key in [task.agent] if task.agent else agents:
            member = members.setdefault(key, unused_name(key, nodes))
            node = nodes.setdefault(member, without_blanks({"description": agents[key]["role"], **agents[key]}))
            node |= without_blanks({"tools": list(dict.fromkeys([*node.get("tools", ()), *tools]))})
            edges.append({"from": names[task.name], "to": member, "kind": "delegate"})
    return edges


def _node(task: _Task, agent: Node, names: dict[str, str]) -> Node:
    node = without_blanks({"description": task.name.replace("_", " ").capitalize(), **agent, **task.keys})
    return node if task.context is None else node | {"sees": [names[name] for name in task.context if name]}


def _stages(tasks: list[_Task], notes: Notes) -> list[list[_Task]]:
    """The tasks in order, with those that run side by side together."""
    stages: list[list[_Task]] = [tasks[:1]]
    for before, task in pairwise(tasks):
        if not (before.side_by_side and task.side_by_side):
            stages.append([task])
        elif len(stages) > 1 and not any(_holds_up(other, task) for other in stages[-1]):
            stages[-1].append(task)
        else:
            notes.add(f"The task `{task.name}` runs after `{before.name}`, not beside it.")
            stages.append([task])
    return stages


def _holds_up(earlier: _Task, task: _Task) -> bool:
    return earlier.reviewed or task.reviewed or earlier.name in (task.context or ())


def _wire(stages: list[list[_Task]], names: dict[str, str], nodes: dict[str, Node]) -> list[Node]:
    """The flow edges. Joins, and a human step after each task that asks for one, are added to `nodes`."""
    edges: list[Node] = []
    exits: list[tuple[str, Node]] = []
    for stage in stages:
        members = [names[task.name] for task in stage]
        for member in members:
            edges += [{"from": source, "to": member, "kind": "flow", **condition} for source, condition in exits]
            nodes[member] |= {"join": True} if len(exits) > 1 else {}
        exits = [(member, {}) for member in members]
        if stage[0].reviewed:
            exits = [(_add_review(members[0], nodes, edges), {"if": {"equals": _ACCEPT}})]
    return edges + [
        {"from": source, "to": END, "kind": "flow", **condition} for source, condition in exits if condition
    ]


def _add_review(member: str, nodes: dict[str, Node], edges: list[Node]) -> str:
    review = unused_name(f"{member}_review", nodes)
    nodes[review] = {"kind": "human", "prompt": f"Answer {_ACCEPT} to accept this, or say what to change.\n\n{{last}}"}
    if "sees" in nodes[member]:
        nodes[member]["sees"] += [member, review]
    edges.append({"from": member, "to": review, "kind": "flow"})
    edges.append({"from": review, "to": member, "kind": "flow", "if": "otherwise"})
    return review
