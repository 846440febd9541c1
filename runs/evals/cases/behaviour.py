"""What a team did with one case, over all of the case's messages: all that a check may look at."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from runs.evals.cases.values import handoff_name
from swarmstudio.engine import citations
from swarmstudio.engine.spec import ENGINE_TOOLS, Limits
from swarmstudio.engine.state.records import State, Turn

# A run that ends at a limit has that limit's name as its reason; repetition alone is set by two.
LIMIT_REASONS = frozenset({*Limits.model_fields, "repetitive_handoff"})


@dataclass(frozen=True)
class Behaviour:
    node_history: list[str] = field(default_factory=list)
    agents: set[str] = field(default_factory=set)
    handoffs: set[str] = field(default_factory=set)
    routes: dict[str, str] = field(default_factory=dict)  # by agent, where it first sent the last message
    tools: set[str] = field(default_factory=set)
    limits: list[str] = field(default_factory=list)  # every limit that fired, in a delegate or nested team too
    output: str = ""
    cited: set[str] = field(default_factory=set)  # the documents whose passages the output cites
    invented: list[str] = field(default_factory=list)  # what any reply cited, and no tool returned

    def visited(self, name: str) -> bool:
        return any(is_within(path, name) for path in self.node_history)


def is_within(path: str, name: str) -> bool:
    """A nested team's name stands for any of its members. Letter case makes no difference."""
    return f"{path}/".casefold().startswith(f"{name}/".casefold())


def observe(states: Sequence[State], output: str) -> Behaviour:
    turns = [turn for state in states for turn in state.turns]
    hops = [hop for state in states for hop in state.hops if hop.kind == "handoff"]
    halts = [scope.halted.reason for state in states for scope in state.scopes if scope.halted]
    returned = {label: source for state in states for label, source in citations.returned(state).items()}
    replies = "\n".join(step.reply.text for turn in turns for step in turn.steps)
    return Behaviour(
        node_history=[turn.node for turn in turns],
        agents={turn.node for turn in turns if turn.kind == "agent"},
        handoffs={handoff_name(hop.source, hop.target) for hop in hops},
        routes=_routes(states[-1]) if states else {},
        tools={name for turn in turns for name in _tools(turn) if name},
        limits=list(dict.fromkeys(reason for reason in halts if reason in LIMIT_REASONS)),
        output=output,
        cited={returned[label].document for label in citations.labels_in(output) if label in returned},
        invented=[label for label in citations.labels_in(replies) if label not in returned],
    )


def route_taken(state: State, turn: Turn) -> str | None:
    """The node that the turn handed off to, or its own if it answered. None if it did neither."""
    if turn.outcome != "handoff":
        return turn.node if turn.outcome == "reply" else None
    hops = (hop for hop in state.hops if hop.kind == "handoff" and hop.seq > turn.started_seq)
    return next((hop.target for hop in hops if hop.source == turn.node), None)


def _routes(state: State) -> dict[str, str]:
    routes: dict[str, str] = {}
    for turn in state.turns:
        if turn.node not in routes and (target := route_taken(state, turn)):
            routes[turn.node] = target
    return routes


def _tools(turn: Turn) -> Iterator[str]:
    """Each tool that ran, by its name in the team file and by the function's, which differ for an MCP server."""
    for task in turn.all_calls:
        if task.call.kind == "tool" and (task.started or task.call.target in ENGINE_TOOLS):
            yield from (task.call.target, task.call.function)
        if task.started:  # also that of a tool step, or of a handoff as it was taken
            yield task.started.tool
