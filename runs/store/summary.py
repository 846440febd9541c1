"""A run's row, from its state. It imports no Django, so that the processes that read traces can use it."""

import logging
from collections import Counter, defaultdict
from typing import Any

from runs import findings
from swarmstudio.engine.events import Json
from swarmstudio.engine.graph import Graph
from swarmstudio.engine.state import report
from swarmstudio.engine.state.records import State, Totals, Turn, whole_sum

logger = logging.getLogger(__name__)

Columns = dict[str, Any]


def columns(graph: Graph, state: State) -> Columns:
    summary, usage = report.summary(graph, state), state.usage
    found: Columns = {
        "status": summary.status,
        "reason": summary.reason or "",
        "message": summary.message,
        "node_history": summary.node_history,
        "turns": len(summary.node_history),
        "end_node": summary.node_history[-1] if summary.node_history else "",
        "active_agent": summary.active_agent or "",
        "output": summary.output,
        "pending": summary.pending,
        "seconds": state.seconds,
        "model_calls": usage.model_calls,
        "input_tokens": usage.input_tokens,
        "output_tokens": usage.output_tokens,
        "cost": None if usage.cost is None else max(usage.cost - state.inherited_cost, 0),
    }
    if saved := state.scopes[0].saved:
        found["saved"] = dict(saved)
    if state.status in ("queued", "running"):
        return found
    found |= {"agents": _agents(state), "edges": _edges(state)}
    return found | {"ended": state.ended.at, "findings": _findings(graph, state)} if state.ended else found


def tags(summary: Columns) -> set[tuple[str, str]]:
    """Each is a `Tag.Kind` and a value."""
    agents = {("agent", node) for node in summary["node_history"]}
    named = (name for asked in summary["pending"] for name in asked.get("approvers", ()))
    approvers = {("approver", name.strip().casefold()) for name in named}
    return agents | approvers | {("finding", kind) for kind in summary.get("findings", ())}


def _agents(state: State) -> dict[str, Json]:
    turns: dict[str, list[Turn]] = defaultdict(list)
    for turn in (*state.turns, *state.guard_turns):
        turns[turn.node].append(turn)
    return {node: _totals(taken) for node, taken in turns.items()}


def _totals(turns: list[Turn]) -> Json:
    usages: list[Totals] = [turn.usage for turn in turns if turn.usage.replies]
    # Only an agent's first turn is compared with examples.
    matched = turns[0].matched
    by_examples = turns[0].is_routed_by_examples or bool(matched and matched.outcome == "stay")
    return ({"by_examples": by_examples} if matched else {}) | {
        "turns": len(turns),
        "seconds": round(sum(turn.seconds for turn in turns), 3),
        "model_calls": sum(turn.usage.model_calls for turn in turns),
        "input_tokens": whole_sum([usage.input_tokens for usage in usages]),
        "output_tokens": whole_sum([usage.output_tokens for usage in usages]),
        "cost": whole_sum([usage.cost for usage in usages]),
    }


def _edges(state: State) -> list[tuple[str, str, str, int]]:
    taken = Counter((hop.kind, hop.source, hop.target) for hop in state.hops)
    taken.update(("flow", *way_out) for way_out in state.exits)
    return [(*edge, count) for edge, count in taken.items()]


def _findings(graph: Graph, state: State) -> list[str]:
    try:
        return sorted({finding.kind for finding in findings.find(graph, state)})
    except Exception:
        # Findings are advice. A fault in them must not keep a run from ending.
        logger.exception("The findings of a run could not be computed")
        return []
