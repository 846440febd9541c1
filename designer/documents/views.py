"""The Documents pages."""

from pathlib import PurePosixPath
from typing import Any
from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Case, Count, Prefetch, When
from django.http import Http404, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from designer.access import team_or_404, teams_for
from designer.documents import access, actions, search
from designer.documents.models import NAME_LENGTH, Collection, Passage, StoredDocument, TeamCollection
from designer.encoder import choice
from swarmstudio import readers
from swarmstudio.accounts.access import UserRequest
from swarmstudio.content import store
from swarmstudio.errors import Refused
from swarmstudio.text import storable
from swarmstudio.web.requests import attachment

DOCUMENTS_A_PAGE = 50
PASSAGES_A_PAGE = 30
Status = StoredDocument.Status


@require_safe
def overview(request: UserRequest) -> HttpResponse:
    uses = TeamCollection.objects.filter(team__in=teams_for(request.user)).select_related("team")
    listed = access.collections_for(request.user).annotate(count=Count("documents")).order_by("name", "created")
    page = Paginator(listed.prefetch_related(Prefetch("uses", uses)), DOCUMENTS_A_PAGE).get_page(
        request.GET.get("page")
    )
    used = actions.bytes_used(StoredDocument.objects.filter(collection__owner=request.user))
    context = {"page": page, "used": used / 1_000_000, "quota": settings.DOCUMENTS_MB, "name_length": NAME_LENGTH}
    return render(request, "documents/overview.html", context)


@require_POST
def create(request: UserRequest) -> HttpResponse:
    return redirect(actions.create_collection(request.user, request.POST.get("name", "")))


@require_safe
def collection_page(request: UserRequest, id: UUID) -> HttpResponse:
    collection, query = access.collection_or_404(request.user, id), storable(request.GET.get("q", "")).strip()
    uses = collection.uses.filter(team__in=teams_for(request.user)).select_related("team").order_by("team__name")
    context = {
        "query": query,
        "found": search.find(collection, query),
        "has_encoder": choice.current() is not None,
        "is_owner": collection.owner_id == request.user.id,
        "shares": collection.shares.select_related("user").order_by("user__username"),
        "attached": [(use, access.uses_in_effect(use.team_id).filter(id=use.id).exists()) for use in uses],
        "name_length": NAME_LENGTH,
        "teams": teams_for(request.user, edit=True).exclude(id__in=uses.values("team")).order_by("name").only("name"),
        "max_bytes": readers.MAX_BYTES,
        "suffixes": ",".join(readers.SUFFIXES),
    }
    return render(request, "documents/collection.html", context | _listing(request, collection))


@require_safe
def document_list(request: UserRequest, id: UUID) -> HttpResponse:
    return render(request, "documents/list.html", _listing(request, access.collection_or_404(request.user, id)))


def _listing(request: UserRequest, collection: Collection) -> dict[str, Any]:
    failed_first = Case(When(status=Status.FAILED, then=0), default=1)
    documents = collection.documents.order_by(failed_first, "name", "added")
    page = Paginator(documents, DOCUMENTS_A_PAGE).get_page(request.GET.get("page"))
    indexing = actions.count_indexing(collection)
    return {
        "collection": collection,
        "page": page,
        "indexing": indexing,
        "done": page.paginator.count - indexing,
        "can_edit": access.can_edit(request.user, collection),
    }


@require_POST
def upload(request: UserRequest, id: UUID) -> HttpResponse:
    """The page's script sends one file at a time. `name` has its folders, which a file's own name loses."""
    collection, file = access.collection_or_404(request.user, id), request.FILES.get("file")
    try:
        if file is None:
            raise Refused("No file was sent.")
        document = actions.add_document(collection, request.user, request.POST.get("name") or file.name or "", file)
    except Refused as refused:
        return JsonResponse(refused.as_json(), status=refused.status)
    return JsonResponse({"id": document.id}, status=201)


@require_POST
def rename(request: UserRequest, id: UUID) -> HttpResponse:
    collection = access.collection_or_404(request.user, id)
    actions.rename_collection(collection, request.user, request.POST.get("name", ""))
    return redirect(collection)


@require_POST
def delete_collection(request: UserRequest, id: UUID) -> HttpResponse:
    collection = access.collection_or_404(request.user, id)
    actions.delete_collection(collection, request.user)
    messages.success(request, f"Deleted {collection.name}.")
    return redirect("documents:overview")


@require_POST
def share(request: UserRequest, id: UUID) -> HttpResponse:
    collection, can_edit = access.collection_or_404(request.user, id), request.POST.get("access") == "edit"
    shared = actions.share(collection, request.user, request.POST.get("username", ""), can_edit)
    messages.success(request, f"{shared}.")
    return redirect(collection)


@require_POST
def unshare(request: UserRequest, id: UUID) -> HttpResponse:
    collection = access.collection_or_404(request.user, id)
    actions.unshare(collection, request.user, request.POST.get("username", ""))
    return redirect(collection if collection.owner_id == request.user.id else "documents:overview")


@require_POST
def attach(request: UserRequest, id: UUID) -> HttpResponse:
    collection = access.collection_or_404(request.user, id)
    access.require_owner(request.user, collection, "attach")
    team = team_or_404(request.user, request.POST.get("team", ""))
    actions.attach(collection, request.user, team)
    messages.success(request, f"A Documents tool in {team.name} can now search “{collection.name}”.")
    return redirect(collection)


@require_POST
def detach(request: UserRequest, id: UUID, team_id: UUID) -> HttpResponse:
    collection = access.collection_or_404(request.user, id)
    actions.detach(collection, request.user, team_or_404(request.user, team_id))
    return redirect(collection)


@require_safe
def document_page(request: UserRequest, id: UUID, document_id: UUID) -> HttpResponse:
    document = access.document_or_404(access.collection_or_404(request.user, id), document_id)
    passages = document.passages.defer("terms").order_by("number")
    page = Paginator(passages, PASSAGES_A_PAGE).get_page(request.GET.get("page"))
    return render(request, "documents/document.html", {"document": document, "page": page})


@require_safe
def cited(request: UserRequest, label: str) -> HttpResponse:
    """Opens a document at the passage with this label."""
    visible = Passage.objects.filter(label=label, document__collection__in=access.collections_for(request.user))
    if (passage := visible.select_related("document").first()) is None:
        raise Http404("This passage's document was replaced or deleted, or its collection is not shared with you.")
    page = (passage.number - 1) // PASSAGES_A_PAGE + 1
    return redirect(f"{passage.document.get_absolute_url()}?page={page}#passage-{passage.number}")


@require_safe
def download(request: UserRequest, id: UUID, document_id: UUID) -> HttpResponse:
    document = access.document_or_404(access.collection_or_404(request.user, id), document_id)
    headers = attachment(PurePosixPath(document.name).name or "document")
    return HttpResponse(store.get(document.content_id), content_type="application/octet-stream", headers=headers)


@require_POST
def delete_document(request: UserRequest, id: UUID, document_id: UUID) -> HttpResponse:
    document = access.document_or_404(access.collection_or_404(request.user, id), document_id)
    actions.delete_document(document, request.user)
    messages.success(request, f"Deleted {document.name}.")
    return redirect(document.collection)
