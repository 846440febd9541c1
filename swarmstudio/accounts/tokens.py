"""API tokens: shown once, stored hashed."""

import secrets
from datetime import datetime, timedelta
from typing import Any

from django.apps import apps
from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone

from swarmstudio.accounts.models import Token, digest_of
from swarmstudio.database.prepared import first, prepared
from swarmstudio.errors import Refused

# A write for each request would make every API call queue for the database.
_USE_IS_NOTED_EVERY = timedelta(minutes=5)
# Nothing tells the studio that someone has left, except that they no longer log in through the provider.
SIGN_ON_DAYS = 7


def issue(user: User, name: str) -> str:
    if not user.is_active:
        raise Refused(
            f"{user.username} is deactivated. An admin can activate them on the People page.", 409, "inactive"
        )
    secret = f"swarm_{secrets.token_urlsafe(32)}"
    Token.objects.create(user=user, name=name, digest=digest_of(secret), ending=secret[-4:])
    return secret


def in_header(authorization: str) -> str:
    """Empty unless the header holds a bearer token."""
    scheme, _, token = authorization.partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def user_for(token: str) -> User | None:
    """Raises Refused for a token that is paused."""
    found = first(_live_tokens(digest_of(token)))
    if found is None:
        return None
    _require_recent_sign_on(found.user)
    if is_last_use_stale(found.last_used):
        Token.objects.filter(pk=found.pk).update(last_used=timezone.now())
    return found.user


def pause_without_sign_on(user: User) -> bool:
    return _identities(user).exists()


def _identities(user: User) -> QuerySet[Any]:
    return user.identities.filter(issuer=settings.SIGN_ON.issuer) if settings.SIGN_ON else user.identities.none()


def _require_recent_sign_on(user: User) -> None:
    if settings.SIGN_ON and _identities(user).exclude(vouched__gt=timezone.now() - timedelta(SIGN_ON_DAYS)).exists():
        message = (
            f"This token is paused until {user} logs in with {settings.SIGN_ON.name}, "
            f"which they must do every {SIGN_ON_DAYS} days."
        )
        raise Refused(message, 401, "unauthorized")


@prepared
def _live_tokens(digest: str) -> QuerySet[Token]:
    return Token.objects.select_related("user").filter(digest=digest, user__is_active=True)


def is_last_use_stale(last_used: datetime | None) -> bool:
    return last_used is None or timezone.now() - last_used > _USE_IS_NOTED_EVERY


def count_of(user: User) -> int:
    return sum(rows.count() for rows in _held_by(user))


def revoke_all(user: User) -> None:
    for rows in _held_by(user):
        rows.delete()


def _held_by(user: User) -> list[QuerySet[Any]]:
    """With those that they made for their teams and those teams' guests. This package may not import those models."""
    of_teams = apps.get_model("guests", "TeamToken").objects.filter(team__owner=user)
    of_guests = apps.get_model("guests", "GuestToken").objects.filter(team__owner=user, made_with=None)
    return [user.tokens.all(), of_teams, of_guests]


def revoke(user: User, token_id: int) -> None:
    get_object_or_404(Token, user=user, pk=token_id).delete()
