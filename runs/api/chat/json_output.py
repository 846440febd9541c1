"""A JSON `response_format`, which a team can meet only if the agent that gives its output has an output_schema."""

import json

from swarmstudio.engine import schemas
from swarmstudio.engine.events import Json
from swarmstudio.engine.graph import Graph, join_path
from swarmstudio.engine.lint.of_tools.json_schemas import fault_of
from swarmstudio.engine.spec import END, Agent, NodeOutput
from swarmstudio.errors import Refused


def require_schema(graph: Graph, wanted: Json) -> None:
    if fault := fault_of(wanted):
        raise Refused(f"response_format.json_schema.schema cannot be used: {fault}", code="invalid_request")
    if not _has_schema(graph, ""):
        message = "response_format: give the agent whose reply is the team's output an output_schema."
        raise Refused(message, code="unsupported_parameter")


def _has_schema(graph: Graph, path: str) -> bool:
    if path not in graph.levels:
        node = graph.nodes.get(path)
        return isinstance(node, Agent) and node.output_schema is not None
    team = graph.levels[path].team
    if isinstance(team.output, NodeOutput):
        return _has_schema(graph, join_path(path, team.output.node))
    entry = graph.levels[path].entry
    members = (join_path(path, name) for name in team.nodes)
    reached = (node for node in members if node == entry or graph.reaches(entry, node))
    return team.output == "last" and any(_may_end(graph, node) and _has_schema(graph, node) for node in reached)


def _may_end(graph: Graph, path: str) -> bool:
    onward = [edge.to for edge in graph.edges(path, "flow") if edge.condition != "failed"]
    return not onward or END in onward


def check(output: str, schema: Json) -> None:
    """Another agent may have had the last word, or the caller's schema may ask for more than the team's."""
    try:
        problem = schemas.problem(schema, json.loads(output))
    except (ValueError, RecursionError):
        problem = "it is not JSON"
    if problem:
        raise Refused(f"The team's output does not meet response_format: {problem}.", 422, "response_format")
