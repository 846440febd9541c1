"""Every change to a collection."""

from typing import IO

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet, Sum
from django.db.models.functions import Greatest
from django.http import Http404

from designer import access as teams
from designer.documents import access, meaning
from designer.documents.models import (
    NAME_LENGTH,
    PATH_LENGTH,
    Collection,
    CollectionShare,
    StoredDocument,
    TeamCollection,
)
from designer.encoder import choice
from designer.models import Team
from swarmstudio import readers
from swarmstudio.accounts import people
from swarmstudio.content import store
from swarmstudio.database.vendors import vendor
from swarmstudio.errors import Refused
from swarmstudio.jobs import outbox
from swarmstudio.text import storable

INDEX, ENCODE, PURGE = "documents.index", "documents.encode", "documents.purge"
MAX_UPLOAD_BYTES = readers.MAX_BYTES + 100_000  # with the rest of its form
Status = StoredDocument.Status


def create_collection(user: User, name: str) -> Collection:
    return Collection.objects.create(owner=user, name=_name(name, "A collection", NAME_LENGTH))


@transaction.atomic
def rename_collection(collection: Collection, user: User, name: str) -> None:
    """The teams that it is attached to go on using the name that they know."""
    access.require_owner(user, collection, "rename")
    name = _name(name, "A collection", NAME_LENGTH)
    _lock(collection)
    collection.refresh_from_db(fields=["name"])
    collection.uses.filter(earlier_name="").update(earlier_name=collection.name)
    collection.uses.filter(earlier_name=name).update(earlier_name="")
    collection.name = name
    collection.save(update_fields=["name"])


@transaction.atomic
def delete_collection(collection: Collection, user: User) -> None:
    access.require_owner(user, collection, "delete")
    _lock(collection)
    remove(collection.documents.all())
    collection.delete()


def add_document(collection: Collection, user: User, name: str, file: IO[bytes]) -> StoredDocument:
    """A document of the same name is searched until this one is ready, and stays if this one fails."""
    access.require_editor(user, collection)
    name, data = _name(name, "A document", PATH_LENGTH), file.read(readers.MAX_BYTES + 1)
    try:
        readers.format_of(name, data)
    except readers.Unreadable as error:
        too_large = len(data) > readers.MAX_BYTES
        raise Refused(f"{name}: {error}", *((413, "too_large") if too_large else (400, "unreadable"))) from None
    digest = store.digest_of(data)
    with transaction.atomic():
        _lock(collection)
        namesakes = collection.documents.filter(name=name)
        same = namesakes.filter(content=digest).exclude(status=Status.FAILED).first()
        remove(namesakes.exclude(status=Status.READY).exclude(id__in=[same.id] if same else []))
        if same:
            return same
        if problem := quota_problem(collection, name, len(data)):
            raise Refused(f"{name}: {problem}", 413, "over_quota")
        store.put_hashed({digest: data})
        document = collection.documents.create(name=name, size=len(data), content_id=digest)
        outbox.add(INDEX, document.id, owner=collection.owner_id)
        return document


@transaction.atomic
def delete_document(document: StoredDocument, user: User) -> None:
    """With the file that was about to replace it, so that it does not come back."""
    access.require_editor(user, document.collection)
    _lock(document.collection)
    namesakes = document.collection.documents.filter(name=document.name)
    remove(namesakes.filter(added__gte=document.added))


def remove(documents: QuerySet[StoredDocument]) -> None:
    """No search finds them once this transaction ends."""
    if not (rows := list(documents.values_list("id", "collection__owner"))):
        return
    for id, owner in rows:
        outbox.cancel(INDEX, id)
        outbox.add(PURGE, id, owner=owner)
    documents.delete()


def lock_documents_of(owner_id: int) -> None:
    """One lock covers all of a user's collections, as the quota does."""
    vendor().lock(f"documents of {owner_id}")


def _lock(collection: Collection) -> None:
    lock_documents_of(collection.owner_id)
    if not Collection.objects.filter(id=collection.id).exists():
        raise Http404("There is no such collection.")


def bytes_used(documents: QuerySet[StoredDocument]) -> int:
    """A compressed file counts as the text that it holds, if that is more."""
    return documents.aggregate(used=Sum(Greatest("size", "text_size")))["used"] or 0


def quota_problem(collection: Collection, name: str, size: int) -> str:
    others = StoredDocument.objects.filter(collection__owner=collection.owner_id)
    if bytes_used(others.exclude(collection=collection, name=name)) + size <= settings.DOCUMENTS_MB * 1_000_000:
        return ""
    return f"It would take {collection.owner}'s documents past the limit of {settings.DOCUMENTS_MB:,} MB. Delete some."


def count_indexing(collection: Collection) -> int:
    return still_indexing().filter(collection=collection).count()


def still_indexing() -> QuerySet[StoredDocument]:
    """The documents still to read, and those still to encode while the encoder works."""
    waiting = StoredDocument.objects.filter(status=Status.INDEXING)
    if encoder := choice.current():
        waiting |= meaning.not_encoded(encoder).filter(collection__encoder_problem="")
    return waiting


@transaction.atomic
def share(collection: Collection, user: User, username: str, can_edit: bool = False) -> CollectionShare:
    access.require_owner(user, collection, "share")
    _lock(collection)
    person = people.to_share_with(username, user, "collection")
    return collection.shares.update_or_create(user=person, defaults={"can_edit": can_edit})[0]


def unshare(collection: Collection, user: User, username: str) -> None:
    if (person := people.find(username)) != user:
        access.require_owner(user, collection, "share")
    if person:
        collection.shares.filter(user=person).delete()


@transaction.atomic
def attach(collection: Collection, user: User, team: Team) -> None:
    access.require_owner(user, collection, "attach")
    if not teams.can_edit(user, team):
        raise Refused("A collection can be attached only to a team that you can edit.", 403, "forbidden")
    _lock(collection)
    collection.refresh_from_db(fields=["name"])
    vendor().lock(f"collections of {team.id}")
    if access.uses_in_effect(team.id).filter(access.called(collection.name)).exclude(collection=collection).exists():
        raise Refused(
            f"This team already has a collection named “{collection.name}”. Detach it first.", 409, "conflict"
        )
    # One of that name whose owner has left the team would come back with them.
    TeamCollection.objects.filter(access.called(collection.name), team=team).exclude(collection=collection).delete()
    collection.uses.get_or_create(team=team)


def detach(collection: Collection, user: User, team: Team) -> None:
    if collection.owner_id != user.id and not teams.can_edit(user, team):
        raise Refused("Only the collection's owner or an editor of the team can detach it.", 403, "forbidden")
    collection.uses.filter(team=team).delete()


def copy_attachments(team: Team, copy: Team) -> None:
    """Only the collections of whoever made the copy."""
    for use in access.uses_in_effect(team.id).filter(collection__owner=copy.owner):
        TeamCollection.objects.create(team=copy, collection_id=use.collection_id, earlier_name=use.earlier_name)


def _name(typed: str, what: str, longest: int) -> str:
    name = " ".join(storable(typed).split())
    if not 0 < len(name) <= longest:
        raise Refused(f"{what} needs a name of at most {longest} characters.")
    return name
