"""Every change to a team. Callers find the team through `designer.access`, which says who may edit it."""

import json

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from designer import drafts
from designer.gallery import Template
from designer.models import LABEL_LENGTH, Document, SetAside, Share, Team, Version
from designer.readiness import require_runnable
from designer.toolshed import consent
from swarmstudio.engine import teamfile
from swarmstudio.errors import Refused
from swarmstudio.jobs import outbox
from swarmstudio.text import storable


@transaction.atomic
def create_team(
    user: User, document: Document, publish: bool = False, template: Template | None = None, typed: str = ""
) -> Team:
    """`typed` is the file that the document came from, for its comments."""
    team = Team.objects.create(
        owner=user,
        updated_by=user,
        draft=drafts.encode(document),
        typed=teamfile.with_comments(document, typed),
        template=template.slug if template else "",
        **drafts.heading(document),
    )
    if publish:
        team.published = freeze(team, user)
        team.save(update_fields=["published"])
    if template:
        outbox.do_now("evals.add_template_cases", team.id)
    return team


@transaction.atomic
def import_team(user: User, document: Document, typed: str) -> Team:
    team = create_team(user, document, typed=typed)
    consent.note_import(team)
    return team


@transaction.atomic
def save_draft(team: Team, user: User, document: Document, revision: int, typed: str = "") -> None:
    """Store a draft that was made from `revision`. If the draft has moved on since, nothing is overwritten."""
    text = drafts.encode(document)
    _lock(team)
    # The same draft twice is no conflict: a save is sent again when its answer is lost.
    if text == team.draft and typed in ("", team.typed):
        return
    if revision != team.revision:
        editor = "You, in another tab," if team.updated_by == user else f"{team.updated_by or 'Someone'}"
        raise Refused(f"{editor} changed this team after you opened it.", 409, "conflict")
    _write(team, user, text, typed)


@transaction.atomic
def replace_draft(team: Team, user: User, document: Document, typed: str = "") -> None:
    """Store a draft whatever is there now, which is set aside so that it can be restored."""
    text = drafts.encode(document)
    _lock(team)
    if text != team.draft:
        set_aside(team, team.updated_by, team.document)
    _write(team, user, text, typed)


def set_aside(team: Team, author: User | None, document: Document) -> None:
    text = drafts.encode(document)
    if not team.versions.filter(digest=drafts.digest(text)).exists():
        team.set_aside.filter(document=text).delete()
        team.set_aside.create(document=text, author=author)


def restore(team: Team, user: User, source: Version | SetAside) -> None:
    replace_draft(team, user, json.loads(source.document))


def freeze(team: Team, user: User, document: Document | None = None) -> Version:
    """The version that holds the draft, or else `document`. One is made only if none is identical."""
    text = team.draft if document is None else drafts.encode(document)
    require_runnable(json.loads(text), user)
    digest = drafts.digest(text)
    with transaction.atomic():
        Team.objects.select_for_update().values("id").get(id=team.id)
        if identical := team.versions.filter(digest=digest).first():
            return identical
        last = team.versions.aggregate(last=Max("number"))["last"] or 0
        return team.versions.create(number=last + 1, document=text, digest=digest, author=user)


def publish(team: Team, user: User, version: Version | None = None) -> Version:
    """Make a version, or else the draft, the one that programs and viewers run."""
    team.published = version = version or freeze(team, user)
    team.save(update_fields=["published"])
    return version


def name_version(version: Version, label: str) -> None:
    version.label = storable(label).strip()
    if len(version.label) > LABEL_LENGTH:
        raise Refused(f"A version's name can be at most {LABEL_LENGTH} characters.")
    version.save(update_fields=["label"])


@transaction.atomic
def duplicate(team: Team, user: User) -> Team:
    copy = create_team(user, team.document | {"name": f"{team.name} (copy)"}, typed=team.typed)
    copy.template = team.template
    copy.save(update_fields=["template"])
    consent.note_copy(user, team, copy)
    return copy


def delete_team(team: Team, user: User) -> None:
    """The row and its versions stay, because runs are pinned to them."""
    require_owner(team, user, "delete")
    team.deleted_at = timezone.now()
    team.save(update_fields=["deleted_at"])


def undelete_team(team: Team, user: User) -> None:
    require_owner(team, user, "bring back")
    team.deleted_at = None
    team.save(update_fields=["deleted_at"])


@transaction.atomic
def share(team: Team, user: User, username: str, can_edit: bool = False) -> Share:
    require_owner(team, user, "share")
    person = User.objects.filter(username=storable(username).strip(), is_active=True).first()
    if person is None:
        raise Refused(f"Nobody here has the username “{storable(username)}”.")
    if person == user:
        raise Refused("This team is already yours.")
    if can_edit:
        consent.note_editor(team)
    return Share.objects.update_or_create(team=team, user=person, defaults={"can_edit": can_edit})[0]


def unshare(team: Team, user: User, person: User) -> None:
    if person != user:
        require_owner(team, user, "share")
    team.shares.filter(user=person).delete()


def _lock(team: Team) -> None:
    team.refresh_from_db(from_queryset=Team.objects.select_for_update())


def _write(team: Team, user: User, text: str, typed: str) -> None:
    document = json.loads(text)
    changes = drafts.heading(document) | {
        "draft": text,
        "typed": storable(typed) or teamfile.with_comments(document, team.typed),
        "revision": team.revision + 1,
        "updated": timezone.now(),
        "updated_by": user,
    }
    Team.objects.filter(id=team.id).update(**changes)
    team.refresh_from_db()


def require_owner(team: Team, user: User, verb: str) -> None:
    if team.owner_id != user.id:
        raise Refused(f"Only {team.owner}, who owns this team, can {verb} it.", 403, "forbidden")
