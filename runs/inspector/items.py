"""The display rows of the conversation: one for each thing that happened in a turn, or after it."""

import json
from collections.abc import Iterator

from runs.inspector import rows
from runs.inspector.rows import Row
from swarmstudio.engine import events as ev
from swarmstudio.engine.state.records import State
from swarmstudio.text import shorten
from swarmstudio.web import markup

# A tool's result may be a megabyte; the page fetches the rest when it is asked for.
PREVIEW_LENGTH = 2000
BRIEF_LENGTH = 200


def written(value: object) -> str:
    """JSON goes to the page as text, because JavaScript rounds long numbers and reorders some keys."""
    return json.dumps(value, ensure_ascii=False, indent=2)


def items(state: State, event: ev.Event, calls: dict[int, int]) -> Iterator[Row]:
    """`calls` has the seq of each turn's latest model call."""
    match event:
        case ev.ModelQueued():
            yield _item("queued", event, event.turn, model=event.model)
        case ev.ModelCalled():
            yield _item("call", event, event.turn, model=event.model, mode=event.mode)
        case ev.ModelReplied() | ev.ModelFailed():
            yield _reply(event, calls.get(event.turn))
        case ev.Notice():
            yield _item("notice", event, event.turn, about=event.kind, message=event.message, reminder=event.reminder)
        case ev.ToolStarted():
            yield _tool(event)
        case ev.ToolFinished():
            yield _result(event)
        case ev.Asked():
            asked = event.model_dump(include={"node", "choices", "tool"}) | {"arguments": written(event.arguments)}
            html = markup.render(event.prompt)
            yield _item("ask", event, event.turn, question=event.id, wants=event.kind, html=html, **asked)
        case ev.Answered():
            given = event.model_dump(include={"text", "approve", "reason"}) | {"changed": event.arguments is not None}
            yield {"kind": "answer", "id": f"answer:{event.id}", "question": event.id, **given}
        case _:
            yield from _between_turns(state, event)


def _between_turns(state: State, event: ev.Event) -> Iterator[Row]:
    latest = len(state.turns)
    match event:
        case ev.Handoff():
            context = written(event.context) if event.context else ""
            yield _item("handoff", event, event.turn, to=event.to, message=event.message, context=context)
        case ev.Delegated():
            yield _item("delegate", event, event.turn, to=event.to, message=event.task)
        case ev.Flowed() if event.to:
            yield _item("flow", event, _last_turn_of(state, event.source), source=event.source, to=event.to)
        case ev.ScopeEnded() if not rows.is_delegated_team(state, state.scopes[event.scope]):
            scope = state.scopes[event.scope]
            failure = "" if event.reason in ("answered", "stop_phrase") else shorten(event.output, PREVIEW_LENGTH)
            caller = state.turn(scope.caller).node if scope.caller else None
            turn = scope.turns[-1] if scope.turns else latest
            yield _item("return", event, turn, node=scope.node, caller=caller, reason=event.reason, failure=failure)
        case ev.Forked():
            yield _item("forked", event, latest, source=event.source, change=event.change)
        case ev.RunResumed() if _was_interrupted(state):
            yield _item("resumed", event, latest)


def _was_interrupted(state: State) -> bool:
    just_forked = state.fork is not None and state.fork.seq == state.seq - 1
    return not just_forked and any(turn.calling for turn in state.open_turns.values())


def _last_turn_of(state: State, node: str) -> int:
    inside = f"{node}/"
    found = (turn.number for turn in reversed(state.turns) if turn.node == node or turn.node.startswith(inside))
    return next(found, len(state.turns))


def _item(kind: str, event: ev.BaseEvent, turn: int, /, **fields: object) -> Row:
    return {"kind": kind, "id": f"item:{event.seq}", "turn": turn, **fields}


def _reply(event: ev.ModelReplied | ev.ModelFailed, call: int | None) -> Row:
    row = _item(
        "reply",
        event,
        event.turn,
        call=call,
        html=markup.render(event.text) if event.text else "",
        reasoning=event.reasoning,
        usage={"calls": 1, "input": event.input_tokens, "output": event.output_tokens, "cost": event.cost},
    )
    if isinstance(event, ev.ModelFailed):
        retry = None if event.reason or event.kind in ("fatal", "stopped") else event.retry_seconds
        row["failure"] = {"kind": event.kind, "error": event.error, "retry": retry}
    elif event.cut_off:
        row["cutOff"] = True
    return row


def _tool(event: ev.ToolStarted) -> Row:
    given = ", ".join(f"{name}: {json.dumps(value, ensure_ascii=False)}" for name, value in event.arguments.items())
    shown = {"brief": shorten(given, BRIEF_LENGTH), "arguments": written(event.arguments)}
    return _item("tool", event, event.turn, call=event.call, tool=event.tool, **shown)


def _result(event: ev.ToolFinished) -> Row:
    return _item(
        "result",
        event,
        event.turn,
        call=event.call,
        tool=event.tool,
        text=event.result[:PREVIEW_LENGTH],
        more=len(event.result) > PREVIEW_LENGTH,
        error=event.error,
    )
