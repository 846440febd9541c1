"""The designer's page, and what its script asks for."""

import json
from dataclasses import asdict
from typing import Any
from uuid import UUID

from django.contrib.auth.models import User
from django.http import HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from designer import actions, draft_layout, gallery
from designer.access import can_edit, team_or_404, teams_for
from designer.connections import catalog
from designer.models import Document, Team
from designer.preview import preview
from designer.readiness import require_runnable, setup_for
from designer.tool_forms import tool_forms
from designer.toolshed import consent
from designer.toolshed.trial import try_tool
from designer.views import bodies
from swarmstudio.accounts.access import UserRequest
from swarmstudio.engine import lint, spec
from swarmstudio.engine.graph import Graph
from swarmstudio.text import shorten
from swarmstudio.web.requests import parsed

MOST_PROBLEMS = 200


@require_safe
@never_cache
def page(request: UserRequest, id: UUID) -> HttpResponse:
    user, team = request.user, team_or_404(request.user, id)
    setup, template, published = setup_for(user), gallery.find(team.template), team.published
    others = teams_for(user).exclude(id=id).order_by("-updated").values_list("id", "name")
    data = _stored(team) | {
        "url": team.get_absolute_url(),
        "canEdit": can_edit(user, team),
        "isOwner": team.owner_id == user.id,
        "problems": _problems(draft_layout.with_layouts(team.document), user),
        "published": published and {"number": published.number, "inputs": [*Graph(published.spec).inputs.items()]},
        "sample": {"task": template.task if template else "", "inputs": [*template.inputs.items()] if template else []},
        "defaultModel": catalog.default_model(user),
        "models": catalog.model_choices(),
        "toolKinds": tool_forms(),
        "pluginTools": sorted(setup.plugin_tools),
        "servers": sorted(setup.servers),
        "secrets": sorted(setup.secrets),
        "teams": [{"id": other, "name": shorten(name, 80)} for other, name in others],
        "limits": spec.Limits().model_dump(),
        "maxNodes": spec.MAX_NODES,
        "maxNesting": spec.MAX_NESTING,
    }
    return render(request, "designer/design.html", {"team": team, "data": data})


@require_http_methods(["GET", "POST"])
@never_cache
def draft(request: UserRequest, id: UUID) -> HttpResponse:
    if request.method == "GET":
        return JsonResponse(_stored(team_or_404(request.user, id)))
    team, save = team_or_404(request.user, id, edit=True), parsed(bodies.Save, request)
    actions.save_draft(team, request.user, save.document, save.revision)
    return JsonResponse({"revision": team.revision})


@require_POST
def settle(request: UserRequest, id: UUID) -> HttpResponse:
    team, settlement = team_or_404(request.user, id, edit=True), parsed(bodies.Settlement, request)
    if settlement.keep == "mine":
        actions.replace_draft(team, request.user, settlement.document)
    else:
        actions.set_aside(team, request.user, settlement.document)
    return JsonResponse(_stored(team))


@require_POST
def copy_of(request: UserRequest, id: UUID, source: UUID) -> HttpResponse:
    """Another team's draft, for the script to nest in this one."""
    team, copied = team_or_404(request.user, id, edit=True), team_or_404(request.user, source)
    consent.note_copy(request.user, copied, team)
    return JsonResponse(_stored(copied))


@require_POST
def checks(request: UserRequest, id: UUID) -> HttpResponse:
    team_or_404(request.user, id)
    return JsonResponse({"problems": _problems(parsed(bodies.DraftBody, request).document, request.user)})


@require_POST
def tidy(request: UserRequest, id: UUID) -> HttpResponse:
    team_or_404(request.user, id, edit=True)
    return JsonResponse({"layout": json.dumps(draft_layout.tidied(parsed(bodies.DraftBody, request).document))})


@require_POST
def model_preview(request: UserRequest, id: UUID) -> HttpResponse:
    team_or_404(request.user, id)
    look = parsed(bodies.Look, request)
    team = require_runnable(look.document, request.user)
    return JsonResponse(asdict(preview(team, look.node, look.task, catalog.default_model(request.user))))


@require_POST
def tool_trial(request: UserRequest, id: UUID) -> HttpResponse:
    team, asked = team_or_404(request.user, id, edit=True), parsed(bodies.ToolTry, request)
    trial = try_tool(
        request.user, team, asked.name, asked.tool, asked.arguments, function=asked.function, agreed=asked.agreed
    )
    return JsonResponse(asdict(trial))


@require_POST
def publish(request: UserRequest, id: UUID) -> HttpResponse:
    return JsonResponse({"number": actions.publish(team_or_404(request.user, id, edit=True), request.user).number})


# Documents and their parts go as JSON text, which the script reads without reordering keys.


def _stored(team: Team) -> dict[str, Any]:
    return {
        "revision": team.revision,
        "draft": json.dumps(draft_layout.with_layouts(team.document), ensure_ascii=False),
    }


def _problems(document: Document, user: User) -> list[dict[str, Any]]:
    problems = [asdict(problem) for problem in lint.check(document, setup_for(user))[:MOST_PROBLEMS]]
    for fix in filter(None, (problem["fix"] for problem in problems)):
        for operation in fix["operations"]:
            operation["value"] = json.dumps(operation["value"])
    return problems
