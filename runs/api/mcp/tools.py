"""Which teams a caller is offered, and each one's name and parameters as a tool."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils.text import slugify
from mcp import types

from designer.access import id_of, published_version, teams_for
from designer.models import Team, Version
from runs.access import TeamActor
from swarmstudio.engine.graph import Graph
from swarmstudio.errors import Refused
from swarmstudio.text import as_text, shorten

PAGE = 100
MOST_CHOSEN = 100

_OWN_PARAMETERS = {
    "task": {"type": "string", "description": "What the team should do, or your answer to its question."},
    "thread": {"type": "string", "description": "Only to go on from an earlier call: the thread that it gave."},
}


@dataclass(frozen=True)
class McpCall:
    team: Team
    task: str
    thread: str
    inputs: dict[str, str]


def offered(actor: User | TeamActor, chosen: Sequence[str]) -> QuerySet[Team]:
    """`chosen` are ids or slugs. With none, all of the caller's published teams."""
    teams = teams_for(actor) if isinstance(actor, User) else Team.objects.filter(id=actor.team.id, deleted_at=None)
    if chosen:
        teams = teams.filter(id__in=[id_of(name) for name in chosen[:MOST_CHOSEN]])
    published = teams.exclude(published=None).select_related("published")
    return published.defer("draft", "typed", "published__document").order_by("created", "id")


def listing(teams: QuerySet[Team], cursor: str | None) -> types.ListToolsResult:
    if cursor and not (cursor.isdecimal() and len(cursor) < 10):
        raise Refused("This cursor is not one that the studio gave.")
    first = int(cursor or 0)
    found = list(teams[first : first + PAGE + 1])
    more = str(first + PAGE) if len(found) > PAGE else None
    return types.ListToolsResult(tools=[_tool(team) for team in found[:PAGE]], next_cursor=more)


def find(teams: QuerySet[Team], name: str) -> Team | None:
    """A client that listed a team before it was renamed, or given a slug, still reaches it."""
    ending = name.rpartition("_")[2] if "_" in name else None
    ids = [id for id, slug in teams.values_list("id", "slug") if (slug and slug == name) or id.hex[:12] == ending]
    return teams.filter(id__in=ids).first()


def read_call(team: Team, arguments: Mapping[str, Any]) -> McpCall:
    names = _input_parameters(Graph(published_version(team).spec))
    given = {name: value for name, value in arguments.items() if value is not None}
    if unknown := [name for name in given if name not in names and name not in _OWN_PARAMETERS]:
        takes = ", ".join([*_OWN_PARAMETERS, *names])
        raise Refused(f"This tool has no parameter {shorten(unknown[0], 100)}. It takes {takes}.")
    inputs = {names[name]: as_text(value) for name, value in given.items() if name in names}
    return McpCall(team, as_text(given.get("task", "")), as_text(given.get("thread", "")), inputs)


def _tool(team: Team) -> types.Tool:
    """A slug has no underscore, so it is never taken for a name that ends in an id."""
    version = published_version(team)
    tool = _tool_of_version(version.id, version.digest)
    return tool.model_copy(update={"name": team.slug or f"{tool.name}_{team.id.hex[:12]}"})


@lru_cache(maxsize=1000)
def _tool_of_version(version_id: int, digest: str) -> types.Tool:
    """A version never changes, and the digest tells it from a later one that was given the same id."""
    spec = Version.objects.get(id=version_id).spec
    graph, properties, required = Graph(spec), dict(_OWN_PARAMETERS), ["task"]
    for parameter, name in _input_parameters(graph).items():
        properties[parameter] = {"type": "string", "description": graph.inputs[name]}
        if name in graph.input_defaults:
            properties[parameter]["default"] = graph.input_defaults[name]
        else:
            required.append(parameter)
    return types.Tool(
        name=slugify(spec.name)[:40] or "team",
        title=spec.name,
        description=spec.description or f"Gives a task to the team {spec.name}, and returns its answer.",
        input_schema={"type": "object", "properties": properties, "required": required},
    )


def _input_parameters(graph: Graph) -> dict[str, str]:
    """Each input by its parameter, which is its name unless the tool needs that for itself."""
    names = {}
    for name in graph.inputs:
        parameter = name
        while parameter in _OWN_PARAMETERS or (parameter != name and parameter in graph.inputs):
            parameter = f"input_{parameter}"
        names[parameter] = name
    return names
