"""A team with its nesting resolved: every node by path, with what it inherits and where it may go."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from pydantic import JsonValue

from swarmstudio.engine.spec import (
    DRY_RUN,
    END,
    Agent,
    Edge,
    EdgeKind,
    Guard,
    Input,
    Limits,
    NestedTeam,
    Node,
    Settings,
    Team,
    TeamBase,
    Tool,
    ToolStep,
)

COLOURS = 10

EdgeKey = tuple[str, str, str]  # source, target (or END), kind


def join_path(level: str, name: str) -> str:
    return f"{level}/{name}" if level else name


def level_of(path: str) -> str:
    """The path of the team that holds this node; "" for the outer team."""
    return path.rpartition("/")[0]


def name_of(path: str) -> str:
    return path.rpartition("/")[2]


@dataclass(frozen=True)
class Level:
    """The outer team, or one nested team, with what it inherits filled in."""

    path: str
    team: TeamBase
    model: str | None
    fallback_models: list[str]
    settings: Settings
    tools: dict[str, Tool]
    limits: Limits

    @property
    def entry(self) -> str:
        return join_path(self.path, self.team.entry_name)

    @property
    def max_iterations(self) -> int:
        return self.limits.max_iterations or max(50, 2 * len(self.team.nodes))


class Graph:
    def __init__(self, team: Team) -> None:
        self.team = team
        self.levels: dict[str, Level] = {}
        self.nodes: dict[str, Node] = {}
        self._edges: dict[str, list[Edge]] = {}
        self._next: dict[str, set[str]] = {}
        self._add(Level("", team, team.model, team.fallback_models or [], team.settings, team.tools, team.limits))

    def _add(self, level: Level) -> None:
        self.levels[level.path] = level
        for name, node in level.team.nodes.items():
            path = join_path(level.path, name)
            self.nodes[path] = node
            if isinstance(node, NestedTeam):
                self._add(_nested(path, node, level))

    def level(self, path: str) -> Level:
        """The level that the node at `path` is a member of."""
        return self.levels[level_of(path)]

    def home_of_tool(self, path: str, name: str) -> str:
        """The level whose definition of a tool is in force at a node."""
        level = level_of(path)
        return level if not level or name in self.levels[level].team.tools else self.home_of_tool(level, name)

    def find(self, level: str, name: str) -> str | None:
        """The path that a name means in a level: its own node, or else that of the nearest team around it."""
        if (path := join_path(level, name)) in self.nodes:
            return path
        return self.find(level_of(level), name) if level else None

    def edges(self, path: str, kind: EdgeKind | None = None) -> list[Edge]:
        """The edges that leave a node, those of `handoffs: any` included. Their ends are names, not paths."""
        if path not in self._edges:
            self._edges[path] = list(self._leaving(path))
        return [edge for edge in self._edges[path] if kind in (None, edge.kind)]

    def _leaving(self, path: str) -> Iterator[Edge]:
        team, name = self.level(path).team, name_of(path)
        drawn = [edge for edge in team.edges if edge.source == name]
        yield from drawn
        if team.handoffs == "any" and isinstance(self.nodes[path], Agent):
            taken = {name, *team.guard_names} | {edge.to for edge in drawn if edge.kind == "handoff"}
            for other, node in team.nodes.items():
                if other not in taken and isinstance(node, Agent):
                    yield Edge.model_validate({"from": name, "to": other})

    def drawn_edges(self) -> Iterator[tuple[EdgeKey, Edge]]:
        """The edges written in the team file, at every level, so without those of `handoffs: any`."""
        for level in self.levels.values():
            for edge in level.team.edges:
                source = join_path(level.path, edge.source)
                yield (source, self.target(source, edge), edge.kind), edge

    def target(self, source: str, edge: Edge) -> str:
        """The path that an edge from `source` leads to, or END."""
        return END if edge.to == END else join_path(level_of(source), edge.to)

    def reaches(self, source: str, goal: str, barred: Iterable[str] = ()) -> bool:
        """Whether control that is at `source` could still move on to `goal`, without passing a `barred` node."""
        seen, frontier = {source, *barred}, [source]
        while frontier:
            onward = self._onward(frontier.pop())
            if goal in onward:
                return True
            frontier += onward - seen
            seen |= onward
        return False

    def joins_after(self, source: str) -> set[str]:
        """The joins that come after a node in the same pass of any loop."""
        seen, frontier = set[str](), [source]
        while frontier:
            path = frontier.pop()
            later = {target for target in self._onward(path) - seen if self.order[target] > self.order[path]}
            frontier += later
            seen |= later
        return {path for path in seen if self.nodes[path].join}

    def _onward(self, path: str) -> set[str]:
        """The nodes that control can move to from here. A delegate takes none: its caller gets it back."""
        if path not in self._next:
            edges = self.edges(path) if path in self.nodes else ()
            self._next[path] = {
                self.target(path, edge) for edge in edges if edge.kind != "delegate"
            } & self.nodes.keys()
        return self._next[path]

    @cached_property
    def order(self) -> dict[str, int]:
        """Each node's rank, such that an edge goes to a higher one unless it closes a loop."""
        finished: list[str] = []
        seen: set[str] = set()

        def visit(path: str) -> None:
            if path in self.nodes and path not in seen:
                seen.add(path)
                for edge in self.edges(path):
                    visit(self.target(path, edge))
                finished.append(path)

        for path in (*(level.entry for level in self.levels.values()), *self.nodes):
            visit(path)
        return {path: -place for place, path in enumerate(finished)}

    def catches_failure(self, path: str) -> bool:
        return path in self.nodes and any(edge.condition == "failed" for edge in self.edges(path, "flow"))

    def has_gates(self, path: str) -> bool:
        """Whether one of its handoffs has an `if` or a `run`."""
        return path in self._gated

    @cached_property
    def _gated(self) -> set[str]:
        handoffs = ((source, edge) for (source, _, kind), edge in self.drawn_edges() if kind == "handoff")
        return {source for source, edge in handoffs if edge.condition or edge.run}

    @cached_property
    def nodes_with_examples(self) -> set[str]:
        """Those that have a handoff to choose, and examples to choose by."""
        taught = {source for (source, _, kind), edge in self.drawn_edges() if kind == "handoff" and edge.examples}
        own = (path for path, node in self.nodes.items() if isinstance(node, Agent) and node.examples)
        return (taught & self.nodes.keys()) | {p for p in own if self.edges(p, "handoff") and not self.is_router(p)}

    def guards(self, level: str, stage: str) -> list[Guard]:
        team = self.levels[level].team
        return team.input_guards if stage == "input" else team.output_guards

    def is_router(self, path: str) -> bool:
        node = self.nodes.get(path)
        return isinstance(node, Agent) and node.must_hand_off

    def model(self, path: str, default: str, override: str | None = None) -> str:
        """The run's override, else the model that the team file gives this node, else the user's default."""
        node = self.nodes[path]
        return override or (node.model if isinstance(node, Agent) else None) or self.level(path).model or default

    def models_of(self, path: str, default: str, override: str | None = None) -> list[str]:
        """The node's model, and then its fallbacks. A run that overrides the model uses that one alone."""
        node, first = self.nodes[path], self.model(path, default, override)
        own = node.fallback_models if isinstance(node, Agent) else None
        fallbacks = self.level(path).fallback_models if own is None else own
        return [first] if override or first == DRY_RUN else list(dict.fromkeys([first, *fallbacks]))

    def settings(self, path: str) -> Settings:
        """The node's own model settings, over those that it inherits."""
        node, inherited = self.nodes[path], self.level(path).settings
        return node.settings.over(inherited) if isinstance(node, Agent) else inherited

    def models(self, default: str, override: str | None = None) -> list[str]:
        """Every model that a run may use, each once, with the fallbacks last."""
        each = [self.models_of(path, default, override) for path, node in self.nodes.items() if isinstance(node, Agent)]
        return list(dict.fromkeys([*(models[0] for models in each), *(name for models in each for name in models)]))

    def colour(self, path: str) -> int:
        """By its place among all nodes, a nested team's members straight after it, so that levels do not clash."""
        return list(self.nodes).index(path) % COLOURS if path in self.nodes else 0

    @cached_property
    def inputs(self) -> dict[str, str]:
        """What a run asks for at its start, with what to ask."""
        return {name: about.ask for name, about in self._run_inputs.items()}

    @cached_property
    def tool_users(self) -> list[tuple[str, str]]:
        """Each node's path with each tool that it can run: as an agent, as a step, or as it takes a handoff."""
        agents = ((path, node.tools) for path, node in self.nodes.items() if isinstance(node, Agent))
        return [
            *((path, tool) for path, tools in agents for tool in tools),
            *((path, node.tool) for path, node in self.nodes.items() if isinstance(node, ToolStep)),
            *((source, edge.run) for (source, _, _), edge in self.drawn_edges() if edge.run and source in self.nodes),
        ]

    @cached_property
    def input_names(self) -> set[str]:
        """Those of every level, whether the run or an item fills them."""
        return {name for level in self.levels.values() for name in level.team.inputs}

    @cached_property
    def input_defaults(self) -> dict[str, str]:
        return {name: about.default for name, about in self._run_inputs.items() if about.default is not None}

    @cached_property
    def required_inputs(self) -> dict[str, str]:
        return {name: ask for name, ask in self.inputs.items() if name not in self.input_defaults}

    @cached_property
    def _run_inputs(self) -> dict[str, Input]:
        """The inputs of the outer team and of those inside it, but for those that the items of a list fill."""
        asked: dict[str, Input] = {}
        for level in self.levels.values():
            if not self._only_gets_items(level.path):
                asked |= {name: about for name, about in level.team.input_specs.items() if name not in asked}
        return asked

    def _only_gets_items(self, path: str) -> bool:
        if not path or path == self.level(path).entry:
            return False
        leading = [edge for edge in self.level(path).team.edges if edge.to == name_of(path)]
        return bool(leading) and all(edge.each is not None for edge in leading)

    @cached_property
    def initial_state(self) -> dict[str, JsonValue]:
        """A thread has one state, which nested teams share. The outermost value of a name holds."""
        return {name: value for level in reversed(self.levels.values()) for name, value in level.team.state.items()}

    @cached_property
    def state_names(self) -> set[str]:
        tools = (tool for level in self.levels.values() for tool in level.team.tools.values())
        saved = {node.save_as for node in self.nodes.values()} | {tool.save_as for tool in tools}
        return {*self.initial_state, *saved} - {""}


def _nested(path: str, team: NestedTeam, outer: Level) -> Level:
    # Counts start afresh in a nested team, but what bounds one turn or the clock carries on unless it is set again.
    carried = {"node_timeout", "max_model_calls", "execution_timeout"} - team.limits.model_fields_set
    return Level(
        path=path,
        team=team,
        model=team.model or outer.model,
        fallback_models=outer.fallback_models if team.fallback_models is None else team.fallback_models,
        settings=team.settings.over(outer.settings),
        tools=outer.tools | team.tools,
        limits=team.limits.model_copy(update=outer.limits.model_dump(include=carried)),
    )
