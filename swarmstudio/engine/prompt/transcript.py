"""Other turns as attributed text. Every provider takes that, and it reads the same to every agent."""

from swarmstudio.engine import schemas
from swarmstudio.engine.state import report
from swarmstudio.engine.state.records import CallState, State, Turn


def own_turns(state: State, turn: Turn) -> list[Turn]:
    """A turn and those that it carries on: a supervisor's turns around its delegations are one conversation."""
    chain = [turn]
    while (earlier := chain[-1].resumes) is not None:
        chain.append(state.turn(earlier))
    return chain[::-1]


def lineage(state: State, turn: Turn) -> list[Turn]:
    """The turns that led to this one, in order. A sibling branch is not among them until a join."""
    seen, frontier = set(turn.after), list(turn.after)
    while frontier:
        for number in state.turns[frontier.pop() - 1].after:
            if number not in seen:
                seen.add(number)
                frontier.append(number)
    return [state.turns[number - 1] for number in sorted(seen)]


def ancestry(state: State, turn: Turn) -> list[Turn]:
    """The lineage, and what delegation hides from it: the work before a delegate's task, and earlier delegates' own."""
    callers = [state.turn(scope.caller) for scope in state.chain(turn.scope) if scope.caller is not None]
    seen: set[int] = set()
    frontier = [turn, *callers]
    while frontier:
        later = frontier.pop()
        tasks = state.turn(later.resumes).calls if later.resumes else []
        delegates = (number for task in tasks if task.scope is not None for number in state.scopes[task.scope].turns)
        found = {*later.after, *delegates} - seen
        seen |= found
        frontier += map(state.turn, found)
    return [state.turn(number) for number in sorted(seen)]


def heading(turn: Turn) -> str:
    return f"[Turn {turn.number}] {turn.node}"


def activity(turn: Turn, with_text: bool = True) -> str:
    """What a turn did and said, without its handoff."""
    if turn.kind != "agent":
        question = turn.own_call.asked if turn.kind == "human" and turn.own_call else None
        lead = f"The user was asked: {question.prompt}\nThe user answered:" if question else "The tool returned:"
        return f"{lead} {turn.text}"
    lines = [_call(task) for step in turn.steps for task in step.calls if task.call.kind in ("tool", "delegate")]
    return "\n".join([*lines, *(report.said(turn) if with_text else report.said(turn)[:-1])])


def handoff(turn: Turn) -> str:
    call = turn.handoff
    if call is None or turn.outcome != "handoff":
        return ""
    context = {key: value for key, value in call.arguments.items() if key != "message"}
    message = " ".join(filter(None, (call.arguments["message"], schemas.compact(context) if context else "")))
    return f"{turn.node} handed off to {call.target}" + (f": {message}" if message else ".")


def block(turn: Turn, body: str) -> str:
    return "\n".join(filter(None, (f"{heading(turn)}:", body, handoff(turn))))


def result(task: CallState) -> str:
    """What a model is told about a call."""
    if task.result is None:
        return "It was stopped before it finished." if task.started or task.scope else "It did not run."
    if task.started and task.answer and task.answer.arguments not in (None, task.call.arguments):
        return f"The person changed the arguments to {schemas.compact(task.arguments)}. Result: {task.result}"
    return f"Error: {task.result}" if task.finished and task.finished.error else task.result or "(empty)"


def _call(task: CallState) -> str:
    call = task.call
    if call.kind == "delegate":
        return f"Asked {call.target}: {call.arguments['task']}\n{call.target} answered: {result(task)}"
    return f"Called {call.function}({schemas.compact(call.arguments)}), which returned: {result(task)}"
