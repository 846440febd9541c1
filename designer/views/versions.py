"""A team's versions: naming, publishing, comparing and restoring them."""

import json
import re
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from designer import actions, diff, drafts
from designer.access import can_edit, team_or_404
from designer.models import LABEL_LENGTH, SetAside, Team, Version
from swarmstudio.accounts.access import UserRequest
from swarmstudio.errors import Refused

PER_PAGE = 30
MOST_OFFERED = 200


@require_http_methods(["GET", "POST"])
def index(request: UserRequest, id: UUID) -> HttpResponse:
    team, refusal = team_or_404(request.user, id, edit=request.method == "POST"), ""
    if request.method == "POST":
        try:
            return _save_version(request, team)
        except Refused as error:
            refusal = error.message + (" Look at the draft, then try again." if error.code == "conflict" else "")
    versions = team.versions.select_related("author").defer("document")
    context = {
        "team": team,
        "can_edit": can_edit(request.user, team),
        "page": Paginator(versions, PER_PAGE).get_page(request.GET.get("page")),
        "draft_digest": drafts.digest(team.draft),
        "set_aside": team.set_aside.select_related("author").defer("document", "typed")[:PER_PAGE],
        "label": request.POST.get("label", ""),
        "label_length": LABEL_LENGTH,
        "refusal": refusal,
    }
    return render(request, "designer/versions.html", context)


def _save_version(request: UserRequest, team: Team) -> HttpResponse:
    label = request.POST.get("label", "")
    version = actions.save_version(team, request.user, label, "publish" in request.POST, seen(request))
    messages.success(request, f"The draft is {'published' if 'publish' in request.POST else 'saved'} as {version}.")
    return redirect("designer:versions", team.id)


def seen(request: UserRequest) -> int | None:
    """The draft's revision when the page was made."""
    revision = request.POST.get("revision", "")
    return int(revision[:12]) if revision.isdecimal() else None


@require_POST
def name(request: UserRequest, id: UUID, number: int) -> HttpResponse:
    team = team_or_404(request.user, id, edit=True)
    actions.name_version(get_object_or_404(team.versions, number=number), request.POST.get("label", ""))
    return redirect("designer:versions", id)


@require_POST
def publish(request: UserRequest, id: UUID, number: int) -> HttpResponse:
    team = team_or_404(request.user, id, edit=True)
    version = actions.publish(team, request.user, get_object_or_404(team.versions, number=number))
    messages.success(request, f"Published {version}. Programs and viewers now run it.")
    return redirect("designer:versions", id)


@require_POST
def restore(request: UserRequest, id: UUID, key: str) -> HttpResponse:
    team = team_or_404(request.user, id, edit=True)
    source = kept_or_404(team, key)
    actions.restore(team, request.user, source)
    messages.success(request, f"Restored: {source}. The draft that it replaced is kept under Versions.")
    return redirect(team)


@require_safe
def compare(request: UserRequest, id: UUID) -> HttpResponse:
    team = team_or_404(request.user, id)
    old, new = request.GET.get("old", "draft"), request.GET.get("new", "draft")
    versions = team.versions.defer("document")[:MOST_OFFERED]
    choices = {"draft": "The draft"} | {str(version.number): str(version) for version in versions}
    documents = []
    for key in (old, new):
        source = None if key == "draft" else kept_or_404(team, key)
        choices.setdefault(key, str(source))
        documents.append(json.loads(source.document if source else team.draft))
    context = {"team": team, "old": old, "new": new, "choices": choices, "changes": diff.changes(*documents)}
    return render(request, "designer/compare.html", context)


def kept_or_404(team: Team, key: str) -> Version | SetAside:
    """`3` is version 3, and `aside-7` a draft that was set aside."""
    found = re.fullmatch(r"(aside-)?([0-9]{1,9})", key)
    if found is None:
        raise Http404("There is no such version.")
    if found[1]:
        return get_object_or_404(team.set_aside, id=found[2])
    return get_object_or_404(team.versions, number=found[2])
