"""One-time links: for the first admin, for an invitation and for a new password. Each function gives the path."""

import secrets
from datetime import timedelta

from axes.utils import reset as forget_failed_logins
from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from swarmstudio.accounts import audit, people
from swarmstudio.accounts.models import Link, digest_of
from swarmstudio.errors import Refused

_SPENT = "This link has been used, has expired or was withdrawn. Ask an admin for a new one."


def first_admin_needs_one() -> bool:
    return settings.PASSWORDS and people.no_admin_can_log_in()


def for_first_admin() -> str:
    return _make(Link(purpose=Link.Purpose.FIRST_ADMIN, makes_admin=True), days=7)


def invite(by: User, note: str, *, admin: bool) -> str:
    _require_passwords()
    audit.record(by, audit.Action.INVITED, ": ".join(filter(None, ["an admin" if admin else "a user", note])))
    return _make(Link(purpose=Link.Purpose.INVITE, made_by=by, note=note, makes_admin=admin), days=7)


def for_new_password(user: User, *, by: User) -> str:
    _require_passwords()
    if not user.is_active:
        raise Refused(f"{user.username} is deactivated. Activate them first.", 409, "inactive")
    user.reset_links.all().delete()
    audit.record(by, audit.Action.RESET, str(user))
    return _make(Link(purpose=Link.Purpose.RESET, made_by=by, user=user), days=1)


def open_invitations() -> QuerySet[Link]:
    return _unexpired().filter(purpose=Link.Purpose.INVITE).select_related("made_by").order_by("-expires")


def find(secret: str) -> Link:
    _require_passwords()
    link = _unexpired().filter(digest=digest_of(secret)).first()
    if link is None or (link.purpose == Link.Purpose.FIRST_ADMIN and not people.no_admin_can_log_in()):
        raise Refused(_SPENT, 410, "link_spent")
    return link


@transaction.atomic
def redeem(link: Link, user: User) -> None:
    """Saves the user, with the password that they chose, unless someone else has just used the link."""
    is_first = link.purpose == Link.Purpose.FIRST_ADMIN
    # Each start prints a link for the first admin, and using one ends them all.
    deleted, _ = Link.objects.filter(**({"purpose": link.purpose} if is_first else {"pk": link.pk})).delete()
    if not deleted:
        raise Refused(_SPENT, 410, "link_spent")
    if link.makes_admin:
        user.is_staff = user.is_superuser = True
    people.save(user, by=user)
    forget_failed_logins(username=user.username)


def _require_passwords() -> None:
    if not settings.PASSWORDS:
        raise Refused("This studio has no passwords. People log in with single sign-on.", 409, "no_passwords")


def _unexpired() -> QuerySet[Link]:
    return Link.objects.filter(expires__gt=timezone.now())


def _make(link: Link, days: int) -> str:
    Link.objects.filter(expires__lte=timezone.now()).delete()
    secret = secrets.token_urlsafe(24)
    link.digest = digest_of(secret)
    link.expires = timezone.now() + timedelta(days=days)
    link.save()
    return reverse("accounts:welcome", args=[secret])
