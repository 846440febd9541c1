"""Other turns as attributed text. Every provider takes that, and it reads the same to every agent."""

import re

from swarmstudio.engine import schemas
from swarmstudio.engine.prompt.quoting import inert
from swarmstudio.engine.state import report
from swarmstudio.engine.state.records import CallState, Scope, State, Turn
from swarmstudio.text import as_text, shorten

ITEM_LENGTH = 300  # of an item, where it heads its result
_ENTRY = re.compile(r"(?m)^(?=Called |Asked |The tool returned:|\[Turn \d)")
_TOOL_ENTRIES = ("Called ", "Asked ", "The tool returned:")


def own_turns(state: State, turn: Turn) -> list[Turn]:
    """A turn and those that it carries on: a supervisor's turns around its delegations are one conversation."""
    chain = [turn]
    while (earlier := chain[-1].resumes) is not None:
        chain.append(state.turn(earlier))
    return chain[::-1]


def lineage(state: State, turn: Turn) -> list[Turn]:
    """The turns that led to this one, in order. A sibling branch is not among them until a join.

    An item is shown nothing from before its fan, and what comes after a fan is shown its results instead of its turns.
    """
    room = state.scopes[turn.scope].room
    is_mixed = bool(room or state.fans)
    seen: set[int] = set()
    frontier = [turn]
    while frontier:
        for number in frontier.pop().after:
            if number not in seen and not (is_mixed and state.room_of(number) != room):
                seen.add(number)
                frontier.append(state.turns[number - 1])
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


def activity(turn: Turn, with_text: bool = True, result_length: int | None = None) -> str:
    """What a turn did and said, without its handoff. What it remembered is shown as memory, while that lasts."""
    if turn.kind == "reply":
        return inert(turn.text) if with_text else ""
    if turn.kind != "agent":
        question = turn.own_call.asked if turn.kind == "human" and turn.own_call else None
        lead = f"The user was asked: {inert(question.prompt)}\nThe user answered:" if question else "The tool returned:"
        text = shorten(turn.text, result_length) if result_length and not question else turn.text
        return f"It failed: {inert(turn.error)}" if turn.error else f"{lead} {inert(text)}"
    called = (task for task in turn.all_calls if task.call.kind in ("tool", "delegate") or task.started)
    lines = [_call(task, result_length) for task in called if task.call.target != "remember"]
    return "\n".join([*lines, *map(inert, report.said(turn) if with_text else report.said(turn)[:-1])])


def handoff(turn: Turn) -> str:
    call = turn.handoff
    if call is None or turn.outcome != "handoff":
        return ""
    context = {key: value for key, value in call.arguments.items() if key != "message"}
    message = " ".join(filter(None, (call.arguments["message"], schemas.compact(context) if context else "")))
    return f"{turn.node} handed off to {call.target}" + (f": {inert(message)}" if message else ".")


def block(turn: Turn, body: str) -> str:
    return "\n".join(filter(None, (f"{heading(turn)}:", body, handoff(turn))))


def results(state: State, fan: Scope, length: int | None = None) -> str:
    """Each item with its result, in the list's order. With `length`, every result is cut to an equal share of it."""
    items = [(scope.item, scope.output) for scope in state.fans[fan.id].started if scope.item]
    if not items:
        return f"[Results] The list for {fan.node} was empty."
    share = None if length is None else max(1, length // len(items))
    parts = [
        f"[Item {item.index + 1}] {inert(shorten(as_text(item.value), min(ITEM_LENGTH, share or ITEM_LENGTH)))}\n"
        + inert(shorten(output, share) if share else output)
        for item, output in items
    ]
    return "\n\n".join([f"[Results] {fan.node} worked on each item of a list:", *parts])


def with_shorter_results(notes: str, length: int) -> str:
    """An earlier run's notes are stored as one text. A result's end stays too, since the turn's own words follow it."""
    tail = length // 3
    return "".join(
        f"{shorten(entry, length - tail)}{entry[-tail:]}"
        if len(entry) > length and entry.startswith(_TOOL_ENTRIES) and not entry.startswith("Called ask_user(")
        else entry
        for entry in _ENTRY.split(notes)
    )


def result(task: CallState, length: int | None = None) -> str:
    """What a model is told about a call. `length` shortens a tool's result, and never a person's answer."""
    text = _result(task)
    return inert(shorten(text, length) if length and task.call.target != "ask_user" else text)


def _result(task: CallState) -> str:
    if task.result is None:
        return "It was stopped before it finished." if task.started or task.scope else "It did not run."
    if task.call.kind == "handoff" and task.finished and task.finished.error:
        return f"The handoff did not happen. Error: {task.result}"
    if task.started and task.answer and task.answer.arguments not in (None, task.call.arguments):
        return f"The person changed the arguments to {schemas.compact(task.answer.arguments)}. Result: {task.result}"
    return f"Error: {task.result}" if task.finished and task.finished.error else task.result or "(empty)"


def _call(task: CallState, length: int | None) -> str:
    call = task.call
    if call.kind == "delegate":
        return f"Asked {call.target}: {inert(call.arguments['task'])}\n{call.target} answered: {result(task, length)}"
    name = call.function or (task.started.tool if task.started else call.name)
    return f"Called {name}({inert(schemas.compact(call.arguments))}), which returned: {result(task, length)}"
