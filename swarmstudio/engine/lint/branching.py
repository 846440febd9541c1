"""The `if` of flow edges, against what their source can reply."""

import json
from collections.abc import Iterator
from typing import Any

from swarmstudio.engine.lint.problems import Problem, appending, setting, warning
from swarmstudio.engine.lint.scope import CheckedTeam, listed
from swarmstudio.engine.planner import conditions
from swarmstudio.engine.spec import END, Agent, Condition, Edge, HumanStep, Node
from swarmstudio.engine.teamfile import closest


def some_edge_is_always_taken(scope: CheckedTeam) -> Iterator[Problem]:
    for name, node in scope.team.nodes.items():
        flows = scope.drawn(name, "flow")
        if not flows or not all(isinstance(edge.condition, Condition) for edge in flows):
            continue
        replies = _possible_replies(node, flows)
        if not replies or not all(conditions.taken(flows, reply) for reply in replies):
            edge = {"from": name, "to": END, "kind": "flow", "if": "otherwise"}
            message = f"Every flow edge of `{name}` has an `if`. When none holds, the run stalls."
            fix = appending("Otherwise end the branch", scope.at("edges"), edge)
            yield warning("may_stall", message, scope.at("nodes", name), fix)


def _possible_replies(node: Node, flows: list[Edge]) -> list[str]:
    """Every reply that matters to these edges, where there are few; otherwise none."""
    if isinstance(node, HumanStep):
        return node.choices
    fields = {edge.condition.field for edge in flows if isinstance(edge.condition, Condition)}
    field = fields.pop() if len(fields) == 1 else None
    schema = _fields(node).get(field or "")
    if not isinstance(schema, dict):
        return []
    values = [True, False] if schema.get("type") == "boolean" else schema.get("enum")
    return [json.dumps({field: value}) for value in values] if isinstance(values, list) else []


def _fields(node: Node) -> dict[str, Any]:
    fields = (node.output_schema or {}).get("properties") if isinstance(node, Agent) else None
    return fields if isinstance(fields, dict) else {}


def conditions_can_hold(scope: CheckedTeam) -> Iterator[Problem]:
    for place, edge in scope.edges():
        node, condition = scope.team.nodes.get(edge.source), edge.condition
        if node is None or not isinstance(condition, Condition):
            continue
        here, field, fields = (*place, "if"), condition.field, _fields(node)
        if field and fields and not {field, field.partition(".")[0]} & fields.keys():
            meant = closest(field, fields)
            fix = setting(f"Use {meant}", (*here, "field"), meant) if meant else None
            yield warning("never_holds", f"The `output_schema` of `{edge.source}` has no field `{field}`.", here, fix)
        elif field and isinstance(node, Agent) and not _replies_with_json(node):
            message = f"This `if` reads a JSON field, but `{edge.source}` has no `output_schema`."
            yield warning("never_holds", message, here)
        elif isinstance(node, HumanStep) and node.choices and not _any_holds(condition, node.choices):
            message = f"None of the choices of `{edge.source}` ({listed(node.choices)}) meets this `if`."
            yield warning("never_holds", message, here)


def _replies_with_json(agent: Agent) -> bool:
    return agent.output_schema is not None or "json" in (agent.prompt + agent.task + agent.expected_output).casefold()


def _any_holds(condition: Condition, replies: list[str]) -> bool:
    return any(conditions.holds(condition, reply) for reply in replies)
