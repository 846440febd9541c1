"""Finding, making and connecting the account of someone whom the provider vouches for."""

import re
from itertools import count

from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX, make_password
from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.db.models import Q
from django.utils import timezone

from swarmstudio.accounts import audit, people
from swarmstudio.errors import Refused
from swarmstudio.sign_on.claims import Claims
from swarmstudio.sign_on.config import SignOnConfig
from swarmstudio.sign_on.models import Identity

_NAME_LENGTH = 140  # leaves room for a number


def admit(config: SignOnConfig, claims: Claims, connecting: User | None = None) -> User:
    """Gives the person's account. `connecting` is a user who is logged in, and has asked for it to be theirs."""
    if refusal := claims.refusal(config):
        if known := _identity(config, claims):
            _lock_out(config, known)
        raise _refused(refusal)
    try:
        return _account(config, claims, connecting)
    except IntegrityError:  # another login took the identity or the name at the same moment
        return _account(config, claims, connecting)


@transaction.atomic
def _lock_out(config: SignOnConfig, identity: Identity) -> None:
    """The rules no longer let them in, so their tokens pause and their other logins end."""
    Identity.objects.filter(pk=identity.pk).update(vouched=None)
    _set_admin(config, identity.user, False)
    people.end_logins(identity.user)


@transaction.atomic
def disconnect(config: SignOnConfig, user: User, *, by: User) -> None:
    if user == by:
        raise Refused("Ask another admin to disconnect your own account, since you might not get back in.", 409)
    for identity in user.identities.filter(issuer=config.issuer):
        audit.record(by, audit.Action.SIGN_ON, f"disconnected {user} from {identity}")
        identity.delete()
    people.end_logins(user)


@transaction.atomic
def _account(config: SignOnConfig, claims: Claims, connecting: User | None) -> User:
    identity = _identity(config, claims) or _connect(
        config, claims, connecting or _prepared_for(config, claims.address) or _new_user(claims)
    )
    user = identity.user
    if connecting and user != connecting:
        raise _refused(f"That login already belongs to the account {user}. An admin can disconnect it.")
    if not user.is_active:
        raise _refused(f"The account {user} is deactivated. An admin can activate it.")
    identity.address, identity.vouched = claims.address, timezone.now()
    identity.save(update_fields=["address", "vouched"])
    _set_admin(config, user, claims.is_admin(config))
    return user


def _identity(config: SignOnConfig, claims: Claims) -> Identity | None:
    return Identity.objects.select_related("user").filter(issuer=config.issuer, subject=claims.subject).first()


def _connect(config: SignOnConfig, claims: Claims, user: User) -> Identity:
    if user.identities.filter(issuer=config.issuer).exists():
        raise _refused(f"The account {user} is connected to another login. An admin can disconnect that.")
    identity = Identity.objects.create(user=user, issuer=config.issuer, subject=claims.subject, address=claims.address)
    audit.record(user, audit.Action.SIGN_ON, f"connected {user} to {identity}")
    return identity


def _prepared_for(config: SignOnConfig, address: str) -> User | None:
    """The account that an admin gave this verified address.

    Whoever is invited picks their own username, and could pick a colleague's address. So a username counts only where
    there is no password: then a command or a verified login made it.
    """
    if not address:
        return None
    named = people.called(address)
    vouched = Q(email__iexact=address) | Q(pk__in=named, password__startswith=UNUSABLE_PASSWORD_PREFIX)
    found = list(people.everyone().filter(vouched))
    if len(found) > 1:
        raise _refused(f"Several accounts have the address {address}. An admin can leave it on one of them.")
    if not found and named.exists():
        raise _refused(
            f"There is already an account called {address}. Log in to it with its password and connect it to "
            f"{config.name} from your menu, or ask an admin to enter your address on it."
        )
    return found[0] if found else None


def _new_user(claims: Claims) -> User:
    """Teams are shared by username, so only a verified address may look like one."""
    if re.fullmatch(rf"[\w.@+-]{{1,{_NAME_LENGTH}}}", claims.address):
        wanted = claims.address
    else:
        nickname = User.normalize_username(claims.address or claims.nickname).partition("@")[0]
        wanted = re.sub(r"[^\w.+-]", "", nickname)[:_NAME_LENGTH] or "user"
    names = (wanted if number == 1 else f"{wanted}-{number}" for number in count(1))
    user = User(username=next(name for name in names if not people.called(name).exists()), password=make_password(None))
    people.save(user, by=user)
    return user


def _set_admin(config: SignOnConfig, user: User, admin: bool) -> None:
    if config.decides_admins and user.is_staff != admin:
        user.is_staff = user.is_superuser = admin
        people.save(user, ["is_staff", "is_superuser"])


def _refused(message: str) -> Refused:
    return Refused(message, 403, "sign_on_refused")
