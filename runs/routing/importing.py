"""Turning a sheet of messages and desks into the examples of one agent."""

from dataclasses import dataclass

from django.contrib.auth.models import User

from designer import examples
from designer.actions import change_draft
from designer.models import Document, Team
from runs.evals.cases import casefile
from runs.evals.cases.casefile import NO_DESK
from swarmstudio.engine.graph import Graph
from swarmstudio.errors import Refused
from swarmstudio.text import counted


@dataclass
class ImportedExamples:
    added: int = 0
    moved: int = 0  # from another of the agent's routes
    known: int = 0
    strays: int = 0

    def __str__(self) -> str:
        parts = {
            f"Moved {self.moved:,} to another route.": self.moved,
            f"Left out {self.known:,} that the draft already has.": self.known,
            f"Left out {self.strays:,} whose desk is “{NO_DESK}”.": self.strays,
        }
        return " ".join([f"Added {counted(self.added, 'example')} to the draft.", *filter(parts.get, parts)])


def import_examples(team: Team, user: User, agent: str, data: bytes) -> ImportedExamples:
    """Adds every row or none."""
    rows, imported = casefile.read_desks(data), ImportedExamples()

    def add(draft: Document) -> Document:
        graph = examples.graph_of(draft)
        routes: dict[str, str] = {}
        places: dict[str, str] = {}
        for place, message, desk in rows:
            text, route = examples.as_example(message), _route(graph, agent, desk, place)
            if route is None:
                imported.strays += 1
            elif routes.setdefault(text, route) != route:
                raise Refused(f"{place} sends a message to {route}, and {places[text].lower()} to {routes[text]}.")
            else:
                places.setdefault(text, place)
        held = examples.held(draft, agent) if routes else {}
        imported.added = len(routes.keys() - held.keys())
        imported.known = len(routes.items() & held.items())
        imported.moved = len(routes) - imported.added - imported.known
        return examples.placed(draft, agent, routes) if routes else draft

    change_draft(team, user, add)
    return imported


def _route(graph: Graph, agent: str, desk: str, place: str) -> str | None:
    try:
        return examples.find_route(graph, agent, desk)
    except Refused as refusal:
        if desk.casefold() == NO_DESK:
            return None
        raise Refused(f"{place}: {refusal.message}") from None
