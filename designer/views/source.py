"""A team as a file: the YAML tab, and exports."""

import json
from dataclasses import dataclass
from uuid import UUID

from django.contrib import messages
from django.contrib.auth.models import User
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_safe

from designer import actions
from designer.access import can_edit, team_or_404
from designer.models import Document, Team
from designer.picture import mermaid, svg
from designer.readiness import require_runnable, setup_for
from designer.views.versions import kept_or_404
from swarmstudio.accounts.access import UserRequest
from swarmstudio.engine import lint, teamfile
from swarmstudio.errors import Refused
from swarmstudio.text import storable
from swarmstudio.web.requests import attachment, file_stem

MOST_NOTES = 100


@dataclass(frozen=True)
class Note:
    severity: str
    message: str
    line: int | None = None


@require_http_methods(["GET", "POST"])
@never_cache
def yaml_tab(request: UserRequest, id: UUID) -> HttpResponse:
    team = team_or_404(request.user, id, edit=request.method == "POST")
    context = {"team": team, "can_edit": can_edit(request.user, team)}
    if request.method == "GET":
        text = team.typed or teamfile.dump(team.document)
        shown = {"text": text, "revision": team.revision, "notes": _notes(text, team.document, request.user)}
        return render(request, "designer/yaml.html", context | shown)
    text, revision = storable(request.POST.get("text", "")).replace("\r\n", "\n"), request.POST.get("revision", "")
    unsaved = context | {"text": text, "revision": revision, "unsaved": True}
    try:
        _save(team, request, text, revision)
    except teamfile.TeamFileError as error:
        notes = [Note("error", fault.message, fault.line) for fault in error.problems[:MOST_NOTES]]
        return render(request, "designer/yaml.html", unsaved | {"notes": notes})
    except Refused as refusal:
        refused = {"notes": [Note("error", refusal.message)], "conflict": refusal.code == "conflict"}
        return render(request, "designer/yaml.html", unsaved | refused)
    messages.success(request, "The draft is saved.")
    return redirect("designer:yaml", id)


def _save(team: Team, request: UserRequest, text: str, revision: str) -> None:
    document = teamfile.load(text)
    if "overwrite" in request.POST:
        actions.replace_draft(team, request.user, document, text)
    else:
        actions.save_draft(team, request.user, document, int(revision[:12]) if revision.isdecimal() else 0, text)


def _notes(text: str, document: Document, user: User) -> list[Note]:
    problems = lint.check(document, setup_for(user))[:MOST_NOTES]
    try:
        source = teamfile.Source(text) if problems else None
    except teamfile.TeamFileError as error:  # as YAML, a draft near the size limit can be past it
        return [Note("error", str(error))]
    return [
        Note(problem.severity, problem.message, source.line(problem.place) if source else None) for problem in problems
    ]


@require_safe
def export(request: UserRequest, id: UUID, extension: str) -> HttpResponse:
    team, version = team_or_404(request.user, id), request.GET.get("version")
    document = json.loads(kept_or_404(team, version).document) if version else team.document
    match extension:
        case "yaml":
            text, kind = (not version and team.typed) or teamfile.dump(document), "application/yaml"
        case "json":
            text, kind = json.dumps(document, indent=2, ensure_ascii=False) + "\n", "application/json"
        case "svg":
            text, kind = svg.draw(require_runnable(document, request.user), standalone=True), "image/svg+xml"
        case "mmd":
            text, kind = mermaid.draw(require_runnable(document, request.user)), "text/plain"
        case _:
            raise Http404("There is no such format.")
    headers = attachment(f"{file_stem(team.name, 'team')}.{extension}")
    return HttpResponse(text, content_type=f"{kind}; charset=utf-8", headers=headers)
