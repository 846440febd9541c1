"""Adding examples to a team's document, and taking them out. An agent's own path names the route that stays with it."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from designer.models import Document
from swarmstudio.engine import teamfile
from swarmstudio.engine.graph import Graph, level_of, name_of
from swarmstudio.engine.spec import MAX_EXAMPLES, MAX_EXAMPLES_OF_AN_AGENT, Agent
from swarmstudio.engine.teamfile.shape import teams_in
from swarmstudio.errors import Refused
from swarmstudio.json_values import as_list, one_or_many
from swarmstudio.text import shorten, storable

LONGEST = 1000


def as_example(message: str) -> str:
    return shorten(" ".join(storable(message[: 10 * LONGEST]).split()), LONGEST)


def graph_of(draft: Document) -> Graph:
    try:
        return Graph(teamfile.parse(draft))
    except teamfile.TeamFileError as error:
        raise Refused(f"The draft must be fixed first. {error.problems[0]}", 409, "invalid_team") from None


def choices(graph: Graph, agent: str) -> list[str]:
    """Where the agent can send a message, itself last. None, unless it has a handoff."""
    if not isinstance(graph.nodes.get(agent), Agent):
        return []
    targets = [graph.target(agent, edge) for edge in graph.edges(agent, "handoff")]
    own = [agent] if targets and not graph.is_router(agent) else []
    return [path for path in dict.fromkeys([*targets, *own]) if path in graph.nodes]


def find_route(graph: Graph, agent: str, name: str) -> str:
    """The path that a person means by `name`, among the agent's choices."""
    offered = choices(graph, agent)
    if not offered:
        raise Refused(f"In the draft, {agent} is not an agent with a handoff, so it chooses no route.", code="no_route")
    alike = [path for path in offered if name.strip().casefold() in (path.casefold(), name_of(path).casefold())]
    if exact := [path for path in alike if name in (path, name_of(path))]:
        return exact[0]
    if len(alike) != 1:
        message = f"In the draft, {agent} has no route to “{shorten(name, 60)}”. It has: {', '.join(offered)}."
        raise Refused(message, code="no_route")
    return alike[0]


def held(draft: Document, agent: str) -> dict[str, str]:
    """The route of each example among which the agent chooses."""
    holders = _holders(_team_of(teamfile.tidy(draft, {}), agent), name_of(agent))
    prefix = agent.removesuffix(name_of(agent))
    return {text: prefix + name for name, holder in holders for text in holder.get("examples", [])}


def placed(draft: Document, agent: str, routes: Mapping[str, str | None]) -> Document:
    """A well-formed draft, with each text an example of its route and of none of the agent's others."""
    draft = teamfile.tidy(draft, {})
    team, source = _team_of(draft, agent), name_of(agent)
    names = {text: route and name_of(route) for text, route in routes.items()}
    for name, holder in _holders(team, source):
        _keep(holder, [text for text in holder.get("examples", []) if names.get(text, name) == name])
    for name in filter(None, dict.fromkeys(names.values())):
        if name not in dict(_holders(team, source)):  # a handoff that `handoffs: any` allows
            team.setdefault("edges", []).append({"from": source, "to": name})
        holder = next(holder for target, holder in _holders(team, source) if target == name)
        texts = dict.fromkeys([*holder.get("examples", []), *(text for text in names if names[text] == name)])
        if len(texts) > MAX_EXAMPLES:
            raise Refused(f"That would give the route to {name} {len(texts):,} examples; the most is {MAX_EXAMPLES}.")
        _keep(holder, list(texts))
    count = sum(len(holder.get("examples", [])) for _, holder in _holders(team, source))
    if any(names.values()) and count > MAX_EXAMPLES_OF_AN_AGENT:
        raise Refused(f"That would give {source} {count:,} examples; the most is {MAX_EXAMPLES_OF_AN_AGENT:,}.")
    return draft


def without(document: Document, texts: Collection[str]) -> Document:
    """Takes the examples out wherever they are by now. The document may be half typed."""
    for holder in _every_holder(document):
        listed = _listed(holder)
        if len(kept := [text for text in listed if str(text).strip() not in texts]) < len(listed):
            _keep(holder, kept)
    return document


def every_example(document: Document) -> set[str]:
    return {str(text).strip() for holder in _every_holder(document) for text in _listed(holder)}


def _every_holder(document: Document) -> Iterator[Document]:
    for _, team in teams_in(document):
        edges = as_list(team.get("edges"))
        yield from (part for part in (*team["nodes"].values(), *edges) if isinstance(part, dict))


def _listed(holder: Document) -> list[Any]:
    return one_or_many(holder.get("examples") or [])


def _team_of(draft: Document, agent: str) -> Document:
    for name in filter(None, level_of(agent).split("/")):
        draft = draft["nodes"][name]
    return draft


def _holders(team: Document, source: str) -> Iterator[tuple[str, Document]]:
    yield source, team["nodes"][source]
    for edge in team.get("edges", []):
        if edge["from"] == source and edge.get("kind", "handoff") == "handoff":
            yield edge["to"], edge


def _keep(holder: Document, texts: list[Any]) -> None:
    if texts:
        holder["examples"] = texts
    else:
        holder.pop("examples", None)
