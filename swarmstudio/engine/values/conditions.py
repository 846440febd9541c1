"""Which edges a reply goes down, which are offered to a model, and whether a guard passes."""

from typing import Any

from swarmstudio.engine import schemas
from swarmstudio.engine.replies import loose_json, words
from swarmstudio.engine.spec import Condition, Edge
from swarmstudio.engine.values.filling import ABSENT, MissingValue, Values, field_in
from swarmstudio.text import as_text, shorten


def taken(edges: list[Edge], reply: str) -> list[Edge]:
    return choose(edges, reply)[0]


def choose(edges: list[Edge], reply: str, values: Values | None = None) -> tuple[list[Edge], str]:
    """The edges to take, and a sentence if the reply was not taken as it stood or could not be read.

    The checks have no run, and so give no `values`: placeholders then stay as typed.
    """
    held, remarks = _held([edge.condition for edge in edges if isinstance(edge.condition, Condition)], reply, values)
    chosen = [
        edge
        for edge in edges
        if edge.condition is None
        or any(edge.condition is condition for condition in held)
        or (edge.condition == "otherwise" and not held)
    ]
    return chosen, "; ".join(dict.fromkeys(filter(None, remarks)))


def holds(condition: Condition, reply: str, values: Values | None = None) -> bool:
    return bool(_held([condition], reply, values)[0])


def open_edges(values: Values) -> list[Edge]:
    """The handoff and delegate edges that the agent may take now. A guard only judges, and takes none."""
    if values.state.scopes[values.scope].guard:
        return []
    edges = [edge for edge in values.graph.edges(values.node) if edge.kind != "flow"]
    if all(edge.condition is None for edge in edges):
        return edges
    values.varied = True
    return choose(edges, values.trail.last.text, values)[0]


def _held(conditions: list[Condition], reply: str, values: Values | None) -> tuple[list[Condition], list[str]]:
    """Conditions on one value are judged together, so that a near match gives way to an exact one."""
    held, remarks = [], []
    for subject in dict.fromkeys((each.value, each.field) for each in conditions):
        said, remark = _subject(*subject, reply, values)
        remarks.append(remark)
        if said is not ABSENT:
            rivals = [each for each in conditions if (each.value, each.field) == subject]
            choices = [choice for each in rivals for choice in _choices(each)]
            meant = [words.spelled(value) for value in words.choice(said, choices)] if choices else []
            held += [each for each in rivals if _passes(each, said, meant, values)]
            if meant and words.spelled(said) not in meant:
                remarks.append(f"{shorten(schemas.compact(said), 60)} was read as {shorten(meant[0], 60)}")
    return held, remarks


def _subject(value: str | None, field: str | None, reply: str, values: Values | None) -> tuple[Any, str]:
    if value is not None:
        return values.value(value) if values else value, ""
    if field is None:
        return reply, ""
    try:
        found = loose_json.read(reply, lambda whole: field_in(whole, field) is not ABSENT)
    except loose_json.Unclear as error:
        return ABSENT, f"its field {field} could not be read, since {error}"
    except ValueError:
        return ABSENT, ""
    said = field_in(found.value, field)
    return said, "" if said is ABSENT else found.repair


def _choices(condition: Condition) -> list[Any]:
    return condition.one_of or [condition.equals] * ("equals" in condition.model_fields_set)


def _passes(condition: Condition, said: Any, meant: list[str], values: Values | None) -> bool:
    def filled(operand: Any) -> Any:
        return values.value(operand, "operand", strict=True) if values else operand

    try:
        if condition.contains is not None:
            return _contains(said, filled(condition.contains))
        if choices := _choices(condition):
            # A value of the run, such as a customer's id, must match to the letter.
            return any(
                words.spelled(choice) in meant if (wanted := filled(choice)) == choice else _is_same(said, wanted)
                for choice in choices
            )
        return (
            _is_below(filled(condition.above), said) and _is_below(said, filled(condition.below)) and said is not None
        )
    except MissingValue:
        return False


def _is_same(said: Any, wanted: Any) -> bool:
    return said is not None and (as_text(said) == as_text(wanted) or (type(said) is type(wanted) and said == wanted))


def _contains(said: Any, wanted: Any) -> bool:
    if isinstance(said, list):
        return words.spelled(wanted) in map(words.spelled, said)
    return said is not None and as_text(wanted).casefold() in as_text(said).casefold()


def _is_below(low: Any, high: Any) -> bool:
    """A bound that is not set holds. What is not a number is neither above nor below anything."""
    if low is None or high is None:
        return True
    first, second = words.number(as_text(low)), words.number(as_text(high))
    return first is not None and second is not None and first < second
