"""What a team's conditions and lists ask of a node's own reply, in the few forms that a dry run can meet."""

from swarmstudio.engine.graph import Graph
from swarmstudio.engine.spec import Condition
from swarmstudio.engine.values.references import Site, resolve
from swarmstudio.text import lone_placeholder


def own_field(graph: Graph, node: str, template: object) -> str | None:
    """The field of the node's reply that a placeholder reads: "" for all of it, and None if it reads something else."""
    name = lone_placeholder(template) if isinstance(template, str) else None
    found = resolve(graph, Site(node, "value"), name) if name else None
    own = {("last", ""), ("node", node), ("state", graph.nodes[node].save_as)}
    return found.field if found and (found.source, found.key) in own else None


def plain(graph: Graph, node: str, condition: Condition) -> Condition | None:
    """A `contains` or an `equals` that meets the condition. None if no reply can."""
    field = condition.field if condition.value is None else own_field(graph, node, condition.value)
    if condition.value is not None and field is None:
        return None
    if condition.contains is not None and not field:
        return Condition(contains=condition.contains)
    wanted = condition.contains or (condition.one_of or [condition.equals])[0]
    low, high = (bound if isinstance(bound, float) else None for bound in (condition.above, condition.below))
    if low is not None and high is not None:
        wanted = int(low) + 1 if low < int(low) + 1 < high else (low + high) / 2
    elif low is not None or high is not None:
        wanted = int(low) + 1 if low is not None else int(high or 0) - 1
    return Condition(field=field, equals=wanted) if field else Condition(equals=wanted)
