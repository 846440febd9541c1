"""Every change to a team. Callers find the team through `designer.access`, which says who may edit it."""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Literal

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.db.models import Max
from django.utils import timezone

from designer import draft_layout, drafts
from designer.access import seen_by, teams_for
from designer.documents.actions import copy_attachments
from designer.gallery import Template
from designer.models import LABEL_LENGTH, Document, SetAside, Share, Team, Version
from designer.readiness import check_ahead, require_runnable
from designer.toolshed import consent
from swarmstudio.accounts import people
from swarmstudio.engine import teamfile
from swarmstudio.engine.lint.scope import listed
from swarmstudio.errors import Refused
from swarmstudio.jobs import outbox
from swarmstudio.text import storable

Keep = Literal["mine", "theirs"]


def create_team(
    user: User, document: Document, publish: bool = False, template: Template | None = None, typed: str = ""
) -> Team:
    """`typed` is the file that the document came from, for its comments."""
    if publish:
        check_ahead(document)
    with transaction.atomic():
        team = Team.objects.create(
            owner=user,
            updated_by=user,
            draft=drafts.encode(document),
            typed=teamfile.with_comments(document, typed),
            template=template.slug if template else "",
            **drafts.heading(document),
        )
        if publish:
            _set_published(team, freeze(team, user))
        if template:
            outbox.do_now("evals.add_template_cases", team.id)
            outbox.do_now("documents.add_template_pages", team.id)
        return team


def publish_file(user: User, document: Document, typed: str) -> tuple[Team, bool]:
    """To the user's team that has its slug, or else as a new team. Also gives whether the team is new."""
    slug = document.get("slug")
    team = teams_for(user, edit=True).filter(slug=slug).first() if slug and isinstance(slug, str) else None
    if team is None:
        return create_team(user, document, publish=True, typed=typed), True
    if team.published is None or team.published.document != drafts.encode(document):
        replace_and_publish(team, user, document, typed)
    return team, False


def replace_and_publish(team: Team, user: User, document: Document, typed: str, seen: int | None = None) -> None:
    """`seen` is the number of the published version that this is meant to replace, or 0 for none."""
    check_ahead(document)
    with transaction.atomic():
        team.lock_and_refresh()
        now = team.published
        if now and seen not in (None, now.number) and now.digest != drafts.digest(drafts.encode(document)):
            raise Refused(
                f"v{now.number} was published meanwhile, so this file was not. Push again to replace it.",
                409,
                "conflict",
            )
        replace_draft(team, user, document, teamfile.with_comments(document, typed))
        publish(team, user)


@transaction.atomic
def import_team(user: User, document: Document, typed: str) -> Team:
    team = create_team(user, document, typed=typed)
    consent.note_import(team)
    return team


@transaction.atomic
def save_draft(team: Team, user: User, document: Document, revision: int, typed: str = "") -> None:
    """Store a draft that was made from `revision`. If the draft has moved on since, nothing is overwritten."""
    text = drafts.encode(document)
    team.lock_and_refresh()
    # The same draft twice is no conflict: a save is sent again when its answer is lost.
    if text == team.draft and typed in ("", team.typed):
        return
    require_revision(team, user, revision)
    _write(team, user, text, typed)


def require_revision(team: Team, user: User, revision: int | None) -> None:
    """Refuses an action on a draft other than the one that the person saw. None takes whatever is there."""
    if revision not in (None, team.revision):
        raise Refused(f"{_changed_since(team, user)}.", 409, "conflict")


def _changed_since(team: Team, user: User) -> str:
    editor = "You, in another tab," if team.updated_by == user else f"{team.updated_by or 'Someone'}"
    return f"{editor} changed this team after you opened it"


@transaction.atomic
def merge_draft(
    team: Team, user: User, base: Document, document: Document, typed: str = "", keep: Keep | None = None
) -> None:
    """Store a draft that was made from `base`, together with whatever has been saved since.

    Where both changed one thing, `keep` says whose change stands, and the other draft is set aside.
    """
    for sent in (base, document):
        drafts.encode(sent)  # refuses what is too deep to walk
    team.lock_and_refresh()
    # The canvas was sent positions that are not stored, and would take their absence for a change.
    stored = draft_layout.with_layouts(team.document) if "layout" in base else team.document
    merged = teamfile.merge(base, stored, document) if keep == "theirs" else teamfile.merge(base, document, stored)
    if merged.clashes and keep is None:
        places = listed(map(teamfile.spell_place, merged.clashes))
        raise Refused(f"{_changed_since(team, user)}, and you both changed {places}.", 409, "conflict")
    if merged.clashes and keep == "mine":
        _set_aside(team, team.updated_by, team.draft, team.typed, user)
    elif merged.clashes:
        _set_aside(team, user, drafts.encode(document), typed or teamfile.with_comments(document, team.typed), user)
    if typed or json.dumps(merged.document) != json.dumps(stored):
        _write(team, user, drafts.encode(merged.document), teamfile.with_comments(merged.document, typed, team.typed))


@transaction.atomic
def replace_draft(team: Team, user: User, document: Document, typed: str = "") -> None:
    """Store a draft whatever is there now, which is set aside so that it can be restored."""
    text = drafts.encode(document)
    team.lock_and_refresh()
    is_kept = text == team.draft or team.versions.filter(digest=drafts.digest(team.draft)).exists()
    if not is_kept or (typed and teamfile.comments_in(team.typed) - teamfile.comments_in(typed)):
        _set_aside(team, team.updated_by, team.draft, team.typed, user)
    _write(team, user, text, typed)


