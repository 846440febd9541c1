"""The display rows of the conversation: one for each thing that happened in a turn, or after it."""

import json
from collections.abc import Iterator

from runs.inspector import rows
from runs.inspector.row_types import AskRow, InTurn, MatchRow, ReplyRow, ResultRow, Row, ToolRow
from swarmstudio.engine import events as ev
from swarmstudio.engine.graph import Graph
from swarmstudio.engine.planner import examples
from swarmstudio.engine.state.records import Scope, State, Totals, Turn
from swarmstudio.text import shorten
from swarmstudio.web import markup, sources

# A tool's result may be a megabyte; the page fetches the rest when it is asked for.
PREVIEW_LENGTH = 2000
BRIEF_LENGTH = 200
_ENDED_WELL = ("answered", "stop_phrase")


def written(value: object) -> str:
    """JSON goes to the page as text, because JavaScript rounds long numbers and reorders some keys."""
    return json.dumps(value, ensure_ascii=False, indent=2)


def items(graph: Graph, state: State, event: ev.Event, calls: dict[int, int]) -> Iterator[Row]:  # noqa: C901
    """`calls` has the seq of each turn's latest model call."""
    match event:
        case ev.ExamplesMatched():
            yield _match(event, examples.nearest(graph, state.turn(event.turn).node, event))
        case ev.ModelQueued():
            yield {"kind": "queued", **_at(event, event.turn), "model": event.model}
        case ev.ModelCalled():
            yield {"kind": "call", **_at(event, event.turn), "model": event.model, "mode": event.mode}
        case ev.ModelReplied() | ev.ModelFailed():
            yield _reply(state, event, calls.get(event.turn))
        case ev.Notice():
            yield {
                "kind": "notice",
                **_at(event, event.turn),
                "about": event.kind,
                "message": event.message,
                "reminder": event.reminder,
            }
        case ev.ToolStarted():
            yield _tool(event)
        case ev.ToolFinished():
            yield _result(event)
        case ev.Asked():
            yield _ask(event)
        case ev.Answered():
            yield {
                "kind": "answer",
                "id": f"answer:{event.id}",
                "question": event.id,
                "text": event.text,
                "approve": event.approve,
                "reason": event.reason,
                "changed": event.arguments is not None,
                "by": event.by,
            }
        case ev.TurnEnded():
            yield from _ending(state, event)
        case ev.Flowed():
            yield from _flows(graph, state, event)
        case ev.GuardJudged():
            yield from _verdict(state, event)
        case _:
            yield from _between_turns(state, event)


def _match(event: ev.ExamplesMatched, nearest: str) -> MatchRow:
    return {
        "kind": "match",
        **_at(event, event.turn),
        "outcome": event.outcome,
        "likeness": event.likeness,
        "route": event.route,
        "nearest": nearest,
        "withheld": event.withheld,
        "problem": event.problem,
    }


def _ending(state: State, event: ev.TurnEnded) -> Iterator[Row]:
    if event.error:
        yield {"kind": "failed", **_at(event, event.turn), "error": shorten(event.error, PREVIEW_LENGTH)}
    elif event.text and state.turn(event.turn).kind == "reply":
        yield {
            "kind": "reply",
            **_at(event, event.turn),
            "call": None,
            "html": sources.reply_for_a_user(event.text, state),
            "reasoning": "",
            "usage": rows.usage(Totals()),
            "cutOff": False,
            "failure": None,
        }


def _flows(graph: Graph, state: State, event: ev.Flowed) -> Iterator[Row]:
    if not event.to and not event.fans:
        return
    # What the event has just opened says where it happened. The items of a fan run the same nodes side by side.
    within = (state.scopes[-1].parent or 0) if event.fans else next(reversed(state.arrivals.values())).scope
    turn, item = _last_turn_of(state, state.scopes[within], event.source), rows.item_of(state, within)
    if event.to:
        yield {"kind": "flow", **_at(event, turn), "source": event.source, "to": event.to, "item": item}
    for scope, fan in enumerate(event.fans, len(state.scopes) - len(event.fans)):
        yield {
            "kind": "fan",
            "id": f"fan:{scope}",
            "turn": turn,
            "fan": scope,
            "source": event.source,
            "to": fan.to,
            "count": len(fan.items),
            "atOnce": fan.at_once,
            "colour": graph.colour(fan.to),
            "item": item,
        }


def _verdict(state: State, event: ev.GuardJudged) -> Iterator[Row]:
    scope = state.scopes[event.scope]
    if scope.guard:
        yield {
            "kind": "guard",
            **_at(event, len(state.turns)),
            "node": scope.node,
            "stage": scope.guard.stage,
            "passed": event.passed,
            "reply": shorten(event.reply, PREVIEW_LENGTH),
            "error": shorten(event.error, PREVIEW_LENGTH),
            "guardTurn": scope.turns[-1] if scope.turns else None,
        }


