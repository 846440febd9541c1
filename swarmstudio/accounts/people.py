"""Changes to who has an account and who is an admin."""

import unicodedata
from contextlib import suppress

from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX, make_password
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.db.models import ManyToOneRel, QuerySet

from swarmstudio.accounts import audit, tokens
from swarmstudio.errors import Refused
from swarmstudio.jobs import outbox
from swarmstudio.text import storable

# No form accepts this name, so nobody can take it.
PLACEHOLDER = "(first admin)"


def everyone() -> QuerySet[User]:
    return User.objects.exclude(username=PLACEHOLDER)


def admins() -> QuerySet[User]:
    return everyone().filter(is_staff=True, is_active=True).order_by("pk")


def no_admin_can_log_in() -> bool:
    if settings.SIGN_ON and admins().filter(identities__issuer=settings.SIGN_ON.issuer).exists():
        return False
    return not (settings.PASSWORDS and admins().exclude(password__startswith=UNUSABLE_PASSWORD_PREFIX).exists())


def provider_decides_admin(user: User) -> bool:
    config = settings.SIGN_ON
    return bool(config and config.decides_admins and user.identities.filter(issuer=config.issuer).exists())


def first_admin() -> User:
    """The oldest admin. While there is none, a placeholder, whose teams and runs go to the first one that is made."""
    placeholder = {"is_staff": True, "is_active": True, "password": make_password(None)}
    return admins().first() or User.objects.update_or_create(username=PLACEHOLDER, defaults=placeholder)[0]


def called(username: str) -> QuerySet[User]:
    """Those of that name in any letter case. Only accounts from before names were unique in that way can be several."""
    wanted = _folded(username)
    alike = [pk for pk, name in everyone().values_list("pk", "username") if _folded(name) == wanted]
    return everyone().filter(pk__in=alike)


def find(username: str) -> User | None:
    """The user who is spelt exactly so, or else the only one who is in another letter case."""
    if exact := everyone().filter(username=storable(username).strip()).first():
        return exact
    alike = list(called(username))
    return alike[0] if len(alike) == 1 else None


def to_share_with(username: str, owner: User, what: str) -> User:
    """`what` is the word for the thing that the owner is sharing."""
    person = find(username)
    if person is None or not person.is_active:
        raise Refused(f"Nobody here has the username “{storable(username)}”.")
    if person == owner:
        raise Refused(f"This {what} is already yours.")
    return person


def _folded(username: str) -> str:
    return unicodedata.normalize("NFKC", username.strip()).casefold()


def named(username: str | None) -> User:
    """Whom a command's --user means. With no name, the first admin."""
    if username is None:
        return first_admin()
    user = find(username)
    if user is None or not user.is_active:
        raise Refused(f"There is no active user called {username!r}. `swarmstudio token NAME` makes one.")
    return user


def ensure(username: str, *, admin: bool) -> User:
    """The user of that name, made without a password if there is none."""
    try:
        name = User._meta.get_field("username").clean(User.normalize_username(username), None)
    except ValidationError as error:
        raise Refused(f"{username!r} cannot be a username. {' '.join(error.messages)}") from error
    user = find(name) or User.objects.get_or_create(username=name, defaults={"password": make_password(None)})[0]
    if admin and user.is_active:
        user.is_staff = user.is_superuser = True
        save(user, ["is_staff", "is_superuser"])
    return user


def set_admin(user: User, admin: bool, *, by: User) -> None:
    _refuse_own_account(user, by)
    if provider_decides_admin(user):
        raise Refused(f"The sign-on provider decides at each login whether {user} is an admin. Change it there.", 409)
    user.is_staff = user.is_superuser = admin
    save(user, ["is_staff", "is_superuser"], by=by)


def set_active(user: User, active: bool, *, by: User) -> None:
    _refuse_own_account(user, by)
    user.is_active = active
    save(user, ["is_active"], by=by)


def _refuse_own_account(user: User, by: User) -> None:
    if user == by:
        raise Refused("Ask another admin to do this to your own account, so that the studio always has one.", 409)


@transaction.atomic
def save(user: User, fields: list[str] | None = None, *, by: User | None = None) -> None:
    """Every change to a user's rights is saved through here, so that what follows from it is in the same commit."""
    before = User.objects.filter(pk=user.pk).first()
    user.save(update_fields=fields)
    _record_changes(before, user, by)
    if not user.is_active:
        _end_access(user)
    if user.is_active and user.is_staff:
        take_over_placeholder(user)
    else:
        user.links_made.all().delete()


def _record_changes(before: User | None, user: User, by: User | None) -> None:
    if before is None:
        audit.record(by, audit.Action.JOINED, f"{user}, an admin" if user.is_staff else str(user))
        return
    if before.username != user.username:
        audit.record(by, audit.Action.RENAMED, f"{before} to {user}")
    if before.is_staff != user.is_staff:
        audit.record(by, audit.Action.PROMOTED if user.is_staff else audit.Action.DEMOTED, str(user))
    if before.is_active != user.is_active:
        audit.record(by, audit.Action.ACTIVATED if user.is_active else audit.Action.DEACTIVATED, str(user))
    if before.password != user.password:
        audit.record(by, audit.Action.PASSWORD, str(user))


def _end_access(user: User) -> None:
    tokens.revoke_all(user)
    user.reset_links.all().delete()
    end_logins(user)
    outbox.do_now("runs.stop_for_deactivation", user.pk)


def end_logins(user: User) -> None:
    theirs = [session.pk for session in Session.objects.all() if session.get_decoded().get(SESSION_KEY) == str(user.pk)]
    Session.objects.filter(pk__in=theirs).delete()


def take_over_placeholder(admin: User) -> None:
    placeholder = User.objects.filter(username=PLACEHOLDER, is_active=True).first()
    if placeholder is None:
        return
    for relation in User._meta.get_fields(include_hidden=True):
        if isinstance(relation, ManyToOneRel):
            rows = relation.field.model._base_manager.filter(**{relation.field.name: placeholder})
            # A user who was promoted may have their own of what there is one of, such as a month's spend.
            with suppress(IntegrityError), transaction.atomic():
                rows.update(**{relation.field.name: admin})
    # The row stays, since a run in some terminal may still be writing under it.
    User.objects.filter(pk=placeholder.pk).update(is_active=False, is_staff=False)
