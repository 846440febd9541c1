"""What a command's TEAM, --input and paths stand for."""

from collections.abc import Sequence

from django.contrib.auth.models import User

from designer import actions, drafts, gallery
from designer.access import teams_for
from designer.models import Document, Team, Version
from swarmstudio.errors import Refused


def version_of(document: Document, user: User, team: Team | None = None) -> Version:
    """An unpublished version of the user's team of that name, which is made if need be. Its draft is left alone.

    `team` is the one to prefer, should several have the name.
    """
    named = teams_for(user).filter(owner=user, name=drafts.heading(document)["name"]).order_by("created")
    found = (named.filter(id=team.id).first() if team else None) or named.first()
    return actions.freeze(found or actions.create_team(user, document, template=_with_pages(document)), user, document)


def inputs_of(pairs: Sequence[str]) -> dict[str, str]:
    for pair in pairs:
        if "=" not in pair:
            raise Refused(f"--input takes NAME=VALUE, not {pair!r}.")
    return dict(pair.split("=", 1) for pair in pairs)


def _with_pages(document: Document) -> gallery.Template | None:
    """The template that this is, perhaps edited, if it still searches the pages that come with that."""
    template = gallery.find(str(document.get("name", "")))
    if template is None or not gallery.collections_of(template.slug):
        return None
    tools = document.get("tools") or {}
    return template if all(tools.get(name) == tool for name, tool in template.document["tools"].items()) else None
