"""What a run has come to: its output and its summary."""

from dataclasses import dataclass

from swarmstudio.engine.events import Json, Reason
from swarmstudio.engine.graph import Graph, join_path
from swarmstudio.engine.spec import NodeOutput
from swarmstudio.engine.state.records import Scope, State, Status, Turn

_PENDING_FIELDS = {"id", "node", "kind", "turn", "prompt", "choices", "tool", "arguments", "parameters"}


@dataclass(frozen=True)
class Summary:
    status: Status
    reason: Reason | None
    message: str
    node_history: list[str]
    active_agent: str | None
    output: str
    pending: list[Json]
    usage: Json


def summary(graph: Graph, state: State) -> Summary:
    active = next(reversed(state.open_turns.values()), state.turns[-1] if state.turns else None)
    usage = state.usage
    return Summary(
        status=state.status,
        reason=state.ended.reason if state.ended else None,
        message=state.ended.message if state.ended else "",
        node_history=list(state.node_history),
        active_agent=active.node if active else None,
        output=output(graph, state),
        pending=[asked.model_dump(include=_PENDING_FIELDS) for asked in state.pending.values()],
        usage={
            "model_calls": usage.model_calls,
            "input_tokens": usage.input_tokens,
            "output_tokens": usage.output_tokens,
            "cost": usage.cost,
        },
    )


def output(graph: Graph, state: State) -> str:
    return scope_output(graph, state, state.scopes[0])


def scope_output(graph: Graph, state: State, scope: Scope) -> str:
    if scope.kind == "delegate":
        answers = [tail.output for tail in sorted(scope.tails, key=lambda tail: tail.after) if tail.output.strip()]
        return "\n\n".join(answers) or _text(last_reply(graph, state, scope))
    team = graph.levels[scope.level].team
    if isinstance(team.output, NodeOutput):
        return _node_output(graph, state, scope, join_path(scope.level, team.output.node))
    if team.output == "document":
        return _document(team.name or scope.node, [state.turn(number) for number in scope.turns])
    return _text(last_reply(graph, state, scope))


def last_reply(graph: Graph, state: State, scope: Scope) -> Turn | None:
    """The last agent that said something. Only when none did, a router or a step."""
    fallback = None
    for turn in map(state.turn, reversed(scope.turns)):
        if turn.text.strip():
            if turn.kind == "agent" and not (graph.is_router(turn.node) and turn.outcome == "handoff"):
                return turn
            fallback = fallback or turn
    return fallback


def _text(turn: Turn | None) -> str:
    return turn.text if turn else ""


def _node_output(graph: Graph, state: State, scope: Scope, path: str) -> str:
    if path in graph.levels:
        calls = (found for found in reversed(state.scopes) if found.kind == "team" and found.node == path)
        call = next((found for found in calls if state.within(found.id, scope.id)), None)
        return scope_output(graph, state, call) if call else ""
    turns = map(state.turn, reversed(scope.turns))
    return next((turn.text for turn in turns if turn.node == path and turn.text.strip()), "")


def _document(title: str, turns: list[Turn]) -> str:
    sections: dict[str, list[str]] = {}
    for turn in turns:
        message = turn.handoff_message
        if texts := said(turn) or [message] * bool(message.strip()):
            sections.setdefault(turn.node, []).extend(text.strip() for text in texts)
    body = [part for node, texts in sections.items() for part in (f"## {node}", *texts)]
    return "\n\n".join([f"# {title}", *body]) + "\n" if body else ""


def said(turn: Turn) -> list[str]:
    """Every text of a turn that stands: not those that failed its output_schema."""
    steps = [step for step in turn.steps if step.reply.text.strip()]
    earlier = [step.reply.text for step in steps[:-1] if not (step.reminder and step.reminder.kind == "output_schema")]
    return list(dict.fromkeys([*earlier, turn.text] if turn.text.strip() else earlier))
