"""A team as SVG."""

from collections.abc import Iterator

from designer.picture import layout, shapes
from designer.picture.geometry import Box, Curve, around
from designer.picture.lettering import escape, fit, width_of
from designer.picture.links import links_of
from designer.picture.overlay import EdgeMark, NodeMark, Overlay
from designer.picture.scene import LABEL_SIZE, Route, place_nodes, route_links
from designer.picture.style import stylesheet
from swarmstudio.engine.graph import Graph, Level, join_path, name_of
from swarmstudio.engine.spec import END, Agent, HumanStep, NestedTeam, ReplyStep, Team, ToolStep
from swarmstudio.text import shorten

_ANY = "any agent to any other"
_MARGIN = 20
_LEGEND_HEIGHT = 30
_LEGEND_STEP = 125


def draw(team: Team, overlay: Overlay | None = None, *, standalone: bool = False, thumbnail: bool = False) -> str:
    """Safe to put in a page as it is. `standalone` is for a file, or a page without the studio's stylesheet.

    A thumbnail keeps only what can be read when it is small.
    """
    return _Picture(Graph(team), overlay or Overlay(), thumbnail).svg(standalone)


class _Picture:
    def __init__(self, graph: Graph, overlay: Overlay, thumbnail: bool) -> None:
        self.graph, self.overlay, self.thumbnail = graph, overlay, thumbnail
        self.boxes = place_nodes(graph)
        self.routes = route_links(links_of(graph, overlay), self.boxes, with_labels=not thumbnail)
        self.heaviest = max((mark.weight for mark in overlay.edges.values()), default=0) or 1

    def svg(self, standalone: bool) -> str:
        bends = (Box(route.curve.at(step / 8), 10 + 10j) for route in self.routes for step in range(9))
        drawn = around([*self.boxes.values(), *(route.pill for route in self.routes), *bends], _MARGIN)
        legend = [] if self.thumbnail else list(self._legend(drawn.corner + complex(_MARGIN, drawn.size.imag + 8)))
        size = complex(max(drawn.size.real, _LEGEND_STEP * len(legend) + 90), drawn.size.imag)
        size += _LEGEND_HEIGHT * 1j if legend else 0
        frames = [path for path in self.boxes if path in self.graph.levels]
        parts = [
            shapes.rectangle(Box(drawn.corner + size / 2, size), "p-sheet", 0) if standalone else "",
            *map(self._node, frames),
            *(self._hub(level) for level in self.graph.levels.values()),
            *map(self._arrow, self.routes),
            *(self._node(path) for path in self.boxes if path not in frames),
            *map(self._label, self.routes),
            *legend,
        ]
        width, height = f"{size.real:.0f}", f"{size.imag:.0f}"
        role = "group" if any(part.startswith("<a ") for part in parts) else "img"
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" class="team-picture" width="{width}" height="{height}" '
            f'viewBox="{drawn.corner.real:.0f} {drawn.corner.imag:.0f} {width} {height}" '
            f'role="{role}" aria-label="{escape(self._summary())}">'
            f"<style>{stylesheet(standalone)}</style>{''.join(parts)}</svg>"
        )

    def _summary(self) -> str:
        return shorten(f"The graph of {self.graph.team.name}: {', '.join(self.graph.nodes)}", 300)

    def _node(self, path: str) -> str:
        box, node = self.boxes[path], self.graph.nodes.get(path)
        if node is None:
            return shapes.pill([END], box)
        mark, room, colour = self.overlay.nodes.get(path, NodeMark()), box.size.real, self.graph.colour(path)
        facts = mark.note or ("never used" if mark.unused else " · ".join(self._facts(path)))
        if isinstance(node, NestedTeam):
            parts = [
                shapes.rectangle(box, "p-frame", 14),
                shapes.heading(name_of(path), box.corner + 4j, colour, room / 2, 15),
            ]
            parts.append(shapes.text(fit(facts, 12, room / 2 - 20), box.corner + room - 16 + 29j, 12, "p-quiet", "end"))
        elif self.thumbnail:
            parts = [shapes.rectangle(box, "p-card"), shapes.heading(name_of(path), box.corner + 18j, colour, room, 18)]
        else:
            parts = [shapes.rectangle(box, "p-card"), shapes.heading(name_of(path), box.corner, colour, room, 14)]
            lines = [fit(line, 12, room - 28) for line in (node.description, facts) if line.strip()]
            parts += [
                shapes.text(line, box.corner + 14 + (45 + 18 * row) * 1j, 12, "p-quiet")
                for row, line in enumerate(lines)
            ]
        title = ": ".join(filter(None, [path, shorten(mark.note or node.description, 300)]))
        return shapes.group("".join(parts), title, mark.href, mark.unused)

    def _facts(self, path: str) -> Iterator[str]:
        node = self.graph.nodes[path]
        if path == self.graph.level(path).entry:
            yield "entry"
        if name_of(path) in self.graph.level(path).team.guard_names:
            yield "guard"
        match node:
            case Agent(must_hand_off=True):
                yield "only routes"
            case Agent(tools=[_, *others]):
                yield f"{len(others) + 1} tools" if others else "1 tool"
            case ToolStep():
                yield f"runs {node.tool}"
            case HumanStep():
                yield "a person answers"
            case ReplyStep():
                yield "a set reply"
            case NestedTeam():
                yield "open swarm" if node.handoffs == "any" else "team"
        if node.join:
            yield "join"

    def _has_hub(self, level: Level) -> bool:
        """An open swarm gets one hub in place of an edge for every pair, unless edges would cross it."""
        paths = {join_path(level.path, name) for name in level.team.nodes}
        is_clear = not level.team.layout and not any(route.link.source in paths for route in self.routes)
        return level.team.handoffs == "any" and layout.is_ring(level.team) and is_clear

    def _hub(self, level: Level) -> str:
        if not self._has_hub(level):
            return ""
        members = (name for name in level.team.nodes if name not in level.team.guard_names)
        centres = {name: self.boxes[join_path(level.path, name)].centre for name in members}
        hub = sum(centres.values()) / len(centres)
        agents = (name for name in centres if isinstance(level.team.nodes[name], Agent))
        spokes = "".join(shapes.line(hub, centres[name], "p-spoke") for name in agents)
        return spokes + shapes.pill([_ANY], Box(hub, complex(width_of(_ANY, LABEL_SIZE) + 24, 28)))

    def _arrow(self, route: Route) -> str:
        mark = route.link.mark or EdgeMark()
        width = self._width(route.link.kind) + 4 * max(mark.weight, 0) / self.heaviest
        arrow = shapes.arrow(route.curve, route.link.kind, width)
        return shapes.group(arrow, _title(route), "" if route.label else mark.href, mark.unused)

    def _width(self, kind: str) -> float:
        return (3 if self.thumbnail else 1.5) + (2 if kind == "flow" and not self.overlay.edges else 0)

    def _label(self, route: Route) -> str:
        href = route.link.mark.href if route.link.mark else ""
        return shapes.group(shapes.pill(route.label, route.pill), _title(route), href) if route.label else ""

    def _legend(self, at: complex) -> Iterator[str]:
        kinds = list(dict.fromkeys(route.link.kind for route in self.routes))
        for kind in kinds if len(kinds) > 1 else ():
            sample = shapes.arrow(Curve(at, at + 15, at + 30, at + 44), kind, self._width(kind))
            yield sample + shapes.text(kind, at + 52 + 4j, 12, "p-quiet")
            at += _LEGEND_STEP
        if self.graph.team.handoffs == "any" and not self._has_hub(self.graph.levels[""]):
            yield shapes.text(f"handoffs: {_ANY}", at + 4j, 12, "p-quiet")


def _title(route: Route) -> str:
    link = route.link
    ends = f"{link.source} → {link.target} ({link.kind})"
    return shorten(": ".join(filter(None, [ends, link.mark.label if link.mark else "", link.meaning])), 300)
