"""The display rows that describe a run's state."""

import json
from collections.abc import Iterator
from itertools import islice

from runs.findings import Finding
from runs.inspector.row_types import (
    CountsRow,
    Ends,
    FindingRow,
    HopRow,
    ItemOfFan,
    MemoryRow,
    NodeRow,
    ProgressRow,
    StatusRow,
    TurnRow,
    UsageCounts,
    VariableRow,
)
from swarmstudio.engine.events import Flowed, MemoryScope
from swarmstudio.engine.graph import Graph, join_path, level_of
from swarmstudio.engine.spec import END
from swarmstudio.engine.state.records import Saved, Scope, State, Totals, Turn
from swarmstudio.text import as_text, shorten

_ITEM_LENGTH = 200
_VALUE_LENGTH = 2000


def usage(totals: Totals) -> UsageCounts:
    counted = (totals.input_tokens or 0) + (totals.output_tokens or 0)
    return {
        "calls": totals.model_calls,
        "input": totals.input_tokens,
        "output": totals.output_tokens,
        "cost": totals.cost,
        "partial": totals.model_calls > totals.replies or totals.budget_tokens > counted,
    }


def run_row(state: State) -> StatusRow:
    working = state.status == "running" and not (state.open_turns and all(t.paused for t in state.open_turns.values()))
    return {
        "kind": "run",
        "id": "run",
        "status": state.status,
        "reason": state.ended.reason if state.ended else None,
        "message": state.ended.message if state.ended else "",
        "capped": met_monthly_cap(state),
        "working": working,
        "seconds": round(state.seconds, 3),
        "usage": usage(state.usage),
    }


def met_monthly_cap(state: State) -> bool:
    """The cap refuses a model call, whereas a team's limit halts the team before one is made."""
    if state.ended is None or state.ended.reason != "max_cost":
        return False
    return any(failure.reason == "max_cost" for turn in state.turns for failure in turn.failures)


def counts_row(graph: Graph, scope: Scope) -> CountsRow:
    return {
        "kind": "counts",
        "id": f"counts:{scope.level}",
        "level": scope.level,
        "handoffs": scope.handoffs,
        "turns": scope.iterations,
        "tokens": scope.tokens,
        "cost": scope.cost,
        "repetition": _repetition(graph, scope),
    }


def _repetition(graph: Graph, scope: Scope) -> int:
    """How many of the latest turns hold too few distinct agents. A whole window of them stops the run."""
    limits = graph.levels[scope.level].limits
    agents = (node for node in reversed(scope.members) if not graph.is_router(node))
    recent = list(islice(agents, limits.repetitive_handoff_detection_window))
    seen: set[str] = set()
    for count, node in enumerate(recent):
        seen.add(node)
        if len(seen) >= limits.repetitive_handoff_min_unique_agents:
            return count
    return len(recent)


def is_delegated_team(state: State, scope: Scope) -> bool:
    """Asking a nested team opens two scopes, which a reader sees as one."""
    return scope.kind == "team" and scope.parent is not None and state.scopes[scope.parent].node == scope.node


def _led_by(state: State, turn: Turn) -> list[int]:
    """The turn after a fan follows its items, and only through them the turn that made the list."""
    before = state.scopes[turn.trail.fans[-1]].after if turn.trail.fans else ()
    return [number for number in turn.after if number not in before] or list(turn.after)


def turn_row(graph: Graph, state: State, turn: Turn) -> TurnRow:
    chain = state.chain(turn.scope)
    return {
        "kind": "turn",
        "id": f"turn:{turn.number}",
        "number": turn.number,
        "node": turn.node,
        "step": turn.kind,
        "colour": graph.colour(turn.node),
        "via": turn.via,
        "after": _led_by(state, turn) or [scope.caller for scope in chain if scope.caller][:1],
        "depth": sum(scope.kind != "fan" and not is_delegated_team(state, scope) for scope in chain) - 1,
        "beside": next((number for number in state.open_turns if number != turn.number), None),
        "item": item_of(state, turn.scope),
    }


def item_of(state: State, scope: int) -> ItemOfFan | None:
    found = state.scopes[state.scopes[scope].saves_to]
    if found.item is None or found.parent is None:
        return None
    return {"fan": found.parent, "index": found.item.index, "text": shorten(as_text(found.item.value), _ITEM_LENGTH)}


def variable_row(state: State, saved: Saved, turn: int | None = None) -> VariableRow:
    value = json.dumps(saved.value, ensure_ascii=False, indent=2)
    return {
        "kind": "variable",
        "id": f"variable:{saved.scope}:{saved.name}",
        "name": saved.name,
        "value": value[:_VALUE_LENGTH],
        "more": len(value) > _VALUE_LENGTH,
        "turn": turn,
        "item": item_of(state, saved.scope),
    }


def progress_row(turn: Turn) -> ProgressRow:
    return {
        "kind": "progress",
        "id": f"progress:{turn.number}",
        "number": turn.number,
        "outcome": turn.outcome,
        "seconds": round(turn.seconds, 3),
        "usage": usage(turn.usage),
    }


def node_row(path: str, turns: int, seconds: float, totals: Totals) -> NodeRow:
    return {
        "kind": "node",
        "id": f"node:{path}",
        "node": path,
        "turns": turns,
        "seconds": round(seconds, 3),
        "usage": usage(totals),
    }


def hop_rows(state: State, index: int) -> Iterator[HopRow]:
    hop = state.hops[index]
    sources = [hop.source]
    if hop.kind == "return" and (asked := state.turn(hop.turn).resumes):
        # The hop names the delegate that answered last, but the turn takes the answers of all.
        sources = [task.call.target for task in state.turn(asked).calls if task.scope is not None]
    for source in sources:
        ends: Ends = {"from": source, "to": hop.target}
        yield {"kind": "hop", "id": f"hop:{index}:{source}", "via": hop.kind, **ends, "turn": hop.turn}


def exit_rows(event: Flowed) -> Iterator[HopRow]:
    """Flow edges that began no turn: to END, or back to a delegate's caller."""
    for target in event.exits:
        ends: Ends = {"from": event.source, "to": join_path(level_of(event.source), END) if target == END else target}
        yield {"kind": "hop", "id": f"exit:{event.seq}:{target}", "via": "flow", **ends, "turn": None}


def memory_row(scope: MemoryScope, key: str, value: str | None) -> MemoryRow:
    return {"kind": "memory", "id": f"memory:{scope}:{key}", "scope": scope, "key": key, "value": value}


def finding_row(finding: Finding) -> FindingRow:
    return {
        "kind": "finding",
        "id": f"finding:{finding.kind}:{finding.subject}",
        "title": finding.title,
        "message": finding.message,
        "turns": list(finding.turns),
        "node": finding.node,
        "field": finding.field,
        "fix": finding.fix,
    }
