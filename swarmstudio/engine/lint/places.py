"""The places of a team that take placeholders, and what can be filled in at each."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from swarmstudio.engine.graph import join_path, level_of, name_of
from swarmstudio.engine.lint.scope import CheckedTeam
from swarmstudio.engine.spec import AGENT_TEXTS, Agent, Condition, HumanStep, Node, ReplyStep, ToolStep
from swarmstudio.engine.teamfile import Place
from swarmstudio.engine.teamfile.shape import GUARD_LISTS
from swarmstudio.engine.values import given
from swarmstudio.engine.values.references import RUN_FACTS, Site, Use

_OPERANDS = ("equals", "contains", "one_of", "above", "below")


@dataclass(frozen=True)
class Spot:
    """A text is filled for one node, or in a tool's `given` for any of those that use it."""

    nodes: tuple[str, ...]  # paths
    use: Use
    after_reply: bool = False  # the node's own reply is there by then


@dataclass(frozen=True)
class Placeholder:
    name: str  # without its braces
    about: str


def spot_at(scope: CheckedTeam, place: Place) -> Spot | None:
    """`place` is counted from the level's team. None where nothing is filled in."""
    team, here = scope.team, scope.level.path
    match place:
        case ("nodes", str(name), key, *_) if name in team.nodes and (use := _use_in_node(team.nodes[name], key)):
            return Spot((join_path(here, name),), use)
        case ("edges", int(index), *rest) if 0 <= index < len(team.edges) and (use := _use_in_edge(rest)):
            edge = team.edges[index]
            return Spot((join_path(here, edge.source),), use, edge.kind == "flow") if scope.has(edge.source) else None
        case ("tools", str(name), "given", *_) if name in team.tools:
            users = (path for path, tool in scope.graph.tool_users if tool == name)
            own = tuple(path for path in users if scope.graph.level(path).tools.get(name) is team.tools[name])
            return Spot(own or (scope.level.entry,), "value") if scope.has(team.entry_name) else None
        case (str(key), int(index), "reply" | "pass_if", *rest) if key in GUARD_LISTS:
            guards = getattr(team, key)
            if 0 <= index < len(guards) and scope.has(guards[index].node):
                is_operand = bool(rest) and rest[0] in _OPERANDS
                return Spot((join_path(here, guards[index].node),), "operand" if is_operand else "value", True)
    return None


def _use_in_node(node: Node, key: str | int) -> Use | None:
    if key == "description" or (isinstance(node, Agent) and key in AGENT_TEXTS):
        return "prompt"
    if (isinstance(node, ToolStep) and key == "arguments") or (isinstance(node, HumanStep) and key == "prompt"):
        return "step"
    return "value" if isinstance(node, ReplyStep) and key == "text" else None


def _use_in_edge(keys: list[str | int]) -> Use | None:
    match keys:
        case ["when"]:
            return "prompt"
        case ["each", *_] | ["if", "value"]:
            return "value"
        case ["if", key, *_] if key in _OPERANDS:
            return "operand"
    return None


def templates(scope: CheckedTeam) -> Iterator[tuple[Place, str, Spot]]:
    """Every text of the level that has braces and is filled in."""
    for start, value in _candidates(scope):
        for place, text in _texts(start, value):
            if spot := spot_at(scope, place):
                yield scope.at(*place), text, spot


def _candidates(scope: CheckedTeam) -> Iterator[tuple[Place, Any]]:
    team = scope.team
    for name, node in team.nodes.items():
        for key in ("description", *AGENT_TEXTS, "arguments", "text"):
            yield ("nodes", name, key), getattr(node, key, None)
    for index, edge in enumerate(team.edges):
        yield ("edges", index), {"when": edge.when, "each": edge.each, "if": edge.condition}
    for name, tool in team.tools.items():
        yield ("tools", name, "given"), tool.given
    for key in GUARD_LISTS:
        yield (key,), [{"reply": guard.reply, "pass_if": guard.pass_if} for guard in getattr(team, key)]


def _texts(place: Place, value: Any) -> Iterator[tuple[Place, str]]:
    if isinstance(value, str) and "{" in value:
        yield place, value
    elif isinstance(value, Condition):
        yield from _texts(place, value.model_dump(exclude={"field"}))
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _texts((*place, key), item)


def site(scope: CheckedTeam, spot: Spot) -> Site:
    """As generous as any run can be."""
    has_item = any(_has_item(scope, path) for path in spot.nodes)
    is_told_last = has_item or any(name_of(path) in scope.of(path).told_last for path in spot.nodes)
    return Site(spot.nodes[0], spot.use, has_item, is_told_last)


def _has_item(scope: CheckedTeam, path: str) -> bool:
    return bool(path) and (name_of(path) in scope.of(path).under_each or _has_item(scope, level_of(path)))


def has_replied(scope: CheckedTeam, spot: Spot, other: str) -> bool:
    """Whether some run can have a reply of `other` on its way to the spot."""
    return any(
        (spot.after_reply and f"{other}/".startswith(f"{path}/")) or _comes_first(scope, other, path)
        for path in spot.nodes
    )


def _comes_first(scope: CheckedTeam, other: str, path: str) -> bool:
    """Judged in the innermost team that holds both, and then in those around it, whose loops may repeat it."""
    level, name = scope.of(path), name_of(path)
    inside = f"{level.level.path}/" if level.level.path else ""
    if other.startswith(inside) and level.may_follow(other.removeprefix(inside).partition("/")[0], name):
        return True
    return bool(inside) and _comes_first(scope, other, level.level.path)


def available(scope: CheckedTeam, spot: Spot) -> list[Placeholder]:
    graph, where = scope.graph, site(scope, spot)
    found = [Placeholder("item", "This branch's item")] * where.has_item
    if where.is_told_last or spot.use in ("step", "value"):
        found.append(Placeholder("last", "The reply just given" if spot.after_reply else "The previous node's reply"))
    inputs = graph.inputs | {
        name: about.ask
        for level in graph.levels.values()
        if any(path.startswith(f"{level.path}/") for path in spot.nodes)
        for name, about in level.team.input_specs.items()
    }
    found += [Placeholder(f"input.{name}", ask or "An input") for name, ask in inputs.items()]
    for name in sorted(graph.state_names):
        first = graph.initial_state.get(name)
        found.append(Placeholder(f"state.{name}", "A variable of the thread"))
        found += (
            [Placeholder(f"state.{name}.{key}", f"A field of {name}") for key in first] if type(first) is dict else []
        )
    for path, node in graph.nodes.items():
        if has_replied(scope, spot, path) and (called := _name_from(scope, where.node, path)):
            found.append(Placeholder(f"node.{called}", f"The latest reply of {called}"))
            found += [Placeholder(f"node.{called}.{key}", "A field of its reply") for key in fields_of(node)]
    return found + [Placeholder(f"run.{fact}", about) for fact, about in RUN_FACTS.items()]


def fields_of(node: Node) -> dict[str, Any]:
    """The fields of an agent's `output_schema`."""
    return given.declared(node.output_schema or {}) if isinstance(node, Agent) else {}


def _name_from(scope: CheckedTeam, origin: str, path: str) -> str | None:
    """The shortest name by which a node's texts can refer to another."""
    parts = path.split("/")
    names = ("/".join(parts[start:]) for start in reversed(range(len(parts))))
    return next((name for name in names if scope.graph.find(level_of(origin), name) == path), None)