@transaction.atomic
def change_draft(team: Team, user: User | None, change: Callable[[Document], Document]) -> None:
    """Make one change to the draft as it is now. An open canvas merges it in, as it does a colleague's."""
    team.lock_and_refresh()
    if (text := drafts.encode(change(team.document))) != team.draft:
        _write(team, user, text, "")


def _set_aside(team: Team, author: User | None, text: str, typed: str, user: User) -> None:
    team.set_aside.filter(document=text, typed=typed, author=author).delete()
    team.set_aside.create(document=text, typed=typed, author=author, overwritten_by=None if user == author else user)


def dismiss_overwritten(draft: SetAside, user: User) -> None:
    if draft.author == user:
        draft.overwritten_by = None
        draft.save(update_fields=["overwritten_by"])


def restore(team: Team, user: User, source: Version | SetAside) -> None:
    replace_draft(team, user, json.loads(source.document), source.typed if isinstance(source, SetAside) else "")


def freeze(team: Team, user: User, document: Document | None = None) -> Version:
    """The version that holds the draft, or else `document`. One is made only if none is identical."""
    text = team.draft if document is None else drafts.encode(document)
    require_runnable(json.loads(text), user)
    digest = drafts.digest(text)
    with transaction.atomic():
        team.lock()
        if identical := team.versions.filter(digest=digest).first():
            return identical
        return _add_version(team, user, text)


def _add_version(team: Team, user: User, text: str) -> Version:
    last = team.versions.aggregate(last=Max("number"))["last"] or 0
    return team.versions.create(number=last + 1, document=text, digest=drafts.digest(text), author=user)


def save_version(
    team: Team, user: User, label: str = "", published: bool = False, revision: int | None = None
) -> Version:
    """Keep the draft as a version. One that is identical keeps its own name, so another name makes another version."""
    check_ahead(team.document)
    with transaction.atomic():
        require_revision(team, user, revision)
        version, label = freeze(team, user), storable(label).strip()
        if label and version.label not in ("", label):
            namesake = team.versions.filter(digest=version.digest, label=label).first()
            version = namesake or _add_version(team, user, version.document)
        if label:
            name_version(version, label)
        return publish(team, user, version) if published else version


def publish(team: Team, user: User, version: Version | None = None, going_back: bool = False) -> Version:
    """Make a version, or else the draft, the one that programs and viewers run."""
    version = version or freeze(team, user)
    with transaction.atomic():
        before = Team.objects.select_for_update().values_list("published", flat=True).get(id=team.id)
        _set_published(team, version)
        if not going_back and before != version.id:
            version.replaced_id = before
            version.save(update_fields=["replaced"])
    return version


def _set_published(team: Team, version: Version) -> None:
    # Going back to a version from before the slug must not cut off the programs that use it.
    slug = version.spec.slug or (team.slug if team.document.get("slug") else "")
    try:
        with transaction.atomic():
            Team.objects.filter(id=team.id, deleted_at=None).update(published=version, slug=slug)
    except IntegrityError:
        raise slug_taken(slug) from None
    team.published, team.slug = version, slug


def slug_taken(slug: str) -> Refused:
    message = f"Another team has the slug “{slug}”. Change or remove this one's, or ask to edit that team."
    return Refused(message, 409, "slug_taken")


def name_version(version: Version, label: str) -> None:
    version.label = storable(label).strip()
    if len(version.label) > LABEL_LENGTH:
        raise Refused(f"A version's name can be at most {LABEL_LENGTH} characters.")
    version.save(update_fields=["label"])


@transaction.atomic
def duplicate(team: Team, user: User) -> Team:
    seen = seen_by(user, team)
    name = drafts.heading(seen.document)["name"]
    document = {key: value for key, value in seen.document.items() if key != "slug"}
    copy = create_team(user, document | {"name": f"{name} (copy)"}, typed=seen.typed)
    copy.template = team.template
    copy.save(update_fields=["template"])
    consent.note_copy(user, team, copy)
    copy_attachments(team, copy)
    return copy


@transaction.atomic
def delete_team(team: Team, user: User) -> None:
    """The row and its versions stay, because runs are pinned to them."""
    require_owner(team, user, "delete")
    team.deleted_at, team.slug = timezone.now(), ""
    team.save(update_fields=["deleted_at", "slug"])
    outbox.do_now("runs.stop_without_team", team.id)


def undelete_team(team: Team, user: User) -> None:
    require_owner(team, user, "bring back")
    team.deleted_at = None
    team.save(update_fields=["deleted_at"])
    if team.published:
        with suppress(Refused):  # another team has taken its slug meanwhile
            _set_published(team, team.published)


@transaction.atomic
def share(team: Team, user: User, username: str, can_edit: bool = False) -> Share:
    require_owner(team, user, "share")
    person = people.to_share_with(username, user, "team")
    if can_edit:
        consent.note_editor(team)
    return Share.objects.update_or_create(team=team, user=person, defaults={"can_edit": can_edit})[0]


@transaction.atomic
def unshare(team: Team, user: User, person: User) -> None:
    if person != user:
        require_owner(team, user, "share")
    team.shares.filter(user=person).delete()
    outbox.do_now("runs.stop_without_team", team.id)


def _write(team: Team, user: User | None, text: str, typed: str) -> None:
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
