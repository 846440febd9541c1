"""A fork is a copy of the first events of a log, with one thing changed."""

from collections.abc import Sequence

from pydantic import BaseModel, ConfigDict

from swarmstudio.engine import events as ev
from swarmstudio.engine.graph import Graph, join_path, level_of
from swarmstudio.engine.runner.journal import record
from swarmstudio.engine.spec import MAX_TASK_BYTES, ToolStep
from swarmstudio.engine.state.fold import fold
from swarmstudio.engine.state.records import State, Turn


class Change(BaseModel):
    """Where to fork, and what to change there. `memory` and `model` go with any of the others."""

    model_config = ConfigDict(extra="forbid")

    turn: int | None = None  # keep the log to the end of this turn; None continues a run that was stopped
    next: str | None = None  # who goes next
    redo: bool = False  # run the turn itself again
    text: str | None = None  # the turn's reply, a person's answer, or a tool step's result
    message: str | None = None  # its handoff message; with `call`, the task of that delegation
    result: str | None = None  # what the tool `call` returned; the turn goes on from there
    call: str | None = None
    memory: dict[ev.MemoryScope, dict[str, str]] | None = None
    model: str | None = None  # overrides every model in the team


def fork(
    graph: Graph, events: Sequence[ev.Event], source_id: str, change: Change, default_model: str | None = None
) -> list[ev.Event]:
    """The new run's log. `graph` is the team that it will run on. Raises ValueError with the cause."""
    source = fold(events)
    _check(change, source)
    forked = ev.Forked(
        source=source_id,
        turn=change.turn or len(source.turns),
        change="",
        memory=change.memory,
        default_model=default_model,
        model=change.model or source.start.model,
    )
    if change.turn is None:
        log = _continued(events, source, forked)
    else:
        log = _at_turn(events, source, source.turn(change.turn), change, forked)
    state = fold(log)
    if change.next is not None:
        forked.next = _next(graph, state.turn(forked.turn), change.next)
        if forked.turn in state.open_turns:
            log += [record(state, ev.TurnEnded(turn=forked.turn, outcome="stopped"))]
    extras = ["other memory"] * (change.memory is not None) + [f"the model {change.model}"] * bool(change.model)
    forked.change = " with ".join(filter(None, (forked.change, " and ".join(extras))))
    log.append(record(state, forked))
    _check_team(graph, state)
    return log


def shared_length(original: Sequence[ev.Event], forked: Sequence[ev.Event]) -> int:
    """How many of a fork's events were copied, an edited one included."""
    return sum((ours.type, ours.at) == (theirs.type, theirs.at) for ours, theirs in zip(forked, original, strict=False))


def unrepeatable_after(graph: Graph, state: State, seq: int) -> set[str]:
    """The tools that are not repeatable and were started after this event. A tool step's go by the team file's name."""
    return {
        node.tool if isinstance(node := graph.nodes.get(turn.node), ToolStep) else task.started.tool
        for turn in (*state.turns, *state.guard_turns)
        for task in turn.all_calls
        if task.started and task.started.seq > seq and not task.started.repeatable
    }


def _check(change: Change, source: State) -> None:
    edits = [name for name in ("next", "text", "message", "result") if getattr(change, name) is not None]
    edits += ["redo"] * change.redo
    if len(edits) > 1:
        raise ValueError(f"A fork changes one thing, not {' and '.join(edits)}.")
    if change.turn is None and edits:
        raise ValueError(f"Say which turn to fork at, to use {edits[0]}.")
    if change.turn is not None and not 1 <= change.turn <= len(source.turns):
        raise ValueError(f"There is no turn {change.turn}: this run has {len(source.turns)}, counted from 1.")
    if len(repr((change.text, change.message, change.result, change.memory))) > MAX_TASK_BYTES:
        raise ValueError("A change can be at most 1 MB.")


def _continued(events: Sequence[ev.Event], source: State, forked: ev.Forked) -> list[ev.Event]:
    halted = source.scopes[0].halted
    if halted is None or source.status not in ("failed", "cancelled"):
        raise ValueError("Only a run that failed or was stopped can be continued. Fork this one at a turn.")
    forked.change, forked.fresh_limits = "continued with fresh limits", True
    return list(events[: halted.seq - 1])


