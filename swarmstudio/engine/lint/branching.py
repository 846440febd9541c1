"""The `if` of flow edges, against what their source can reply."""

import json
import re
from collections.abc import Iterator
from typing import Any

from swarmstudio.engine.lint.places import fields_of
from swarmstudio.engine.lint.problems import Problem, appending, error, setting, warning
from swarmstudio.engine.lint.scope import CheckedTeam, listed
from swarmstudio.engine.replies import words
from swarmstudio.engine.spec import END, Agent, Condition, Edge, HumanStep, Node
from swarmstudio.engine.teamfile import closest
from swarmstudio.engine.values import conditions
from swarmstudio.json_values import as_dict, as_list
from swarmstudio.text import placeholders_in


def some_edge_is_always_taken(scope: CheckedTeam) -> Iterator[Problem]:
    for name, node in scope.team.nodes.items():
        flows = [edge for edge in scope.drawn(name, "flow") if edge.condition != "failed"]
        if not flows or not all(isinstance(edge.condition, Condition) for edge in flows):
            continue
        replies = _possible_replies(node, flows)
        if not _covers_yes_and_no(flows) and not (replies and all(conditions.taken(flows, said) for said in replies)):
            edge = {"from": name, "to": END, "kind": "flow", "if": "otherwise"}
            message = f"Every flow edge of `{name}` has an `if`. When none holds, the run stalls."
            fix = appending("Otherwise end the branch", scope.at("edges"), edge)
            yield warning("may_stall", message, scope.at("nodes", name), fix)


def _covers_yes_and_no(flows: list[Edge]) -> bool:
    tests = [edge.condition for edge in flows if isinstance(edge.condition, Condition) and edge.condition.value]
    return any({(test.value, True), (test.value, False)} <= _truths(tests) for test in tests)


def _truths(tests: list[Condition]) -> set[tuple[str | None, bool]]:
    return {(test.value, test.equals) for test in tests if isinstance(test.equals, bool)}


def _possible_replies(node: Node, flows: list[Edge]) -> list[str]:
    """Every reply that matters to these edges, where there are few; otherwise none."""
    if isinstance(node, HumanStep):
        return node.choices
    fields = {edge.condition.field for edge in flows if isinstance(edge.condition, Condition)}
    field = fields.pop() if len(fields) == 1 else None
    return [json.dumps({field: value}) for value in _values_of(_field_schema(node, field or ""))]


def _values_of(schema: dict[str, Any]) -> list[Any]:
    """Every value that a field can have, if its schema lists them."""
    return [True, False] if schema.get("type") == "boolean" else as_list(schema.get("enum"))


def _field_schema(node: Node, field: str) -> dict[str, Any]:
    schema: dict[str, Any] = {"properties": fields_of(node)}
    for step in [field] if field in fields_of(node) else field.split("."):
        schema = as_dict(as_dict(schema.get("properties")).get(step))
    return schema


def conditions_are_filled_in(scope: CheckedTeam) -> Iterator[Problem]:
    for place, source, condition in scope.conditions():
        node = scope.team.nodes.get(source or "")
        if condition.value is not None and not placeholders_in(condition.value):
            message = "Give the placeholder that this condition reads, such as `{state.verified}`."
            yield error("blank_condition", message, (*place, "value"))
        elif condition.contains == "":
            message = "Give the text to look for. Every reply contains an empty one."
            yield error("blank_condition", message, (*place, "contains"))
        elif condition.field is not None and not condition.field.strip():
            yield error("blank_condition", "Name the field that this `if` reads.", (*place, "field"))
        elif node and condition.field and condition.equals == "":
            kind, here = _field_schema(node, condition.field).get("type"), (*place, "equals")
            if kind in ("boolean", "number", "integer"):
                fix = setting("Use true", here, True) if kind == "boolean" else None
                yield error("blank_condition", f"Give the value that `{condition.field}` must have.", here, fix)
            elif kind is None:
                message = f"This `if` has no value, so it holds only when `{condition.field}` is empty text."
                yield warning("blank_condition", message, here, setting("Use true", here, True))


def conditions_can_hold(scope: CheckedTeam) -> Iterator[Problem]:
    for here, source, condition in scope.conditions():
        if isinstance(condition.above, float) and isinstance(condition.below, float):
            if condition.above >= condition.below:
                message = f"No number is both above {condition.above:g} and below {condition.below:g}."
                yield warning("never_holds", message, here)
            continue
        if (node := scope.team.nodes.get(source or "")) is None or _has_placeholders(condition):
            continue
        field, fields = condition.field, fields_of(node)
        if field and fields and not {field, field.partition(".")[0]} & fields.keys():
            meant = closest(field, fields)
            fix = setting(f"Use {meant}", (*here, "field"), meant) if meant else None
            yield warning("never_holds", f"The `output_schema` of `{source}` has no field `{field}`.", here, fix)
        elif field and isinstance(node, Agent) and not _replies_with_json(node):
            message = f"This `if` reads a JSON field, but `{source}` has no `output_schema`."
            yield warning("never_holds", message, here)
        elif isinstance(node, HumanStep) and node.choices and not _any_holds(condition, node.choices):
            message = f"None of the choices of `{source}` ({listed(node.choices)}) meets this `if`."
            yield warning("never_holds", message, here)
        elif field and (tests := condition.model_fields_set & {"equals", "one_of"}):
            unmet = [_unmet_values(_field_schema(node, field), one) for one in condition.one_of or [condition.equals]]
            if all(unmet):
                yield warning(
                    "never_holds", f"`{field}` is always {unmet[0]}, so this `if` never holds.", (*here, *tests)
                )


def _has_placeholders(condition: Condition) -> bool:
    operands = [condition.equals, condition.contains, condition.above, condition.below, *(condition.one_of or ())]
    return any(isinstance(operand, str) and placeholders_in(operand) for operand in operands)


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
