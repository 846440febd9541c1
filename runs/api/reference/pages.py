"""Pages about the API: the reference, and each team's examples."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from designer.access import can_edit, team_or_404
from runs.api import root
from runs.api.auth import identify
from runs.api.reference import examples, outline
from swarmstudio.accounts.access import UserRequest
from swarmstudio.web.requests import studio_address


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


@require_safe
def use_it(request: UserRequest, team_id: UUID) -> HttpResponse:
    team = team_or_404(request.user, team_id)
    address = studio_address(request)
    context = {"team": team, "can_edit": can_edit(request.user, team), "examples": examples.for_team(team, address)}
    return render(request, "api/use.html", context)
