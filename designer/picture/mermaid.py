"""A team as a Mermaid flowchart."""

import re
from collections.abc import Iterator

from designer.picture.links import Arrow, links_of
from designer.picture.overlay import NodeMark, Overlay
from swarmstudio.engine.graph import Graph, join_path, level_of
from swarmstudio.engine.spec import END, Agent, NestedTeam, Team
from swarmstudio.text import shorten

_ARROWS = {"handoff": "-->", "delegate": "-.->", "flow": "==>"}
_UNTAKEN = "stroke:#aab,stroke-width:1px,stroke-dasharray:2 5,color:#889"
_BRACKETS = {"agent": ("(", ")"), "tool": ("[[", "]]"), "human": ("[/", "/]"), "reply": (">", "]")}
# All but letters, digits and a few harmless marks is written as an entity, so that no name can be syntax or markup.
_UNSAFE = re.compile(r"[^\w .,?=-]|(?<![^\W_])_|_(?![^\W_])")


def draw(team: Team, overlay: Overlay | None = None) -> str:
    graph, overlay = Graph(team), overlay or Overlay()
    links = links_of(graph, overlay)
    paths = dict.fromkeys([*graph.nodes, *(link.target for link in links)])
    ids = {path: f"n{number}" for number, path in enumerate(paths)}
    lines = [*_level(graph, "", ids, overlay), *(_edge(link, ids) for link in links)]
    # Mermaid styles an edge by its number, in which the spokes of an open swarm count too.
    numbered = enumerate(links, sum(" <--> " in line for line in lines))
    if untaken := [str(number) for number, link in numbered if link.mark and link.mark.unused]:
        lines.append(f"linkStyle {','.join(untaken)} {_UNTAKEN}")
    if unused := [ids[path] for path, mark in overlay.nodes.items() if mark.unused and path in ids]:
        lines += ["classDef unused stroke-dasharray:5 4", f"class {','.join(unused)} unused"]
    return "flowchart TD\n" + "".join(f"  {line}\n" for line in lines)


def _level(graph: Graph, level: str, ids: dict[str, str], overlay: Overlay) -> Iterator[str]:
    team = graph.levels[level].team
    for name, node in team.nodes.items():
        path = join_path(level, name)
        label = "<br>".join(map(_escape, filter(None, [name, overlay.nodes.get(path, NodeMark()).note])))
        if isinstance(node, NestedTeam):
            yield f'subgraph {ids[path]}["{label}"]'
            yield from (f"  {line}" for line in _level(graph, path, ids, overlay))
            yield "end"
        else:
            opening, closing = _BRACKETS[node.kind]
            yield f'{ids[path]}{opening}"{label}"{closing}'
    if (end := join_path(level, END)) in ids:
        yield f'{ids[end]}(["{END}"])'
    if team.handoffs == "any" and not any(level_of(source) == level for source, _, _ in overlay.edges):
        hub = f"any_{ids.get(level, 'outer')}"
        yield f'{hub}(("any agent to any other"))'
        agents = (name for name, node in team.nodes.items() if isinstance(node, Agent))
        yield from (f"{hub} <--> {ids[join_path(level, name)]}" for name in agents)


def _edge(link: Arrow, ids: dict[str, str]) -> str:
    text = "not taken" if link.mark and link.mark.unused else link.label
    label = f'|"{_escape(shorten(text, 80))}"|' if text.strip() else ""
    return f"{ids[link.source]} {_ARROWS[link.kind]}{label} {ids[link.target]}"


def _escape(text: str) -> str:
    return _UNSAFE.sub(lambda found: f"#{ord(found[0])};", " ".join(text.split()))
