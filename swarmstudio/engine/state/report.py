"""What a run has come to: its output and its summary."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from swarmstudio.engine.events import Asked, GuardStage, Json, Reason
from swarmstudio.engine.graph import Graph, join_path
from swarmstudio.engine.spec import Agent, NodeOutput
from swarmstudio.engine.state.records import Scope, State, Status, Turn

_PENDING_FIELDS = {"id", "node", "kind", "turn", "prompt", "choices", "tool", "arguments", "parameters", "given"}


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
    state: Json


def summary(graph: Graph, state: State) -> Summary:
    at_work = (turn for turn in reversed(state.open_turns.values()) if turn.number > 0)
    active = next(at_work, state.turns[-1] if state.turns else None)
    usage = state.usage
    return Summary(
        status=state.status,
        reason=state.ended.reason if state.ended else None,
        message=state.ended.message if state.ended else "",
        node_history=list(state.node_history),
        active_agent=active.node if active else state.start.entry if state.guard_turns else None,
        output=output(graph, state),
        pending=[_pending(asked) for asked in state.pending.values()],
        usage={
            "model_calls": usage.model_calls,
            "input_tokens": usage.input_tokens,
            "output_tokens": usage.output_tokens,
            "cost": usage.cost,
        },
        state=graph.initial_state | variables(state),
    )


def _pending(asked: Asked) -> Json:
    shown = asked.model_dump(include=_PENDING_FIELDS | {"approvers"} if asked.approvers else _PENDING_FIELDS)
    return shown | {"deadline": asked.deadline.isoformat(timespec="microseconds")} if asked.deadline else shown


def variables(state: State) -> Json:
    """What this run and its thread have saved so far."""
    return state.start.state | state.scopes[0].saved


def output(graph: Graph, state: State) -> str:
    """Nothing is given out that the output guards have not passed, even by a run that failed."""
    if state.blocked:
        return state.blocked.reply
    return scope_output(graph, state, state.scopes[0]) if has_passed(graph, state.scopes[0], "output") else ""


def has_passed(graph: Graph, team: Scope, stage: GuardStage) -> bool:
    return team.level not in graph.levels or team.guards_passed[stage] >= len(graph.guards(team.level, stage))


def scope_output(graph: Graph, state: State, scope: Scope) -> str:
    if not scope.is_team:
        answers = [tail.output for tail in sorted(scope.tails, key=lambda tail: tail.after) if tail.output.strip()]
        return "\n\n".join(answers) or _text(last_reply(graph, state, scope))
    team = graph.levels[scope.level].team
    if isinstance(team.output, NodeOutput):
        return _node_output(graph, state, scope, join_path(scope.level, team.output.node))
    if team.output == "document":
        return _document(team.name or scope.node, _turns(graph, state, scope, scope.turns))
    if team.output == "conversation":
        told = (
            turn for turn in _turns(graph, state, scope, scope.turns) if speaks_to_person(graph, state, turn, scope)
        )
        return "\n\n".join(text.strip() for turn in told for text in said(turn))
    return _reply(state, scope, last_reply(graph, state, scope))


def speaks_to_person(graph: Graph, state: State, turn: Turn, team: Scope) -> bool:
    """Whether what the turn says is part of the team's `output: conversation`."""
    node = graph.nodes.get(turn.node)
    if isinstance(node, Agent) and (node.must_hand_off or node.output_schema is not None):
        return False
    is_aside = any(scope.kind in ("delegate", "guard") and scope.id > team.id for scope in state.chain(turn.scope))
    return turn.kind in ("agent", "reply") and not is_aside


def _turns(graph: Graph, state: State, scope: Scope, numbers: Iterable[int]) -> Iterator[Turn]:
    """Without those of a nested team whose output guards have not passed."""
    for turn in map(state.turn, numbers):
        inner = () if turn.scope == scope.id else state.chain(turn.scope)
        if all(has_passed(graph, team, "output") for team in inner if team.is_team and team.id > scope.id):
            yield turn


def last_reply(graph: Graph, state: State, scope: Scope) -> Turn | None:
    """The last agent that said something. Only when none did, a router or a step."""
    fallback = None
    for turn in _turns(graph, state, scope, reversed(scope.turns)):
        if turn.text.strip():
            if turn.kind in ("agent", "reply") and not (graph.is_router(turn.node) and turn.outcome == "handoff"):
                return turn
            fallback = fallback or turn
    return fallback


def _text(turn: Turn | None) -> str:
    return turn.text if turn else ""


def _reply(state: State, scope: Scope, turn: Turn | None) -> str:
    """An item's reply stands for the results of its whole fan."""
    if turn is None or turn.scope == scope.id:
        return _text(turn)
    fans = (found for found in reversed(state.chain(turn.scope)) if found.kind == "fan" and found.id > scope.id)
    return next((fan.output for fan in fans), "") or turn.text


def _node_output(graph: Graph, state: State, scope: Scope, path: str) -> str:
    if path in graph.levels:
        calls = (found for found in reversed(state.scopes) if found.kind == "team" and found.node == path)
        call = next((found for found in calls if state.within(found.id, scope.id)), None)
        if call is None or not has_passed(graph, call, "output"):
            return ""
        around = state.chain(call.id)
        is_item = around[1].kind == "item" and around[2].node == path
        return (is_item and around[2].output) or scope_output(graph, state, call)
    turns = _turns(graph, state, scope, reversed(scope.turns))
    return _reply(state, scope, next((turn for turn in turns if turn.node == path and turn.text.strip()), None))


def _document(title: str, turns: Iterable[Turn]) -> str:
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
