"""A team's designed graph, set against what the runs that one user may see did."""

from dataclasses import dataclass
from functools import cached_property
from urllib.parse import urlencode

from django.contrib.auth.models import User
from django.http import QueryDict

from designer.models import Team, Version
from runs.access import runs_for
from runs.history.filters import RunFilter
from runs.insights.figures import Figures, add_up
from swarmstudio.engine.graph import EdgeKey, Graph

FILTERS = ("version", "source", "dry_run", "since", "until")


@dataclass(frozen=True)
class Insight:
    team: Team
    filters: dict[str, str]
    figures: Figures
    history: str  # the address of the list that holds them

    @cached_property
    def version(self) -> Version:
        """The newest that any of the runs used; there must be one."""
        return self.team.versions.get(number=max(self.figures.versions))

    @cached_property
    def graph(self) -> Graph:
        return Graph(self.version.spec)

    @cached_property
    def unused_nodes(self) -> list[str]:
        used = self.figures.nodes
        return [path for path in self.graph.nodes if not any(f"{found}/".startswith(f"{path}/") for found in used)]

    @cached_property
    def unused_edges(self) -> list[EdgeKey]:
        """Those that `handoffs: any` allows are among them."""
        edges = ((path, edge) for path in self.graph.nodes for edge in self.graph.edges(path))
        keys = dict.fromkeys((path, self.graph.target(path, edge), edge.kind) for path, edge in edges)
        return [key for key in keys if key not in self.figures.edges]

    def link(self, **narrowing: object) -> str:
        """To the history, showing exactly the runs behind a figure."""
        return f"{self.history}?" + urlencode({"team": self.team.id, "ended": "yes", **self.filters, **narrowing})

    def edge_link(self, key: EdgeKey) -> str:
        source, target, kind = key
        return self.link(edge=kind, **{"from": source, "to": target})


def filters_in(query: QueryDict, user: User, team: Team) -> dict[str, str]:
    """Dry runs would pass off a walk along the edges as a model's choices, so by default only real runs count."""
    filters = {name: value for name in FILTERS if (value := query.get(name))}
    if "dry_run" not in query and runs_for(user).filter(team=team, dry_run=False).exclude(ended=None).exists():
        filters["dry_run"] = "false"
    return filters


def insight_into(team: Team, user: User, filters: dict[str, str]) -> Insight:
    chosen = RunFilter(QueryDict(urlencode({"team": team.id, "ended": "yes", **filters})), runs_for(user), user)
    history = "/review/runs/" if user.is_staff else "/runs/"
    return Insight(team, filters, add_up(chosen.runs_or_refuse()), history)
