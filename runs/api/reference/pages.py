"""The API's OpenAPI document, and its reference page."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from runs.api import root
from runs.api.conventions.auth import identify
from runs.api.reference import outline
from swarmstudio.accounts.access import UserRequest


@require_safe
def openapi(request: HttpRequest) -> HttpResponse:
    identify(request)
    return JsonResponse(root.document())


@require_safe
def reference(request: UserRequest) -> HttpResponse:
    """Made on the server from the OpenAPI document: Swagger UI alone is several times a page's allowance of script."""
    document = root.document()
    return render(
        request, "api/reference.html", {"groups": outline.groups(document), "shapes": outline.shapes(document)}
    )
