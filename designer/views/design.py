"""The designer's page, and what its script asks for."""

import json
from dataclasses import asdict
from typing import Any
from uuid import UUID

from django.contrib.auth.models import User
from django.http import HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from designer import actions, draft_layout, drafts, gallery
from designer.access import can_edit, seen_by, team_or_404, teams_for
from designer.connections import catalog
from designer.documents.access import collections_for
from designer.models import Document, SetAside, Team, Version
from designer.preview import preview
from designer.readiness import require_runnable, setup_for
from designer.templatetags.teams import overwritten_notices
from designer.tool_forms import tool_forms
from designer.toolshed import consent
from designer.toolshed.trial import try_tool
from designer.views import bodies
from designer.views.versions import kept_or_404
from swarmstudio import plugins
from swarmstudio.accounts.access import UserRequest
from swarmstudio.engine import lint, spec
from swarmstudio.engine.teamfile import TeamFileError
from swarmstudio.errors import Refused
from swarmstudio.text import shorten
from swarmstudio.web.requests import parsed

MOST_PROBLEMS = 200


@require_safe
@never_cache
def page(request: UserRequest, id: UUID) -> HttpResponse:
    user, team = request.user, team_or_404(request.user, id, observed=True)
    if team.observed:
        return redirect(f"{team.get_absolute_url()}observed/")
    template, seen = gallery.find(team.template), seen_by(user, team)
    others = teams_for(user).exclude(id=id).order_by("-updated").values_list("id", "name")
    data = _shown(user, team) | {
        "user": user.id,
        "id": team.id,
        "url": team.get_absolute_url(),
        "canEdit": can_edit(user, team),
        "isOwner": team.owner_id == user.id,
        "problems": _problems(draft_layout.with_layouts(seen.document), user, team),
        "setup": _setup(user, team),
        "sample": {"task": template.task if template else "", "inputs": [*template.inputs.items()] if template else []},
        "toolKinds": tool_forms(),
        "pluginTools": sorted(plugins.tool_names()),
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
        return _news(request, id)
    team, save = team_or_404(request.user, id, edit=True), parsed(bodies.Save, request)
    actions.save_draft(team, request.user, save.document, save.revision)
    return JsonResponse({"revision": team.revision} | _publication(team))


def _news(request: UserRequest, id: UUID) -> HttpResponse:
    """An open canvas asks every few seconds, with the revision that it has."""
    revision = teams_for(request.user).filter(id=id).values_list("revision", flat=True).first()
    if revision is not None and request.GET.get("after") == str(revision):
        return HttpResponse(status=204)
    return JsonResponse(_shown(request.user, team_or_404(request.user, id)))


@require_POST
def settle(request: UserRequest, id: UUID) -> HttpResponse:
    """Saves a draft that was made from an older one than is stored."""
    team, sent = team_or_404(request.user, id, edit=True), parsed(bodies.Settlement, request)
    colleague = _colleague(request.user, team)
    actions.merge_draft(team, request.user, sent.base, sent.document, keep=sent.keep)
    return JsonResponse(_shown(request.user, team) | {"by": colleague})


@require_http_methods(["GET", "POST"])
@never_cache
def overwritten(request: UserRequest, id: UUID) -> HttpResponse:
    """The notices that a colleague overwrote this user's work. A POST dismisses one."""
    team = team_or_404(request.user, id)
    if request.method == "POST" and isinstance(kept := kept_or_404(team, request.GET.get("key", "")), SetAside):
        actions.dismiss_overwritten(kept, request.user)
    return render(request, "designer/overwritten.html", overwritten_notices(request, team))


@require_POST
def copy_of(request: UserRequest, id: UUID, source: UUID) -> HttpResponse:
    """Another team, for the script to nest in this one."""
    team, copied = team_or_404(request.user, id, edit=True), team_or_404(request.user, source)
    consent.note_copy(request.user, copied, team)
    return JsonResponse(_shown(request.user, copied))


@require_POST
def checks(request: UserRequest, id: UUID) -> HttpResponse:
    team = team_or_404(request.user, id)
    found = {"problems": _problems(parsed(bodies.DraftBody, request).document, request.user, team)}
    more = {"setup": _setup(request.user, team)} | _publication(team) if "setup" in request.GET else {}
    return JsonResponse(found | more)


@require_POST
def placeholders(request: UserRequest, id: UUID) -> HttpResponse:
    """What the engine can fill in at one place of a draft."""
    team_or_404(request.user, id)
    asked = parsed(bodies.PlaceInDraft, request)
    try:
        found = lint.placeholders_at(asked.document, tuple(asked.place))
    except TeamFileError as error:
        raise Refused(f"To list the placeholders, first fix this: {error.problems[0]}") from None
    return JsonResponse({"placeholders": [asdict(placeholder) for placeholder in found]})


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
    team, seen = team_or_404(request.user, id, edit=True), parsed(bodies.Seen, request)
    return JsonResponse(
        {"number": actions.save_version(team, request.user, published=True, revision=seen.revision).number}
    )


# Documents and their parts go as JSON text, which the script reads without reordering keys.


def _shown(user: User, team: Team) -> dict[str, Any]:
    return {
        "revision": team.revision,
        "draft": json.dumps(draft_layout.with_layouts(seen_by(user, team).document), ensure_ascii=False),
        "by": _colleague(user, team),
    } | _publication(team)


def _publication(team: Team) -> dict[str, Any]:
    version = (
        Version.objects.filter(id=team.published_id).only("number", "digest").first() if team.published_id else None
    )
    return {
        "published": version and version.number,
        "isPublished": version is not None and version.digest == drafts.digest(team.draft),
    }


def _setup(user: User, team: Team) -> dict[str, Any]:
    """What the forms offer. Other pages change it, so the script asks again whenever its tab is shown."""
    setup = setup_for(user, team)
    attached = sorted(setup.collections or ())
    own = collections_for(user).filter(owner=user).exclude(name__in=attached).order_by("name", "created")
    return {
        "defaultModel": catalog.default_model(user),
        "models": catalog.model_choices(),
        "servers": sorted(setup.servers),
        "secrets": sorted(setup.secrets),
        "collections": attached,
        "attachable": list(own.values("id", "name")),
    }


def _colleague(user: User, team: Team) -> str | None:
    """Who saved the draft last, unless it was this user."""
    return None if team.updated_by_id == user.id else str(team.updated_by or "Someone")


def _problems(document: Document, user: User, team: Team) -> list[dict[str, Any]]:
    problems = [asdict(problem) for problem in lint.check(document, setup_for(user, team))[:MOST_PROBLEMS]]
    for fix in filter(None, (problem["fix"] for problem in problems)):
        for operation in fix["operations"]:
            operation["value"] = json.dumps(operation["value"])
    return problems
