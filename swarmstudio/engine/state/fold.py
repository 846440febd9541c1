"""`state = fold(events)`. It needs no team, so a log opens whatever became of its team, and a fork can change it."""

from collections import Counter
from collections.abc import Iterable
from typing import assert_never

from swarmstudio.engine import events as ev
from swarmstudio.engine.state import branches, fans, guards, scopes
from swarmstudio.engine.state.records import Arrival, CallState, Scope, State, Step, Turn
from swarmstudio.engine.state.trail import as_value


def fold(events: Iterable[ev.Event]) -> State:
    log = iter(events)
    first = next(log, None)
    if not isinstance(first, ev.RunStarted):
        raise ValueError("A run's log begins with run_started.")
    state = begin(first)
    for event in log:
        apply(state, event)
    return state


def begin(start: ev.RunStarted) -> State:
    state = State(start, seq=start.seq, at=start.at, memory=_copy(start.memory))
    scopes.open_scope(state, Scope(0, "run", None, "", start.task))
    scopes.arrive(state, Arrival(0, 0, start.entry, "entry"))
    return state


def apply(state: State, event: ev.Event) -> None:  # noqa: C901 (one case for each event)
    if not isinstance(event, ev.RunResumed | ev.Forked):
        _tick(state, event)
    state.seq, state.at = event.seq, event.at
    match event:
        case ev.RunStarted():
            raise ValueError("A run starts once.")
        case ev.RunResumed():
            state.run_id = event.run
            _resume(state)
        case ev.WorkerSlept():
            pass
        case ev.RunWaiting():
            state.status = "waiting"
        case ev.RunEnded():
            state.status, state.ended = event.status, event
            scopes.close_scope(state, 0)
        case ev.Forked():
            _fork(state, event)
        case ev.Halted():
            state.scopes[event.scope].halted = event
        case ev.ScopeStarted():
            branches.start_team(state, event)
        case ev.ScopeEnded():
            branches.end_scope(state, event)
        case ev.ItemStarted():
            fans.start_item(state, event)
        case ev.GuardStarted():
            guards.start_guard(state, event)
        case ev.GuardJudged():
            guards.judge(state, event)
        case ev.TurnStarted():
            branches.start_turn(state, event)
        case ev.TurnEnded():
            branches.end_turn(state, event)
        case ev.Handoff():
            branches.hand_off(state, event)
        case ev.Delegated():
            branches.delegate(state, event)
        case ev.Flowed():
            branches.flow(state, event)
        case ev.ExamplesMatched():
            _match(state.turn(event.turn), event)
        case ev.ModelQueued() | ev.ModelCalled() | ev.ModelReplied() | ev.ModelFailed() | ev.Notice():
            _model_event(state, state.turn(event.turn), event)
        case ev.ToolStarted() | ev.ToolFinished() | ev.Asked():
            _task_event(state, state.turn(event.turn), event)
        case ev.Answered():
            _answer(state, event)
        case ev.Remembered():
            if event.key != ev.DELETED:
                state.memory.setdefault(event.scope, {})[event.key] = event.value
        case _:
            assert_never(event)


def _copy(memory: dict[ev.MemoryScope, dict[str, str]]) -> dict[ev.MemoryScope, dict[str, str]]:
    return {scope: dict(entries) for scope, entries in memory.items()}


def _tick(state: State, event: ev.Event) -> None:
    if state.status != "running" or state.at is None:
        return
    asleep = event.seconds if isinstance(event, ev.WorkerSlept) else 0
    seconds = max(0, (event.at - state.at).total_seconds() - asleep)
    for turn in state.open_turns.values():
        turn.seconds += 0 if turn.paused else seconds
    working = state.working_scopes()
    for scope in working:
        scope.seconds += seconds
    state.seconds += seconds if working else 0


def _resume(state: State) -> None:
    state.status = "running"
    asking = {asked.turn for asked in state.pending.values()}
    for turn in state.open_turns.values():
        turn.paused = turn.number in asking or any(task.guard and not task.guard.verdict for task in turn.calls)
        for task in turn.calls:
            task.interrupted = task.started is not None and task.finished is None


