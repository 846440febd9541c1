"""Making, revoking and recognising team tokens and guest tokens."""

import secrets
from collections.abc import Mapping
from datetime import datetime, timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.http import Http404
from django.utils import timezone

from designer.actions import require_owner
from designer.models import Team
from runs import start_checks
from runs.access import Actor, Guest, TeamActor
from runs.guests.models import NAME_LENGTH, GuestToken, TeamToken
from swarmstudio.accounts import tokens as user_tokens
from swarmstudio.accounts.models import digest_of
from swarmstudio.database.prepared import first, prepared
from swarmstudio.engine import tasks
from swarmstudio.errors import Refused
from swarmstudio.text import storable, storable_value

USUAL_SECONDS = 3600
MOST_SECONDS = 30 * 24 * 3600

# A user's token begins with "swarm_", so neither of these can be mistaken for one.
_TEAM, _GUEST = "swarmteam_", "swarmguest_"
_OF_A_LIVE_TEAM = {"team__deleted_at": None, "team__owner__is_active": True}


def issue_team_token(team: Team, user: User, name: str) -> tuple[str, TeamToken]:
    require_owner(team, user, "make a token for")
    name = storable(name).strip()
    if not 0 < len(name) <= NAME_LENGTH:
        raise Refused(f"A token needs a name of at most {NAME_LENGTH} characters.")
    secret = _TEAM + secrets.token_urlsafe(32)
    return secret, team.tokens.create(name=name, digest=digest_of(secret), ending=secret[-4:])


@transaction.atomic
def revoke_team_token(team: Team, user: User, token_id: int) -> None:
    """The guest tokens that it made go with it."""
    require_owner(team, user, "revoke a token of")
    if not (found := team.tokens.select_for_update().filter(id=token_id).first()):
        raise Http404("This team has no such token. It may already be revoked.")
    found.delete()


@transaction.atomic
def issue_guest_token(
    team: Team, actor: User | TeamActor, guest: str, inputs: Mapping[str, str], seconds: int = USUAL_SECONDS
) -> tuple[str, datetime]:
    """Gives the token, and when it expires."""
    made_with = None
    if isinstance(actor, User):
        require_owner(team, actor, "make a guest token for")
    elif not (made_with := team.tokens.select_for_update(no_key=True).filter(digest=actor.credential).first()):
        raise Http404("There is no such team.")
    if not guest.strip():
        raise Refused("guest: give your own id for the person.")
    if not 0 < seconds <= MOST_SECONDS:
        raise Refused(f"seconds: a guest token lasts from 1 to {MOST_SECONDS:,} seconds, which is 30 days.")
    start_checks.check_labels(guest, {})
    tasks.check_size(guest, inputs)
    secret, expires = _GUEST + secrets.token_urlsafe(32), timezone.now() + timedelta(seconds=seconds)
    trusted = {"guest": storable(guest), "inputs": storable_value(dict(inputs))}
    team.guest_tokens.create(made_with=made_with, digest=digest_of(secret), expires=expires, **trusted)
    return secret, expires


def actor_for(token: str) -> Actor | None:
    """Whom a bearer token of any kind stands for."""
    if token.startswith(_TEAM):
        return _team_for(token)
    return guest_for(token) if token.startswith(_GUEST) else user_tokens.user_for(token)


def guest_for(token: str) -> Guest | None:
    found = first(_guest_tokens(digest_of(token), timezone.now()))
    return Guest(found.team, found.guest, found.inputs, credential=found.digest) if found else None


def _team_for(token: str) -> TeamActor | None:
    found = first(_team_tokens(digest_of(token)))
    if found is None:
        return None
    if user_tokens.is_last_use_stale(found.last_used):
        TeamToken.objects.filter(id=found.id).update(last_used=timezone.now())
    return TeamActor(found.team, found.digest)


@prepared
def _guest_tokens(digest: str, now: datetime) -> QuerySet[GuestToken]:
    live = GuestToken.objects.filter(digest=digest, expires__gt=now, **_OF_A_LIVE_TEAM)
    return live.select_related("team__owner").defer("team__draft", "team__typed")


@prepared
def _team_tokens(digest: str) -> QuerySet[TeamToken]:
    live = TeamToken.objects.filter(digest=digest, **_OF_A_LIVE_TEAM)
    return live.select_related("team__owner").defer("team__draft", "team__typed")


def delete_expired() -> None:
    expired = GuestToken.objects.filter(expires__lte=timezone.now())
    if expired.exists():
        expired.delete()
