"""When a turn begins by comparing the message with examples, and which ones."""

import hashlib

from swarmstudio.engine.events import ExamplesMatched
from swarmstudio.engine.graph import Graph
from swarmstudio.engine.ports import Routes
from swarmstudio.engine.spec import Agent
from swarmstudio.engine.state.records import State, Turn
from swarmstudio.text import shorten

NEAREST_LENGTH = 300


def are_due(graph: Graph, state: State, turn: Turn) -> bool:
    """Only a thread's first message stands by itself, and an agent that gets it back has more to go by."""
    if turn.node not in graph.nodes_with_examples or turn.matched or turn.steps or turn.failures:
        return False
    is_first_message = not (state.start.history or state.start.entry or any(map(_is_reply, state.turns)))
    is_first_turn = state.node_history.index(turn.node) == turn.number - 1 if turn.number > 0 else False
    return is_first_message and is_first_turn and turn.via != "fork" and not state.scopes[turn.scope].room


def _is_reply(turn: Turn) -> bool:
    """Whether the person has said more since the message."""
    return any(task.asked and task.asked.kind in ("question", "human") for task in turn.all_calls)


def routes(graph: Graph, path: str, agent: Agent) -> Routes:
    """Closed edges are among them, or their messages would go to whichever open one is least unlike."""
    found: dict[str, list[str]] = {}
    for edge in graph.edges(path, "handoff"):
        found.setdefault(graph.target(path, edge), []).extend(filter(str.strip, edge.examples))
    if not agent.must_hand_off and (own := list(filter(str.strip, agent.examples))):
        found[path] = own
    return found


def digest(example: str) -> str:
    """An example may be someone's message, so other people's runs keep no copy that would outlive its deletion."""
    return hashlib.sha256(example.encode()).hexdigest()[:16]


def nearest(graph: Graph, path: str, matched: ExamplesMatched) -> str:
    """The example's text. Empty in a fork whose version no longer has it."""
    agent = graph.nodes.get(path)
    texts = routes(graph, path, agent).get(matched.route, ()) if isinstance(agent, Agent) else ()
    return next((shorten(text, NEAREST_LENGTH) for text in texts if digest(text) == matched.example), "")
