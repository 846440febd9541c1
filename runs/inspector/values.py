"""A run's guards, state and fans in brief, for the pages that show a whole run at once."""

from collections.abc import Iterator
from dataclasses import dataclass

from swarmstudio.engine.events import GuardStage, Json
from swarmstudio.engine.graph import Graph
from swarmstudio.engine.state.records import Scope, State, Turn
from swarmstudio.text import as_text

_FIRST_ITEMS = 3
# Not a dict: a template would take a variable called `items` for its method.
NamedValues = list[tuple[str, str]]


@dataclass(frozen=True)
class GuardVerdict:
    node: str
    stage: GuardStage
    passed: bool
    said: str  # its reply, or why it could not answer


def guard_verdicts(state: State) -> list[GuardVerdict]:
    """Of a guard that judged many items, the last verdict. One that was stopped gave none."""
    found = {}
    for scope in state.scopes:
        if scope.guard and (verdict := scope.guard.verdict):
            said = verdict.error or "".join(state.turn(number).text for number in scope.turns[-1:])
            found[scope.node, scope.guard.stage, verdict.passed] = said
    return [GuardVerdict(*key, said) for key, said in found.items()]


def variables(graph: Graph, state: State) -> NamedValues:
    """As the run left them."""
    merged = graph.initial_state | state.start.state | state.scopes[0].saved
    return [(name, as_text(value)) for name, value in merged.items()]


def calls_of(turn: Turn) -> Iterator[tuple[str, Json, str]]:
    """Each call's name, arguments and result. A handoff that runs a tool is two calls."""
    for task in (task for step in turn.steps for task in step.calls):
        if task.call.kind == "handoff" and task.started:
            yield task.started.tool, task.arguments, task.result or ""
            yield task.call.name, task.call.arguments, ""
        else:
            yield task.call.name, task.arguments, task.result or ""


def outer_item(state: State, turn: Turn) -> Scope | None:
    """The item of the outermost fan that the turn is in."""
    return next((scope for scope in reversed(state.chain(turn.scope)) if scope.item), None)


def turns_in_brief(state: State) -> list[Turn]:
    """Of each fan, only the first few items and those in which a turn failed."""
    items = [(turn, outer_item(state, turn)) for turn in state.turns]
    failed = {item.id for turn, item in items if item and turn.outcome == "failed"}
    return [
        turn for turn, item in items if not (item and item.item) or item.item.index < _FIRST_ITEMS or item.id in failed
    ]


def item_label(item: Scope | None) -> str:
    return f"Item {item.item.index + 1}: {as_text(item.item.value)}" if item and item.item else ""
