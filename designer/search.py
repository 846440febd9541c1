"""Finding teams by what a person types, the same for the Teams page and the API."""

from django.contrib.auth.models import User
from django.db.models import QuerySet

from designer.access import teams_for
from designer.models import Team
from swarmstudio.database.text_search import terms

LONGEST_SEARCH = 200


def matches(query: str, text: str) -> bool:
    """Whether the text has every word and quoted phrase, in any letter case."""
    folded = text.casefold()
    return all(term in folded for term in terms(query[:LONGEST_SEARCH].casefold()))


def find_teams(user: User, query: str) -> QuerySet[Team]:
    """By name and description. They are compared here, because SQLite knows the case of ASCII letters only."""
    teams = teams_for(user, observed=True)
    if not query.strip():
        return teams
    headings = teams.values_list("id", "name", "description")
    return teams.filter(id__in=[id for id, name, about in headings if matches(query, f"{name}\n{about}")])