def _fork(state: State, event: ev.Forked) -> None:
    state.status, state.fork, state.inherited_cost = "queued", event, state.usage.known_cost
    state.calls = []
    if event.memory is not None:
        state.memory = _copy(event.memory)
    models = {"default_model": event.default_model or state.start.default_model, "model": event.model}
    state.start = state.start.model_copy(update=models)
    if event.next is not None:
        branches.redirect(state, state.turn(event.turn), event.next)
    if event.fresh_limits:
        _refresh_limits(state)


def _refresh_limits(state: State) -> None:
    for scope in state.open_scopes.values():
        scope.members = []
        scope.handoffs = scope.team_calls = scope.tokens = 0
        scope.seconds = scope.cost = 0
    for turn in state.open_turns.values():
        turn.seconds, turn.excused_calls, turn.failures = 0, len(turn.steps), []
        if turn.own_call and turn.own_call.finished and turn.own_call.finished.error:
            turn.own_call = None


def _match(turn: Turn, event: ev.ExamplesMatched) -> None:
    """A handoff by examples is a step like a model's, so that it passes the same gates and limits."""
    turn.matched = event
    if event.call:
        reply = ev.ModelReplied(seq=event.seq, at=event.at, turn=turn.number, calls=[event.call])
        turn.steps.append(Step(reply, [CallState(event.call)]))
        turn.excused_calls += 1


def _model_event(
    state: State, turn: Turn, event: ev.ModelQueued | ev.ModelCalled | ev.ModelReplied | ev.ModelFailed | ev.Notice
) -> None:
    match event:
        case ev.ModelQueued():
            turn.paused = True
        case ev.ModelCalled():
            turn.paused, turn.calling = False, event
            state.archive.add(event.request.new, event.request.quoted)
        case ev.ModelReplied():
            _spend(state, turn, event)
            turn.failures = []
            turn.steps.append(Step(event, [CallState(call, result=call.error or None) for call in event.calls]))
            turn.text = event.text if event.text.strip() else turn.text
        case ev.ModelFailed():
            _spend(state, turn, event)
            turn.failures.append(event)
            turn.fallback = event.fallback or turn.fallback
            if event.room is not None:
                state.room[event.model, event.window] = event.room
        case ev.Notice():
            turn.notices.append(event)
            if event.reminder:
                turn.steps[-1].reminder = event
        case _:
            assert_never(event)


def _spend(state: State, turn: Turn, event: ev.Spent) -> None:
    state.calls.append((turn.calling, event))
    turn.paused, turn.calling = False, None
    turn.usage.add(event)
    state.usage.add(event)
    for scope in state.chain(turn.scope):
        scope.tokens += event.budget_tokens
        scope.cost += event.cost or 0


def _task_event(state: State, turn: Turn, event: ev.ToolStarted | ev.ToolFinished | ev.Asked) -> None:
    if turn.kind != "agent" and turn.own_call is None:
        arguments = {} if isinstance(event, ev.ToolFinished) else event.arguments or {}
        turn.own_call = CallState(ev.Call(id=event.call, name=event.tool, arguments=arguments, kind="tool"))
    task = turn.call(event.call) or turn.add_call(ev.Call(id=event.call, name=event.tool, kind="tool"))
    match event:
        case ev.ToolStarted():
            task.started, task.interrupted = event, False
        case ev.ToolFinished():
            task.finished, task.result = event, event.result
            turn.text = event.result if turn.kind == "tool" and not event.error else turn.text
            if event.save_as and not event.error:
                scopes.save(state, turn.scope, event.save_as, as_value(event.result))
        case ev.Asked():
            if task.guard and task.asked and task.answer:
                task.blocked_answers.append((task.asked, task.answer))
                task.guard, task.guards_passed = None, Counter()
            task.asked, task.answer, turn.paused = event, None, True
            state.pending[event.id] = event
            state.questions += 1
        case _:
            assert_never(event)


def _answer(state: State, event: ev.Answered) -> None:
    asked = state.pending.pop(event.id)
    turn = state.turn(asked.turn)
    turn.known_call(asked.call).answer, turn.paused = event, False
    if asked.kind == "human":
        turn.text = event.text
