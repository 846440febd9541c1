"""What the name in a placeholder refers to. This needs only the team, so the checks use it too."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from swarmstudio.engine.graph import Graph, level_of

Source = Literal["input", "state", "node", "run", "last", "item", "task"]
# prompt: what a model reads. step: a step's arguments or question. value: `given`, `each`, a condition's `value` and
# a reply's text. operand: what a condition compares with.
Use = Literal["prompt", "step", "value", "operand"]

_LONGEST_NAME = 300
RUN_FACTS = {
    "task": "The user's message",
    "today": "The date on which the run began, in UTC",
    "guest": "The guest's id",
    "id": "The run's id",
}


@dataclass(frozen=True)
class Reference:
    source: Source
    key: str = ""  # the input, variable or fact, or the node's path
    field: str = ""  # `a.b`, inside its JSON


@dataclass(frozen=True)
class Site:
    """Where a text stands in a team."""

    node: str  # the path of the node that it is filled for
    use: Use
    has_item: bool = False
    is_told_last: bool = False  # under `each`, in a guard and after `if: failed`, a prompt takes a bare `{last}`


def resolve(graph: Graph, site: Site, name: str) -> Reference | None:
    """None: the team has no such name, so the braces stay as typed."""
    if bare := _bare(graph, site, name):
        return bare
    source, _, rest = name.partition(".")
    if not rest:
        return None
    match source:
        case "last":
            return Reference("last", field=rest)
        case "item" if site.has_item or site.use == "value":
            return Reference("item", field=rest)
        case "input":
            return _keyed("input", rest, lambda key: key if key in graph.input_names else None)
        case "state":
            return _keyed("state", rest, lambda key: key if key in graph.state_names else None)
        case "run":
            return _keyed("run", rest, lambda key: key if key in RUN_FACTS else None)
        case "node":
            return _keyed("node", rest, lambda key: graph.find(level_of(site.node), key))
    return None


def _bare(graph: Graph, site: Site, name: str) -> Reference | None:
    is_data = site.use in ("step", "value")
    if name == "item" and (site.has_item or (site.use == "value" and name not in graph.input_names)):
        return Reference("item")
    if name == "last" and (is_data or site.is_told_last):
        return Reference("last")
    if name == "task" and is_data:
        return Reference("task")
    return Reference("input", name) if name in graph.input_names and site.use != "operand" else None


def _keyed(source: Source, rest: str, find: Callable[[str], str | None]) -> Reference | None:
    """A name may hold dots itself, so the longest one that the team has is taken."""
    end = len(rest)
    while end > 0:
        if (key := find(rest[:end])) is not None:
            return Reference(source, key, rest[end + 1 :])
        end = rest.rfind(".", 0, min(end, _LONGEST_NAME))
    return None
