"""Routes for collections of documents."""

from collections import Counter
from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from django.db.models import Count, QuerySet
from django.http import Http404
from ninja import File, Form, Query, Router, Schema, Status, UploadedFile
from pydantic import BaseModel, ConfigDict, Field

from designer.access import team_or_404
from designer.documents import access, actions, search
from designer.documents.models import Collection, StoredDocument
from runs.api.conventions.shapes import Body, Listing, Paging, Text, page
from swarmstudio.accounts.access import UserRequest
from swarmstudio.web import body_limits

router = Router(tags=["Documents"])


class CollectionIn(Body):
    name: Text


class CollectionOut(BaseModel):
    id: UUID
    name: str
    owner: str
    documents: int
    indexing: int = Field(description="How many documents are still to do.")
    failed: int


class StoredDocumentOut(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: UUID
    name: str
    size: int
    added: datetime
    status: Literal["indexing", "ready", "failed"]
    problem: str = Field(description="Why it failed, or what was left out of it.")


class PassageQuery(Schema):
    q: Text
    limit: int = Field(search.USUAL_LIMIT, ge=1, le=search.MAX_LIMIT)


class PassageOut(BaseModel):
    document: str = Field(description="Its name.")
    document_id: UUID
    page: int | None = Field(description="Null, except in a PDF.")
    text: str
    label: str = Field(description="An answer cites it as `[doc:LABEL]`.")


class PassagesOut(BaseModel):
    items: list[PassageOut]


class CollectionShareIn(Body):
    can_edit: bool = False


def _collections_out(collections: list[Collection]) -> list[CollectionOut]:
    def counted(documents: QuerySet[StoredDocument]) -> Counter[UUID]:
        theirs = documents.filter(collection__in=collections).order_by()
        return Counter(dict(theirs.values_list("collection").annotate(Count("id"))))

    stored = StoredDocument.objects.all()
    documents, indexing, failed = map(counted, (stored, actions.still_indexing(), stored.filter(status="failed")))
    return [
        CollectionOut(
            id=collection.id,
            name=collection.name,
            owner=collection.owner.username,
            documents=documents[collection.id],
            indexing=indexing[collection.id],
            failed=failed[collection.id],
        )
        for collection in collections
    ]


def _collection_out(collection: Collection) -> CollectionOut:
    return _collections_out([collection])[0]


@router.get("/collections", response=Listing[CollectionOut])
def list_collections(request: UserRequest, paging: Query[Paging]) -> dict[str, Any]:
    found = page(access.collections_for(request.user), paging, lambda collection: collection)
    return found | {"items": _collections_out(found["items"])}


@router.post("/collections", response={201: CollectionOut})
def create_collection(request: UserRequest, body: CollectionIn) -> Status[CollectionOut]:
    return Status(201, _collection_out(actions.create_collection(request.user, body.name)))


@router.get("/collections/{collection_id}", response=CollectionOut)
def get_collection(request: UserRequest, collection_id: UUID) -> CollectionOut:
    return _collection_out(access.collection_or_404(request.user, collection_id))


@router.patch("/collections/{collection_id}", response=CollectionOut)
def rename_collection(request: UserRequest, collection_id: UUID, body: CollectionIn) -> CollectionOut:
    """The teams that it is attached to go on using the name that they know."""
    collection = access.collection_or_404(request.user, collection_id)
    actions.rename_collection(collection, request.user, body.name)
    return _collection_out(collection)


@router.delete("/collections/{collection_id}", response={204: None})
def delete_collection(request: UserRequest, collection_id: UUID) -> Status[None]:
    actions.delete_collection(access.collection_or_404(request.user, collection_id), request.user)
    return Status(204, None)


@router.get("/collections/{collection_id}/documents", response=Listing[StoredDocumentOut], url_name="documents")
def list_documents(request: UserRequest, collection_id: UUID, paging: Query[Paging]) -> dict[str, Any]:
    documents = access.collection_or_404(request.user, collection_id).documents.all()
    return page(documents, paging, StoredDocumentOut.model_validate)


@router.post("/collections/{collection_id}/documents", response={201: StoredDocumentOut}, url_name="documents")
def add_document(
    request: UserRequest, collection_id: UUID, file: File[UploadedFile], name: Form[str] = ""
) -> Status[StoredDocumentOut]:
    """At most 25 MB. Once indexed, it replaces the document of the same name: the file's, unless `name` is set."""
    collection = access.collection_or_404(request.user, collection_id)
    document = actions.add_document(collection, request.user, name or file.name or "", file)
    return Status(201, StoredDocumentOut.model_validate(document))


body_limits.allow("api:documents", actions.MAX_UPLOAD_BYTES)


@router.delete("/collections/{collection_id}/documents/{document_id}", response={204: None})
def delete_document(request: UserRequest, collection_id: UUID, document_id: UUID) -> Status[None]:
    collection = access.collection_or_404(request.user, collection_id)
    actions.delete_document(access.document_or_404(collection, document_id), request.user)
    return Status(204, None)


@router.get("/collections/{collection_id}/search", response=PassagesOut)
def search_collection(request: UserRequest, collection_id: UUID, query: Query[PassageQuery]) -> PassagesOut:
    """What a `documents` tool would find, best first."""
    found = search.find(access.collection_or_404(request.user, collection_id), query.q, query.limit)
    return PassagesOut(
        items=[
            PassageOut(document=p.document.name, document_id=p.document_id, page=p.page, text=p.text, label=p.label)
            for p in found
        ]
    )


@router.put("/collections/{collection_id}/shares/{username}", response={204: None})
def share_collection(
    request: UserRequest, collection_id: UUID, username: Text, body: CollectionShareIn
) -> Status[None]:
    actions.share(access.collection_or_404(request.user, collection_id), request.user, username, body.can_edit)
    return Status(204, None)


@router.delete("/collections/{collection_id}/shares/{username}", response={204: None})
def unshare_collection(request: UserRequest, collection_id: UUID, username: Text) -> Status[None]:
    actions.unshare(access.collection_or_404(request.user, collection_id), request.user, username)
    return Status(204, None)


@router.put("/teams/{team_id}/collections/{collection_id}", response={204: None})
def attach_collection(request: UserRequest, team_id: UUID, collection_id: UUID) -> Status[None]:
    """For the collection's owner. Everyone who can run the team can then read it through the team."""
    collection = access.collection_or_404(request.user, collection_id)
    actions.attach(collection, request.user, team_or_404(request.user, team_id))
    return Status(204, None)


@router.delete("/teams/{team_id}/collections/{collection_id}", response={204: None})
def detach_collection(request: UserRequest, team_id: UUID, collection_id: UUID) -> Status[None]:
    """For the collection's owner, or an editor of the team."""
    team = team_or_404(request.user, team_id)
    if (collection := Collection.objects.filter(id=collection_id, uses__team=team).first()) is None:
        raise Http404("This team has no such collection.")
    actions.detach(collection, request.user, team)
    return Status(204, None)
