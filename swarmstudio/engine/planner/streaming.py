"""The start of a run's output that nothing but a failure can change any more, while the run is still at work."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from string import whitespace

from swarmstudio.engine.graph import Graph
from swarmstudio.engine.planner import verdicts
from swarmstudio.engine.spec import END, Agent
from swarmstudio.engine.state import report
from swarmstudio.engine.state.records import State, Turn

# Emphasis and quotation marks before a stop phrase are cut with it.
_BEFORE_A_STOP_PHRASE = whitespace + "*_`\"'“"

Drafts = Mapping[int, str]  # what each model call in flight has written, by the seq of its model_called


@dataclass(frozen=True)
class Said:
    node: str  # empty where no node said it
    text: str
    seq: int  # about where in the log


def joined(parts: list[Said]) -> str:
    return "\n\n".join(part.text for part in parts)


def output_so_far(graph: Graph, state: State, drafts: Drafts) -> list[Said]:
    """`joined`, it only ever grows, and it is the output once the run has completed."""
    is_done = state.status == "completed"
    if graph.team.output == "conversation" and not state.blocked and (is_done or not _may_be_blocked(graph)):
        return list(_conversation(graph, state, drafts))
    if is_done:
        text = report.output(graph, state)
        speaker = next((turn.node for turn in reversed(state.turns) if turn.text == text), "")
        return [Said("" if state.blocked else speaker, text, state.seq)] if text else []
    if graph.team.output == "last" and not _may_be_blocked(graph) and (turn := _last_turn(graph, state)):
        text = _unfinished(graph, turn, drafts) if turn.outcome is None else turn.text
        return [Said(turn.node, text, state.seq)] if text.strip() else []
    return []


def _may_be_blocked(graph: Graph) -> bool:
    """A guard's reply replaces the whole output. Only the outer team's input guards are done before any turn."""
    return any(level.team.output_guards or (path and level.team.input_guards) for path, level in graph.levels.items())


def _conversation(graph: Graph, state: State, drafts: Drafts) -> Iterator[Said]:
    """Turns are in the order that they began in, so an open one holds back all that are after it."""
    for turn in state.turns:
        if not report.speaks_to_person(graph, state, turn, state.scopes[0]) or not _has_passed(graph, state, turn):
            continue
        texts = report.said(turn) if turn.outcome else _said_so_far(graph, state, turn, drafts)
        seqs = {step.reply.text: step.reply.seq for step in reversed(turn.steps)}
        for text in texts:
            yield Said(turn.node, text.strip(), seqs.get(text, turn.ended_seq or state.seq + 1))
        if turn.outcome is None:
            return


def _has_passed(graph: Graph, state: State, turn: Turn) -> bool:
    return all(report.has_passed(graph, scope, "output") for scope in state.chain(turn.scope) if scope.is_team)


def _said_so_far(graph: Graph, state: State, turn: Turn, drafts: Drafts) -> list[str]:
    standing = turn.steps[:-1] if _may_be_cut(turn) else turn.steps
    texts = list(dict.fromkeys(step.reply.text for step in standing if step.reply.text.strip()))
    # Another branch's stop phrase would end this turn, and drop the call that it has in flight.
    may_be_dropped = not _is_alone(state) and any(level.team.stop_phrase for level in graph.levels.values())
    fresh = _unfinished(graph, turn, {} if may_be_dropped else drafts)
    # What a turn says a second time is left out.
    return [*texts, fresh] if fresh.strip() and not any(text.startswith(fresh) for text in texts) else texts


def _may_be_cut(turn: Turn) -> bool:
    """Whether its latest reply may yet end the turn, and so lose a stop phrase."""
    if not turn.steps or turn.steps[-1].reminder or turn.calling:
        return False
    return turn.handoff is not None or not turn.steps[-1].calls


def _unfinished(graph: Graph, turn: Turn, drafts: Drafts) -> str:
    """The reply that an open turn is writing or has just written, less what may be cut from its end."""
    draft = drafts.get(turn.calling.seq, "") if turn.calling else ""
    text = turn.steps[-1].reply.text if _may_be_cut(turn) else draft
    phrase = graph.level(turn.node).team.stop_phrase.strip()
    if not phrase:
        return text.rstrip()
    begun = max(size for size in range(len(phrase)) if text.endswith(phrase[:size]))
    end = min(len(text) - begun, text.rfind(phrase) if verdicts.stop(graph, turn, text) else len(text))
    return text[:end].rstrip().rstrip(_BEFORE_A_STOP_PHRASE).rstrip()


def _last_turn(graph: Graph, state: State) -> Turn | None:
    """The latest turn, if its next reply can only be the output. An agent with tools may yet say something else."""
    turn = state.turns[-1] if state.turns else None
    agent = graph.nodes.get(turn.node) if turn else None
    if turn is None or not isinstance(agent, Agent) or agent.tools or agent.must_hand_off:
        return None
    scopes = state.chain(turn.scope)
    if agent.output_schema is not None or not _is_alone(state) or not all(scope.is_team for scope in scopes):
        return None
    nodes = [turn.node, *(scope.node for scope in scopes if scope.node)]
    goes_on = any(edge.to != END and edge.condition != "failed" for node in nodes for edge in graph.edges(node))
    return None if goes_on or state.open_turns.keys() - {turn.number} else turn


def _is_alone(state: State) -> bool:
    is_fanning = any(scope in state.fans for scope in state.open_scopes)
    return len(state.open_turns) <= 1 and not (state.arrivals or state.departures or is_fanning)
