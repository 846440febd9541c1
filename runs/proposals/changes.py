"""A change as a model writes it: a team file with only what is new or different. What it leaves out stays."""

import copy
import re
from collections.abc import Iterator
from typing import Any

from designer.models import Document
from swarmstudio.engine import teamfile
from swarmstudio.engine.graph import Graph, level_of
from swarmstudio.engine.spec import BUILT_IN_TOOLS, Agent, ToolBase, ToolStep
from swarmstudio.engine.teamfile.shape import part_of, teams_in
from swarmstudio.json_values import as_dict, as_list, one_or_many

_FENCE = re.compile(r"^```[ \t]*\w*[ \t]*\r?$", re.MULTILINE)
_HARMLESS = set(BUILT_IN_TOOLS) - {"read_web_page"}
_REMOVE = "remove"


def read(reply: str) -> Document:
    """Raises TeamFileError."""
    parts = _FENCE.split(reply)
    change = teamfile.load_data(max(parts[1::2], key=len) if len(parts) > 1 else reply)
    if not isinstance(change, dict):
        raise teamfile.refusal("The reply is not a YAML mapping. Reply with YAML alone.")
    return change


def shown(draft: Document) -> Document:
    """What the model sees. Examples may be the cases that test it, and a tool's address and headers may hold keys."""
    draft = copy.deepcopy(draft)
    for _, team in teams_in(draft):
        team.pop("layout", None)
        for part in (*team["nodes"].values(), *_mappings(team.get("edges"))):
            if isinstance(part, dict):
                part.pop("examples", None)
        for name, tool in as_dict(team.get("tools")).items():
            kind = part_of("tools", tool)
            if not (kind and issubclass(kind, ToolBase) and not kind.reaches_outside):
                team["tools"][name] = {key: tool[key] for key in ("kind", "description") if key in as_dict(tool)}
    return draft


def apply(draft: Document, change: Document) -> Document:
    return teamfile.tidy(_team(copy.deepcopy(draft), copy.deepcopy(change)), {})


def _team(team: Document, change: Document) -> Document:
    change.pop("layout", None)
    removed = change.pop(_REMOVE, None) or []
    for name in one_or_many(removed):
        _remove(team, str(name))
    for key, value in change.items():
        if key == "nodes" and isinstance(value, dict):
            team[key] = _nodes(as_dict(team.get(key)), value)
        elif key == "edges" and isinstance(value, list):
            team[key] = _edges(_mappings(team.get(key)), value)
        elif value is not None or key not in ("nodes", "edges", "tools"):
            team = _merged(team, {key: value})
    return team


def _remove(team: Document, name: str) -> None:
    """A node goes with its edges."""
    ends = [end.strip() for end in re.split("->|→", name)]
    edges, nodes = _mappings(team.get("edges")), as_dict(team.get("nodes"))
    if name in nodes:
        for holder in (nodes, as_dict(team.get("layout"))):
            holder.pop(name, None)
        kept = [edge for edge in edges if name not in _ends(edge)]
    else:
        as_dict(team.get("tools")).pop(name, None)
        kept = [edge for edge in edges if _ends(edge) != ends]
    if len(kept) < len(edges):
        team["edges"] = kept


def _nodes(nodes: Document, changes: Document) -> Document:
    for name, change in changes.items():
        node = nodes.get(name)
        if isinstance(change, dict) and "team" in (as_dict(node).get("kind"), change.get("kind")):
            nodes[name] = _team(as_dict(node), change)
        elif change is not None or node is None:
            nodes[name] = _merged(node, change)
    return nodes


def _edges(edges: list[Any], changes: list[Any]) -> list[Any]:
    """The second change to a pair of nodes is of their second edge."""
    untouched = dict(enumerate(edges))
    for change in changes:
        place = next((at for at, edge in untouched.items() if _ends(edge) == _ends(as_dict(change))), None)
        if place is None:
            edges.append(change)
        else:
            edges[place] = _merged(untouched.pop(place), change)
    return edges


def _merged(old: Any, new: Any) -> Any:
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    merged = dict(old)
    for key, value in new.items():
        if value is None:
            if key != "examples":
                merged.pop(key, None)
        elif key == "examples" and isinstance(old.get(key), list):
            merged[key] = old[key] + [text for text in one_or_many(value) if text not in old[key]]
        else:
            merged[key] = (
                value if key in ("if", "output_schema", "parameters", "context") else _merged(old.get(key), value)
            )
    return merged


def new_outside_tools(draft: Document, changed: Document) -> list[str]:
    """The tools that reach outside and that the change defines, alters or gives to one more node."""
    try:
        before = set(_outside_uses(Graph(teamfile.parse(draft))))
    except teamfile.TeamFileError:
        before = set()
    return list(dict.fromkeys(use[0] for use in _outside_uses(Graph(teamfile.parse(changed))) if use not in before))


def _outside_uses(graph: Graph) -> Iterator[tuple[str, str, str]]:
    """A tool's name, how it is used, and all that says what it does."""
    for level, name, use in _uses(graph):
        tool = graph.levels[level].tools.get(name)
        if tool.reaches_outside if tool else name not in _HARMLESS:
            yield name, use, tool.model_dump_json(exclude={"description"}) if tool else ""


def _uses(graph: Graph) -> Iterator[tuple[str, str, str]]:
    for level in graph.levels.values():
        yield from ((level.path, name, f"defined in {level.path}") for name in level.team.tools)
    for path, node in graph.nodes.items():
        if isinstance(node, Agent):
            yield from ((level_of(path), name, f"offered to {path}") for name in node.tools)
        elif isinstance(node, ToolStep):
            yield level_of(path), node.tool, f"run by {path} with {node.arguments}"
    for key, edge in graph.drawn_edges():
        if edge.run and key[0] in graph.nodes:
            yield level_of(key[0]), edge.run, f"run on {key}"


def _ends(edge: Document) -> list[Any]:
    return [edge.get("from"), edge.get("to")]


def _mappings(value: object) -> list[Document]:
    return [item for item in as_list(value) if isinstance(item, dict)]
