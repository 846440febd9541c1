"""The `if` of flow edges, against what their source can reply."""

import json
import re
from collections.abc import Iterator
from typing import Any

from swarmstudio.engine.lint.problems import Problem, appending, error, setting, warning
from swarmstudio.engine.lint.scope import CheckedTeam, listed
from swarmstudio.engine.replies import words
from swarmstudio.engine.spec import END, Agent, Condition, Edge, HumanStep, Node
from swarmstudio.engine.teamfile import closest
from swarmstudio.engine.values import conditions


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
    return [json.dumps({field: value}) for value in _values_of(_field_schema(node, field or ""))]


def _values_of(schema: dict[str, Any]) -> list[Any]:
    """Every value that a field can have, if its schema lists them."""
    values = [True, False] if schema.get("type") == "boolean" else schema.get("enum")
    return values if isinstance(values, list) else []


def _field_schema(node: Node, field: str) -> dict[str, Any]:
    schema: Any = {"properties": _fields(node)}
    for step in [field] if field in _fields(node) else field.split("."):
        inside = schema.get("properties") if isinstance(schema, dict) else None
        schema = inside.get(step) if isinstance(inside, dict) else None
    return schema if isinstance(schema, dict) else {}


def _fields(node: Node) -> dict[str, Any]:
    fields = (node.output_schema or {}).get("properties") if isinstance(node, Agent) else None
    return fields if isinstance(fields, dict) else {}


def conditions_are_filled_in(scope: CheckedTeam) -> Iterator[Problem]:
    for place, edge in scope.edges():
        node, condition = scope.team.nodes.get(edge.source), edge.condition
        if node is None or not isinstance(condition, Condition):
            continue
        if condition.contains == "":
            message = "Give the text to look for. Every reply contains an empty one."
            yield error("blank_condition", message, (*place, "if", "contains"))
        elif condition.field is not None and not condition.field.strip():
            yield error("blank_condition", "Name the field that this `if` reads.", (*place, "if", "field"))
        elif condition.field and condition.equals == "":
            kind, here = _field_schema(node, condition.field).get("type"), (*place, "if", "equals")
            if kind in ("boolean", "number", "integer"):
                fix = setting("Use true", here, True) if kind == "boolean" else None
                yield error("blank_condition", f"Give the value that `{condition.field}` must have.", here, fix)
            elif kind is None:
                message = f"This `if` has no value, so it holds only when `{condition.field}` is empty text."
                yield warning("blank_condition", message, here, setting("Use true", here, True))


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
        elif field and (values := _unmet_values(_field_schema(node, field), condition.equals)):
            message = f"`{field}` is always {values}, so this `if` never holds."
            yield warning("never_holds", message, (*here, "equals"))


def _unmet_values(schema: dict[str, Any], wanted: Any) -> str:
    """What a field can be, in words, if that is never `wanted`."""
    if wanted == "" and "enum" not in schema:  # reported as blank
        return ""
    if values := _values_of(schema):
        is_met = any(words.means(value, wanted) for value in values)
        return "" if is_met else f"one of {listed(json.dumps(value, ensure_ascii=False) for value in values)}"
    is_number = re.fullmatch(r"\s*-?\d[\d.e+-]*\s*", str(wanted))
    return "a number" if schema.get("type") in ("number", "integer") and not is_number else ""


def review_loops_give_the_work(scope: CheckedTeam) -> Iterator[Problem]:
    """A loop that ends on a judge's verdict has that verdict as its last reply."""
    if scope.team.output != "last":
        return
    for name, judge in scope.agents.items():
        flows = scope.drawn(name, "flow")
        reads_a_field = any(isinstance(edge.condition, Condition) and edge.condition.field for edge in flows)
        if not (reads_a_field and END in scope.targets(name, "flow")) or judge.must_hand_off:
            continue
        loop = scope.reach([name], "flow") - {name}
        if author := next((one for one in scope.agents if one in loop and name in scope.targets(one, "flow")), None):
            fix = setting(f"Use the reply of {author}", scope.at("output"), {"node": author})
            message = f"The output is the last reply, which is the JSON verdict of `{name}` and not the work it judged."
            yield warning("output_is_verdict", message, scope.at("output"), fix)


def _replies_with_json(agent: Agent) -> bool:
    return agent.output_schema is not None or "json" in (agent.prompt + agent.task + agent.expected_output).casefold()


def _any_holds(condition: Condition, replies: list[str]) -> bool:
    return any(conditions.holds(condition, reply) for reply in replies)
