"""Who may see, change and search a collection. One that is not yours does not exist."""

from uuid import UUID

from django.contrib.auth.models import User
from django.db.models import F, Q, QuerySet, Value
from django.db.models.functions import Coalesce, NullIf
from django.http import Http404

from designer.documents.models import Collection, CollectionShare, StoredDocument, TeamCollection
from designer.models import Share
from swarmstudio.errors import Refused


def collections_for(user: User) -> QuerySet[Collection]:
    shared = CollectionShare.objects.filter(user=user).values("collection")
    return Collection.objects.filter(Q(owner=user) | Q(id__in=shared)).select_related("owner")


def collection_or_404(user: User, id: UUID) -> Collection:
    if collection := collections_for(user).filter(id=id).first():
        return collection
    raise Http404("There is no such collection.")


def document_or_404(collection: Collection, id: UUID) -> StoredDocument:
    if document := collection.documents.filter(id=id).first():
        return document
    raise Http404("There is no such document. It may have been replaced or deleted.")


def can_edit(user: User, collection: Collection) -> bool:
    return collection.owner_id == user.id or collection.shares.filter(user=user, can_edit=True).exists()


def require_editor(user: User, collection: Collection) -> None:
    if not can_edit(user, collection):
        raise Refused("You may only view this collection.", 403, "forbidden")


def require_owner(user: User, collection: Collection, verb: str) -> None:
    if collection.owner_id != user.id:
        raise Refused(f"Only {collection.owner}, who owns this collection, can {verb} it.", 403, "forbidden")


def uses_in_effect(team_id: UUID) -> QuerySet[TeamCollection]:
    """What the team's runs may search: each collection for as long as its owner can edit the team."""
    editors = Share.objects.filter(team=team_id, can_edit=True).values("user")
    uses = TeamCollection.objects.filter(team=team_id, team__deleted_at=None)
    return uses.filter(Q(collection__owner=F("team__owner")) | Q(collection__owner__in=editors))


def names_in(team_id: UUID) -> QuerySet[TeamCollection, str]:
    """What the team's tools call its collections. Published versions never change, so renaming leaves these alone."""
    name = Coalesce(NullIf("earlier_name", Value("")), "collection__name")
    return uses_in_effect(team_id).values_list(name, flat=True)


def called(name: str) -> Q:
    """The uses whose team knows the collection by this name."""
    return Q(earlier_name=name) | Q(earlier_name="", collection__name=name) if name else Q(id=None)
