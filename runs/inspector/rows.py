"""The display rows that describe a run's state. frontend/inspector/rows.ts has their types.

A row is about one thing, named by its `id`, and holds from its `seq` until the next row with that id.
"""

from runs.inspector.findings import Finding
from swarmstudio.engine.events import Json
from swarmstudio.engine.graph import Graph
from swarmstudio.engine.state import Hop, Scope, State, Totals, Turn

Row = Json


def usage(totals: Totals) -> Json:
    return {
        "calls": totals.model_calls,
        "input": totals.input_tokens,
        "output": totals.output_tokens,
        "cost": totals.cost,
    }


def run_row(state: State) -> Row:
    working = state.status == "running" and not (state.open_turns and all(t.paused for t in state.open_turns.values()))
    return {
        "kind": "run",
        "id": "run",
        "status": state.status,
        "reason": state.ended.reason if state.ended else None,
        "message": state.ended.message if state.ended else "",
        "working": working,
        "usage": usage(state.usage),
    }


def counts_row(graph: Graph, scope: Scope) -> Row:
    """What a team's limits count, in its latest call."""
    window = graph.levels[scope.level].limits.repetitive_handoff_detection_window
    recent: list[str] = []
    for node in reversed(scope.members):
        if len(recent) == window:
            break
        if not graph.is_router(node):
            recent.append(node)
    return {
        "kind": "counts",
        "id": f"counts:{scope.level}",
        "level": scope.level,
        "handoffs": scope.handoffs,
        "turns": len(scope.members),
        "tokens": scope.tokens,
        "cost": scope.cost,
        "recent": len(recent),
        "distinct": len(set(recent)),
    }


def turn_row(graph: Graph, state: State, turn: Turn) -> Row:
    """What never changes about a turn."""
    chain = state.chain(turn.scope)
    return {
        "kind": "turn",
        "id": f"turn:{turn.number}",
        "number": turn.number,
        "node": turn.node,
        "step": turn.kind,
        "colour": graph.colour(turn.node),
        "via": turn.via,
        "after": list(turn.after),
        "depth": len(chain) - 1,
        "caller": next((scope.caller for scope in chain if scope.caller), None),
        "beside": next((number for number in state.open_turns if number != turn.number), None),
    }


def progress_row(turn: Turn) -> Row:
    return {
        "kind": "progress",
        "id": f"progress:{turn.number}",
        "number": turn.number,
        "outcome": turn.outcome,
        "seconds": round(turn.seconds, 3),
        "usage": usage(turn.usage),
    }


def node_row(path: str, turns: int, seconds: float, totals: Totals) -> Row:
    return {
        "kind": "node",
        "id": f"node:{path}",
        "node": path,
        "turns": turns,
        "seconds": round(seconds, 3),
        "usage": usage(totals),
    }


def hop_row(index: int, hop: Hop) -> Row:
    return {
        "kind": "hop",
        "id": f"hop:{index}",
        "via": hop.kind,
        "from": hop.source,
        "to": hop.target,
        "turn": hop.turn,
    }


def memory_row(scope: str, key: str, value: str | None) -> Row:
    """A value of None was forgotten."""
    return {"kind": "memory", "id": f"memory:{scope}:{key}", "scope": scope, "key": key, "value": value}


def finding_row(finding: Finding) -> Row:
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