def _at_turn(
    events: Sequence[ev.Event], source: State, turn: Turn, change: Change, forked: ev.Forked
) -> list[ev.Event]:
    if change.redo:
        forked.change = f"turn {turn.number} is taken again"
        return list(events[: turn.started_seq])
    if change.result is not None or (change.text is not None and turn.kind == "tool"):
        forked.change = f"a tool result of turn {turn.number} was changed"
        return _with_result(events, turn, change.call, change.text if change.result is None else change.result)
    if turn.ended_seq is None:
        raise ValueError(f"Turn {turn.number} has not ended yet.")
    end = turn.ended_seq
    if halts := [found.halted.seq for found in source.chain(turn.scope) if found.halted and 0 < found.halted.seq < end]:
        # The turn was cut short, so the fork takes it up from just before that.
        end, forked.fresh_limits = min(halts), True
    if change.text is None and change.message is None:
        forked.change = f"{change.next} goes next" if change.next else f"goes on after turn {turn.number}"
        return list(events[: end - bool(halts)])
    forked.change = f"the {'message' if change.text is None else 'reply'} of turn {turn.number} was changed"
    if turn.kind == "reply" and change.text is not None and not halts:
        ended = events[end - 1].model_copy(update={"text": change.text})
        return [*events[: end - 1], ev.stamp(ended, end, ended.at)]
    log, edited = list(events[: end - 1]), _edited(turn, change)
    if edited.seq > len(log):
        raise ValueError(f"Turn {turn.number} was stopped before it replied.")
    log[edited.seq - 1] = ev.stamp(edited, edited.seq, edited.at)
    return log


def _with_result(events: Sequence[ev.Event], turn: Turn, call: str | None, result: str | None) -> list[ev.Event]:
    tasks = turn.all_calls
    found = [task.finished for task in tasks if task.finished and call in (None, task.call.id)]
    if len(found) != 1:
        ids = ", ".join(task.call.id for task in tasks if task.finished)
        raise ValueError(f"Say which `call` to change: {ids}." if ids else f"Turn {turn.number} has no tool result.")
    edited = found[0].model_copy(update={"result": result, "error": False})
    return [*events[: edited.seq - 1], ev.stamp(edited, edited.seq, edited.at)]


def _edited(turn: Turn, change: Change) -> ev.Event:
    if turn.own_call and turn.own_call.answer and change.text is not None:
        return turn.own_call.answer.model_copy(update={"text": change.text})
    if turn.is_routed_by_examples and turn.matched and turn.matched.call and change.message is not None:
        call = turn.matched.call.model_copy(update={"arguments": {"message": change.message}})
        return turn.matched.model_copy(update={"call": call})
    if not turn.steps or turn.is_routed_by_examples:
        raise ValueError(f"Turn {turn.number} has no reply to change.")
    if change.text is not None:
        spoke = next((step for step in reversed(turn.steps) if step.reply.text.strip()), turn.steps[-1])
        return spoke.reply.model_copy(update={"text": change.text})
    reply = turn.steps[-1].reply.model_copy(deep=True)
    found = [call for call in reply.calls if call.kind in ("handoff", "delegate") and change.call in (None, call.id)]
    if len(found) != 1:
        raise ValueError(f"Turn {turn.number} has {len(found)} handoffs or delegations; name one with `call`.")
    found[0].arguments["message" if found[0].kind == "handoff" else "task"] = change.message
    return reply


def _next(graph: Graph, turn: Turn, name: str) -> str:
    level = level_of(turn.node)
    members = [path for path in graph.nodes if level_of(path) == level]
    for path in (join_path(level, name), name):
        if path in members:
            return path
    raise ValueError(f"“{name}” cannot go after {turn.node}. Pick one of its team: {', '.join(members)}.")


def _check_team(graph: Graph, state: State) -> None:
    """Whatever is at work at the fork must still be in the team, as the same kind of node."""
    live: dict[str, str] = {turn.node: turn.kind for turn in (*state.open_turns.values(), *state.delegating.values())}
    live |= {scope.node: "team" for scope in state.open_scopes.values() if scope.kind == "team"}
    for path, kind in live.items():
        if path not in graph.nodes or graph.nodes[path].kind != kind:
            raise ValueError(f"{path} is at work at this point, but the team no longer has that {kind}. Fork earlier.")
    for scope in state.open_scopes.values():
        if scope.guard and scope.guard.index >= len(graph.guards(scope.level, scope.guard.stage)):
            raise ValueError(f"The guard {scope.node} is at work at this point, but the team no longer has it.")
    for arrival in state.arrivals.values():
        if arrival.node is not None and arrival.node not in graph.nodes:
            raise ValueError(f"{arrival.node} goes next, but is no longer in the team. Choose who goes next.")
