"""What the next message of a thread starts from."""

from dataclasses import dataclass
from itertools import accumulate

from swarmstudio.engine.events import Exchange, Json, MemoryScope
from swarmstudio.engine.graph import Graph, join_path
from swarmstudio.engine.prompt import transcript
from swarmstudio.engine.spec import Agent
from swarmstudio.engine.state import report
from swarmstudio.engine.state.records import State, Turn


@dataclass(frozen=True)
class Carried:
    history: list[Exchange]
    entry: str | None  # None: the team's own entry
    inputs: dict[str, str]
    memory: dict[MemoryScope, dict[str, str]]
    state: Json


def carry_on(graph: Graph, previous_graph: Graph, previous: State) -> Carried:
    """`graph` is the team as it is now; the thread's last run may have used another version."""
    history = [*previous.start.history, *filter(None, [_checked_exchange(previous_graph, previous)])]
    entry, inputs = _active_agent(graph, previous), previous.start.inputs
    return Carried(history, entry, inputs, previous.memory, report.variables(previous))


def _checked_exchange(graph: Graph, state: State) -> Exchange | None:
    """Later runs are shown only what the guards passed."""
    run, blocked = state.scopes[0], state.blocked
    guard = state.scopes[blocked.scope].guard if blocked else None
    if not report.has_passed(graph, run, "input") or (guard and guard.stage == "input"):
        return None
    if blocked or not all(report.has_passed(graph, scope, "output") for scope in state.scopes if scope.is_team):
        reply = report.output(graph, state) or "(The run ended early.)"
        return Exchange(task=state.task(0), reply=reply, files=state.start.files)
    return _exchange(graph, state)


def _active_agent(graph: Graph, state: State) -> str | None:
    """The agent that had the last word, if a handoff led to it and no flow edge leaves it or a team around it."""
    turns = (turn for turn in reversed(state.turns) if turn.kind == "agent" and not state.scopes[turn.scope].room)
    last = next(turns, None)
    path = last.node if last and _was_handed_to(state, last) else None if last else state.start.entry
    if path is None or not isinstance(graph.nodes.get(path), Agent):
        return None
    around = accumulate(path.split("/"), join_path)
    return None if any(edge.condition != "failed" for node in around for edge in graph.edges(node, "flow")) else path


def _was_handed_to(state: State, turn: Turn) -> bool:
    """In this run, or in an earlier one if the run began with it. A handoff to a nested team leads to its entry."""
    turn = transcript.own_turns(state, turn)[0]
    if turn.via != "entry":
        return turn.via in ("handoff", "fork")
    if turn.number == 1:
        return state.start.entry is not None
    return any(hop.turn == turn.number and hop.kind in ("handoff", "fork") for hop in state.hops)


def _exchange(graph: Graph, state: State) -> Exchange:
    last = _answering_turn(graph, state)
    # What a delegate or an item did stays with it; its answer is in a later turn, or in the reply.
    turns = [turn for turn in state.turns if not state.scopes[turn.scope].room]
    notes = [
        transcript.block(turn, body)
        for turn in turns
        if (body := transcript.activity(turn, with_text=turn is not last)) or transcript.handoff(turn)
    ]
    if last and len(graph.nodes) > 1:
        notes.append(f"{transcript.heading(last)} gave the reply that follows.")
    cause = state.ended.message if state.ended and state.ended.status != "completed" else ""
    ending = f"(The run ended early. {cause})" if cause else ""
    said = "" if last is None else report.output(graph, state) if state.scopes[last.scope].saves_to else last.text
    reply = "\n\n".join(filter(None, (said, ending)))
    return Exchange(task=state.task(0), notes="\n\n".join(notes), reply=reply, files=state.start.files)


def _answering_turn(graph: Graph, state: State) -> Turn | None:
    """The turn whose text the user was given, which with `output: {node: NAME}` need not be the last."""
    output = report.output(graph, state)
    given = (turn for turn in reversed(state.turns) if output and turn.text == output)
    return next(given, None) or report.last_reply(graph, state, state.scopes[0])