def _is_worth_a_row(state: State, scope: Scope, reason: ev.Reason) -> bool:
    """A fan's items say how each went, and a guard ends with its verdict."""
    if scope.kind == "item":  # only if it ended badly, and no team inside it has said so
        return reason not in _ENDED_WELL and any(state.turn(last).scope == scope.id for last in scope.turns[-1:])
    return scope.kind not in ("fan", "guard") and not rows.is_delegated_team(state, scope)


def _between_turns(state: State, event: ev.Event) -> Iterator[Row]:
    latest = len(state.turns)
    match event:
        case ev.Handoff():
            context = written(event.context) if event.context else ""
            yield {
                "kind": "handoff",
                **_at(event, event.turn),
                "to": event.to,
                "message": event.message,
                "context": context,
            }
        case ev.Delegated():
            yield {"kind": "delegate", **_at(event, event.turn), "to": event.to, "message": event.task}
        case ev.ScopeEnded() if _is_worth_a_row(state, state.scopes[event.scope], event.reason):
            scope = state.scopes[event.scope]
            yield {
                "kind": "return",
                **_at(event, scope.turns[-1] if scope.turns else latest),
                "node": scope.node,
                "caller": state.turn(scope.caller).node if scope.caller else None,
                "reason": event.reason,
                "failure": "" if event.reason in _ENDED_WELL else shorten(event.output, PREVIEW_LENGTH),
                "item": rows.item_of(state, scope.id),
            }
        case ev.Forked():
            for place in _in_each(event, list(state.open_turns) or [latest]):
                yield {"kind": "forked", **place, "source": event.source, "change": event.change}
        case ev.RunResumed() if state.fork is None or state.fork.seq != state.seq - 1:
            for place in _in_each(event, [turn.number for turn in state.open_turns.values() if _was_cut_off(turn)]):
                yield {"kind": "resumed", **place}


def _in_each(event: ev.BaseEvent, turns: list[int]) -> list[InTurn]:
    return [{"id": f"item:{event.seq}:{turn}", "turn": turn} for turn in turns]


def _was_cut_off(turn: Turn) -> bool:
    """Whether its worker went away in the middle of a model call or a tool."""
    if turn.calling or (turn.failures and turn.failures[-1].kind == "stopped"):
        return True
    return any(task.interrupted and not (task.asked and task.asked.kind == "rerun") for task in turn.calls)


def _last_turn_of(state: State, scope: Scope, node: str) -> int:
    """Failing that, as after a fan of an empty list, the last of any node."""
    numbers = (number for number in reversed(scope.turns) if f"{state.turn(number).node}/".startswith(f"{node}/"))
    return next(numbers, scope.turns[-1] if scope.turns else len(state.turns))


def _at(event: ev.BaseEvent, turn: int) -> InTurn:
    return {"id": f"item:{event.seq}", "turn": turn}


def _reply(state: State, event: ev.ModelReplied | ev.ModelFailed, call: int | None) -> ReplyRow:
    row: ReplyRow = {
        "kind": "reply",
        **_at(event, event.turn),
        "call": call,
        "html": sources.reply_for_a_user(event.text, state) if event.text else "",
        "reasoning": event.reasoning,
        "usage": {
            "calls": 1,
            "input": event.input_tokens,
            "output": event.output_tokens,
            "cost": event.cost,
            "partial": False,
        },
        "cutOff": isinstance(event, ev.ModelReplied) and event.cut_off,
        "failure": None,
    }
    if isinstance(event, ev.ModelFailed):
        is_final = event.reason or (event.kind in ("fatal", "stopped") and not event.fallback)
        retry = None if is_final else event.retry_seconds
        row["failure"] = {"kind": event.kind, "error": event.error, "retry": retry, "fallback": event.fallback}
    return row


def _tool(event: ev.ToolStarted) -> ToolRow:
    given = ", ".join(f"{name}: {json.dumps(value, ensure_ascii=False)}" for name, value in event.arguments.items())
    return {
        "kind": "tool",
        **_at(event, event.turn),
        "call": event.call,
        "tool": event.tool,
        "brief": shorten(given, BRIEF_LENGTH),
        "arguments": written(event.arguments),
    }


def _result(event: ev.ToolFinished) -> ResultRow:
    return {
        "kind": "result",
        **_at(event, event.turn),
        "call": event.call,
        "tool": event.tool,
        "text": event.result[:PREVIEW_LENGTH],
        "more": len(event.result) > PREVIEW_LENGTH,
        "error": event.error,
    }


def _ask(event: ev.Asked) -> AskRow:
    return {
        "kind": "ask",
        **_at(event, event.turn),
        "question": event.id,
        "wants": event.kind,
        "node": event.node,
        "html": markup.render(event.prompt),
        "choices": event.choices,
        "approvers": event.approvers,
        "deadline": event.deadline.isoformat() if event.deadline else "",
        "given": written(event.given) if event.given else "",
        "tool": event.tool,
        "arguments": written(event.arguments) if event.has_arguments else "",
    }
