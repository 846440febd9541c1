"""From git to production: a file's version before it is published, this studio's addresses, and going back."""

import json
from dataclasses import dataclass

from django.conf import settings
from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.http import Http404

from designer import actions
from designer.access import teams_for
from designer.models import Document, Team, Version
from designer.production.forms import TeamAddressForm
from designer.readiness import check_ahead, setup_for
from designer.toolshed import consent
from designer.toolshed.models import TeamAddress
from swarmstudio.engine import lint
from swarmstudio.errors import Refused


@dataclass(frozen=True)
class Staged:
    version: Version
    obstacles: list[str]  # why its runs would be refused, if it were published now
    warnings: list[str]


def stage(user: User, document: Document, typed: str) -> Staged:
    """Makes the file a version of the team with its slug, and changes neither the draft nor what is published.

    A new team takes its slug at once, so that the next push finds it although this one may never be published.
    """
    if not (slug := document.get("slug")):
        raise Refused("This file needs a `slug`, by which every push finds the same team.", code="no_slug")
    check_ahead(document)
    with transaction.atomic():
        team = teams_for(user, edit=True).filter(slug=slug).first() or _new_team(user, document, typed)
        version = actions.freeze(team, user, document)
        if team.published and team.published.digest == version.digest:  # a namesake of the published version
            version = team.published
    problems = lint.check(json.loads(version.document), setup_for(user, team))
    page = f"{settings.PUBLIC_URL}{team.get_absolute_url()}use/#addresses"
    obstacles = [f"{problem.message} See {page}" for problem in problems if problem.code == "missing_address"]
    if consent.is_needed(team.owner, version, for_team=True):
        obstacles.append(f"{team.owner} must agree to its tools, at {settings.PUBLIC_URL}{consent.page_url(version)}")
    return Staged(version, obstacles, [str(problem) for problem in problems if problem.code != "missing_address"])


def _new_team(user: User, document: Document, typed: str) -> Team:
    team = actions.create_team(user, document, typed=typed)
    team.slug = document["slug"]
    try:
        with transaction.atomic():
            team.save(update_fields=["slug"])
    except IntegrityError:
        raise actions.slug_taken(team.slug) from None
    return team


def go_back(team: Team, user: User, seen: int | None = None) -> Version:
    """Publishes the version that the published one replaced. `seen` is the number of the one to leave."""
    with transaction.atomic():
        team.lock_and_refresh()
        current = team.published
        if current and seen not in (None, current.number):
            raise Refused(
                f"v{seen} is no longer the published version; {current} is. Nothing changed.", 409, "conflict"
            )
        if current is None or current.replaced is None:
            raise Refused("No version was published before this one. Pick one under Versions.", 409, "no_previous")
        return actions.publish(team, user, current.replaced, going_back=True)


def save_address(team: Team, user: User, name: str, url: str) -> TeamAddress:
    actions.require_owner(team, user, "set addresses for")
    form = TeamAddressForm({"name": name, "url": url})
    if not form.is_valid():
        raise Refused(" ".join(str(error) for errors in form.errors.values() for error in errors))
    return team.addresses.update_or_create(name=form.cleaned_data["name"], defaults=form.cleaned_data)[0]


def delete_address(team: Team, user: User, name: str) -> None:
    actions.require_owner(team, user, "set addresses for")
    if not team.addresses.filter(name=name).delete()[0]:
        raise Http404("This team has no such address.")
